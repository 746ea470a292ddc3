package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type timersCommand struct {
	List   timersList   `cmd:"" default:"withargs" help:"List the timers that wait, soonest first."`
	Cancel timersCancel `cmd:"" help:"Cancel a timer, and the steps after it."`
}

type (
	timersList struct {
		Under ledger.Key `placeholder:"GROUP" help:"Only those that this group's transactions set."`
		Limit uint16     `default:"100" help:"How many, up to 1,000."`
		JSON  bool       `name:"json" help:"Print JSON, a timer a line."`
	}
	timersCancel struct {
		Group  ledger.Key `arg:"" help:"The group of the transaction that set it."`
		Commit int64      `arg:"" help:"That transaction's commit."`
		Reason string     `help:"Why."`
	}
)

func (c *timersList) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	page, err := db.Timers(ctx, ledger.TimerOptions{Under: c.Under, Limit: int(c.Limit)})
	return cmp.Or(err, printList(page.Timers, c.JSON, []string{"DUE", "GROUP", "COMMIT", "STEP", "ACTOR", "REASON"}, func(t ledger.Timer) []string {
		return []string{t.DueAt.Format(time.RFC3339), string(t.Group), fmt.Sprint(t.Commit), fmt.Sprint(t.Step), t.Actor, terminal.Clip(t.Reason)}
	}))
}

func (c *timersCancel) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	if _, err = db.CancelTimer(ctx, c.Group, c.Commit, (&originFlags{Reason: c.Reason}).origin()); err == nil {
		fmt.Println("cancelled")
	}
	return err
}
