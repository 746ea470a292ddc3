package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/core/fit"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// This file tells how a new schema suits the live records.

// tryInWarehouse is Front.TrySchema, but pays for no read of Datastore.
func tryInWarehouse(ctx context.Context, w *warehouse.Warehouse, s *schema.Schema) (ledger.SchemaTrial, error) {
	trial := fit.New(s)
	err := w.Port().EachLive(ctx, trial.Add)
	return trial.Result(), err
}

// printTrial gives the whole answer on standard output, or else only warns.
func printTrial(trial ledger.SchemaTrial, whole bool) {
	out := os.Stderr
	if whole {
		out = os.Stdout
	}
	if whole && len(trial.Misfits) == 0 {
		fmt.Fprintf(out, "no live record breaks it (%d tried)\n", trial.Records)
	}
	for i, m := range trial.Misfits {
		switch {
		case !whole && !m.Refuses:
			return // the rest are no cause for a warning either
		case i > 0 && m.Refuses == trial.Misfits[i-1].Refuses:
		case m.Refuses:
			fmt.Fprintf(out, "warning: it would refuse the next write of %s, out of %d, unless that write mends them\n", counted(trial.Refused, "live record"), trial.Records)
		default:
			fmt.Fprintln(out, "note: these values do not fit it, but refuse no write that leaves them alone")
		}
		fmt.Fprintf(out, "  %s of the kind %s, such as\n", counted(m.Records, "record"), m.Kind)
		for _, v := range m.Examples {
			fmt.Fprintf(out, "    %s\n", terminal.Printable(string(v.Key)+": "+v.String()))
		}
	}
}

// planTrial returns what warns of the live records that a server's own schema would refuse. That reads them all, so it does nothing
// unless the schema is new, as far as can be told. Call it before the warehouse, which may be nil, is given the schema.
func planTrial(ctx context.Context, f *front.Front, w *warehouse.Warehouse) (run func(context.Context)) {
	s := f.Port().OwnSchema
	isNew, try := f.Port().Brought || w == nil && f.Port().Alone(), f.TrySchema
	if s != nil && w != nil {
		ctx, cancel := context.WithTimeout(ctx, firstBackfill)
		defer cancel()
		if held, err := w.Port().Schema(ctx); err == nil {
			if isNew = isNew || held == nil || held.String() != s.String(); !f.Port().Alone() {
				try = func(ctx context.Context, s *schema.Schema) (ledger.SchemaTrial, error) {
					return tryInWarehouse(ctx, w, s)
				}
			}
		}
	}
	return func(ctx context.Context) {
		if s == nil || !isNew {
			return
		}
		trial, err := try(ctx, s)
		if err != nil && ctx.Err() == nil {
			slog.Warn("the schema could not be tried on the live records", "error", err)
		}
		for _, m := range trial.Misfits {
			if example := m.Examples[0]; err == nil && m.Refuses {
				slog.Warn("the schema refuses the next write of live records, unless that write mends them",
					"records", m.Records, "kind", m.Kind, "example", example.Key, "problem", example.String())
			}
		}
	}
}
