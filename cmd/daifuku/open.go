package main

import (
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func (g *globals) openFront(ctx context.Context, options front.Options) (*front.Front, error) {
	if g.Store == "" {
		return nil, usagef("give --store: a directory, or datastore://PROJECT")
	}
	return front.Open(ctx, g.Store, options)
}

func (g *globals) openWarehouse() (*warehouse.Warehouse, error) {
	if g.Warehouse == "" {
		return nil, usagef("give --warehouse: a PostgreSQL URL such as postgres://USER@HOST/DATABASE")
	}
	w, err := warehouse.Open(g.Warehouse)
	if err != nil {
		return nil, usageError{err}
	}
	return w, nil
}

// briefly is how long a person at a terminal is kept waiting for a server that is not there.
const briefly = 2 * time.Second

func (g *globals) connect(retryFor time.Duration) (*client.Client, error) {
	c, err := client.New(g.URL, client.Options{Token: g.Token, RetryFor: retryFor})
	if err != nil {
		return nil, usageError{err}
	}
	return c, nil
}
