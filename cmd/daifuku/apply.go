package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type schemaApply struct {
	schemaFile `embed:""`
	DryRun     bool   `help:"Say what would change in the warehouse, and which live records the schema would refuse."`
	Ledger     bool   `help:"Give it to the ledger in any case, as to remove the last index or rule."`
	Actor      string `help:"Who asks. The default is your user name."`
	Reason     string `help:"Why."`
}

func (*schemaApply) Help() string {
	return "It reaches the ledger through --url, or else --store, and waits until the typed tables are filled and the indexes are built."
}

func (c *schemaApply) Run(ctx context.Context, g *globals) error {
	s, err := schema.Load(c.File)
	if err != nil {
		return err
	}
	forLedger := !c.DryRun && (c.Ledger || s.Binds())
	namesServer := g.URL != defaultURL || os.Getenv(variablePrefix+"_URL") != ""
	// The warehouse comes first, since only it can refuse.
	if g.Warehouse != "" || !forLedger && (!c.DryRun || !namesServer && g.Store == "") {
		if err := g.withWarehouse(ctx, func(w *warehouse.Warehouse) error { return c.toWarehouse(ctx, w, s) }); err != nil || !forLedger {
			return err
		}
	}
	switch {
	case !namesServer && g.Store != "":
		return c.toStore(ctx, g, s)
	case !namesServer && g.Warehouse != "" && !c.Ledger:
		// The server at the default address may be another ledger's.
		fmt.Fprintln(os.Stderr, "daifuku: its indexes and rules are not in force until the ledger has it; give --url or --store too, or start a server with it")
		return nil
	}
	return c.toServer(ctx, g, s)
}

func (c *schemaApply) origin() ledger.Origin {
	return (&originFlags{Actor: c.Actor, Reason: c.Reason}).origin()
}

// try prints a trial on the ledger's own records, unless the warehouse has given one.
func (c *schemaApply) try(g *globals, trial func() (ledger.SchemaTrial, error)) error {
	if g.Warehouse != "" {
		return nil
	}
	return c.report(trial())
}

func (c *schemaApply) report(trial ledger.SchemaTrial, err error) error {
	if err == nil {
		printTrial(trial, c.DryRun)
	}
	return err
}

func (c *schemaApply) toStore(ctx context.Context, g *globals, s *schema.Schema) (err error) {
	f, err := g.openFront(ctx, front.Options{MustExist: true, LeaveAsIs: c.DryRun})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := c.try(g, func() (ledger.SchemaTrial, error) { return f.TrySchema(ctx, s) }); err != nil || c.DryRun {
		return err
	}
	v, err := f.ApplySchema(ctx, s, c.origin())
	if err != nil {
		return err
	}
	return awaitIndexes(ctx, v, f.Indexes)
}

func (c *schemaApply) toServer(ctx context.Context, g *globals, s *schema.Schema) error {
	db, _, err := g.connectForBulk(ctx)
	if err != nil {
		return err
	}
	if err := c.try(g, func() (ledger.SchemaTrial, error) { return db.TrySchema(ctx, s.String()) }); err != nil || c.DryRun {
		return err
	}
	v, err := db.ApplySchema(ctx, s.String(), c.origin())
	if err != nil {
		return err
	}
	return awaitIndexes(ctx, v, func(ctx context.Context) ([]ledger.IndexStatus, error) {
		status, err := db.Status(ctx)
		return status.Indexes, err
	})
}

func errReplaced(holder string, version, latest int64) error {
	return fmt.Errorf("this is version %d, and the %s has moved on to %d; to go back to it, edit a comment, which makes it a new version", version, holder, latest)
}

func awaitIndexes(ctx context.Context, v ledger.SchemaVersion, list func(context.Context) ([]ledger.IndexStatus, error)) error {
	if v.Version < v.Latest {
		return errReplaced("ledger", v.Version, v.Latest)
	}
	fmt.Printf("the ledger is at version %d\n", v.Version)
	bar := newBar(-1, "building the indexes")
	for delay := (pause.Backoff{Min: 20 * time.Millisecond, Max: time.Second}); ; {
		unready, err := list(ctx)
		i := slices.IndexFunc(unready, func(x ledger.IndexStatus) bool { return x.State == ledger.IndexBuilding })
		if err == nil && i >= 0 {
			_ = bar.Set64(unready[i].Scanned)
			if err = delay.Wait(ctx); err == nil {
				continue
			}
		}
		if _ = bar.Finish(); err != nil || len(unready) == 0 {
			return err
		}
		printIndexes(unready)
		return errors.New("the schema is in force, but records break it; change or delete one of each pair")
	}
}

// tryOnWarehouse keeps a schema that the warehouse would refuse from becoming the ledger's, and so every server's. s may be nil.
func (g *globals) tryOnWarehouse(ctx context.Context, s *schema.Schema) error {
	if s == nil || !s.Binds() || g.Warehouse == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, firstContact)
	defer cancel()
	err := g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		_, err := w.ApplySchema(ctx, s, true)
		return err
	})
	if errors.Is(err, warehouse.ErrSchemaRefused) && !lacksRights(err) {
		return err
	}
	return nil // a server starts without its warehouse
}

func (c *schemaApply) toWarehouse(ctx context.Context, w *warehouse.Warehouse, s *schema.Schema) error {
	var v warehouse.SchemaVersion
	err := untilNotBusy(ctx, func() (err error) {
		// It may be waiting for the last change, which no replicator need be finishing.
		if v, err = w.ApplySchema(ctx, s, c.DryRun); errors.Is(err, warehouse.ErrSchemaBusy) && !c.DryRun {
			err = cmp.Or(w.Port().FinishBackfill(ctx), err)
		}
		return err
	})
	if err != nil {
		return err
	} else if v.Number < v.Latest {
		return errReplaced("warehouse", int64(v.Number), int64(v.Latest))
	}
	for _, change := range v.Changes {
		fmt.Println(change)
	}
	if err := c.report(tryInWarehouse(ctx, w, s)); err != nil {
		return err
	} else if c.DryRun {
		fmt.Printf("dry run: this would be version %d\n", v.Number)
		return nil
	}
	if err := untilNotBusy(ctx, func() error { return w.Port().FinishBackfill(ctx) }); err != nil {
		return err
	}
	fmt.Printf("the warehouse is at version %d\n", v.Number)
	return nil
}

func untilNotBusy(ctx context.Context, try func() error) error {
	err := try()
	for errors.Is(err, warehouse.ErrSchemaBusy) && pause.For(ctx, 3*time.Second) == nil {
		fmt.Fprintln(os.Stderr, "daifuku:", err)
		err = try()
	}
	return err
}
