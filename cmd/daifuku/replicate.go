package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type replicateCommand struct {
	Once      bool `help:"Ship what has been committed so far, and exit."`
	NoMigrate bool `help:"Do not migrate the warehouse."`
}

func (c *replicateCommand) Run(ctx context.Context, g *globals) (err error) {
	w, err := g.openWarehouse()
	if err != nil {
		return err
	}
	defer w.Close()
	f, err := g.openFront(ctx, front.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	r := replicator.New(f, w, replicator.Options{NoMigrate: c.NoMigrate})
	if c.Once {
		return r.Drain(ctx)
	}
	if err := r.Prepare(ctx); errors.Is(err, warehouse.ErrUnsuitable) {
		return err
	}
	slog.Info("replicating", "warehouse", w.String())
	r.Run(ctx)
	return nil
}
