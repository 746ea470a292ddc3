package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type auditCommand struct {
	Record      auditRecord      `cmd:"" help:"One record's life, field by field."`
	Actor       auditActor       `cmd:"" help:"All that an actor did, or had done on its behalf."`
	Correlation auditCorrelation `cmd:"" help:"All that one correlation id touched, across groups."`
	Diff        auditDiff        `cmd:"" help:"What differs between two times."`
	Keygen      auditKeygen      `cmd:"" help:"Make a key pair for checkpoints."`
	Checkpoint  auditCheckpoint  `cmd:"" help:"Sign every group's last commit."`
	Verify      auditVerify      `cmd:"" help:"Check the warehouse's whole history against a checkpoint."`
	Prove       auditProve       `cmd:"" help:"Print one record's revisions, with the evidence that ties them to a checkpoint."`
	Check       auditCheck       `cmd:"" help:"Check such a proof. It needs no database."`
}

type reportFlags struct {
	From        string `placeholder:"TIME" help:"Start at this time, such as 2026-01-31T09:00:00Z, or with this day."`
	To          string `placeholder:"TIME" help:"End at this time, or with the whole of this day."`
	Timezone    string `default:"UTC" placeholder:"ZONE" help:"Such as Asia/Tokyo, for days and for times that name none."`
	Under       string `placeholder:"KEY" help:"Keep to what is at and beneath this key or collection."`
	OfKind      string `name:"kind" aliases:"of-kind" env:"DAIFUKU_OF_KIND" placeholder:"KIND" help:"Keep to the records of this kind."`
	formatFlags `embed:""`
}

type formatFlags struct {
	Format string `enum:"table,json,csv,html" default:"table" help:"One of ${enum}."`
	BOM    bool   `name:"bom" help:"Make CSV for a spreadsheet: with a byte order mark, which Excel needs, and a first row that says so if changes may be missing."`
}

func (f formatFlags) write(report audit.Report, rows audit.Rows) error {
	out := bufio.NewWriter(os.Stdout)
	if f.Format == "csv" && f.BOM {
		_, _ = out.WriteString(sheet.BOM) // Flush reports a failure
	} else if f.Format == "csv" {
		report.Incomplete = "" // a program takes every row for a change
	}
	if err := audit.Formats[f.Format](out, report, rows); err != nil {
		return err
	}
	return out.Flush()
}

// usualDelay is more than complete_through() trails the clock by, on either store, while replication keeps up.
const usualDelay = 30 * time.Second

type (
	auditRecord struct {
		Key         keyArg `arg:"" help:"Such as Customer/c1."`
		reportFlags `embed:""`
	}
	auditActor struct {
		Name        string `arg:"" help:"Such as box-office, or sql:NAME for a database user."`
		reportFlags `embed:""`
	}
	auditCorrelation struct {
		ID          string `arg:"" help:"A correlation id. That of a job or a task is its own id."`
		reportFlags `embed:""`
	}
	auditDiff struct {
		reportFlags `embed:""`
	}
)

func (c *auditRecord) Run(ctx context.Context, g *globals) error {
	if err := ledger.Key(c.Key).Validate(); err != nil {
		return err
	}
	return c.print(ctx, g, audit.Query{Key: ledger.Key(c.Key)}, "The life of "+string(c.Key))
}

func (c *auditActor) Run(ctx context.Context, g *globals) error {
	if c.Name == "" {
		return usagef("give an actor's name")
	}
	return c.print(ctx, g, audit.Query{Actor: c.Name}, "Changes by "+c.Name)
}

func (c *auditCorrelation) Run(ctx context.Context, g *globals) error {
	if c.ID == "" {
		return usagef("give a correlation id")
	}
	return c.print(ctx, g, audit.Query{Correlation: c.ID}, "Changes with the correlation id "+c.ID)
}

func (c *auditDiff) Run(ctx context.Context, g *globals) error {
	if c.From == "" {
		return usagef("give --from; --to is now unless you give it")
	}
	return c.print(ctx, g, audit.Query{Difference: true}, "What differs")
}

func (f *reportFlags) print(ctx context.Context, g *globals, q audit.Query, title string) error {
	zone, err := time.LoadLocation(f.Timezone)
	if err != nil {
		return usagef("--timezone takes a name such as Asia/Tokyo or UTC, not %q", f.Timezone)
	}
	q.Under, q.Kind = ledger.Key(f.Under), f.OfKind
	period, err := q.SetPeriod(f.From, f.To, zone, "--")
	if err != nil {
		return usageError{err}
	}
	if q.Kind != "" {
		title += " in the kind " + q.Kind
	}
	if err := q.Validate(); err != nil {
		return err
	} else if q.Under != "" {
		title += " under " + f.Under
	}
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		report, err := w.Port().NewReport(ctx, title+period)
		if err != nil {
			return err
		}
		through := report.CompleteThrough.Format(time.RFC3339)
		if q.Through.After(report.CompleteThrough) && time.Since(report.CompleteThrough) > usualDelay {
			report.Incomplete = "the warehouse is behind, and may lack changes since " + through
		}
		rows := 0
		err = f.write(report, func(visit func(audit.Row) error) error {
			return w.Port().Audit(ctx, q, func(row audit.Row) error { rows++; return visit(row) })
		})
		if err != nil {
			return err
		}
		if rows == 0 {
			fmt.Fprintln(os.Stderr, "daifuku: no change matches")
		}
		if report.Incomplete != "" || f.To != "" && q.Through.After(report.CompleteThrough) {
			fmt.Fprintf(os.Stderr, "daifuku: history is complete only through %s, so this report may still change\n", through)
		}
		return nil
	})
}
