package erase

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Remains finds the keys of which the store still holds something that these erasures cover, each with the earliest commit that wrote any.
func (er *Eraser) Remains(ctx context.Context, erasures []exchange.Erasure) (map[ledger.Key]int64, error) {
	remains, erasedThrough := map[ledger.Key]int64{}, map[ledger.Key]int64{}
	covering := map[ledger.Key][]exchange.Erasure{}
	var groups []ledger.Key
	for _, e := range erasures {
		groups = append(groups, e.Group)
		for _, key := range e.Keys {
			if covering[key] = append(covering[key], e); e.Fields == nil {
				erasedThrough[key] = max(erasedThrough[key], e.Commit)
			}
		}
	}
	checkRevision := func(e *store.Entity) {
		if revision, _ := entity.DecodeRevision(e); revision != nil && len(e.Doc) > 0 { // Inspect reports one that is unreadable
			key, commit := revision.Record.Key, revision.Record.Commit
			covered := slices.ContainsFunc(covering[key], func(e exchange.Erasure) bool {
				return commit < e.Commit && (e.Fields == nil || revision.Redacted(e.Fields[key.Kind()]) != revision)
			})
			if earliest, seen := remains[key]; covered && (!seen || commit < earliest) {
				remains[key] = commit
			}
		}
	}
	check := func(e *store.Entity) {
		if e.Key.Kind != entity.Commit {
			checkRevision(e)
			return
		}
		stored, _ := entity.DecodeCommit(e)
		for _, past := range stored.Replaced {
			checkRevision(&past)
		}
	}
	// A Record that still holds its document, or cannot be read, is Inspect's to find.
	err := er.eachCovered(ctx, slices.Collect(maps.Keys(covering)), func(*rules.Revision, error) error { return nil }, func(refs []read.PastRef) (held int, _ error) {
		err := er.EachPast(ctx, refs, func(_ int, past, _ *store.Entity) error {
			held++
			checkRevision(past)
			return nil
		})
		return held, err
	})
	if err != nil {
		return nil, err
	}
	if er.Files == nil {
		return remains, nil
	}
	if err := er.Files.EachVersion(ctx, distinctNames(groups), entity.DocumentKinds, check); err != nil {
		return nil, err
	}
	return remains, er.indexedRemains(ctx, erasedThrough, remains)
}

// indexedRemains adds the keys whose entries the files still hold. An entry has no date, so it passes over a key that has been added again.
func (er *Eraser) indexedRemains(ctx context.Context, erasedThrough, remains map[ledger.Key]int64) error {
	named := map[ledger.Key]bool{}
	err := er.Files.EachVersion(ctx, []string{""}, []store.Kind{entity.Index}, func(e *store.Entity) {
		if _, part, _ := entity.IndexPlace(e.Key); part != entity.Duplicate && erasedThrough[ledger.Key(e.Value)] > 0 {
			named[ledger.Key(e.Value)] = true
		}
	})
	for key := range named {
		latest, unread := er.Current(ctx, key)
		if err = cmp.Or(err, unread); latest != nil && latest.Record.Erased && latest.Erasure.Commit == erasedThrough[key] {
			remains[key] = cmp.Or(remains[key], latest.Record.Commit)
		}
	}
	return err
}
