package erase

import (
	"context"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Scrub takes out of past revisions what erasures have covered, in keys of one group.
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
	if latest != nil && (latest.Record.Erased || latest.Redaction.Below != nil) && !latest.Record.Key.IsNote() {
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
		for rev := min(max(latest.Erasure.Below, latest.Redaction.Below[rules.Seed]), latest.Record.Rev) - 1; rev >= 0; rev-- {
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
	s := &scrubbing{ctx: ctx, store: er.Store}
	err := er.EachPast(ctx, refs, func(i int, past, in *store.Entity) error {
		held++
		revision, err := entity.DecodeRevision(past)
		if left := refs[i].Latest.Conceal(revision); err == nil && left != revision {
			err = s.replace(entity.EncodePast(left), past, in)
		}
		return err
	})
	if err != nil {
		return held, err
	}
	return held, s.send()
}

// scrubbing gathers the writes of one store transaction.
type scrubbing struct {
	ctx       context.Context
	store     store.Store
	mutations []store.Mutation
	size      int
	// open is the Commit whose revisions are being replaced, and stored is what the store has of it.
	open   entity.StoredCommit
	stored store.Entity
	// changed means that the two differ.
	changed bool
}

// replace takes the Commit entity that holds the revision, or nil. Those of one Commit come together.
func (s *scrubbing) replace(left store.Entity, past, in *store.Entity) error {
	if in == nil {
		s.mutations = append(s.mutations, store.Mutation{Entity: left}.Expecting(past))
	} else {
		if in.Key != s.stored.Key {
			s.closeCommit()
			s.open, _ = entity.DecodeCommit(in) // it has been read once
			s.stored, s.size = *in, s.size+in.Size()
		}
		if s.changed = true; s.open.Replace(left) {
			s.mutations = append(s.mutations, store.Mutation{Entity: left})
		}
	}
	if s.size += left.Size(); s.size > ledger.MaxDocBytes || len(s.mutations) >= store.BatchSize-3 {
		return s.send()
	}
	return nil
}

func (s *scrubbing) closeCommit() {
	if s.changed {
		next := s.open.Encode()
		s.mutations = append(s.mutations, store.Mutation{Entity: next}.Expecting(new(s.stored)))
		s.stored, s.changed = next, false
	}
}

func (s *scrubbing) send() error {
	if s.closeCommit(); len(s.mutations) == 0 {
		return nil
	}
	mutations := s.mutations
	s.mutations, s.size = nil, 0
	return s.store.Commit(s.ctx, mutations)
}
