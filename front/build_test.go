package front

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// briskServer rereads Meta often, so that waiting for it takes about a second.
func briskServer(t *testing.T, shared store.Store, options Options) testServer {
	s := startServer(t, shared, options)
	s.port.Meta.MaxAge = 50 * time.Millisecond
	return s
}

func (s testServer) apply(source string) ledger.SchemaVersion {
	s.tb.Helper()
	v, err := s.ApplySchema(s.tb.Context(), testenv.Schema(s.tb, source), ledger.Origin{})
	testenv.Check(s.tb, err)
	return v
}

// awaitUnready waits until the indexes that are not ready are these.
func (s testServer) awaitUnready(want string) {
	s.tb.Helper()
	testenv.Eventually(s.tb, "the indexes that are not ready are "+want, func() bool {
		unready, err := s.Indexes(s.tb.Context())
		return err == nil && fmt.Sprint(unready) == want
	})
}

func TestAnIndexIsBuiltWhileWritesGoOn(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		a, b := briskServer(t, shared, Options{}), briskServer(t, shared, Options{})
		order := func(i, placed int) ledger.Op {
			return put(ledger.Key(fmt.Sprintf("Customer/%d/Order/%d", i%3, i)), fmt.Sprintf(`{"number":%d,"placed":%d}`, i+1000*(placed%2), placed))
		}
		for group := range 3 {
			var adds []ledger.Op
			for i := group; i < 90; i += 3 {
				adds = append(adds, order(i, i))
			}
			a.must(ops(adds...))
		}
		var writers sync.WaitGroup
		var done atomic.Bool
		for group, s := range []testServer{a, b} {
			writers.Go(func() {
				for random := rand.New(rand.NewPCG(1, uint64(group))); !done.Load(); time.Sleep(5 * time.Millisecond) {
					if _, err := s.Commit(t.Context(), ops(order(group+3*random.IntN(30), random.IntN(1000)))); err != nil {
						t.Error(err)
					}
				}
			})
		}
		a.apply(shopFields + shopLines)
		kind, options := a.options("Customer/2", "Order?sort=placed")
		if _, err := a.Find(t.Context(), kind, options); !errors.Is(err, ledger.ErrUnavailable) {
			t.Errorf("an index that is not whole gave %v", err)
		}
		b.awaitUnready("[]")
		b.wantSoundIndexes()
		done.Store(true)
		writers.Wait()
		b.wantSoundIndexes()
		b.wantFound("Customer/2", "Order?lt.placed=9&sort=-placed", "8 5 2")
	})
}

func TestABuildRemovesWhatAServerLeftBeforeItKnewOfTheLine(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		unaware := startServer(t, shared, Options{})
		knows := startServer(t, shared, Options{LeaveAsIs: true}) // so that it does not build
		knows.apply(shopFields + shopLines)
		knows.must(ops(withEmail("1", "first")))
		unaware.must(ops(withEmail("1", "second")))

		testenv.Check(t, knows.port.Build(t.Context(), knows.port.Meta.Last(), func(context.Context) error { return nil }, func() {}))
		knows.wantSoundIndexes()
		knows.must(ops(withEmail("2", "first")))
	})
}

func TestALateErasureLeavesNoEntry(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		unaware, s := startServer(t, shared, Options{}), briskServer(t, shared, Options{})
		s.must(ops(withEmail("1", "secret")))
		s.apply(shopFields + shopLines)
		s.awaitUnready("[]")
		plan, err := rules.PrepareErasure(rules.Erasing{Path: "Customer/1"}, []ledger.Key{"Customer/1"})
		testenv.Check(t, err)
		_, err = unaware.port.Run(t.Context(), plan)
		testenv.Check(t, errors.Join(err, s.port.MendGroup(t.Context(), "Customer/1")))
		if left, err := shared.Scan(t.Context(), store.Range{Kind: entity.Index, Limit: 9}); err != nil || len(left) > 0 {
			t.Errorf("%d entities are left, %v", len(left), err)
		}
	})
}

