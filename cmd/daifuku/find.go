package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/api/enforced"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type findCommand struct {
	Kind       string            `arg:"" help:"Such as Order."`
	Conditions []string          `arg:"" optional:"" name:"field=value" help:"Such as status=open or address.city=Kyoto. With a schema, also gte.placed=VALUE or sort=-placed."`
	GT         map[string]string `name:"gt" env:"-" mapsep:"none" placeholder:"FIELD=VALUE" help:"The field is above the value."`
	GTE        map[string]string `name:"gte" env:"-" mapsep:"none" placeholder:"FIELD=VALUE" help:"The field is at or above the value."`
	LT         map[string]string `name:"lt" env:"-" mapsep:"none" placeholder:"FIELD=VALUE" help:"The field is below the value."`
	LTE        map[string]string `name:"lte" env:"-" mapsep:"none" placeholder:"FIELD=VALUE" help:"The field is at or below the value."`
	Prefix     map[string]string `env:"-" mapsep:"none" placeholder:"FIELD=TEXT" help:"The field starts with the text."`
	Sort       []string          `env:"-" placeholder:"FIELD" help:"Sort by these fields, as in --sort=status,-placed, where - means descending."`
	Strong     bool              `help:"Insist on the front, which shows every acknowledged write."`
	Under      string            `placeholder:"KEY" help:"Look only at and beneath this key."`
	Limit      uint              `placeholder:"N" help:"Stop after this many records."`
	fieldsFlag `embed:""`
}

func (c *findCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	options := ledger.FindOptions{
		GT: c.GT, GTE: c.GTE, LT: c.LT, LTE: c.LTE, Prefix: c.Prefix, Sort: c.Sort, Strong: c.Strong,
		Under: ledger.Key(c.Under), Fields: c.Fields, Limit: int(min(c.Limit, ledger.MaxPageSize)),
	}
	for _, condition := range c.Conditions {
		name, value, ok := strings.Cut(condition, "=")
		if name, err = c.parameter(ctx, db, name); err != nil {
			return err
		} else if !ok || !search.Set(&options, name, value) {
			return usagef("a condition is FIELD=VALUE, once for a field, not %q", condition)
		}
	}
	return printRecords(typed.Find[json.RawMessage](ctx, db, c.Kind, options), c.Limit)
}

// parameter takes a name such as sort or gte.placed for a field's, unless the schema says that it is none.
func (c *findCommand) parameter(ctx context.Context, db *client.Client, name string) (string, error) {
	if search.Set(new(ledger.FindOptions), name, "") {
		first, _, _ := strings.Cut(name, ".")
		s, err := enforced.Schema(ctx, db)
		if err != nil || s != nil && s.Kind(c.Kind) != nil && s.Kind(c.Kind).Lookup(first) == nil && s.Kind(c.Kind).Lookup(name) == nil {
			return name, err
		}
	}
	return "where." + name, nil
}
