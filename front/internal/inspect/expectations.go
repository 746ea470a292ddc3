package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/front/internal/store/embedded"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// expectationOverhead is about what an expectation costs in memory beside its name.
const expectationOverhead = 256

// MaxExpectationBytes is a variable so that a test can make a small group spill.
var MaxExpectationBytes = 24 << 20

// expectation is an entity as replaying the commits would leave it, with a digest for its document.
// A past revision or an id is expected as an entity of its own, wherever it lies.
type expectation struct {
	value  []byte
	digest ledger.Hash
	// commit is the one that wrote it.
	commit int64
	// trimmedWith is the commit with which a trim removes it, if any. A Request also has its idempotency key.
	trimmedWith int64
	key         string
	seen        bool
}

func (want *expectation) isTrimmed(floor exchange.Floor) bool {
	if want.key != "" {
		return floor.Forgets(want.key, want.trimmedWith)
	}
	return want.trimmedWith > 0 && want.trimmedWith <= floor.No
}

// expectations are in memory until a large group makes them spill to a temporary store.
type expectations struct {
	ctx    context.Context
	recent map[store.Key]*expectation
	bytes  int
	dir    string
	spill  store.Store
}

func newExpectations(ctx context.Context) *expectations {
	return &expectations{ctx: ctx, recent: map[store.Key]*expectation{}}
}

func (x *expectations) close() (err error) {
	if x.spill != nil {
		err = x.spill.Close()
	}
	return errors.Join(err, os.RemoveAll(x.dir))
}

// add takes in the effect of a commit that was replayed without its documents. What the
// commit replaced is expected only if it is held, and a trail that leads there only if it packs.
func (x *expectations) add(effect *rules.Effect, held, packs bool, floor exchange.Floor) (err error) {
	c := effect.Commit
	put := func(e store.Entity, want expectation) {
		want.value, want.commit = e.Value, cmp.Or(want.commit, c.No)
		err = cmp.Or(err, x.put(e.Key, &want))
	}
	written := make(map[rules.RevisionRef]*expectation, len(c.Changes))
	for _, change := range c.Changes {
		if change.Writes() {
			written[rules.RevisionRef{Key: change.Key, Rev: change.Rev}] = &expectation{digest: change.Digest, commit: c.No}
		}
	}
	// Past revisions come before Records, so an older revision's digest is still under its Record's key.
	putRevision := func(e store.Entity, record ledger.Record, trimmedWith int64) {
		source := written[rules.RevisionRef{Key: record.Key, Rev: record.Rev}]
		if source == nil && err == nil {
			source, err = x.get(entity.RecordKey(record.Key))
		}
		if err == nil {
			put(e, expectation{digest: source.digest, commit: source.commit, trimmedWith: trimmedWith})
		}
	}
	for i := 0; i < len(effect.Past) && held; i++ {
		putRevision(entity.EncodePast(effect.Past[i]), effect.Past[i].Record, c.No)
	}
	if packs {
		entity.ExtendTrails(effect, func(run store.Entity) { put(run, expectation{trimmedWith: c.No}) })
	}
	for _, latest := range effect.Current {
		putRevision(entity.EncodeRecord(latest), latest.Record, 0)
	}
	for _, key := range effect.Numbered {
		put(entity.EncodeSlot(key.Siblings(), effect.Current[key].Record.Seq, key.ID()), expectation{})
	}
	for collection, counter := range effect.Counters {
		put(entity.EncodeCounter(collection, counter), expectation{})
	}
	if key := c.IdempotencyKey(); key != "" && !floor.Forgets(key, c.No) {
		put(entity.EncodeRequest(exchange.UsedKey{CommitRef: rules.RefOf(c), Actor: c.Actor, Key: key}), expectation{trimmedWith: c.No, key: key})
	}
	return err
}

// moveToPast allows for a Record's revision among the past ones, since a later commit has replaced it. That commit may hold it.
func (x *expectations) moveToPast(record store.Key, want *expectation) error {
	revision, err := entity.DecodeRevision(&store.Entity{Key: record, Value: want.value})
	if err != nil {
		return err
	}
	return x.put(entity.RevisionKey(revision.Record.Key, revision.Record.Rev), &expectation{value: want.value, digest: want.digest, commit: want.commit, seen: true})
}