func TestABuildGoesOnFromWhereItStopped(t *testing.T) {
	t.Parallel()
	shared := sharedStore(t, t.TempDir())
	first := briskServer(t, shared, Options{})
	for group := range 4 {
		first.must(ops(slices.Repeat([]ledger.Op{add(ledger.Key(fmt.Sprint("Customer/", group, "/Order")), `{"placed":1}`)}, 400)...))
	}
	first.spy.onCommit.Store(new(func(ctx context.Context, mutations []store.Mutation) error {
		if mutations[0].Key == entity.BuildKey && entity.DecodeBuild(&mutations[0].Entity).Scanned > 1000 {
			return errors.New("the server has died")
		}
		return shared.Commit(ctx, mutations)
	}))
	first.apply(shopFields + "    sorted(placed)")
	first.awaitUnready("[{Order sorted(placed) building 1000 []}]")
	testenv.Check(t, first.Close())

	counted := &spy{Store: shared}
	second, err := start(t.Context(), counted, Options{})
	testenv.Check(t, err)
	defer second.Close()
	s := testServer{second, counted, t}
	// For each of the last 600: the record three times, and its entry.
	if s.awaitUnready("[]"); counted.entitiesRead.Load() > 4*600 {
		t.Errorf("it read %d entities", counted.entitiesRead.Load())
	}
	s.wantSoundIndexes()
}

func TestRecordsThatBreakANewLineAreListedAndNothingStops(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := briskServer(t, shared, Options{})
		for i, email := range []string{"x", "X", "y", "x"} {
			s.must(ops(withEmail(fmt.Sprint(i), email)))
		}
		s.apply(shopFields + shopLines)
		s.awaitUnready("[{Customer unique(email nocase) broken 0 [{Customer/1 Customer/0} {Customer/3 Customer/0}]}]")
		s.must(ops(bump("Customer/1", "1")))
		s.refuses(ledger.ErrNotUnique, ops(withEmail("4", "x")))
		s.wantFound("", "Customer?where.email=x", "0 3")
		s.wantSoundIndexes()

		s.must(ops(withEmail("3", "z")))
		s.refuses(ledger.ErrNotUnique, ops(withEmail("4", "x")))
		s.must(ops(remove("Customer/0")))
		s.awaitUnready("[]")
		s.refuses(ledger.ErrNotUnique, ops(withEmail("4", "x")))
		s.wantSoundIndexes()
	})
}

func TestAWriteThatLandsAfterTheBuildIsMended(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		frozen, gone, s := briskServer(t, shared, Options{}), briskServer(t, shared, Options{}), briskServer(t, shared, Options{})
		for _, id := range []string{"1", "2", "3"} {
			s.must(ops(withEmail(id, "old"+id)))
		}
		held, release := frozen.spy.holdNextCommit()
		answer := frozen.later(t.Context(), ops(withEmail("1", "new1")))
		<-held
		var delayed func() error
		gone.spy.nextCommits(func(send func() error) error {
			delayed = send
			return errors.New("the server has died")
		})
		gone.refuses(ledger.ErrUnavailable, ops(withEmail("2", "old3")))
		s.apply(shopFields + shopLines)
		s.awaitUnready("[]")

		// A server that wakes mends its own write before it acknowledges that.
		release()
		_, err := answer()
		testenv.Check(t, err)
		s.wantFound("", "Customer?sort=email", "1 2 3")
		s.wantSoundIndexes()

		// Any other is found by its marker.
		if testenv.Check(t, delayed()); len(s.indexFaults(false)) == 0 {
			t.Error("the late write has left no fault")
		}
		markers, err := s.port.Markers(t.Context(), "", 100)
		testenv.Check(t, err)
		testenv.Check(t, s.Outbox().Delete(t.Context(), slices.DeleteFunc(markers, func(m exchange.Marker) bool { return m.Ref() != exchange.CommitRef{Group: "Customer/2", No: 2} })))
		s.wantSoundIndexes()
		s.awaitUnready("[{Customer unique(email nocase) broken 0 [{Customer/2 Customer/3}]}]")
		s.must(ops(withEmail("4", "old2")))
	})
}

func TestEveryServerEnforcesTheLedgersSchema(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		const earlier, later = shopFields + shopLines, shopFields + shopLines + "  phone: string\n"
		old := shopServer(t, shared)
		bare, plain := startServer(t, shared, Options{}), startServer(t, shared, Options{Schema: testenv.Schema(t, shopFields)})
		bare.refuses(ledger.ErrSchemaViolation, ops(put("Customer/1", `{"phone":"1"}`)))

		startServer(t, shared, Options{Schema: testenv.Schema(t, later)}).must(ops(put("Customer/1", `{"phone":"1"}`)))
		restarted := shopServer(t, shared)
		for _, s := range []testServer{old, bare, plain, restarted} {
			s.must(ops(bump("Customer/1", "1")))
		}
		if v := restarted.apply(earlier); v != (ledger.SchemaVersion{Version: 1, Latest: 2}) {
			t.Errorf("the earlier file is %+v", v)
		}
	})
}

