package prune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// revival is a run that undoes.
type revival struct {
	*run
	// refused counts the records that the schema will not take back, and first is why for the first.
	refused int
	first   *ledger.Error
}

// UndoTree is Front.UndoTree. It takes the kinds in the reverse of DeleteTree's order.
func (p *Pruner) UndoTree(ctx context.Context, top ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	r, err := p.begin(ctx, top, origin)
	if err != nil {
		return ledger.TreeChange{}, err
	}
	v := &revival{run: r}
	if err = v.undo(ctx); err == nil && v.first != nil {
		v.first.Detail = fmt.Sprintf("%d of the records cannot come back; the first: %s", v.refused, v.first.Detail)
		err = v.first
	}
	return r.outcome(err, "brought back")
}

func (v *revival) undo(ctx context.Context) error {
	v.next.Undoes = true
	steps, ranks, err := v.survey(ctx)
	if err != nil {
		return err
	}
	send := func() error { return v.send(ctx) }
	for _, rank := range slices.Backward(ranks.inOrder()) {
		err := v.each(ctx, func(record ledger.Record) error {
			if !steps[record.EndedCommit] || record.Erased || v.kindOf(record.Key).Rank() != rank {
				return nil
			}
			return v.take(ledger.Undo, record, send)
		})
		if err != nil {
			return err
		}
	}
	return send()
}

// survey finds the commits of the latest deletion whose records are still deleted.
func (v *revival) survey(ctx context.Context) (steps map[int64]bool, _ ranks, _ error) {
	top := v.next.Top
	note, err := v.Current(ctx, rules.DeletionKey(top))
	if err != nil {
		return nil, nil, err
	}
	deletion, err := rules.ReadDeletion(note)
	if err != nil {
		return nil, nil, err
	} else if deletion == nil {
		return nil, nil, ledger.ErrNotFound.Errorf("%s has never been deleted with all beneath it", top).For(top)
	}
	steps, found := map[int64]bool{}, ranks{}
	err = v.each(ctx, func(record ledger.Record) error {
		if record.EndedCommit >= deletion.From {
			steps[record.EndedCommit], found[v.kindOf(record.Key).Rank()] = false, true
		}
		return nil
	})
	if err == nil {
		err = v.EachCommit(ctx, top.Group(), slices.Sorted(maps.Keys(steps)), func(c *ledger.Commit) { steps[c.No] = c.Extra[commitfield.DeleteTree] == string(top) })
	}
	return steps, found, err
}

// send goes on without the records that are refused, so that one cannot keep all the others deleted.
func (v *revival) send(ctx context.Context) error {
	for len(v.next.Ops) > 0 {
		err := v.commit(ctx)
		if !errors.Is(err, ledger.ErrSchemaViolation) && !errors.Is(err, ledger.ErrNotUnique) {
			return err
		}
		refusal, _ := errors.AsType[*ledger.Error](err)
		before := len(v.next.Ops)
		v.next.Ops = slices.DeleteFunc(slices.Clone(v.next.Ops), func(op ledger.Op) bool {
			return op.Key == refusal.Key || slices.ContainsFunc(refusal.Violations, func(x ledger.Violation) bool { return x.Key == op.Key })
		})
		if v.refused += before - len(v.next.Ops); before == len(v.next.Ops) {
			return err
		} else if v.first == nil {
			v.first = refusal
		}
	}
	return nil
}
