package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type statusCommand struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func (c *statusCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	status, err := db.Status(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = printJSON(status)
	default:
		printStatus(status)
	}
	if err == nil && len(status.Quarantined) > 0 {
		return fmt.Errorf("groups in quarantine: %d; daifuku verify says what to do", len(status.Quarantined))
	} else if err == nil && len(status.Warnings) > 0 {
		return fmt.Errorf("warnings: %d", len(status.Warnings))
	}
	return err
}

func printStatus(status ledger.Status) {
	var floor string
	if status.Partial {
		floor = "at least "
	}
	fmt.Printf("backlog      %s%d commits\nlag          %s%.1f s\nwarehouse    %s\n",
		floor, status.Backlog, floor, status.LagSeconds, status.Warehouse)
	if len(status.Backfilling) > 0 {
		fmt.Printf("backfilling  %s\n", strings.Join(status.Backfilling, ", "))
	}
	printIndexes(status.Indexes)
	if q := status.Queued; q != (ledger.Queued{}) {
		fmt.Printf("queued       %s, %s, %s\n", counted(q.FollowUps, "follow-up"), counted(q.Requests, "change request"), counted(q.Erasures, "erasure"))
	}
	if n := status.Queued.StuckFollowUps; n > 0 {
		fmt.Printf("stuck        %s; see daifuku followups\n", counted(n, "follow-up"))
	}
	if s := status.Subscriptions; s != (ledger.Deliveries{}) {
		fmt.Printf("subscribers  %d failing, %d paused, up to %.1f s behind\n", s.Failing, s.Paused, s.LagSeconds)
	}
	if status.Warehouse == "ok" {
		fmt.Printf("quarantined  %d groups\n", len(status.Quarantined))
	}
	for _, q := range status.Quarantined {
		fmt.Println(terminal.Printable(fmt.Sprintf("  %s, commit %d, since %s: %s", q.Group, q.Commit, q.Since.Format(time.RFC3339), q.Problem)))
	}
	for _, w := range status.Warnings {
		fmt.Printf("warning      %s: %s\n", w.Kind, terminal.Printable(w.Problem))
	}
}

func printIndexes(unready []ledger.IndexStatus) {
	for _, x := range unready {
		if x.State == ledger.IndexBuilding {
			fmt.Println(terminal.Printable(fmt.Sprintf("building     %s of %s: %s read", x.Line, x.Kind, counted(x.Scanned, "record"))))
			continue
		}
		fmt.Println(terminal.Printable(fmt.Sprintf("broken       %s of %s", x.Line, x.Kind)))
		for _, d := range x.Duplicates {
			fmt.Println(terminal.Printable(fmt.Sprintf("  %s has the same value as %s", d.Key, d.Of)))
		}
		if len(x.Duplicates) == ledger.MaxListedDuplicates {
			fmt.Println("  and perhaps more, which are listed once these are mended")
		}
	}
}