func TestWithoutALineEachServerKeepsItsOwnFile(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		strict, bare := briskServer(t, shared, Options{Schema: testenv.Schema(t, shopFields)}), briskServer(t, shared, Options{})
		ownFiles := func(id string) {
			strict.refuses(ledger.ErrSchemaViolation, ops(add("Other", `{}`)))
			bare.must(ops(add("Other", `{}`)))
			bare.must(ops(withEmail(id, "x")))
		}
		ownFiles("1")
		bare.apply(shopFields + shopLines)
		bare.awaitUnready("[]")
		bare.refuses(ledger.ErrNotUnique, ops(withEmail("2", "x")))

		bare.apply(shopFields)
		ownFiles("2")
		testenv.Eventually(t, "the dropped index has no entities", func() bool {
			left, err := shared.Scan(t.Context(), store.Range{Kind: entity.Index, Limit: 1})
			return err == nil && len(left) == 0
		})
	})
}

func TestEveryWrongEntityOfAnIndexIsFoundAndRepaired(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := shopServer(t, shared)
		s.must(ops(withEmail("1", "old"), put("Customer/1/Order/1", `{"number":1}`)))
		all := func() []*store.Entity {
			found, err := shared.Scan(t.Context(), store.Range{Kind: entity.Index, Limit: 100})
			testenv.Check(t, err)
			return found
		}
		stale := all()[:2]
		s.must(ops(withEmail("1", "new")))
		var harms []store.Mutation
		for _, e := range all() {
			harms = append(harms, store.Mutation{Entity: *e, Delete: true}, store.Mutation{Entity: store.Entity{Key: e.Key, Value: []byte("?")}})
		}
		for _, e := range stale {
			harms = append(harms, store.Mutation{Entity: *e}, store.Mutation{Entity: store.Entity{Key: e.Key, Value: []byte("Customer/none")}})
		}
		for _, harm := range harms {
			testenv.Check(t, shared.Commit(t.Context(), []store.Mutation{harm}))
			found, repaired := s.indexFaults(false), s.indexFaults(true)
			if len(found) == 0 || found[0].Repaired || len(repaired) == 0 || !repaired[0].Repaired {
				t.Errorf("%+v: found %v, repaired %v", harm, found, repaired)
			}
			s.wantSoundIndexes()
		}
	})
}

func TestAnErasureLeavesNoIndexedValueInAnyFile(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), testenv.Schema(t, "Customer\n  email: string\n  unique(email)")
	emails := []string{"!first-secret", "~second-secret", "~third-secret"}
	var traces [][]byte
	for _, email := range emails {
		f, err := Open(t.Context(), dir, Options{Schema: s})
		testenv.Check(t, err)
		op := withEmail("1", email)
		for _, op := range []ledger.Op{op, withEmail("2", "kept")} {
			_, err = f.Commit(t.Context(), ops(op))
			testenv.Check(t, err)
		}
		// Tables share the start of neighbouring names, so these are their middles.
		entry, owner := entity.EntryKey(1, search.Position(s.Indexes()[0], op.Key, op.Doc)), entity.OwnerKey(1, search.UniqueValue(s.Indexes()[0], op.Key, op.Doc))
		traces = append(traces, []byte(entry.Name[18:34]), []byte(owner.Name[18:34]), []byte(email))
		testenv.Check(t, f.port.Files.Purge(t.Context(), []string{""}, entity.Index))
		if email == emails[len(emails)-1] {
			if where := filesHolding(t, dir, traces); !strings.Contains(where, ".sst") {
				t.Fatalf("before the erasure the traces are only in %s", where)
			}
			_, err = f.Erase(t.Context(), "Customer/1", ledger.EraseOptions{})
			if testenv.Check(t, err); filesHolding(t, dir, traces) != "" {
				t.Errorf("traces are left in %s", filesHolding(t, dir, traces))
			}
			testServer{Front: f, tb: t}.wantFound("", "Customer?sort=email", "2")
		}
		testenv.Check(t, f.Close())
	}
}

func filesHolding(t *testing.T, dir string, traces [][]byte) (names string) {
	files, err := os.ReadDir(dir)
	testenv.Check(t, err)
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(dir, file.Name())) // one that has just gone holds nothing
		if slices.ContainsFunc(traces, func(trace []byte) bool { return bytes.Contains(content, trace) }) {
			names += file.Name() + " "
		}
	}
	return names
}
