package index

import (
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A server that was frozen, of this format or the last, can land a write that knows nothing of an index, after the build
// has passed its record. Nothing can stop that write. But its marker says which version of the schema it kept
// up, and no marker of an earlier version is deleted before its commits have been mended.

// MendLate mends the commits of those markers that are from before the ledger's schema.
func (k *Keeper) MendLate(ctx context.Context, markers []exchange.Marker) error {
	meta, err := k.Meta.Recent(ctx)
	if err != nil || meta.State != exchange.Open {
		return err // a restore builds every index afresh
	}
	var refs []exchange.CommitRef
	late := false
	for _, m := range markers {
		if m.Unreadable || m.Schema >= meta.Schema.Version {
			continue
		}
		late = true
		for no := m.First; no <= m.Last && meta.Indexes != nil; no++ {
			refs = append(refs, exchange.CommitRef{Group: m.Group, No: no})
		}
	}
	for len(refs) > 0 {
		found, err := store.LookupWithin(ctx, k.Store, entity.CommitKeys(refs), ledger.MaxDocBytes)
		if err == nil {
			err = k.mendCommits(ctx, meta, found)
		}
		if refs = refs[len(found):]; err != nil {
			return err
		}
	}
	if !late {
		return nil
	}
	return k.DropStrays(ctx, meta) // it may have kept up an index that is gone
}

// MendGroup is MendLate for a group's markers, for a caller who cannot wait until they are shipped.
func (k *Keeper) MendGroup(ctx context.Context, group ledger.Key) error {
	return k.mendTrays(ctx, func(tray entity.Tray, shards int) exchange.MarkerRange {
		return tray.MarkersOf(exchange.CommitRef{Group: group}, shards)
	})
}

// MendOutbox is MendLate for all markers, for a caller who is about to remove their commits.
func (k *Keeper) MendOutbox(ctx context.Context) error {
	return k.mendTrays(ctx, func(tray entity.Tray, shards int) exchange.MarkerRange { return tray.Range(0, shards, shards) })
}

func (k *Keeper) mendTrays(ctx context.Context, within func(tray entity.Tray, shards int) exchange.MarkerRange) error {
	meta, err := k.Meta.Recent(ctx)
	if err != nil || meta.Schema.Version == 0 {
		return err
	}
	var late []exchange.Marker
	trays, err := k.TraysInUse(ctx)
	for i := 0; i < len(trays) && err == nil; i++ {
		err = k.EachMarker(ctx, within(trays[i], meta.Shards), func(m exchange.Marker) {
			if m.Schema < meta.Schema.Version {
				late = append(late, m)
			}
		})
	}
	if err != nil {
		return err
	}
	return k.MendLate(ctx, late)
}

// MendCommit is MendLate for the marker of one commit, if it still has one.
func (k *Keeper) MendCommit(ctx context.Context, commit exchange.CommitRef) error {
	if k.Meta.Last().Indexes == nil {
		return nil
	}
	m, err := k.MarkerOf(ctx, commit)
	if m == nil {
		return err
	}
	return k.MendLate(ctx, []exchange.Marker{*m})
}

// mendCommits suspects the entities of each revision that the commits ended.
func (k *Keeper) mendCommits(ctx context.Context, meta *server.SeenMeta, commits []*store.Entity) error {
	var targets []target
	var ended []*ledger.Change
	for _, e := range commits {
		stored, _ := entity.DecodeCommit(e) // one that is damaged is verify's to report
		for i := 0; stored.Commit != nil && i < len(stored.Changes); i++ {
			change := stored.Changes[i]
			if meta.Indexes[change.Key.Kind()] == nil {
				continue
			}
			if targets = append(targets, target{key: change.Key}); change.Writes() {
				change.Rev--
			}
			if change.Rev >= 0 {
				ended = append(ended, &change)
			}
		}
	}
	const docsAtOnce = 32
	erased := map[ledger.Key]bool{}
	for some := range slices.Chunk(ended, docsAtOnce) {
		if _, err := k.FillDocs(ctx, slices.Clone(some)); err != nil {
			return err
		}
		for _, revision := range some {
			if revision.Doc == nil || revision.Salts != nil {
				erased[revision.Key] = true
			}
			for _, x := range meta.Indexes[revision.Key.Kind()] {
				targets = append(targets, target{revision.Key, holdingOf(x, revision.Key, revision.Doc).keys()})
			}
			revision.Doc = nil
		}
	}
	for _, x := range meta.AllIndexes() {
		if slices.ContainsFunc(ended, func(c *ledger.Change) bool { return erased[c.Key] && c.Key.Kind() == x.Kind.Name }) {
			if err := k.mendNamed(ctx, x, func(key ledger.Key) bool { return erased[key] }); err != nil {
				return err
			}
		}
	}
	return k.mendAndList(ctx, meta, targets)
}

// DropStrays deletes what is left of the indexes that meta no longer has.
func (k *Keeper) DropStrays(ctx context.Context, meta *server.SeenMeta) error {
	ids := []int64{0, meta.Schema.LastID + 1}
	for _, x := range meta.Schema.Indexes {
		ids = append(ids, x.ID)
	}
	slices.Sort(ids)
	for i, next := range ids[1:] {
		if ids[i]+1 < next {
			if err := k.DeleteAll(ctx, entity.Indexes(ids[i]+1, next)); err != nil {
				return err
			}
		}
	}
	return nil
}
