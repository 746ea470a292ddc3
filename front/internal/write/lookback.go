package write

import (
	"context"
	"errors"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// MaxLookBack and maxLookBackBytes bound the stored commits that a batch reads to judge its members' Reads.
// A member that needs more, or some that have been trimmed, catches up in its caller's time, where it holds up no other write.
const MaxLookBack, maxLookBackBytes = 500, 4 << 20

// lookBack is each group's commits just before a batch, newest first.
type lookBack struct {
	commits map[ledger.Key][]*ledger.Commit
	bytes   int
	// tooFar is the last commit of the group that a member was last found to be far behind.
	tooFar exchange.CommitRef
	// docs are those that the members' searches have been held against, by the key of their Revision.
	docs     map[store.Key][]byte
	docBytes int
}

// CommitsAfter implements [rules.Log].
func (b *batch) CommitsAfter(group ledger.Key, no int64) ([]*ledger.Commit, error) {
	confirmed, back := b.states.of(group).confirmed, &b.lookBack
	needed, held := int(max(confirmed-no, 0)), back.commits[group]
	if needed > len(held) && needed <= MaxLookBack && back.bytes < maxLookBackBytes {
		var refs []exchange.CommitRef
		for i := len(held); i < needed; i++ {
			refs = append(refs, exchange.CommitRef{Group: group, No: confirmed - int64(i)})
		}
		commits, bytes, err := b.writer.HeldCommits(b.ctx, refs, maxLookBackBytes-back.bytes)
		if err != nil && !errors.Is(err, read.ErrNotHeld) {
			return nil, err
		} else if back.commits == nil {
			back.commits = map[ledger.Key][]*ledger.Commit{}
		}
		held = append(held, commits...)
		back.commits[group], back.bytes = held, back.bytes+bytes
	}
	if needed > len(held) {
		back.tooFar = exchange.CommitRef{Group: group, No: confirmed}
		return nil, rules.ErrFarBehind
	}
	return slices.DeleteFunc(slices.Concat(held[:needed], b.commits), func(c *ledger.Commit) bool { return c.Group != group || c.No <= no }), nil
}

// FillDocs implements [rules.Log].
func (b *batch) FillDocs(revisions []*ledger.Change) error {
	back := &b.lookBack
	var stored []*ledger.Change
	for _, r := range revisions {
		key := entity.RevisionKey(r.Key, r.Rev)
		if latest := b.known(r.Key); latest != nil && latest.Record.Rev == r.Rev {
			r.Doc = latest.Record.Doc
		} else if past := b.replacedHere(r.Key, r.Rev); past != nil {
			r.Doc = past.Record.Doc
		} else if r.Doc = back.docs[key]; r.Doc == nil {
			stored = append(stored, r)
		}
	}
	if len(stored) == 0 {
		return nil
	} else if back.docs == nil {
		back.docs = map[store.Key][]byte{}
	}
	_, err := b.writer.FillDocs(b.ctx, slices.Clone(stored))
	for _, r := range stored {
		if back.docBytes += len(r.Doc); back.docBytes < maxLookBackBytes {
			back.docs[entity.RevisionKey(r.Key, r.Rev)] = r.Doc
		}
	}
	return err
}

// catchUp checks what a plan read of a group against the stored commits up to one.
func (w *Writer) catchUp(ctx context.Context, plan *rules.Plan, through exchange.CommitRef) error {
	for passed := plan.Passed(through.Group); passed < through.No; passed = plan.Passed(through.Group) {
		next := exchange.CommitRange{Group: through.Group, After: passed, Through: min(through.No, passed+MaxLookBack)}
		commits, err := w.BareCommits(ctx, next, maxLookBackBytes/4)
		if err == nil {
			err = plan.Pass(commits, func(revisions []*ledger.Change) error {
				_, err := w.FillDocs(ctx, slices.Clone(revisions))
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
