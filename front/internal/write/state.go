package write

import (
	"bytes"
	"context"
	"errors"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxStateBytes bounds one group's cached records.
	maxStateBytes = 4 << 20
	// stateEntryOverhead is about what a cached record, counter or absence costs beside its text.
	stateEntryOverhead = 320
)

// errStale means that another server has written to the group since its head was read.
var errStale = errors.New("the group has moved on")

// era ends every cached state: with a restore, or with an erasure, whose documents a tentative read must not show.
type era struct {
	scope    string
	erasures int64
}

// groupState is part of one snapshot of a group, absences included. A batch
// changes it in place, so it is dropped whole unless the batch wins.
type groupState struct {
	era  era
	head ledger.Head
	// confirmed is the last commit known to be in the store. head is ahead of it during a batch.
	confirmed int64
	// headEntity and rootEntity are the group's anchors as they are in the store, without a document. Either may be nil.
	headEntity, rootEntity *store.Entity
	// complete means that whatever is not here is absent, as in a group that this server began.
	complete bool
	records  map[ledger.Key]*rules.Revision
	counters map[ledger.Collection]rules.Counter
	bytes    int
	streak   streak
}

func newGroupState(group ledger.Key, now era, anchors entity.Anchors) *groupState {
	head := anchors.Last()
	s := &groupState{era: now, head: head, confirmed: head.No, headEntity: anchors.Head, rootEntity: withoutDoc(anchors.Root)}
	s.forget()
	s.complete, s.streak.since = head.No == 0, head.No
	// The two were not read at one moment, so the root belongs to the snapshot only if it gave the head.
	if head.No > 0 && anchors.InRoot.No == head.No {
		root, _ := entity.DecodeRevision(anchors.Root) // it has been read once
		s.setRecord(group, root)
	}
	return s
}

func withoutDoc(e *store.Entity) *store.Entity {
	if e == nil {
		return nil
	}
	return &store.Entity{Key: e.Key, Value: bytes.Clone(e.Value), Version: e.Version}
}

func (s *groupState) forget() {
	s.records, s.counters = map[ledger.Key]*rules.Revision{}, map[ledger.Collection]rules.Counter{}
	s.complete, s.bytes = false, 5*stateEntryOverhead
}

// trim keeps the state within its bound. It may run only between batches.
func (s *groupState) trim() {
	if s.bytes > maxStateBytes {
		s.forget()
	}
}

func (s *groupState) setRecord(key ledger.Key, revision *rules.Revision) {
	if old, known := s.records[key]; !known {
		s.bytes += stateEntryOverhead + len(key)
	} else if old != nil {
		s.bytes -= len(old.Record.Doc)
	}
	if s.records[key] = revision; revision != nil {
		s.bytes += len(revision.Record.Doc)
	}
}

func (s *groupState) setCounter(collection ledger.Collection, counter rules.Counter) {
	old, known := s.counters[collection]
	if s.bytes += len(counter.Recent) - len(old.Recent); !known {
		s.bytes += stateEntryOverhead + len(collection)
	}
	s.counters[collection] = counter
}

// states are those of a batch's groups. Most batches have one, and need no map.
type states struct {
	only    *groupState
	byGroup map[ledger.Key]*groupState
}

func statesOf(lines []*line) (s states) {
	if len(lines) == 1 {
		return states{only: lines[0].state}
	}
	s.byGroup = make(map[ledger.Key]*groupState, len(lines))
	for _, l := range lines {
		s.byGroup[l.group] = l.state
	}
	return s
}

// of takes a key or a child collection.
func (s states) of(path ledger.Key) *groupState {
	if s.only != nil {
		return s.only
	}
	return s.byGroup[path.Group()]
}

// fetch adds what they lack of these records and counters, or as many as fit.
// An entity that is no newer than its group's snapshot has not changed since, and one
// that is absent now always was, so what it adds belongs to the snapshot.
func (s states) fetch(ctx context.Context, from store.Store, records []ledger.Key, counters []ledger.Collection) error {
	var keys []store.Key
	var paths map[store.Key]ledger.Key
	want := func(key store.Key, path ledger.Key) {
		if paths == nil {
			paths = map[store.Key]ledger.Key{}
		}
		if _, asked := paths[key]; !asked {
			keys, paths[key] = append(keys, key), path
		}
	}
	for _, collection := range counters {
		state := s.of(ledger.Key(collection))
		if _, known := state.counters[collection]; !known && !state.complete {
			want(entity.CounterKey(collection), ledger.Key(collection))
		}
	}
	for _, key := range records {
		state := s.of(key)
		if _, known := state.records[key]; !known && !state.complete {
			want(entity.RecordKey(key), key)
		}
	}
	found, err := store.LookupWithin(ctx, from, keys, maxStateBytes)
	for i := 0; i < len(found) && err == nil; i++ {
		path := paths[keys[i]]
		err = s.of(path).adopt(keys[i].Kind, path, found[i])
	}
	return err
}

func (s *groupState) adopt(kind store.Kind, path ledger.Key, e *store.Entity) error {
	if kind == entity.Counter {
		counter, err := entity.DecodeCounter(e)
		if counter.Commit > s.confirmed {
			return errStale
		}
		s.setCounter(ledger.Collection(path), counter)
		return err
	}
	revision, err := entity.DecodeRevision(e)
	if revision != nil && revision.LastCommit() > s.confirmed {
		return errStale
	}
	s.setRecord(path, revision)
	return err
}
