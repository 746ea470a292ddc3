package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type followUpsCommand struct {
	List  followUpsList  `cmd:"" default:"withargs" help:"List the chains that have not ended, the stuck ones first."`
	Retry followUpsRetry `cmd:"" help:"Try a chain again, or every stuck one."`
}

type (
	followUpsList struct {
		Limit uint16 `default:"100" help:"How many."`
		JSON  bool   `name:"json" help:"Print JSON, a chain a line."`
	}
	followUpsRetry struct {
		Chain string `arg:"" optional:"" help:"The chain's id."`
		Skip  bool   `help:"Go on without the compensation that was refused. That is recorded, with your name."`
	}
)

func (c *followUpsList) Run(ctx context.Context, g *globals) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		chains, err := w.Port().OpenChains(ctx, int(c.Limit))
		return cmp.Or(err, printList(chains, c.JSON, []string{"CHAIN", "ASKED", "GROUP", "STATE", "STEP", "ERROR"}, func(c exchange.Chain) []string {
			return []string{c.ID, c.AskedAt.Format(time.RFC3339), string(c.Group), string(c.State), c.Step, c.Error}
		}))
	})
}

func (c *followUpsRetry) Run(ctx context.Context, g *globals) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		n, err := w.Port().RetryChains(ctx, "", c.Chain, c.Skip)
		if err != nil {
			return err
		} else if n == 0 && c.Chain != "" {
			return fmt.Errorf("there is no chain %s that has not ended; daifuku followups lists them", c.Chain)
		}
		fmt.Printf("queued %s again\n", counted(n, "chain"))
		return nil
	})
}
