package read

import (
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
)

// MarkersIn returns the first markers of a range.
func (rd *Reader) MarkersIn(ctx context.Context, in exchange.MarkerRange, limit int) ([]exchange.Marker, error) {
	r := store.Range{Kind: entity.Outbox, From: store.Successor(in.After), To: in.Before, Limit: limit, KeysOnly: true}
	found, err := rd.Store.Scan(ctx, r)
	if r.KeysOnly = false; slices.ContainsFunc(found, entity.NeedsValue) {
		found, err = rd.Store.Scan(ctx, r)
	}
	markers := make([]exchange.Marker, len(found))
	for i, e := range found {
		markers[i] = entity.DecodeMarker(e)
	}
	return markers, err
}

// EachMarker visits all of a range.
func (rd *Reader) EachMarker(ctx context.Context, in exchange.MarkerRange, visit func(exchange.Marker)) error {
	for {
		page, err := rd.MarkersIn(ctx, in, store.BatchSize)
		for _, m := range page {
			visit(m)
			in.After = m.Name
		}
		if len(page) < store.BatchSize {
			return err
		}
	}
}

// MarkerOf returns the marker that lists a commit, its own or a refill's, or nil if there is none.
func (rd *Reader) MarkerOf(ctx context.Context, commit exchange.CommitRef) (*exchange.Marker, error) {
	meta, err := rd.Meta.Recent(ctx)
	if err != nil {
		return nil, err
	}
	var stored entity.StoredCommit
	if len(meta.Generations) > 0 {
		if stored, err = server.Load(ctx, rd.Server, entity.CommitKey(commit.Group, commit.No), entity.DecodeCommit); err != nil {
			return nil, err
		}
	}
	own := stored.Generation.TrayOf(entity.ShardOf(commit.Group, meta.Shards), meta.Shards)
	for _, tray := range slices.Compact([]entity.Tray{own, entity.FirstTray}) {
		next, err := rd.MarkersIn(ctx, tray.MarkersOf(commit, meta.Shards), 1)
		if err != nil {
			return nil, err
		} else if len(next) > 0 && next[0].First <= commit.No {
			return &next[0], nil
		}
	}
	return nil, nil
}

// TraysInUse returns the first tray, and each other that has a marker. It skips from tray to tray, over all deletions, so it is for rare use.
func (rd *Reader) TraysInUse(ctx context.Context) ([]entity.Tray, error) {
	trays := []entity.Tray{entity.FirstTray}
	for r := (store.Range{Kind: entity.Outbox, From: entity.LaterTrays, Limit: 1, KeysOnly: true}); ; {
		found, err := rd.Store.Scan(ctx, r)
		if err != nil || len(found) == 0 {
			return trays, err
		}
		name := found[0].Key.Name
		if r.From = store.Successor(name); entity.TrayIn(name) != entity.FirstTray { // verify finds one that is in no tray
			trays, r.From = append(trays, entity.TrayIn(name)), entity.PrefixEnd(string(entity.TrayIn(name)))
		}
	}
}
