package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	groupsRebuiltAtOnce = 64
	rebuildAttempts     = 6
)

// Wipe takes the commits first and the Head last. What a stop leaves is then a damaged
// group, which is wiped again, and any commit that is left still has its documents.
func (w *Writer) Wipe(ctx context.Context, group ledger.Key) error {
	for _, kind := range slices.Concat([]store.Kind{entity.Commit}, entity.DerivedKinds, []store.Kind{entity.Floor}) {
		if err := w.DeleteAll(ctx, entity.WholeGroup(kind, group)); err != nil {
			return err
		}
	}
	return w.Store.Delete(ctx, []store.Key{entity.TurnKey(group), entity.HeadKey(group)})
}

// Extend replays commits that follow their groups' heads, in order, and writes no marker and nothing of an index. No server may be writing.
func (w *Writer) Extend(ctx context.Context, commits []*ledger.Commit) error {
	chains := map[ledger.Key][]*ledger.Commit{}
	for _, c := range commits {
		chains[c.Group] = append(chains[c.Group], c)
	}
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(groupsRebuiltAtOnce)
	for group, chain := range chains {
		writers.Go(func() error {
			return pause.Retry(ctx, pause.Backoff{Min: 100 * time.Millisecond, Max: 3 * time.Second}, rebuildAttempts, func() (bool, error) {
				if err := w.extendGroup(ctx, group, chain); err != nil {
					return !errors.Is(err, ledger.ErrInvalid), fmt.Errorf("group %s: %w", group, err)
				}
				return false, nil
			})
		})
	}
	return writers.Wait()
}

// extendGroup starts from the stored head, so after a lost reply it skips whatever has landed.
func (w *Writer) extendGroup(ctx context.Context, group ledger.Key, chain []*ledger.Commit) error {
	head, err := w.Head(ctx, group)
	if err != nil {
		return err
	}
	meta := w.Meta.Last()
	state := newGroupState(group, era{}, entity.Anchors{InHead: head})
	for chain = slices.DeleteFunc(slices.Clone(chain), func(c *ledger.Commit) bool { return c.No <= head.No }); len(chain) > 0; {
		var records []ledger.Key
		for _, c := range chain[:min(len(chain), maxBatchRequests)] {
			for _, change := range c.Changes {
				records = append(records, change.Key)
			}
		}
		b := w.newBatch(ctx, states{only: state})
		if err := b.states.fetch(ctx, w.Store, records, nil); err != nil {
			return err
		}
		for _, c := range chain {
			effect, err := rules.Replay(b, c, meta.LedgerID)
			if err != nil {
				return err
			}
			if !b.enactIfRoom(effect, b.storedFormOf(effect)) {
				break
			}
		}
		for i, m := range b.mutations {
			b.mutations[i].Insert = m.Key.Kind == entity.Commit // an idempotency key may have expired, and been used again
		}
		if err := w.Store.Commit(ctx, append(b.mutations, store.Mutation{Entity: entity.EncodeHead(group, state.head)})); err != nil {
			return err
		}
		chain, state.confirmed = chain[len(b.commits):], state.head.No
		state.trim()
	}
	return nil
}
