// Package erase takes documents out of a front for good: out of its entities, its files and its servers' caches.
package erase

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// One commit of an erasure takes so many keys, and about so many bytes of their documents.
const erasedKeysPerCommit, erasedBytesPerCommit = 250, 1 << 20

// Eraser writes the commits that erase, and then scrubs what they cover.
type Eraser struct{ *write.Writer }

// Erase is Front.Erase.
func (er *Eraser) Erase(ctx context.Context, key ledger.Key, options ledger.EraseOptions) (done ledger.Erased, _ error) {
	if err := cmp.Or(key.Validate(), options.ValidateOrigin()); err != nil {
		return done, err
	}
	err := er.erase(ctx, key, options, &done)
	return done, server.AsLedgerError(err)
}

func (er *Eraser) erase(ctx context.Context, key ledger.Key, options ledger.EraseOptions, done *ledger.Erased) error {
	meta, err := er.Meta.Open(ctx)
	if err == nil {
		err = er.MendGroup(ctx, key.Group()) // while the documents still say where their entries are
	}
	if err != nil {
		return err
	}
	var keys []ledger.Key
	bytes := 0
	flush := func() error {
		result, err := er.commitErasure(ctx, key, keys, options)
		if err != nil {
			return err
		}
		*done = ledger.Erased{Group: result.Group, Commit: result.Commit, Hash: result.Hash, Keys: done.Keys + int64(len(keys))}
		err = er.Scrub(ctx, keys)
		keys, bytes = nil, 0
		return err
	}
	records := entity.Subtree(key)
	if !options.Subtree {
		records.To = store.Successor(records.From)
	}
	for e, err := range er.Scan(ctx, records) {
		if err == nil && (len(keys) == erasedKeysPerCommit || bytes > erasedBytesPerCommit) {
			err = flush()
		}
		if err != nil {
			return err
		}
		next := entity.RecordPath(e.Key)
		keys, bytes = append(keys, next), bytes+len(e.Doc)+index.Weight(meta, next, e.Doc)
	}
	if len(keys) == 0 && !options.EvenIfAbsent {
		return ledger.NotFound(key)
	}
	if err := flush(); err != nil {
		return err
	}
	return errors.Join(er.Purge(ctx, []ledger.Key{key.Group()}), er.DropCaches(ctx))
}

func (er *Eraser) commitErasure(ctx context.Context, path ledger.Key, keys []ledger.Key, options ledger.EraseOptions) (ledger.Result, error) {
	plan, err := rules.PrepareErasure(path, keys, options)
	if err != nil {
		return ledger.Result{}, err
	}
	return er.Run(ctx, plan)
}

// DropCaches returns once no server can answer from what it has cached. Each drops its cache when it next reads Meta.
func (er *Eraser) DropCaches(ctx context.Context) error {
	if er.Alone() {
		return nil
	}
	err := er.Meta.Update(ctx, func(m *entity.Meta) error {
		m.Erasures++
		return nil
	})
	if err != nil {
		return err
	}
	return er.AwaitServers(ctx)
}

// persist repeats, a few times, a write that does no harm twice.
func persist(ctx context.Context, write func() error) error {
	return pause.Retry(ctx, pause.Backoff{Min: 10 * time.Millisecond, Max: time.Second}, 10, func() (bool, error) {
		err := write()
		return err != nil, err
	})
}

// EraseNote is a commit on the note's group.
func (er *Eraser) EraseNote(ctx context.Context, note ledger.Key, origin ledger.Origin) (ledger.Result, error) {
	return er.commitErasure(ctx, note, []ledger.Key{note}, ledger.EraseOptions{Origin: origin})
}

// Purge removes what is left of dropped indexes. It then has the store drop the overwritten
// versions of these groups' documents, and of all that the indexes have held, if it keeps any.
func (er *Eraser) Purge(ctx context.Context, groups []ledger.Key) error {
	meta := er.Meta.Last()
	if len(groups) == 0 {
		return nil
	} else if err := er.DropStrays(ctx, meta); err != nil || er.Files == nil {
		return err
	} else if err := er.Files.Purge(ctx, distinctNames(groups), entity.DocumentKinds...); err != nil || meta.Schema.LastID == 0 {
		return err
	}
	return er.Files.PurgeNames(ctx, entity.Index)
}

func distinctNames(groups []ledger.Key) []string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = string(group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Remains finds the keys of which the store still holds a document that these erasures cover, each with the earliest commit that wrote one.
func (er *Eraser) Remains(ctx context.Context, erasures []exchange.Erasure) (map[ledger.Key]int64, error) {
	remains, erasedThrough := map[ledger.Key]int64{}, map[ledger.Key]int64{}
	var groups []ledger.Key
	for _, e := range erasures {
		groups = append(groups, e.Group)
		for _, key := range e.Keys {
			erasedThrough[key] = max(erasedThrough[key], e.Commit)
		}
	}
	checkRevision := func(e *store.Entity) {
		if revision, _ := entity.DecodeRevision(e); revision != nil && len(e.Doc) > 0 { // Inspect reports one that is unreadable
			key, commit := revision.Record.Key, revision.Record.Commit
			if earliest, seen := remains[key]; commit < erasedThrough[key] && (!seen || commit < earliest) {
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
	err := er.eachCovered(ctx, slices.Collect(maps.Keys(erasedThrough)), func(*rules.Revision, error) error { return nil }, func(refs []read.PastRef) (held int, _ error) {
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
