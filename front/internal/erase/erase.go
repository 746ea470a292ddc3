// Package erase takes documents out of a front for good: out of its entities, its files and its servers' caches.
package erase

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// One commit of an erasure takes so many keys, and about so many bytes of their documents.
const erasedKeysPerCommit, erasedBytesPerCommit = 250, 1 << 20

// Eraser writes the commits that erase, and then scrubs what they cover.
type Eraser struct {
	*write.Writer
	// Schemas returns each that the ledger has held, the latest first.
	Schemas func(ctx context.Context) ([]*schema.Schema, error)
}

// Erase is Front.Erase.
func (er *Eraser) Erase(ctx context.Context, key ledger.Key, options ledger.EraseOptions) (done ledger.Erased, err error) {
	if err := cmp.Or(key.Validate(), options.ValidateOrigin()); err != nil {
		return done, err
	}
	asked := rules.Erasing{Path: key, Subtree: options.Subtree, Origin: options.Origin}
	if options.Personal {
		if asked.Fields, err = er.personalFields(ctx, asked); err == nil {
			err = er.checkRedactable(ctx, asked)
		}
	}
	if err == nil {
		err = er.erase(ctx, asked, options.EvenIfAbsent, &done)
	}
	return done, server.AsLedgerError(err)
}

func recordsOf(asked rules.Erasing) store.Range {
	records := entity.Subtree(asked.Path)
	if !asked.Subtree {
		records.To = store.Successor(records.From)
	}
	return records
}

func (er *Eraser) erase(ctx context.Context, asked rules.Erasing, evenIfAbsent bool, done *ledger.Erased) error {
	meta, err := er.Meta.Open(ctx)
	if err == nil {
		err = er.MendGroup(ctx, asked.Path.Group()) // while the documents still say where their entries are
	}
	if err != nil {
		return err
	}
	var keys []ledger.Key
	bytes, found := 0, false
	flush := func() error {
		result, err := er.commitErasure(ctx, asked, keys)
		if err != nil {
			return err
		}
		*done = ledger.Erased{Group: result.Group, Commit: result.Commit, Hash: result.Hash, Keys: done.Keys + int64(len(keys))}
		err = er.Scrub(ctx, keys)
		keys, bytes = nil, 0
		return err
	}
	for e, err := range er.Scan(ctx, recordsOf(asked)) {
		if err == nil && (len(keys) == erasedKeysPerCommit || bytes > erasedBytesPerCommit) {
			err = flush()
		}
		if found = true; err != nil {
			return err
		}
		next := entity.RecordPath(e.Key)
		if weight := len(e.Doc) + index.Weight(meta, next, e.Doc); asked.Fields == nil {
			keys, bytes = append(keys, next), bytes+weight
		} else if asked.Fields[next.Kind()] != nil {
			keys, bytes = append(keys, next), bytes+2*weight // it is written again
		}
	}
	if !found && !evenIfAbsent {
		return ledger.NotFound(asked.Path)
	}
	if err := flush(); err != nil {
		return err
	}
	return errors.Join(er.Purge(ctx, []ledger.Key{asked.Path.Group()}), er.DropCaches(ctx))
}

func (er *Eraser) commitErasure(ctx context.Context, asked rules.Erasing, keys []ledger.Key) (ledger.Result, error) {
	plan, err := rules.PrepareErasure(asked, keys)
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
	return er.commitErasure(ctx, rules.Erasing{Path: note, PastHolds: true, Origin: origin}, []ledger.Key{note})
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
