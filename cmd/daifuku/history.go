package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/importer"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/process/tune"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// This file is import --history.

type historyFlags struct {
	History       bool   `help:"Load an old history with its own times, actors and reasons, into --store and --warehouse. The ledger must have had no ordinary write."`
	AtColumn      string `placeholder:"COLUMN" help:"With --history: holds each row's time."`
	DeletedColumn string `placeholder:"COLUMN" help:"With --history: holds true, D or DELETE where a row is a delete."`
	ActorColumn   string `placeholder:"COLUMN" help:"With --history: holds who made the change."`
	ReasonColumn  string `placeholder:"COLUMN" help:"With --history: holds why."`
	DocColumn     string `placeholder:"COLUMN" help:"With --history: holds the whole document as JSON."`
	DevDir        string `placeholder:"DIR" help:"With --history: load into the directory of daifuku dev, such as .daifuku, while that is not running."`
}

func (f historyFlags) columns() importer.Columns {
	return importer.Columns{At: f.AtColumn, Deleted: f.DeletedColumn, Actor: f.ActorColumn, Reason: f.ReasonColumn, Doc: f.DocColumn}
}

const importMemory = 140 << 20

func (c *importCommand) importHistory(ctx context.Context, g *globals, im *importer.Importer, bad *rejects[importer.Rejection]) (err error) {
	tune.Threads()
	tune.Memory(importMemory)
	adopted := im.Schema
	if c.DryRun {
		adopted = nil
	}
	if c.DevDir != "" {
		g.Store = devStore(c.DevDir)
	} else if g.Warehouse == "" {
		return usagef("--history needs --store and --warehouse, or else --dev-dir .daifuku")
	}
	f, err := g.openFront(ctx, front.Options{Schema: adopted})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if c.DevDir != "" {
		var stop func()
		if g.Warehouse, stop, err = startDevCluster(ctx, c.DevDir); err != nil {
			return err
		}
		defer stop()
	}
	w, err := g.openWarehouse()
	if err != nil {
		return err
	}
	defer w.Close()
	var bar stageBar
	var done replicator.Imported
	im.Reject = func(row importer.Rejection) error {
		bar.clear()
		return bad.add(row)
	}
	if im.Schema, err = schemaInUse(ctx, im.Schema, f, w); err == nil {
		warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		done, err = replicator.New(f, w, replicator.Options{Schema: adopted, Logger: warnings}).ImportHistory(ctx, c.pastRows(im), replicator.ImportOptions{
			Actor: c.origin().Actor, Schema: im.Schema, DryRun: c.DryRun, Progress: bar.show, Reject: im.RejectPast,
		})
	}
	bar.clear()
	if errors.Is(err, replicator.ErrBadRows) {
		err = fmt.Errorf("%s, so none was imported; mend or remove them and import again", bad.summary())
	} else if err == nil {
		if len(done.Trial.Misfits) > 0 {
			printTrial(done.Trial, true)
		}
		if done.Unfit > 0 {
			fmt.Printf("note: the schema would refuse %s, which history keeps all the same, such as\n  %s\n", counted(done.Unfit, "earlier revision"), terminal.Printable(done.FirstUnfit))
		}
		c.printSummary(fmt.Sprintf("%s added, %d there already", counted(done.Added, "change"), done.Unchanged))
	}
	return errors.Join(err, bad.close())
}

// schemaInUse is the given one, or else the ledger's, or else the warehouse's, or nil.
func schemaInUse(ctx context.Context, given *schema.Schema, f *front.Front, w *warehouse.Warehouse) (*schema.Schema, error) {
	held, err := f.Port().HeldSchema(ctx)
	if s := cmp.Or(given, held); s != nil || err != nil {
		return s, err
	} else if version, err := w.Version(ctx); err != nil || version.Applied == 0 {
		return nil, err
	}
	return w.Port().Schema(ctx)
}

// pastRows ends in an error if any could not be read: without them the others would tell another story.
func (c *importCommand) pastRows(im *importer.Importer) iter.Seq2[ledger.PastChange, error] {
	return func(yield func(ledger.PastChange, error) bool) {
		for _, name := range c.Files {
			file, err := openInput(name)
			if err != nil {
				yield(ledger.PastChange{}, err)
				return
			}
			for row, err := range im.Past(file.Name(), file) {
				if !yield(row, err) {
					_ = file.Close()
					return
				}
			}
			_ = file.Close() // it was only read
		}
		if im.Summary().Rejected > 0 {
			yield(ledger.PastChange{}, replicator.ErrBadRows)
		}
	}
}
