package erase

import (
	"cmp"
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Scrub blanks the past revisions that erasures have covered, in keys of one group.
// It never writes a Record, so it cannot race with a writer.
func (er *Eraser) Scrub(ctx context.Context, keys []ledger.Key) error {
	return er.eachCovered(ctx, keys, er.forget, func(refs []read.PastRef) (held int, err error) {
		err = persist(ctx, func() (err error) {
			held, err = er.blank(ctx, refs)
			return err
		})
		return held, err
	})
}

func (er *Eraser) forget(latest *rules.Revision, damage error) error {
	if latest != nil && latest.Record.Erased && !latest.Record.Key.IsNote() {
		if err := er.Cache.Erase(er.Meta.Last().Scope, latest.Record); err != nil {
			return ledger.ErrUnavailable.Errorf("memcached may still hold %s; erase it again once memcached answers", latest.Record.Key).Because(err)
		}
	}
	return damage
}

// eachCovered gathers the erased past revisions of many keys into few calls of visit, which counts those that the front holds.
// It goes back from the latest, and leaves a key where a whole call finds none of it: the rest has been trimmed.
func (er *Eraser) eachCovered(ctx context.Context, keys []ledger.Key, onLatest func(*rules.Revision, error) error,
	visit func([]read.PastRef) (held int, _ error),
) error {
	var refs []read.PastRef
	err := store.Each(ctx, er.Store, entity.RecordKeys(keys), ledger.MaxReadBytes, func(_ int, e *store.Entity) error {
		latest, damage := entity.DecodeRevision(e)
		if err := onLatest(latest, damage); latest == nil || err != nil {
			return err
		}
		latest = latest.Blanked() // its document may be large
		for rev := min(latest.Erasure.Below, latest.Record.Rev) - 1; rev >= 0; rev-- {
			if refs = append(refs, read.PastRef{Latest: latest, Rev: rev}); len(refs) == store.BatchSize {
				held, err := visit(refs)
				allOurs := refs[0].Latest == latest
				if refs = nil; held == 0 && allOurs || err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		_, err = visit(refs)
	}
	return err
}

// blank writes on the condition that each entity is still the one that it read. Another scrub may be at work in the same Commit, or a trim may have removed it.
func (er *Eraser) blank(ctx context.Context, refs []read.PastRef) (held int, _ error) {
	var blanks []store.Mutation
	var open entity.StoredCommit
	size := 0
	err := er.EachPast(ctx, refs, func(_ int, past, in *store.Entity) error {
		held++
		revision, err := entity.DecodeRevision(past)
		if err != nil || revision.Record.Erased {
			return err
		}
		blank := entity.EncodePast(revision.Blanked())
		if in == nil || len(blanks) == 0 || blanks[len(blanks)-1].Key != in.Key {
			if size > ledger.MaxDocBytes {
				if err := er.Store.Commit(ctx, blanks); err != nil {
					return err
				}
				blanks, size = nil, 0
			}
			blanks = append(blanks, store.Mutation{Entity: blank}.Expecting(cmp.Or(in, past)))
			if in == nil {
				return nil
			}
			open, _ = entity.DecodeCommit(in) // it has been read once
			size += in.Size()
		}
		open.Replaced[slices.IndexFunc(open.Replaced, func(e store.Entity) bool { return e.Key == past.Key })] = blank
		blanks[len(blanks)-1] = store.Mutation{Entity: open.Encode()}.Expecting(in)
		return nil
	})
	if err != nil || len(blanks) == 0 {
		return held, err
	}
	return held, er.Store.Commit(ctx, blanks)
}
