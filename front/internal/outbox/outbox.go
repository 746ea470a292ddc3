// Package outbox keeps the markers that say which commits may not be in the warehouse yet, and the receipt that covers the rest.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Outbox is the front's side of shipping.
type Outbox struct {
	*index.Keeper
	lane atomic.Pointer[func(exchange.Committed)]
	// watching means that a commit with follow-ups is being watched, and unattended that nobody has shipped one.
	watching, unattended atomic.Bool
	wear                 wear
}

// Offer hands a confirmed store transaction to the subscriber, if there is one.
func (o *Outbox) Offer(c exchange.Committed) {
	if lane := o.lane.Load(); lane != nil {
		(*lane)(c)
	}
}

// Subscribe hands each confirmed store transaction to lane, which must not
// block, until cancel is called. There is one subscriber at a time.
func (o *Outbox) Subscribe(lane func(exchange.Committed)) (cancel func()) {
	o.lane.Store(&lane)
	return func() { o.lane.CompareAndSwap(&lane, nil) }
}

// Markers returns up to limit markers whose names follow after.
func (o *Outbox) Markers(ctx context.Context, after string, limit int) ([]exchange.Marker, error) {
	return o.MarkersIn(ctx, exchange.MarkerRange{After: after}, limit)
}

// Delete removes exactly these markers. They are the only sign of a write that did not keep up an index, so it mends those first.
func (o *Outbox) Delete(ctx context.Context, markers []exchange.Marker) error {
	if err := o.MendLate(ctx, markers); err != nil {
		return err
	}
	keys := make([]store.Key, len(markers))
	for i, m := range markers {
		keys[i] = entity.MarkerKey(m)
	}
	o.wear.deleted.Add(int64(len(keys)))
	return o.Store.Delete(ctx, keys)
}

// Shipped reports whether a commit's marker is gone.
func (o *Outbox) Shipped(ctx context.Context, commit exchange.CommitRef) (bool, error) {
	m, err := o.MarkerOf(ctx, commit)
	return err == nil && m == nil, err
}

// Receipt returns the saved receipt, or the zero Receipt. One that is unreadable names a batch that no warehouse has.
func (o *Outbox) Receipt(ctx context.Context) (exchange.Receipt, error) {
	e, err := store.Get(ctx, o.Store, entity.ReceiptKey)
	return entity.DecodeReceipt(e), err
}

// SwapReceipt saves next if old is still the saved receipt.
func (o *Outbox) SwapReceipt(ctx context.Context, old, next exchange.Receipt) (bool, error) {
	err := store.Swap(ctx, o.Store, entity.ReceiptKey, entity.EncodeReceipt(old), entity.EncodeReceipt(next))
	if errors.Is(err, store.ErrConflict) {
		// Other bytes may read as old too: none at all, or damaged ones.
		var e *store.Entity
		if e, err = store.Get(ctx, o.Store, entity.ReceiptKey); err != nil || entity.DecodeReceipt(e) != old {
			return false, err
		}
		var stored []byte
		if e != nil {
			stored = append([]byte{}, e.Value...)
		}
		err = store.Swap(ctx, o.Store, entity.ReceiptKey, stored, entity.EncodeReceipt(next))
	}
	if errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrAborted) {
		return false, nil
	}
	return err == nil, err
}

// MarkAll writes a marker for every group's head, with names that no earlier marker had. It returns the groups whose Head is unreadable.
func (o *Outbox) MarkAll(ctx context.Context, resync ledger.ID) (unreadable []ledger.Key, _ error) {
	shards, version, now := o.Meta.Last().Shards, o.Meta.Last().Schema.Version, o.Clock.Now()
	for after := ledger.Key(""); ; {
		heads, err := o.Heads(ctx, after, store.BatchSize)
		if err != nil || len(heads) == 0 {
			return unreadable, err
		}
		var mutations []store.Mutation
		for _, h := range heads {
			if after = h.Group; h.No == 0 {
				unreadable = append(unreadable, h.Group)
				continue
			}
			m := exchange.Marker{Group: h.Group, First: 1, Last: h.No, Hash: h.Hash, Time: now, Schema: version}
			// A new name, because a slow replicator may be about to delete the old one.
			m.Name = fmt.Sprintf("%s.%s", entity.MarkerName(m, entity.Generation{}, shards), resync)
			mutations = append(mutations, store.Mutation{Entity: store.Entity{Key: entity.MarkerKey(m)}})
		}
		if len(mutations) > 0 {
			if err := o.Store.Commit(ctx, mutations); err != nil {
				return nil, err
			}
		}
	}
}
