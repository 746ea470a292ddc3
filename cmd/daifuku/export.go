package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/exporter"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type exportCommand struct {
	Path    keyArg `arg:"" optional:"" help:"Export only what is at and beneath this key or collection."`
	Under   keyArg `env:"-" placeholder:"KEY" help:"The same as that argument."`
	Kind    string `help:"Export only this kind. For CSV, the default is that of a collection in the path."`
	Format  string `enum:"jsonl,csv" default:"jsonl" help:"jsonl or csv."`
	BOM     bool   `name:"bom" help:"Start CSV with a byte order mark, which Excel needs to read it as UTF-8."`
	At      string `env:"-" placeholder:"TIME" help:"Export the records as they all stood at a time, at the end of a day in UTC, or now. With --history, stop there."`
	History bool   `env:"-" help:"Export every change, as import --history reads it. The server needs a warehouse."`
}

func (c *exportCommand) Run(ctx context.Context, g *globals) (err error) {
	if c.Path != "" && c.Under != "" {
		return usagef("give a path or --under, and not both")
	}
	c.Path += c.Under
	options := ledger.ExportOptions{Under: ledger.Key(c.Path), Kind: c.Kind}
	if c.At == "now" {
		options.At = time.Now()
	} else if c.At != "" {
		if options.At, err = audit.ParseEnd(c.At, time.UTC); err != nil {
			return usagef("--at: %w", err)
		}
	}
	if c.History && c.Format == "csv" {
		return usagef("--history writes JSON Lines; daifuku audit writes changes as CSV")
	}
	db, s, err := g.connectForBulk(ctx)
	if err != nil {
		return err
	}
	var counts exporter.Counts
	switch {
	case c.History:
		counts, err = exporter.History(ctx, os.Stdout, db, options)
	case c.Format == "csv":
		if c.Kind == "" && options.Under.IsCollection() {
			options.Kind = ledger.Collection(c.Path).Kind()
		}
		if c.BOM {
			fmt.Print(sheet.BOM)
		}
		counts, err = exporter.CSV(os.Stdout, exporter.Read(ctx, db, options), s)
	default:
		counts, err = exporter.JSONLines(os.Stdout, exporter.Read(ctx, db, options))
	}
	for _, loss := range counts.Losses {
		fmt.Fprintf(os.Stderr, "daifuku: CSV cannot carry %s, the first being %q of %s: on import, %s; JSON Lines keeps all\n",
			counted(loss.Values, "value"), loss.Column, loss.Key, loss.What)
	}
	if counts.Erased > 0 {
		fmt.Fprintf(os.Stderr, "daifuku: left out %s\n", counted(counts.Erased, "erased revision"))
	} else if err == nil && counts.Written == 0 {
		fmt.Fprintln(os.Stderr, "daifuku: no live record matches; a path starts at a root kind, and --kind finds a kind under any parent")
	}
	return err
}
