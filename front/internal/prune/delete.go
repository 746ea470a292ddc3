package prune

import (
	"context"
	"errors"
	"fmt"

	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// DeleteTree is Front.DeleteTree. It takes the kinds by rank, so that no record outlives one that it needs.
func (p *Pruner) DeleteTree(ctx context.Context, top ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	r, err := p.begin(ctx, top, origin)
	if err != nil {
		return ledger.TreeChange{}, err
	}
	return r.outcome(r.delete(ctx), "deleted")
}

// outcome says in an error how far the call had come.
func (r *run) outcome(err error, verb string) (ledger.TreeChange, error) {
	refusal, failed := errors.AsType[*ledger.Error](server.AsLedgerError(err))
	if !failed {
		return r.done, nil
	}
	refusal = new(*refusal)
	if refusal.OpIndex = nil; r.done.Records > 0 {
		refusal.Detail = fmt.Sprintf("%s; this call has %s %d of the tree's records, and another carries on", refusal.Detail, verb, r.done.Records)
	}
	return r.done, refusal
}

func (r *run) delete(ctx context.Context) error {
	ranks, err := r.survey(ctx)
	if err != nil || len(ranks) == 0 {
		return err
	}
	send := func() error { return r.commit(ctx) }
	for _, rank := range ranks.inOrder() {
		err := r.each(ctx, func(record ledger.Record) error {
			if !record.Live() || r.kindOf(record.Key).Rank() != rank {
				return nil
			}
			return r.take(ledger.Delete, record, send)
		})
		if err != nil {
			return err
		}
	}
	r.next.Last = true
	return send()
}

// survey refuses, before anything is deleted, a tree that the schema would stop half way.
func (r *run) survey(ctx context.Context) (ranks, error) {
	found, empty := ranks{}, true
	err := r.each(ctx, func(record ledger.Record) error {
		if empty = false; !record.Live() {
			return nil
		}
		k := r.kindOf(record.Key)
		if found[k.Rank()] = true; k == nil {
			return nil
		} else if violations := r.schema.Judge(schema.Write{Key: record.Key, Seq: record.Seq, Before: record.Doc}); violations != nil {
			return rules.Violated(violations)
		}
		return r.checkUnneeded(ctx, k, record.Key)
	})
	if err == nil && empty {
		err = ledger.NotFound(r.next.Top)
	}
	return found, err
}

// checkUnneeded refuses a record that one outside the tree refers to.
func (r *run) checkUnneeded(ctx context.Context, k *schema.Kind, key ledger.Key) error {
	if r.next.Top == key.Group() {
		return nil
	}
	for _, x := range k.NeededBy {
		for referrer, err := range r.Referrers(ctx, r.meta, x, key, nil) {
			if err != nil {
				return err
			} else if !referrer.Within(r.next.Top) {
				return rules.Violated([]ledger.Violation{rules.StillNeeded(x, key)})
			}
		}
	}
	return nil
}
