package rules

import (
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A commit changes what a search found if a record that it wrote matched before, or does after.
// Where that cannot be told, it counts as a change: a needless rerun is safe.

// DocFiller gives each change the Doc of the revision that its Key and Rev name. It leaves an erased one without.
type DocFiller func(revisions []*ledger.Change) error

// docsAtOnce bounds the memory that a check takes.
const docsAtOnce = 32

func checkSearchSpan(span ledger.Span) error {
	switch _, _, err := search.Parse(span); {
	case err != nil:
		return err
	case span.Count || span.FromSeq != 0 || span.ThroughSeq != 0:
		return ledger.ErrInvalid.Errorf(`"find" goes with none of "count", "from_seq" and "through_seq"`)
	case span.Through != "" && (span.Through.Validate() != nil || !span.Through.Within(span.Path)):
		return ledger.ErrInvalid.Errorf(`"through" must be the key of a record that the search found`)
	}
	return nil
}

func (p *Plan) checkSearch(w *watch, span ledger.Span, commits []*ledger.Commit, state State, fill DocFiller) error {
	kind, options, _ := search.Parse(span) // Prepare has checked it
	var revisions []*ledger.Change
	madeBy := map[*ledger.Change]int64{}
	for _, c := range commits {
		for _, change := range c.Changes {
			if change.Key == span.Through {
				return w.overtaken(c.No, span)
			} else if change.Key.Kind() != kind || !change.Key.Within(span.Path) {
				continue
			}
			for _, rev := range revisionsAround(change) {
				revision := &ledger.Change{Key: change.Key, Rev: rev}
				revisions, madeBy[revision] = append(revisions, revision), c.No
			}
		}
	}
	if len(revisions) == 0 {
		return nil
	}
	run, err := p.runRead(kind, options, span.Through, w.at, state)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(revisions, docsAtOnce) {
		if err := fill(some); err != nil {
			return err
		}
		for _, r := range some {
			if run == nil || r.Doc == nil || r.Salts != nil || run.Place(r.Key, r.Doc) != nil {
				return w.overtaken(madeBy[r], span)
			}
			r.Doc = nil
		}
	}
	return nil
}

// revisionsAround returns those that a change ended or began.
func revisionsAround(change ledger.Change) []int64 {
	switch change.Op {
	case ledger.Erase:
		return nil
	case ledger.Add, ledger.Delete:
		return []int64{change.Rev}
	default:
		return []int64{change.Rev - 1, change.Rev}
	}
}

// runRead returns the part of an index that a search has shown, or nil if no index serves it.
func (p *Plan) runRead(kind string, options ledger.FindOptions, through ledger.Key, readAt int64, state State) (run *search.Plan, _ error) {
	if p.schema == nil || p.schema.Kind(kind) == nil {
		return nil, nil
	}
	for _, x := range p.schema.Kind(kind).Indexes {
		if run == nil {
			run = search.Serve(x, options, nil)
		}
	}
	if run == nil {
		return nil, nil
	}
	if start, err := search.Resume(run.Order, options, nil, func(ledger.Key, int64) ([]byte, error) { return nil, nil }); err == nil {
		run.After(start)
	}
	if through == "" || state == nil {
		return run, nil
	}
	last, err := state.Current(through)
	if last != nil && last.Record.Live() && last.LastCommit() <= readAt {
		run.Through(search.MarkOf(run.Order, last.Record))
	}
	return run, err
}
