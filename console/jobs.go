package console

import (
	"cmp"
	"errors"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A job's page ends after the record that takes it past so many bytes of values. It shortens none, since an approver answers for all.
const maxJobPageBytes = 1 << 20

var jobLists = []choice{{"", "All"}, {"awaiting", "Awaiting approval"}, {"unapplied", "With rows not applied"}}

type jobsPage struct {
	Jobs  []exchange.Job
	Lists []choice
	// Show is the Value of the list that is shown.
	Show, Newest, Older string
}

func (v *visit) jobs() (err error) {
	page := jobsPage{Lists: jobLists, Show: v.param("show")}
	q := exchange.JobQuery{Awaiting: page.Show == "awaiting", Unapplied: page.Show == "unapplied", Before: idDigits(v.param("before")), Limit: pageSize + 1}
	if v.param("before") != "" {
		if page.Newest = pageURL("jobs", "show", page.Show); len(q.Before) != idLength {
			return errDamagedLink
		}
	}
	if err := v.needEveryKey(access.Read); err != nil {
		return err
	}
	if page.Jobs, err = v.queue.Jobs(v.ctx, q); err != nil {
		return err
	} else if len(page.Jobs) > pageSize {
		page.Jobs, page.Older = page.Jobs[:pageSize], pageURL("jobs", "show", page.Show, "before", page.Jobs[pageSize-1].ID)
	}
	return render(v, "jobs", "Jobs", page)
}

// findJob returns the one that the address names, for a visitor who has a role over every key.
func (v *visit) findJob(role access.Role) (exchange.Job, error) {
	return theOne(v, role, "job", func(digits string) ([]exchange.Job, error) {
		return v.queue.Jobs(v.ctx, exchange.JobQuery{Prefix: dashed(digits), Limit: 2})
	})
}

// theOne finds a job or a chain by its id, or the start of that.
func theOne[T any](v *visit, role access.Role, noun string, find func(digits string) ([]T, error)) (one T, _ error) {
	id := v.r.PathValue("id")
	if err := v.needEveryKey(role); err != nil {
		return one, err
	}
	if digits := idDigits(id); digits != "" {
		if found, err := find(digits); err != nil {
			return one, err
		} else if len(found) == 1 {
			return found[0], nil
		}
	}
	return one, ledger.ErrNotFound.Errorf("no one %s has the id %.40q", noun, id)
}

type jobPage struct {
	exchange.Job
	MayDecide, MayUndo bool
	Sign               signature
	Unapplied          []exchange.Unapplied
	Changes            []event
	// These lead to the next page of each list, and First back from one.
	MoreUnapplied, MoreChanges, First string
}

func (v *visit) job() error {
	job, err := v.findJob(access.Read)
	if err != nil {
		return err
	}
	page := jobPage{Job: job, Sign: v.signature(), MayDecide: v.who.WithinAs(access.Admin) == nil, MayUndo: v.who.WithinAs(access.Write) == nil}
	unappliedAfter, changesAfter := ledger.Key(v.param("unapplied_after")), ledger.Key(v.param("changes_after"))
	if after := unappliedAfter + changesAfter; canon.TextFault(string(after), 2*ledger.MaxKeyBytes) != "" {
		return errDamagedLink
	} else if after != "" {
		page.First = v.url("jobs/" + job.ID)
	}
	if page.Unapplied, err = v.queue.Unapplied(v.ctx, job.ID, unappliedAfter, pageSize+1); err != nil {
		return err
	} else if len(page.Unapplied) > pageSize {
		page.Unapplied, page.MoreUnapplied = page.Unapplied[:pageSize], v.url("jobs/"+job.ID, "unapplied_after", string(page.Unapplied[pageSize-1].Key))
	}
	for i, u := range page.Unapplied {
		page.Unapplied[i].Error = v.discreet(u.Error)
	}
	if job.State == exchange.AwaitingApproval || job.State == exchange.Rejected {
		if err := v.readJobChanges(&page, changesAfter); err != nil {
			return err
		}
	}
	return render(v, "job", "Job "+job.ID[:8], page)
}

func (v *visit) readJobChanges(page *jobPage, after ledger.Key) error {
	errFull, size := errors.New("the page is full"), 0
	err := v.queue.JobChanges(v.ctx, page.ID, after, pageSize+1, func(c exchange.JobChange) error {
		if n := len(page.Changes); n == 0 || page.Changes[n-1].Key != c.Key {
			if n == pageSize || size > maxJobPageBytes {
				page.MoreChanges = v.url("jobs/"+page.ID, "changes_after", string(page.Changes[n-1].Key))
				return errFull
			}
			page.Changes = append(page.Changes, event{Key: c.Key, Op: c.Op})
		}
		if fields := &page.Changes[len(page.Changes)-1].Diff.Fields; c.Path != "" {
			*fields = append(*fields, v.changedField(c.Key.Kind(), canon.Difference{Path: c.Path, Old: c.Old, New: c.New}, ledger.MaxDocBytes))
		}
		size += len(c.Path) + len(c.Old) + len(c.New)
		return nil
	})
	if errors.Is(err, errFull) {
		return nil
	}
	return err
}

// operateJob does something to the job that the address names, and goes on to the job that act returns.
func (v *visit) operateJob(role access.Role, act func(job string) (next string, _ error)) error {
	job, err := v.findJob(role)
	if err != nil {
		return err
	}
	next, err := act(job.ID)
	if err != nil {
		return v.again(err, (*visit).job)
	}
	return v.redirect("/console/jobs/" + next)
}

// decider insists on a name, which must differ from that of whoever asked.
func (v *visit) decider() (string, error) {
	actor, err := v.actor()
	if err == nil && actor == "" {
		err = ledger.ErrInvalid.Errorf("give your name, which is kept with the decision")
	}
	return actor, err
}

func (v *visit) approveJob() error {
	return v.operateJob(access.Admin, func(job string) (string, error) {
		actor, err := v.decider()
		if err != nil {
			return "", err
		}
		return job, v.queue.ApproveJob(v.ctx, actor, job)
	})
}

func (v *visit) rejectJob() error {
	return v.operateJob(access.Admin, func(job string) (string, error) {
		_, noName := v.decider()
		origin, err := v.origin()
		if err = cmp.Or(noName, err); err != nil {
			return "", err
		}
		return job, v.queue.RejectJob(v.ctx, origin.Actor, job, origin.Reason)
	})
}

func (v *visit) undoJob() error {
	return v.operateJob(access.Write, func(job string) (string, error) {
		origin, err := v.origin()
		if err != nil {
			return "", err
		}
		return v.queue.UndoJob(v.ctx, origin.Actor, job, origin.Reason)
	})
}
