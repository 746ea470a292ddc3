package front

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/inspect"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// busy gives a group every kind of entity, in five commits.
func (s testServer) busy(group ledger.Key) {
	s.must(keyed("first", add(group, `{"n":0}`), add(group+"/B/1", `{"n":0}`), add(group+"/B/2", `{}`)))
	s.must(ops(bump(group, "1"), bump(group, "1"), remove(group+"/B/2")))
	s.must(ops(remove(group + "/B/1")))
	s.must(ops(ledger.Op{Op: ledger.Add, Key: group + "/B/1", Doc: []byte(`{"n":7}`), Force: true}))
	s.must(ops(add(group+"/B/1/C/1", `{}`)))
}

func (s testServer) inspect() string {
	s.tb.Helper()
	heads, err := s.port.Heads(s.tb.Context(), "", 100)
	testenv.Check(s.tb, err)
	faults, err := s.port.Inspect(s.tb.Context(), exchange.GroupRange{}, heads, func() {})
	testenv.Check(s.tb, err)
	var lines []string
	for _, fault := range faults {
		lines = append(lines, fault.String())
	}
	return strings.Join(lines, "\n")
}

func entitiesOf(tb testing.TB, s store.Store, group ledger.Key) map[store.Key]store.Entity {
	head, err := store.Get(tb.Context(), s, entity.HeadKey(group))
	testenv.Check(tb, err)
	all := map[store.Key]store.Entity{head.Key: *head}
	for _, kind := range append(entity.DerivedKinds, entity.Commit) {
		for e, err := range store.All(tb.Context(), s, entity.WholeGroup(kind, group), 1<<20) {
			testenv.Check(tb, err)
			all[e.Key] = *e
		}
	}
	return all
}

// Each entity of a group is in turn removed, has each of its bytes changed, and gets a stray twin.
func inspectEveryDamage(t *testing.T, shared store.Store, stride int) {
	s := startServer(t, shared, Options{})
	for _, group := range []ledger.Key{"A/1", "A/1!", "A/2"} {
		s.busy(group)
	}
	put := func(e store.Entity) { testenv.Check(t, shared.Commit(t.Context(), []store.Mutation{{Entity: e}})) }
	wantFound := func(e store.Entity, damage string) {
		if got := s.inspect(); !strings.HasPrefix(got, "front_damaged: A/1, commit ") || strings.Contains(got, "A/1!") || strings.Contains(got, "A/2") {
			t.Errorf("%v %s: got %q", e.Key, damage, got)
		}
	}
	all := entitiesOf(t, shared, "A/1")
	for key, e := range all {
		testenv.Check(t, shared.Delete(t.Context(), []store.Key{key}))
		wantFound(e, "removed")
		for i := 0; i < len(e.Value)+len(e.Doc); i += stride {
			if key.Kind == entity.Commit && i == 33 {
				continue // the size of its documents, which is only a hint
			}
			changed := append(bytes.Clone(e.Value), e.Doc...)
			changed[i] ^= 1
			put(store.Entity{Key: key, Value: changed[:len(e.Value)], Doc: changed[len(e.Value):]})
			wantFound(e, fmt.Sprint("with byte ", i, " changed"))
		}
		if put(e); key.Kind != store.Head {
			twin := e
			twin.Key.Name = "/Z/9" + key.Name
			put(twin)
			wantFound(e, "twinned")
			testenv.Check(t, shared.Delete(t.Context(), []store.Key{twin.Key}))
		}
	}
	if got := s.inspect(); got != "" || len(all) != 13 {
		t.Errorf("the mended group has %d entities, and %s", len(all), got)
	}
}

func TestInspectFindsEveryDamagedEntity(t *testing.T) {
	t.Parallel()
	inspectEveryDamage(t, sharedStore(t, t.TempDir()), 1)
	inspectEveryDamage(t, sharedStore(t, testenv.Datastore(t)), 1000)
}

// It is not parallel, since it changes a limit.
func TestInspectSpillsALargeGroup(t *testing.T) {
	defer func(old int) { inspect.MaxExpectationBytes = old }(inspect.MaxExpectationBytes)
	inspect.MaxExpectationBytes = 5 << 10
	inspectEveryDamage(t, sharedStore(t, t.TempDir()), 1000)
}