// get returns nil if nothing is expected at key.
func (x *expectations) get(key store.Key) (*expectation, error) {
	if want, ok := x.recent[key]; ok || x.spill == nil {
		return want, nil
	}
	e, err := store.Get(x.ctx, x.spill, key)
	if err != nil || e == nil {
		return nil, err
	}
	return decodeExpectation(e), nil
}

// see is get, and notes that the store has the entity.
func (x *expectations) see(key store.Key) (*expectation, error) {
	want, err := x.get(key)
	if want == nil {
		return nil, err
	}
	want.seen = true
	return want, x.put(key, want)
}

func (x *expectations) put(key store.Key, want *expectation) error {
	if _, replaces := x.recent[key]; !replaces {
		x.bytes += expectationOverhead + len(key.Group) + len(key.Name) + len(want.key)
	}
	if x.recent[key] = want; x.bytes < MaxExpectationBytes {
		return nil
	}
	return x.flush()
}

func (x *expectations) flush() (err error) {
	if x.spill == nil {
		if x.dir, err = os.MkdirTemp("", "daifuku-verify-"); err != nil {
			return err
		}
		spill, err := embedded.Open(x.dir)
		if err != nil {
			return err
		}
		x.spill = spill
	}
	for keys := range slices.Chunk(slices.Collect(maps.Keys(x.recent)), 10_000) {
		mutations := make([]store.Mutation, len(keys))
		for i, key := range keys {
			mutations[i].Entity = x.recent[key].encode(key)
		}
		if err := x.spill.Commit(x.ctx, mutations); err != nil {
			return err
		}
	}
	clear(x.recent)
	x.bytes = 0
	return nil
}

// eachUnseen visits, in key order, the entities of a kind that are expected and were not found.
func (x *expectations) eachUnseen(kind store.Kind, visit func(store.Key, expectation) error) error {
	if x.spill == nil {
		var unseen []store.Key
		for key, want := range x.recent {
			if key.Kind == kind && !want.seen {
				unseen = append(unseen, key)
			}
		}
		slices.SortFunc(unseen, func(a, b store.Key) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
		for _, key := range unseen {
			if err := visit(key, *x.recent[key]); err != nil {
				return err
			}
		}
		return nil
	}
	if err := x.flush(); err != nil {
		return err
	}
	for e, err := range store.All(x.ctx, x.spill, entitiesIn(kind, exchange.GroupRange{}), ledger.MaxReadBytes) {
		if err == nil && !decodeExpectation(e).seen {
			err = visit(e.Key, *decodeExpectation(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (want *expectation) encode(key store.Key) store.Entity {
	var w wire.Writer
	w.Bytes(want.digest[:])
	w.Int(want.commit)
	w.Int(want.trimmedWith)
	w.Text(want.key)
	w.Bool(want.seen)
	return store.Entity{Key: key, Value: want.value, Doc: w}
}

func decodeExpectation(e *store.Entity) *expectation {
	want, r := &expectation{value: e.Value}, wire.NewReader(e.Doc)
	r.Fill(want.digest[:])
	want.commit, want.trimmedWith, want.key, want.seen = r.Int(), r.Int(), r.Text(), r.Bool()
	return want
}

// replayState is the expectations as the [rules.State] of one group.
type replayState struct {
	*expectations
	head ledger.Head
}

func (s replayState) Head(ledger.Key) ledger.Head { return s.head }

func (s replayState) Current(key ledger.Key) (*rules.Revision, error) {
	return expected(s.expectations, entity.RecordKey(key), entity.DecodeRevision)
}

func (s replayState) Past(key ledger.Key, rev int64) (*rules.Revision, error) {
	return expected(s.expectations, entity.RevisionKey(key, rev), entity.DecodeRevision)
}

func (s replayState) Counter(collection ledger.Collection) (rules.Counter, error) {
	return expected(s.expectations, entity.CounterKey(collection), entity.DecodeCounter)
}

func expected[T any](x *expectations, key store.Key, decode func(*store.Entity) (T, error)) (value T, _ error) {
	want, err := x.get(key)
	if want == nil {
		return value, err
	}
	return decode(&store.Entity{Key: key, Value: want.value})
}
