package console

import (
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const timelineRevisions = 20

// readTimeline comes from the front alone, so it is never behind, and works while the warehouse is away.
func (v *visit) readTimeline(page *recordPage, latest *rules.Revision) error {
	top := latest.Record.Rev
	if through, err := v.number("through"); err != nil {
		return err
	} else if through != nil && *through < top {
		top, page.Newest = *through, browseURL(page.Key)
	}
	// One more than is shown, to compare the oldest with.
	revisions, err := v.revisionsThrough(page.Key, top, timelineRevisions+1)
	if err != nil {
		return err
	}
	for i, r := range slices.Backward(revisions) {
		if i == 0 && r.Rev > 0 {
			page.Older = pageURL("browse", "path", string(page.Key), "through", strconv.FormatInt(r.Rev, 10))
			break
		}
		e := event{Key: r.Key, Rev: r.Rev, Erased: r.Erased}
		at := func(op ledger.OpKind, commit int64) event { e.Op, e.Commit = op, commit; return e }
		if r.Rev == latest.Erasure.Below-1 {
			page.Timeline = append(page.Timeline, at(ledger.Erase, latest.Erasure.Commit))
		}
		if r.End == ledger.Deleted {
			page.Timeline = append(page.Timeline, at(ledger.Delete, r.EndedCommit))
		}
		var before []byte
		if i > 0 && revisions[i-1].End != ledger.Deleted {
			before = revisions[i-1].Doc
		}
		if !r.Erased {
			e.Diff, e.Restorable = compare(before, r.Doc, maxTimelineFields), page.CanUndo && r.Rev < latest.Record.Rev
		}
		page.Timeline = append(page.Timeline, at("", r.Commit))
	}
	return v.readOrigins(page.Timeline)
}

// revisionsThrough returns up to n revisions that end with top, oldest first. Of large documents, fewer fit.
func (v *visit) revisionsThrough(key ledger.Key, top, n int64) ([]ledger.Record, error) {
	for n = min(n, top+1); ; {
		options := ledger.HistoryOptions{Limit: int(n)}
		if n <= top {
			options.After = ledger.Cursor(strconv.FormatInt(top-n, 10))
		}
		history, err := v.front.History(v.ctx, key, options)
		if err != nil || int64(len(history.Records)) == n || len(history.Records) == 0 {
			return history.Records, err
		}
		n = int64(len(history.Records))
	}
}

// readOrigins fills in who, when and why from each event's commit, and the operation that wrote a revision.
func (v *visit) readOrigins(events []event) error {
	reads, ctx := errgroup.WithContext(v.ctx)
	reads.SetLimit(8)
	for i := range events {
		e := &events[i]
		reads.Go(func() error {
			c, err := v.catalog.BareCommit(ctx, exchange.CommitRef{Group: e.Key.Group(), No: e.Commit})
			if err != nil {
				return err
			}
			e.Origin, e.At, e.Imported, e.ApprovedBy = c.Origin, c.Time, !c.ImportedAt().IsZero(), c.Extra[commitfield.ApprovedBy]
			for _, change := range c.Changes {
				if e.Op == "" && change.Key == e.Key && change.Rev == e.Rev && change.Writes() {
					e.Op = change.Op
				}
			}
			return nil
		})
	}
	return reads.Wait()
}

const (
	maxValueLength = 300
	// A timeline shows more of each change than a search does.
	maxTimelineFields, maxSearchFields = 50, 8
)

// event is one operation on one record, as a timeline or a search shows it.
type event struct {
	ledger.Origin
	Key         ledger.Key
	Op          ledger.OpKind
	Rev, Commit int64
	At          time.Time
	Imported    bool
	ApprovedBy  string
	Diff        diff
	// Erased and Large say why there is no Diff.
	Erased, Large bool
	// ShowsKey is for a list of several records, and Restorable offers to bring the revision back.
	ShowsKey, Restorable bool
}

// Wrote reports whether the operation made a revision.
func (e event) Wrote() bool { return e.Op != ledger.Delete && e.Op != ledger.Erase }

type diff struct {
	Fields []field
	// More is the number of fields that are left out.
	More int64
}

// field has JSON for its values, so that "1" differs from 1. They are empty where it is absent.
type field struct {
	Path, Old, New string
	// Ref is the key that New names, if the schema says that it is one.
	Ref ledger.Key
}

func compare(before, after []byte, most int) (d diff) {
	for x := range canon.Diff(before, after) {
		if len(d.Fields) == most {
			d.More++
			continue
		}
		d.Fields = append(d.Fields, field{Path: clip(x.Path, maxValueLength), Old: clip(string(x.Old), maxValueLength), New: clip(string(x.New), maxValueLength)})
	}
	return d
}

func changeEvents(changes []audit.Change) (events []event) {
	for _, c := range changes {
		events = append(events, event{
			Origin: c.Origin, Key: c.Key, Op: c.Op, Rev: c.Rev, Commit: c.Commit, At: c.At, Imported: c.Imported, ApprovedBy: c.ApprovedBy,
			Diff: compare(c.Old, c.New, maxSearchFields), Erased: c.Erased, Large: c.Large, ShowsKey: true,
		})
	}
	return events
}
