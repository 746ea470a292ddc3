package front

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func (s testServer) fill(collection ledger.Collection, records int, doc string) {
	perTransaction := min(ledger.MaxOps, 3_000_000/(len(doc)+1000))
	for next := 1; next <= records; {
		var tx ledger.Transaction
		for ; next <= records && len(tx.Ops) < perTransaction; next++ {
			tx.Ops = append(tx.Ops, add(collection.Key(fmt.Sprint(next)), doc))
		}
		s.must(tx)
	}
}

func TestReadsCostTheSameAtAnySize(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		cost := func(collection ledger.Collection, size int) (reads []int64) {
			startServer(t, shared, Options{}).fill(collection, size, `{}`)
			s := startServer(t, shared, Options{})
			page := func(options ledger.ListOptions, wantFirst int) func() {
				return func() {
					page, err := s.List(t.Context(), collection, options)
					if err != nil || *page.Count != int64(size) || len(page.Records) != options.Limit || page.Records[0].Seq != int64(wantFirst) {
						t.Fatalf("%+v at size %d: got %+v, %v", options, size, page, err)
					}
				}
			}
			for _, read := range []func(){
				func() { s.wantRecord(collection.Key(fmt.Sprint(size/2)), strong, "0 {}") },
				page(ledger.ListOptions{Limit: 1, Descending: true}, size),
				page(ledger.ListOptions{Limit: 20}, 1),
				page(ledger.ListOptions{Limit: 20, FromSeq: int64(size / 2)}, size/2),
				page(ledger.ListOptions{Limit: 20, After: ledger.Cursor(fmt.Sprint(size - 5)), Descending: true}, size-6),
				func() { s.must(ops(add(collection.Key("new"), `{}`))) },
			} {
				s.spy.entitiesRead.Store(0)
				read()
				reads = append(reads, s.spy.entitiesRead.Load())
			}
			return reads
		}
		small, large := fmt.Sprint(cost("Book/small/Invoice", 100)), fmt.Sprint(cost("Book/large/Invoice", 100_000))
		if want := "[1 4 24 24 23 4]"; small != want || large != want {
			t.Errorf("entities read at 100 records: %s; at 100,000: %s; want %s", small, large, want)
		}
	})
}

func TestLargeReadsAreBounded(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		s.fill("A/1/B", 12, docOfSize(ledger.MaxDocBytes))
		first, err := s.List(t.Context(), "A/1/B", ledger.ListOptions{})
		testenv.Check(t, err)
		rest, err := s.List(t.Context(), "A/1/B", ledger.ListOptions{After: first.Next})
		if err != nil || len(first.Records) != 9 || len(rest.Records) != 3 || rest.Next != "" {
			t.Errorf("got pages of %d and %d, %v; want 9 and 3", len(first.Records), len(rest.Records), err)
		}
		if _, err := s.Tree(t.Context(), "A/1"); !errors.Is(err, ledger.ErrTooLarge) {
			t.Errorf("a tree of 12 MB gave %v", err)
		}
	})
}

func TestMissingIndexIsNamed(t *testing.T) {
	t.Parallel()
	s := startServer(t, sharedStore(t, t.TempDir()), Options{})
	s.spy.beforeRead.Store(new(func(store.Kind) error { return store.ErrNoIndex }))
	_, err := s.List(t.Context(), "A", ledger.ListOptions{Descending: true})
	if refusal, ok := errors.AsType[*ledger.Error](err); !ok || !refusal.Permanent || !strings.Contains(refusal.Detail, "index.yaml") {
		t.Errorf("got %v", err)
	}
}

func TestCachedReads(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		a, b := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		stale := ledger.GetOptions{MaxAge: time.Hour}
		written := a.must(ops(add("A/1", `{"n":0}`)))
		copy(written.Records[0].Doc, "spoilt") // a caller's copy is its own
		b.must(ops(bump("A/1", "1")))

		a.spy.beforeRead.Store(new(func(store.Kind) error { return errDenied }))
		a.wantRecord("A/1", stale, `0 {"n":0}`)
		a.wantRecord("A/1", strong, "unavailable")
		a.spy.beforeRead.Store(nil)

		a.wantRecord("A/1", ledger.GetOptions{MaxAge: time.Nanosecond}, `1 {"n":1}`)
		b.must(keyed("k", bump("A/1", "1")))
		a.wantRecord("A/1", stale, `1 {"n":1}`)
		a.must(keyed("k", bump("A/1", "1"))) // a repeat is this server's write too
		a.wantRecord("A/1", stale, `2 {"n":2}`)
		a.must(ops(remove("A/1")))
		a.wantRecord("A/1", stale, "deleted")
	})
}

func TestEmbeddedStoreCachesOnlyWhatIsAskedForAndKeepsItFresh(t *testing.T) {
	t.Parallel()
	f, err := Open(t.Context(), t.TempDir(), Options{})
	testenv.Check(t, err)
	defer f.Close()
	s, stale := testServer{Front: f, tb: t}, ledger.GetOptions{MaxAge: time.Hour}
	wantCached := func(want string) {
		t.Helper()
		if record, _ := f.port.Cache.Get(f.port.Meta.Last().Scope, "A/1", time.Time{}); string(record.Doc) != want {
			t.Errorf("the cache holds %q, want %q", record.Doc, want)
		}
	}
	s.must(ops(add("A/1", `{"n":0}`)))
	s.wantRecord("A/1", strong, `0 {"n":0}`)
	wantCached("")
	s.wantRecord("A/1", stale, `0 {"n":0}`)
	wantCached(`{"n":0}`)
	s.must(ops(bump("A/1", "1"), bump("A/1", "1")))
	wantCached(`{"n":2}`)
	s.must(ops(remove("A/1")))
	s.wantRecord("A/1", stale, "deleted")
}

func TestServersShareMemcachedAndOutliveIt(t *testing.T) {
	t.Parallel()
	address, stop := testenv.Memcached(t)
	shared, stale := sharedStore(t, t.TempDir()), ledger.GetOptions{MaxAge: time.Hour}
	a, b := startServer(t, shared, Options{Memcached: address}), startServer(t, shared, Options{Memcached: address})
	a.must(ops(add("A/1", `{"n":0}`)))
	b.spy.beforeRead.Store(new(func(store.Kind) error { return errDenied }))
	testenv.Eventually(t, "the second server reads it from the cache", func() bool {
		a.wantRecord("A/1", strong, `0 {"n":0}`) // offers it again, in case a busy machine dropped it
		record, err := b.Get(t.Context(), "A/1", stale)
		return err == nil && string(record.Doc) == `{"n":0}`
	})
	b.spy.beforeRead.Store(nil)
	for n := 1; n <= 100; n++ {
		if n == 50 {
			stop()
		}
		a.must(ops(bump("A/1", "1")))
		a.wantRecord("A/1", stale, fmt.Sprintf(`%d {"n":%[1]d}`, n))
	}
	b.wantRecord("A/1", stale, `100 {"n":100}`)
}
