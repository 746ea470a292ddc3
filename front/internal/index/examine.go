package index

import (
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// target is a record whose entities are to be made right.
type target struct {
	key ledger.Key
	// suspects are entities that may name it wrongly.
	suspects []store.Key
}

// flaw is one entity that is not as it should be.
type flaw struct {
	store.Mutation
	index int64
	part  entity.Part
	// awaited marks a flaw that the next look at the index's duplicates will mend.
	awaited bool
}

// finding is a record as it was read, and what was wrong with its entities after that.
type finding struct {
	target
	record *store.Entity
	flaws  []flaw
	// rivals are the owners of values that the record repeats, each with the Owner that says so.
	rivals []target
}

// examine reads as many of the first targets as fit in one store transaction. Each has a key of its own.
func (k *Keeper) examine(ctx context.Context, indexes map[string][]server.Index, targets []target) ([]finding, error) {
	keys := make([]store.Key, min(len(targets), recordsAtOnce))
	for i := range keys {
		keys[i] = entity.RecordKey(targets[i].key)
	}
	records, err := store.LookupWithin(ctx, k.Store, keys, ledger.MaxTransactionBytes/4)
	if err != nil {
		return nil, err
	}
	findings, holdings := make([]finding, 0, len(records)), make([][]holding, len(records))
	keys = nil
	for i := 0; i < len(records) && len(keys) < store.BatchSize; i++ {
		t := targets[i]
		latest, unreadable := entity.DecodeRevision(records[i])
		if unreadable != nil {
			t.suspects = nil // verify reports the record, and a restore rebuilds its group
		}
		for _, x := range indexes[t.key.Kind()] {
			h := holdingOf(x, t.key, rules.LiveDoc(latest))
			if holdings[i], keys = append(holdings[i], h), append(keys, h.keys()...); x.Unique {
				keys = append(keys, entity.DuplicateKey(x.ID, t.key))
			}
		}
		findings, keys = append(findings, finding{target: t, record: records[i]}), append(keys, t.suspects...)
	}
	keys = slices.DeleteFunc(keys, func(key store.Key) bool { return !isSet(key) })
	found, err := k.Store.Lookup(ctx, keys)
	if err != nil {
		return nil, err
	}
	s := survey{stored: map[store.Key]*store.Entity{}, given: map[store.Key]ledger.Key{}}
	for i, key := range keys {
		s.stored[key] = found[i]
	}
	for i := range findings {
		f := &findings[i]
		for j, x := range indexes[f.key.Kind()] {
			s.compare(f, x, holdings[i][j])
		}
		s.findStrays(f, holdings[i])
	}
	return findings, nil
}

// survey is the entities of some records as they were read.
type survey struct {
	stored map[store.Key]*store.Entity
	// given has the free values that earlier records of the survey are to own.
	given map[store.Key]ledger.Key
}

func (f *finding) note(m store.Mutation, awaited bool) {
	id, part, _ := entity.IndexPlace(m.Key)
	f.flaws = append(f.flaws, flaw{m, id, part, awaited})
}

func (s survey) compare(f *finding, x server.Index, h holding) {
	for _, entry := range h.entries {
		if named(s.stored[entry]) != f.key {
			f.note(naming(entry, f.key), false)
		}
	}
	if !x.Unique {
		return
	}
	listing := entity.DuplicateKey(x.ID, f.key)
	listed, rival := named(s.stored[listing]), named(s.stored[h.owner])
	if rival.Validate() != nil {
		rival = s.given[h.owner]
	}
	switch {
	case isSet(h.owner) && rival == "":
		s.given[h.owner] = f.key
		f.note(naming(h.owner, f.key).Expecting(s.stored[h.owner]), listed != "")
	case rival == f.key:
		rival = ""
	case rival != "":
		f.rivals = append(f.rivals, target{rival, []store.Key{h.owner}})
	}
	if listed != rival {
		f.note(naming(listing, rival), listed != "")
	}
}

func (s survey) findStrays(f *finding, holdings []holding) {
	for i, suspect := range f.suspects {
		held := slices.ContainsFunc(holdings, func(h holding) bool { return h.has(suspect) || h.owner == suspect })
		if !held && named(s.stored[suspect]) == f.key && !slices.Contains(f.suspects[:i], suspect) {
			f.note(naming(suspect, "").Expecting(s.stored[suspect]), false)
		}
	}
}
