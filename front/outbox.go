package front

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/outbox"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// maxBacklogMarkers bounds what one status costs: Datastore bills each marker read.
const maxBacklogMarkers = 10_000

// Outbox is for package replicator. Its type is internal, and may change in any release.
func (f *Front) Outbox() outbox.Outbox { return frontOutbox{f} }

type frontOutbox struct{ *Front }

func (o frontOutbox) Subscribe(lane func(outbox.Fresh)) (cancel func()) {
	o.lane.Store(&lane)
	return func() { o.lane.CompareAndSwap(&lane, nil) }
}

func (o frontOutbox) Markers(ctx context.Context, after string, limit int) ([]outbox.Marker, error) {
	return o.markers(ctx, store.Range{Kind: entity.Outbox, From: store.Successor(after), Limit: limit})
}

func (o frontOutbox) markers(ctx context.Context, r store.Range) ([]outbox.Marker, error) {
	found, err := o.store.Scan(ctx, r)
	markers := make([]outbox.Marker, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		markers[i], err = entity.DecodeMarker(found[i])
	}
	return markers, err
}

func (o frontOutbox) Delete(ctx context.Context, markers []outbox.Marker) error {
	keys := make([]store.Key, len(markers))
	for i, m := range markers {
		keys[i] = store.Key{Kind: entity.Outbox, Name: m.Name}
	}
	return o.store.Delete(ctx, keys)
}

func (o frontOutbox) Shipped(ctx context.Context, commit outbox.Place) (bool, error) {
	shards := o.meta.last().Shards
	next, err := o.markers(ctx, store.Range{
		Kind: entity.Outbox, Limit: 1,
		From: entity.MarkerName(commit.Group, shards, commit.No), To: entity.PrefixEnd(entity.MarkerPrefix(commit.Group, shards)),
	})
	return err == nil && (len(next) == 0 || next[0].First > commit.No), err
}

func (o frontOutbox) Backlog(ctx context.Context) (status ledger.Status, _ error) {
	ctx, cancel := context.WithTimeout(ctx, o.options.Timeout)
	defer cancel()
	// The receipt comes first: once it shows no resync, all of a resync's markers are written.
	receipt, err := o.Receipt(ctx)
	if err != nil {
		return status, asLedgerError(err)
	}
	markers, err := o.Markers(ctx, "", maxBacklogMarkers)
	now := o.options.Clock()
	for _, m := range markers {
		status.Backlog += m.Last - m.First + 1
		status.LagSeconds = max(status.LagSeconds, now.Sub(m.Time).Round(time.Millisecond).Seconds())
	}
	if status.Partial = len(markers) == maxBacklogMarkers || receipt.Resync != (ledger.ID{}); status.Partial {
		status.Backlog = max(status.Backlog, 1)
	}
	return status, asLedgerError(err)
}

func (o frontOutbox) Receipt(ctx context.Context) (outbox.Receipt, error) {
	return load(ctx, o.Front, entity.ReceiptKey, entity.DecodeReceipt)
}

func (o frontOutbox) SwapReceipt(ctx context.Context, old, next outbox.Receipt) (bool, error) {
	err := o.store.Swap(ctx, entity.ReceiptKey, entity.EncodeReceipt(old), entity.EncodeReceipt(next))
	if errors.Is(err, store.ErrConflict) && old == (outbox.Receipt{}) {
		err = o.store.Swap(ctx, entity.ReceiptKey, nil, entity.EncodeReceipt(next)) // no entity reads as zero too
	}
	if errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrAborted) {
		return false, nil
	}
	return err == nil, err
}

func (o frontOutbox) MarkAll(ctx context.Context, resync ledger.ID) error {
	shards, now := o.meta.last().Shards, o.options.Clock()
	var mutations []store.Mutation
	for e, err := range o.scan(ctx, store.Range{Kind: store.Head}) {
		if err != nil {
			return err
		}
		head, err := entity.DecodeHead(e)
		if err != nil {
			return err
		}
		group := ledger.Key(e.Key.Name)
		mutations = append(mutations, store.Mutation{Entity: entity.EncodeMarker(outbox.Marker{
			// A new name, because a slow replicator may be about to delete the old one.
			Name:  fmt.Sprintf("%s.%s", entity.MarkerName(group, shards, head.No), resync),
			Group: group, First: 1, Last: head.No, Hash: head.Hash, Time: now,
		})})
		if len(mutations) == maxBatchMutations {
			if err := o.store.Commit(ctx, mutations); err != nil {
				return err
			}
			mutations = nil
		}
	}
	if len(mutations) == 0 {
		return nil
	}
	return o.store.Commit(ctx, mutations)
}