func TestInspectIgnoresWritesBetweenAnyOfItsReads(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s, writer := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		for n, before := range append(entity.DerivedKinds, entity.Commit) {
			group := ledger.NewKey("A", fmt.Sprint(n))
			writer.busy(group)
			s.spy.beforeRead.Store(new(func(kind store.Kind) error {
				if kind == before {
					s.spy.beforeRead.Store(nil)
					writer.must(keyed("later", bump(group, "1"), bump(group, "1"), remove(group+"/B/1"), add(group+"/B/3", `{}`), add(group+"/D/1", `{}`),
						ledger.Op{Op: ledger.Add, Key: group + "/B/2", Doc: []byte(`{}`), Force: true}))
					writer.busy(group + "new")
				}
				return nil
			}))
			if got := s.inspect(); got != "" || s.spy.beforeRead.Load() != nil {
				t.Errorf("with a write before %s: %s", before, got)
			}
		}
	})
}

func TestExtendWritesTheSameEntitiesThroughALostReply(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		s.busy("A/1")
		s.busy("A/1!")
		want := entitiesOf(t, shared, "A/1")
		var refs []exchange.CommitRef
		for place, err := range s.port.Stored(t.Context(), "A/1") {
			testenv.Check(t, err)
			refs = append(refs, place)
		}
		commits, err := s.port.Commits(t.Context(), refs, 1<<20)
		testenv.Check(t, errors.Join(err, s.port.Wipe(t.Context(), "A/1")))
		if heads, _ := s.port.Heads(t.Context(), "", 10); len(heads) != 1 || s.inspect() != "" {
			t.Errorf("the wipe left %v and %s", heads, s.inspect())
		}
		if err := s.port.Extend(t.Context(), commits[1:]); !errors.Is(err, ledger.ErrInvalid) {
			t.Errorf("a gap gave %v", err)
		}
		s.spy.nextCommits(func(send func() error) error { return errors.Join(send(), store.ErrUnknown) })
		testenv.Check(t, errors.Join(s.port.Extend(t.Context(), commits[:2]), s.port.Extend(t.Context(), commits)))
		if got := entitiesOf(t, shared, "A/1"); !maps.EqualFunc(got, want, func(a, b store.Entity) bool {
			if entity.IsRoot(a.Key) { // which anchor has the head follows from how the commits were batched
				for _, e := range []*store.Entity{&a, &b} {
					root, _ := entity.DecodeRevision(e)
					*e = entity.EncodeRecord(root)
				}
			}
			return bytes.Equal(a.Value, b.Value) && bytes.Equal(a.Doc, b.Doc)
		}) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestWriteThatOutlastsARestoresWaitIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	shared := sharedStore(t, t.TempDir())
	s, restorer := startServer(t, shared, Options{}), startServer(t, shared, Options{})
	freeze := func(meanwhile func()) {
		s.spy.nextCommits(func(send func() error) error {
			s.port.Meta.Seen.Load().ReadAt = time.Now().Add(-2 * time.Hour)
			meanwhile()
			return send()
		})
	}
	freeze(func() {})
	s.must(ops(add("A/1", `{}`)))
	freeze(func() {
		open := restorer.port.Meta.Last().Standing()
		if err := restorer.port.SwapStanding(t.Context(), open, exchange.Standing{Identity: open.Identity, State: exchange.Retired}); err != nil {
			t.Error(err)
		}
	})
	s.refuses(ledger.ErrOutcomeUnknown, ops(add("A/2", `{}`)))
}

func TestReadyFollowsWhetherTheStoreTakesWrites(t *testing.T) {
	t.Parallel()
	s := startServer(t, sharedStore(t, t.TempDir()), Options{})
	s.spy.onCommit.Store(new(func(context.Context, []store.Mutation) error { return errors.New("permission denied") }))
	s.refuses(ledger.ErrUnavailable, ops(add("A/1", `{}`)))
	if err := s.Ready(t.Context()); !errors.Is(err, ledger.ErrUnavailable) {
		t.Errorf("a store that only reads gave %v", err)
	}
	s.spy.onCommit.Store(nil)
	testenv.Check(t, s.Ready(t.Context()))
	calls := s.spy.calls.Load()
	if testenv.Check(t, s.Ready(t.Context())); s.spy.calls.Load() != calls {
		t.Error("a healthy front still probes")
	}
}
