package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/replicator"
)

type replicateCommand struct {
	schemaFlag `embed:""`
	Once       bool `help:"Ship what has been committed so far, finish any backfill, and exit."`
	NoMigrate  bool `help:"Do not migrate the warehouse."`
}

func (c *replicateCommand) Run(ctx context.Context, g *globals) (err error) {
	s, err := c.load()
	if err != nil {
		return err
	}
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
	r := replicator.New(f, w, replicator.Options{Schema: s, NoMigrate: c.NoMigrate})
	if err := r.Prepare(ctx); isRefusal(err) {
		return err
	}
	if c.Once {
		if err := r.Drain(ctx); err != nil {
			return err
		}
		return r.Backfill(ctx)
	}
	slog.Info("replicating", "warehouse", w.String())
	r.Run(ctx)
	return nil
}
