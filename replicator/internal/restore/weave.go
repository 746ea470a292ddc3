package restore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/fit"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// weaver turns sorted rows into commits, and passes over the rows that the warehouse has. It holds the records of one group at a time.
type weaver struct {
	*importation
	rejects func(ledger.PastChange, error) error
	// trial, if set, is given each record as the rows leave it.
	trial     *fit.Trial
	unchanged int64

	group  ledger.Key
	branch *branch
	// lastRows has the row that gave each of the group's keys its latest document.
	lastRows map[ledger.Key]ledger.PastChange
}

func (w *weaver) weave(ctx context.Context, take func([]*ledger.Commit) error) error {
	for rows, err := range w.pile.Handfuls() {
		var commits []*ledger.Commit
		if err == nil {
			commits, err = w.weaveHandful(ctx, rows)
		}
		if err == nil && len(commits) > 0 {
			err = take(commits)
		}
		if err != nil {
			return err
		}
		w.meter.Add(int64(len(rows)))
	}
	return w.endGroup()
}

func (w *weaver) weaveHandful(ctx context.Context, rows []ledger.PastChange) (commits []*ledger.Commit, _ error) {
	held, err := w.heldFor(ctx, rows)
	if err != nil {
		return nil, err
	}
	defer held.stop()
	for _, row := range rows {
		if group := row.Key.Group(); group != w.group {
			if err := w.endGroup(); err != nil {
				return nil, err
			}
			w.group, w.branch = group, newBranch(rules.Stamp{LedgerID: w.held.LedgerID, NewID: ledger.NewID}, ledger.Head{})
			w.lastRows = map[ledger.Key]ledger.PastChange{}
		}
		err := w.weaveRow(row, held)
		if refusal, refused := errors.AsType[*ledger.Error](err); refused && held.err == nil {
			err = w.rejects(row, errors.New(refusal.Detail))
		}
		if err != nil {
			return nil, err
		}
		commits, w.branch.commits = append(commits, w.branch.commits...), w.branch.commits[:0]
	}
	return commits, nil
}

// weaveRow returns a [*ledger.Error] for a row that is bad.
func (w *weaver) weaveRow(row ledger.PastChange, held *heldCommits) error {
	b := w.branch
	for c := held.next(w.group); c != nil; c = held.next(w.group) {
		same := records(c, row, b.head)
		if !same && !c.Time.Before(row.At) {
			return ledger.ErrInvalid.Errorf("an earlier import gave %s another change, at %s, and a row cannot go before that; "+
				"import all the files of a group together, into a new ledger", w.group, c.Time.Format(time.RFC3339Nano))
		} else if held.drop(); b.replay(c) != nil {
			return fmt.Errorf("commit %d of %s in the warehouse breaks the rules; run daifuku verify", c.No, c.Group)
		} else if delete(w.lastRows, c.Changes[0].Key); same {
			w.unchanged++
			return nil
		}
	}
	if b.stamp.Now = row.At; held.err != nil {
		return held.err
	} else if err := b.apply(rules.PreparePast(row, rules.LiveDoc(b.records[row.Key]) != nil, w.loading)); err != nil {
		return err
	}
	if w.trial != nil {
		w.noteIfUnfit(w.lastRows[row.Key])
		w.lastRows[row.Key] = row
	}
	return nil
}

// noteIfUnfit takes a row that a later one has replaced. It may be from under other rules, or it may have been misread.
func (w *weaver) noteIfUnfit(row ledger.PastChange) {
	if row.Doc == nil {
		return
	} else if violations := w.options.Schema.Violations(row.Key, row.Doc); violations != nil {
		if w.done.Unfit++; w.done.Unfit == 1 {
			w.done.FirstUnfit = fmt.Sprintf("%s:%d: %s", row.Source, row.Line, violations[0])
		}
	}
}

// records reports whether a commit is what a row would have made after that head.
func records(c *ledger.Commit, row ledger.PastChange, head ledger.Head) bool {
	return c.Time.UnixMicro() == max(row.At.UnixMicro(), head.Time.UnixMicro()+1) && c.Origin == row.Origin() &&
		c.Changes[0].Key == row.Key && bytes.Equal(c.Changes[0].Doc, row.Doc)
}

// endGroup holds the schema against the records that stay live.
func (w *weaver) endGroup() error {
	for _, key := range slices.Sorted(maps.Keys(w.lastRows)) {
		row := w.lastRows[key]
		if _, problem := w.options.Schema.KindOf(key); problem != "" {
			if err := w.rejects(row, fmt.Errorf("%s: %s", key, problem)); err != nil {
				return err
			}
		} else if row.Deleted {
			continue
		} else if violations := w.options.Schema.Violations(key, row.Doc); violations == nil {
			w.trial.Add(w.branch.records[key].Record)
		} else if err := w.rejects(row, rules.Violated(violations)); err != nil {
			return err
		}
	}
	return nil
}

// heldCommits walks the commits that the warehouse has of some groups, in their order.
type heldCommits struct {
	pull func() ([]*ledger.Commit, error, bool)
	stop func()
	page []*ledger.Commit
	err  error
}

func (w *weaver) heldFor(ctx context.Context, rows []ledger.PastChange) (*heldCommits, error) {
	groups := make([]ledger.Key, len(rows))
	for i, row := range rows {
		groups[i] = row.Key.Group()
	}
	groups = slices.Compact(groups)
	last, err := w.Warehouse.NumbersAt(ctx, groups, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	ranges := make([]exchange.CommitRange, len(groups))
	for i, group := range groups {
		if ranges[i] = (exchange.CommitRange{Group: group, Through: last[i]}); group == w.group {
			ranges[i].After = w.branch.head.No
		}
	}
	held := new(heldCommits)
	held.pull, held.stop = iter.Pull2(w.Warehouse.History(ctx, w.held.LedgerID, ranges))
	return held, nil
}

// next returns the group's first commit that has not been dropped, or nil.
func (h *heldCommits) next(group ledger.Key) *ledger.Commit {
	for more := true; more && h.err == nil; {
		switch {
		case len(h.page) == 0:
			h.page, h.err, more = h.pull()
		case h.page[0].Group < group:
			h.drop()
		case h.page[0].Group == group:
			return h.page[0]
		default:
			return nil
		}
	}
	return nil
}

func (h *heldCommits) drop() { h.page = h.page[1:] }
