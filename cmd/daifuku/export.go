package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/daifuku-ledger/daifuku/internal/exporter"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type exportCommand struct {
	Path   keyArg `arg:"" optional:"" help:"Export only what is at and beneath this key or collection."`
	Kind   string `help:"Export only this kind. For CSV, the default is that of a collection in the path."`
	Format string `enum:"jsonl,csv" default:"jsonl" help:"jsonl or csv."`
	BOM    bool   `name:"bom" help:"Start CSV with a byte order mark, which Excel needs to read it as UTF-8."`
}

func (c *exportCommand) Run(ctx context.Context, g *globals) error {
	db, s, err := g.connectForBulk(ctx)
	if err != nil {
		return err
	}
	options := ledger.ExportOptions{Under: ledger.Key(c.Path), Kind: c.Kind}
	if c.Format == "csv" && c.Kind == "" && options.Under.IsCollection() {
		options.Kind = ledger.Collection(c.Path).Kind()
	}
	var count int
	if records := typed.Export[json.RawMessage](ctx, db, options); c.Format == "csv" {
		if c.BOM {
			fmt.Print("\ufeff")
		}
		count, err = exporter.CSV(os.Stdout, records, s)
	} else {
		count, err = exporter.JSONLines(os.Stdout, records)
	}
	if err == nil && count == 0 {
		fmt.Fprintln(os.Stderr, "daifuku: no live record matches; a path starts at a root kind, and --kind finds a kind under any parent")
	}
	return err
}
