package console

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	timelineRevisions = 20
	// historyPatience keeps a record's page from waiting long for trimmed history, while the warehouse is frozen.
	historyPatience = 5 * time.Second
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
	// ShowsKey is for a list of several records.
	ShowsKey bool
	// BringBack leads to the page that restores the revision, if that is offered.
	BringBack string
}

// Wrote reports whether the operation made a revision.
func (e event) Wrote() bool { return e.Op != ledger.Delete && e.Op != ledger.Erase }

// timeline returns the events of up to n revisions that end with top, the latest first, and the revision with which the next page begins.
// Unless the front has been trimmed it needs no warehouse, and so is never behind.
func (v *visit) timeline(latest *rules.Revision, top, n int64) (events []event, older *int64, _ error) {
	ctx, cancel := context.WithTimeout(v.ctx, historyPatience)
	defer cancel()
	// One more than is shown, to compare the oldest with.
	revisions, err := v.revisionsThrough(ctx, latest.Record.Key, top, n+1)
	if err != nil {
		return nil, nil, err
	}
	for i, r := range slices.Backward(revisions) {
		if i == 0 && r.Rev > 0 {
			older = &r.Rev
			break
		}
		e := event{Key: r.Key, Rev: r.Rev, Erased: r.Erased}
		at := func(op ledger.OpKind, commit int64) event { e.Op, e.Commit = op, commit; return e }
		if r.Rev == latest.Erasure.Below-1 {
			events = append(events, at(ledger.Erase, latest.Erasure.Commit))
		}
		if r.End == ledger.Deleted {
			events = append(events, at(ledger.Delete, r.EndedCommit))
		}
		var before []byte
		if i > 0 && revisions[i-1].End != ledger.Deleted {
			before = revisions[i-1].Doc
		}
		if !r.Erased {
			e.Diff = v.compare(r.Key.Kind(), before, r.Doc, maxTimelineFields)
		}
		events = append(events, at("", r.Commit))
	}
	return events, older, v.readOrigins(ctx, events)
}

// eventsSince returns what has happened to a record since it had a tag.
func (v *visit) eventsSince(latest *rules.Revision, tag string) ([]event, error) {
	number, wasDeleted := strings.CutSuffix(tag, "-deleted")
	seen, _ := strconv.ParseInt(number, 10, 64) // with a tag that no page gave, all are new
	events, _, err := v.timeline(latest, latest.Record.Rev, min(max(latest.Record.Rev-seen, 0)+1, timelineRevisions))
	return slices.DeleteFunc(events, func(e event) bool {
		return e.Rev < seen || e.Rev == seen && (e.Wrote() || wasDeleted && e.Op == ledger.Delete)
	}), err
}

// revisionsThrough returns up to n revisions that end with top, oldest first. Of large documents, fewer fit.
func (v *visit) revisionsThrough(ctx context.Context, key ledger.Key, top, n int64) ([]ledger.Record, error) {
	for n = min(n, top+1); ; {
		options := ledger.HistoryOptions{Limit: int(n)}
		if n <= top {
			options.After = ledger.Cursor(strconv.FormatInt(top-n, 10))
		}
		history, err := v.front.History(ctx, key, options)
		if err != nil || int64(len(history.Records)) == n || len(history.Records) == 0 {
			return history.Records, err
		}
		n = int64(len(history.Records))
	}
}

// readOrigins fills in who, when and why from each event's commit, and the operation that wrote a revision.
func (v *visit) readOrigins(ctx context.Context, events []event) error {
	reads, ctx := errgroup.WithContext(ctx)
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

func (v *visit) changeEvents(changes []audit.Change) (events []event) {
	for _, c := range changes {
		events = append(events, event{
			Origin: c.Origin, Key: c.Key, Op: c.Op, Rev: c.Rev, Commit: c.Commit, At: c.At, Imported: c.Imported, ApprovedBy: c.ApprovedBy,
			Diff: v.compare(c.Key.Kind(), c.Old, c.New, maxSearchFields), Erased: c.Erased, Large: c.Large, ShowsKey: true,
		})
	}
	return events
}
