package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/daifuku-ledger/daifuku/warehouse"
)

type migrateCommand struct {
	Up      migrateUp      `cmd:"" help:"Bring the schema to this build's version."`
	Down    migrateDown    `cmd:"" help:"Take back the last migrations."`
	Version migrateVersion `cmd:"" help:"Print the schema's version."`
	Force   migrateForce   `cmd:"" help:"Declare the version after a repair by hand."`
}

type (
	migrateUp      struct{}
	migrateVersion struct{}
	migrateDown    struct {
		Steps uint16 `arg:"" default:"1" help:"How many to take back."`
		Yes   bool   `help:"Go ahead even if that drops the warehouse's history."`
	}
	migrateForce struct {
		Version uint16 `arg:""`
	}
)

func (migrateUp) Run(ctx context.Context, g *globals) error {
	return migrate(ctx, g, func(w *warehouse.Warehouse) error { return w.MigrateUp(ctx) })
}

func (migrateVersion) Run(ctx context.Context, g *globals) error {
	return migrate(ctx, g, func(*warehouse.Warehouse) error { return nil })
}

func (c migrateDown) Run(ctx context.Context, g *globals) error {
	err := migrate(ctx, g, func(w *warehouse.Warehouse) error { return w.MigrateDown(ctx, int(c.Steps), c.Yes) })
	if errors.Is(err, warehouse.ErrHoldsHistory) {
		return fmt.Errorf("%w; add --yes to drop them", err)
	}
	return err
}

func (c migrateForce) Run(ctx context.Context, g *globals) error {
	return migrate(ctx, g, func(w *warehouse.Warehouse) error { return w.MigrateForce(ctx, int(c.Version)) })
}

// migrate runs a step, and prints the version that it leaves.
func migrate(ctx context.Context, g *globals, step func(*warehouse.Warehouse) error) error {
	w, err := g.openWarehouse()
	if err != nil {
		return err
	}
	defer w.Close()
	if err := step(w); err != nil {
		return err
	}
	v, err := w.Version(ctx)
	switch {
	case err != nil:
		return err
	case v.Interrupted:
		fmt.Printf("%d (a migration was interrupted; daifuku migrate up recovers)\n", v.Applied)
	case v.Applied != v.Latest:
		fmt.Printf("%d (this build's is %d)\n", v.Applied, v.Latest)
	default:
		fmt.Println(v.Applied)
	}
	return nil
}
