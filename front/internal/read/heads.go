package read

import (
	"context"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// EachAnchors visits the anchors of each group in turn, and any fault in them.
func (rd *Reader) EachAnchors(ctx context.Context, groups []ledger.Key, visit func(i int, a entity.Anchors, damage error) error) error {
	var head *store.Entity
	return store.Each(ctx, rd.Store, entity.AnchorKeys(groups), ledger.MaxReadBytes, func(i int, e *store.Entity) error {
		if i%2 == 0 {
			head = e
			return nil
		}
		a, damage := entity.DecodeAnchors(head, e)
		return visit(i/2, a, damage)
	})
}

// Head is zero for a group that has no commit.
func (rd *Reader) Head(ctx context.Context, group ledger.Key) (head ledger.Head, _ error) {
	err := rd.EachAnchors(ctx, []ledger.Key{group}, func(_ int, a entity.Anchors, damage error) error {
		head = a.Last()
		return damage
	})
	return head, err
}

// Heads lists the first groups after a group. One whose Head cannot be read comes back with a zero head.
func (rd *Reader) Heads(ctx context.Context, after ledger.Key, limit int) ([]exchange.GroupHead, error) {
	listed, err := rd.Store.Scan(ctx, store.Range{Kind: store.Head, From: store.Successor(string(after)), Limit: limit})
	if err != nil {
		return nil, err
	}
	heads, roots := make([]exchange.GroupHead, len(listed)), make([]store.Key, len(listed))
	for i, e := range listed {
		roots[i] = entity.RootKey(e.Key.Name)
	}
	return heads, store.Each(ctx, rd.Store, roots, ledger.MaxReadBytes, func(i int, root *store.Entity) error {
		a, _ := entity.DecodeAnchors(listed[i], root) // Inspect reports it
		heads[i] = a.Of(ledger.Key(listed[i].Key.Name))
		return nil
	})
}

// HeadsOf has an entry for each of these groups that has a Head.
func (rd *Reader) HeadsOf(ctx context.Context, groups []ledger.Key) (map[ledger.Key]ledger.Head, error) {
	heads := map[ledger.Key]ledger.Head{}
	return heads, rd.EachAnchors(ctx, groups, func(i int, a entity.Anchors, _ error) error {
		if a.Head != nil {
			heads[groups[i]] = a.Last()
		}
		return nil
	})
}
