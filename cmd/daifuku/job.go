package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type jobCommand struct {
	List    jobList    `cmd:"" default:"withargs" help:"List the latest jobs."`
	Show    jobShow    `cmd:"" help:"Show a job's progress, what it changes, and the rows that it did not apply."`
	Undo    jobUndo    `cmd:"" help:"Take back all that a job applied, and wait for that."`
	Policy  jobPolicy  `cmd:"" help:"Show or set which jobs need approval."`
	Approve jobApprove `cmd:"" help:"Start another login's job that is awaiting approval."`
	Reject  jobReject  `cmd:"" help:"End such a job, with nothing applied."`
}

type (
	jobList struct {
		Limit uint16 `default:"20" help:"How many."`
		JSON  bool   `name:"json" help:"Print JSON, a job a line."`
	}
	jobShow struct {
		Job     string `arg:"" help:"Its id, or the start of that."`
		Wait    bool   `help:"Wait until it has ended."`
		JSON    bool   `name:"json" help:"Print JSON."`
		Changes bool   `help:"Print each field's old and new value. That is the default while it awaits approval."`
	}
	jobUndo struct {
		Job    string `arg:"" help:"Its id, or the start of that."`
		Reason string `help:"Why."`
	}
)

func (c *jobList) Run(ctx context.Context, g *globals) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		jobs, err := w.Port().Jobs(ctx, exchange.JobQuery{Limit: int(c.Limit)})
		return cmp.Or(err, printList(jobs, c.JSON, []string{"JOB", "REQUESTED", "ACTOR", "PENDING", "APPLIED", "CONFLICTS", "REFUSED", "STATE", "REASON"},
			func(j exchange.Job) []string {
				return []string{
					j.ID, j.RequestedAt.Format(time.RFC3339), j.Actor,
					fmt.Sprint(j.Pending), fmt.Sprint(j.Applied), fmt.Sprint(j.Conflicts), fmt.Sprint(j.Refused), string(j.State), terminal.Clip(j.Reason),
				}
			}))
	})
}

func findJob(ctx context.Context, w *warehouse.Warehouse, prefix string) (exchange.Job, error) {
	jobs, err := w.Port().Jobs(ctx, exchange.JobQuery{Prefix: prefix, Limit: 2})
	switch {
	case err != nil:
		return exchange.Job{}, err
	case len(jobs) == 0 || prefix == "":
		return exchange.Job{}, fmt.Errorf("there is no job %q; daifuku job list shows them", prefix)
	case len(jobs) > 1:
		return exchange.Job{}, fmt.Errorf("several jobs start with %q; give more of the id", prefix)
	}
	return jobs[0], nil
}

func (c *jobShow) Run(ctx context.Context, g *globals) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error { return c.show(ctx, w) })
}

func (c *jobShow) show(ctx context.Context, w *warehouse.Warehouse) error {
	job, err := findJob(ctx, w, c.Job)
	var bar stageBar
	for poll := (pause.Backoff{Min: 50 * time.Millisecond, Max: time.Second}); err == nil && c.Wait && job.Pending > 0; {
		stage := "applying"
		if job.State == exchange.AwaitingApproval {
			stage = "awaiting approval"
		}
		bar.show(ledger.Progress{Stage: stage, Done: job.Finished(), Total: job.Requests})
		if err = poll.Wait(ctx); err == nil {
			job, err = findJob(ctx, w, job.ID)
		}
	}
	if bar.clear(); err != nil {
		return err
	}
	const shown = 20
	unapplied, err := w.Port().Unapplied(ctx, job.ID, "", shown)
	if err != nil {
		return err
	}
	var changes jobChanges
	if c.Changes || job.State == exchange.AwaitingApproval {
		changes = func(visit func(exchange.JobChange) error) error {
			return w.Port().JobChanges(ctx, job.ID, "", 0, visit)
		}
	}
	if c.JSON {
		err = printJSON(struct {
			exchange.Job
			Unapplied []exchange.Unapplied `json:"first_unapplied"`
			Changes   jobChanges           `json:"changes,omitzero"`
		}{job, unapplied, changes})
	} else {
		err = printJob(job, unapplied, changes)
	}
	if n := job.Conflicts + job.Refused; err == nil && n > 0 {
		return fmt.Errorf("rows not applied: %d; daifuku.change_requests lists them", n)
	} else if err == nil && job.State == exchange.Rejected {
		return errors.New("the job was rejected, and nothing was applied")
	}
	return err
}

type jobChanges = audit.Stream[exchange.JobChange]

// printJob shortens no value, since an approver answers for all of it.
func printJob(job exchange.Job, unapplied []exchange.Unapplied, changes jobChanges) error {
	out := bufio.NewWriter(os.Stdout)
	say := func(format string, args ...any) { fmt.Fprintln(out, terminal.Printable(fmt.Sprintf(format, args...))) }
	say("job %s, by %s at %s", job.ID, job.Actor, job.RequestedAt.Format(time.RFC3339))
	switch {
	case job.State == exchange.AwaitingApproval:
		say("%s: %s, for the reason %q", job.State, counted(job.Requests, "row"), job.Reason)
	case job.State == exchange.Rejected:
		say("rejected by %s: %s", job.DecidedBy, job.Rejection)
	case job.DecidedBy != "":
		say("approved by %s", job.DecidedBy)
		fallthrough
	default:
		say("%d applied, %s, %d refused, %d pending", job.Applied, counted(job.Conflicts, "conflict"), job.Refused, job.Pending)
	}
	if job.UndoneBy != "" {
		say("%d undone, last by job %s", job.Undone, job.UndoneBy)
	}
	for _, u := range unapplied {
		say("  %s %s: %s", u.State, u.Key, u.Error)
	}
	if changes == nil {
		return out.Flush()
	}
	var last ledger.Key
	err := changes(func(c exchange.JobChange) error {
		if c.Key != last {
			say("%s %s", c.Op, c.Key)
		}
		if last = c.Key; c.Path != "" {
			say("  %s: %s -> %s", c.Path, cmp.Or(string(c.Old), "(absent)"), cmp.Or(string(c.New), "(absent)"))
		}
		return nil
	})
	return errors.Join(err, out.Flush())
}

func (c *jobUndo) Run(ctx context.Context, g *globals) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		job, err := findJob(ctx, w, c.Job)
		if err != nil {
			return err
		}
		undoing, err := w.Port().UndoJob(ctx, "", job.ID, c.Reason)
		if err != nil {
			return err
		}
		if next, err := findJob(ctx, w, undoing); err == nil && next.State == exchange.AwaitingApproval {
			fmt.Printf("job %s undoes it, once another login has approved that\n", undoing)
			return nil
		}
		fmt.Printf("job %s undoes it; a replicator applies it, whether or not you wait\n", undoing)
		return (&jobShow{Job: undoing, Wait: true}).show(ctx, w)
	})
}
