package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// An undo may need a revision that has been trimmed. No batch waits for the warehouse: the request
// leaves the line, its caller recalls the revision from the archive, and it joins the line again.

// notHeld is a past revision that the front lacks. It is no refusal, which queued work would record.
type notHeld struct{ rules.RevisionRef }

func (e *notHeld) Error() string {
	return fmt.Sprintf("revision %d of %s is not in the front", e.Rev, e.Key)
}

// recalled is the revisions that a caller has fetched for its plan.
type recalled map[rules.RevisionRef]*rules.Revision

// maxRecalledBytes leaves room for two revisions of each record that a transaction can write.
const maxRecalledBytes = 4 * ledger.MaxTransactionBytes

// replacedHere returns a revision that the batch itself has replaced, or nil.
func (b *batch) replacedHere(key ledger.Key, rev int64) *rules.Revision {
	for _, past := range b.replaced {
		if past.Record.Rev == rev && past.Record.Key == key {
			return past
		}
	}
	return nil
}

// Past implements [rules.State].
func (b *batch) Past(key ledger.Key, rev int64) (*rules.Revision, error) {
	ref := rules.RevisionRef{Key: key, Rev: rev}
	if past := cmp.Or(b.replacedHere(key, rev), b.applying.recalled[ref]); past != nil {
		return past, nil
	}
	// The trail that leads there is the stored one. The batch may have completed a run, which is not in the store yet.
	stored := b.known(key)
	if i := slices.IndexFunc(b.replaced, func(past *rules.Revision) bool { return past.Record.Key == key }); i >= 0 {
		stored = b.replaced[i]
	}
	past, err := b.writer.HeldPast(b.ctx, stored, rev)
	if past == nil && err == nil {
		err = &notHeld{ref}
	}
	return past, err
}

// recall fetches the revision that a plan lacked and, the first time, all others that it is likely to.
func (w *Writer) recall(ctx context.Context, plan *rules.Plan, lacked rules.RevisionRef, into recalled) error {
	refs, size := []rules.RevisionRef{lacked}, 0
	if len(into) == 0 {
		refs = append(refs, plan.Undoes()...)
	}
	for _, past := range into {
		size += len(past.Record.Doc)
	}
	for _, ref := range refs {
		latest, err := w.Current(ctx, ref.Key)
		if err == nil && into[ref] == nil && latest != nil && 0 <= ref.Rev && ref.Rev < latest.Record.Rev {
			into[ref], err = w.Past(ctx, latest, ref.Rev)
		}
		if err != nil {
			return err
		} else if into[ref] == nil {
			continue
		} else if size += len(into[ref].Record.Doc); size > maxRecalledBytes {
			return ledger.ErrTooLarge.Errorf("the revisions to undo are over the limit of %d bytes together", maxRecalledBytes)
		}
	}
	if into[lacked] == nil {
		return &notHeld{lacked}
	}
	return nil
}
