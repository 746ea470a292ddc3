package main

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

// keyArg is not a ledger.Key, whose Validate kong would call: put takes a collection
// too, and a bad key is the ledger's refusal, not bad usage.
type keyArg string

// printRecords prints up to limit records, or all if it is 0.
func printRecords(items iter.Seq2[typed.Item[json.RawMessage], error], limit uint) error {
	var printed uint
	for item, err := range items {
		if err == nil {
			err = printJSON(item.Record)
		}
		if printed++; err != nil || printed == limit {
			return err
		}
	}
	return nil
}

type getCommand struct {
	Key       keyArg        `arg:"" help:"Such as Customer/c1."`
	More      []keyArg      `arg:"" optional:"" help:"With more keys, it prints a line for each: the live record, or null."`
	Snapshot  bool          `xor:"which" help:"Read the keys at one moment. They may be in up to 25 entity groups."`
	Rev       *int64        `xor:"which" placeholder:"N" help:"Print this revision."`
	At        time.Time     `xor:"which" placeholder:"TIME" help:"Print the revision that held at this time, such as 2026-01-31T09:00:00Z."`
	MaxAge    time.Duration `xor:"which" placeholder:"5s" help:"Allow a cached answer of this age."`
	Tentative bool          `xor:"which" help:"Allow the answer that a write on this server would begin from, however old."`
}

func (c *getCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	if len(c.More) > 0 || c.Snapshot {
		return c.printMany(ctx, db)
	}
	record, err := db.Get(ctx, ledger.Key(c.Key), ledger.GetOptions{Rev: c.Rev, At: c.At, MaxAge: c.MaxAge, Tentative: c.Tentative})
	if err != nil {
		return err
	}
	return printJSON(record)
}

func (c *getCommand) printMany(ctx context.Context, db *client.Client) error {
	if c.Rev != nil || !c.At.IsZero() || c.MaxAge != 0 || c.Tentative {
		return usagef("--rev, --at, --max-age and --tentative take one key")
	}
	keys := []ledger.Key{ledger.Key(c.Key)}
	for _, key := range c.More {
		keys = append(keys, ledger.Key(key))
	}
	read := db.GetMany
	if c.Snapshot {
		read = db.Snapshot
	}
	records, err := read(ctx, keys)
	return cmp.Or(err, printList(records, true, nil, nil))
}

type listCommand struct {
	Collection string    `arg:"" help:"Such as Customer or Customer/c1/Order."`
	Limit      uint      `placeholder:"N" help:"Stop after this many records."`
	FromSeq    int64     `placeholder:"N" help:"Start at this sequence number."`
	Desc       bool      `help:"List from the last to the first."`
	Count      bool      `xor:"when" help:"Print only the number of live records."`
	At         time.Time `xor:"when" env:"-" placeholder:"TIME" help:"List them as they stood at this time, such as 2026-01-31T23:59:59Z."`
	fieldsFlag `embed:""`
}

type fieldsFlag struct {
	Fields string `env:"-" placeholder:"A,B" help:"Keep each document to these fields, such as total,address.city."`
}

func (c *listCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	if !c.Count {
		options := ledger.ListOptions{FromSeq: c.FromSeq, Descending: c.Desc, At: c.At, Fields: c.Fields}
		return printRecords(typed.All[json.RawMessage](ctx, db, ledger.Collection(c.Collection), options), c.Limit)
	}
	count, err := typed.Count(ctx, db, ledger.Collection(c.Collection))
	if err != nil {
		return err
	}
	return printJSON(count)
}

type treeCommand struct {
	Key        keyArg    `arg:"" help:"Such as Customer/c1."`
	At         time.Time `env:"-" placeholder:"TIME" help:"Print them as they stood at this time."`
	fieldsFlag `embed:""`
}

func (c *treeCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	tree, err := db.TreeWith(ctx, ledger.Key(c.Key), ledger.TreeOptions{At: c.At, Fields: c.Fields})
	return cmp.Or(err, printList(tree.Records, true, nil, nil))
}

type historyCommand struct {
	Key keyArg `arg:"" help:"Such as Customer/c1."`
}

func (c *historyCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	return printRecords(typed.History[json.RawMessage](ctx, db, ledger.Key(c.Key)), 0)
}
