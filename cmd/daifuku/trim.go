package main

import (
	"context"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/text/age"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// keepFlags are shared by the commands that can trim as they run.
type keepFlags struct {
	KeepHistory age.Age `placeholder:"AGE" help:"Keep only so much history in the front, such as 30d. The warehouse has the rest."`
	KeepKeys    age.Age `placeholder:"AGE" help:"Let idempotency keys expire at this age. A repeat after that is a new write."`
}

// moment is a time, a day in UTC, now, or an age.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	var ago age.Age
	if string(text) == "now" || ago.UnmarshalText(text) == nil {
		m.Time = time.Now().Add(-time.Duration(ago))
	} else if m.Time, err = audit.ParseStart(string(text), time.UTC); err != nil {
		return fmt.Errorf("%.40q is not a time such as 2026-01-31T09:00:00Z, a day, an age such as 30d, or now", text)
	}
	return nil
}

type trimCommand struct {
	Before   moment  `required:"" placeholder:"TIME" help:"Commits from this time on stay. Give a time, a day in UTC, an age such as 30d, or now."`
	KeepKeys age.Age `placeholder:"AGE" help:"Let idempotency keys expire at this age. A repeat after that is a new write."`
	Force    bool    `help:"Also trim what no backup of the warehouse is known to hold."`
	DryRun   bool    `help:"Only count what would be removed."`
}

func (*trimCommand) Help() string {
	return "It asks the server at --url, and returns when the trim is done. If it stops, run it again. " +
		"Without --force it refuses a time after the last backup that daifuku backed-up has recorded or, with none, within the last 7 days."
}

func (c *trimCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	progress := newMeter()
	done, err := db.Trim(ctx, ledger.TrimOptions{
		Before: c.Before.Time, KeepKeys: time.Duration(c.KeepKeys), Force: c.Force, DryRun: c.DryRun, Actor: new(originFlags).origin().Actor, Progress: progress.show,
	})
	what := fmt.Sprintf("%s of %s, and %s", counted(done.Commits, "commit"), counted(done.Groups, "group"), counted(done.Keys, "idempotency key"))
	switch progress.clear(); {
	case err != nil && !c.DryRun && done != ledger.Trimmed{}:
		return fmt.Errorf("%w; so far it has removed %s, and running it again carries on", err, counted(done.Commits, "commit"))
	case err != nil:
		return err
	case c.DryRun:
		fmt.Printf("would trim %s; nothing was changed\n", what)
	default:
		fmt.Printf("trimmed %s\n", what)
	}
	return nil
}

type backedUpCommand struct {
	At moment `required:"" placeholder:"TIME" help:"When the backup began. Give a time, a day in UTC, an age such as 2h, or now."`
}

func (*backedUpCommand) Help() string {
	return "It makes no backup. Run it once your own has finished, since a trim then leaves that as the only second copy."
}

func (c *backedUpCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	} else if err := db.RecordBackup(ctx, c.At.Time, new(originFlags).origin().Actor); err != nil {
		return err
	}
	fmt.Printf("recorded; a trim may remove what the warehouse held at %s\n", c.At.UTC().Format(time.RFC3339))
	return nil
}
