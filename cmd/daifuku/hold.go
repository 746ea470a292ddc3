package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/daifuku-ledger/daifuku/ledger"
)

type holdCommand struct {
	Key         keyArg `arg:"" help:"Such as Customer/c1."`
	Release     bool   `env:"-" help:"End its hold."`
	originFlags `embed:""`
}

func (*holdCommand) Help() string {
	return "Nothing at or beneath the key can be erased until the hold is released. Writes go on. daifuku.holds lists them in SQL."
}

func (c *holdCommand) Run(ctx context.Context, g *globals) error {
	if !c.Release && strings.TrimSpace(c.Reason) == "" {
		return usagef("give --reason, so that whoever finds the hold knows when it may be released")
	}
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	set, outcome := db.Hold, "is under legal hold"
	if c.Release {
		set, outcome = db.ReleaseHold, "is released"
	}
	hold, err := set(ctx, ledger.Key(c.Key), c.origin())
	if err == nil {
		fmt.Printf("%s %s, as commit %d of %s\n", hold.Key, outcome, hold.Commit, hold.Group)
	}
	return err
}
