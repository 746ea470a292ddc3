package front

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestCachedGroupWritesInOneRoundTrip(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		startServer(t, shared, Options{}).must(ops(add("A/1", `{"n":0}`)))
		s := startServer(t, shared, Options{})
		for i, want := range []int64{2, 1, 1} { // the anchors and the commit; then only the commit
			s.spy.calls.Store(0)
			if s.must(keyed(fmt.Sprint(i), bump("A/1", "1"))); s.spy.calls.Load() != want {
				t.Errorf("write %d took %d calls, want %d", i, s.spy.calls.Load(), want)
			}
		}
	})
}

func TestQueuedRequestsShareOneStoreTransaction(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		frozen := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		s := startServer(t, shared, Options{Clock: func() time.Time { return frozen }})
		held, release := s.spy.holdNextCommit()
		waits := []func() (ledger.Result, error){s.later(t.Context(), ops(add("A/1", `{"n":0}`)))}
		<-held
		ctx, cancel := context.WithCancel(t.Context())
		leaver := s.queue(ctx, ops(bump("A/1", "1000")))
		for rev := range int64(10) {
			waits = append(waits, s.queue(t.Context(), ops(update("A/1", rev, fmt.Sprintf(`{"n":%d}`, rev+1)))))
		}
		waits = append(waits, s.queue(t.Context(), ops(ledger.Op{Op: ledger.Undo, Key: "A/1", Rev: ledger.Rev(10), ToRev: new(int64(4))})))
		cancel()
		if _, err := leaver(); !errors.Is(err, ledger.ErrUnavailable) {
			t.Errorf("a caller that left the queue got %v", err)
		}
		s.spy.calls.Store(0)
		release()
		for i, wait := range waits {
			if result, err := wait(); err != nil || result.Commit != int64(i+1) {
				t.Errorf("request %d got commit %d, %v", i, result.Commit, err)
			}
		}
		if calls := s.spy.calls.Load(); calls != 1 {
			t.Errorf("11 queued requests took %d calls", calls)
		}
		s.wantRecord("A/1", strong, `11 {"n":4}`)
		for rev := range 11 { // with the clock frozen, each revision still has a time of its own
			s.wantRecord("A/1", ledger.GetOptions{At: frozen.Add(time.Duration(rev) * time.Microsecond)}, fmt.Sprintf(`%d {"n":%d}`, rev, rev))
		}
	})
}

func TestCancellationDoesNotCancelTheBatch(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		ctx, cancel := context.WithCancel(t.Context())
		left := make(chan struct{})
		held, release := s.spy.holdNextCommit(func(func() error) error { cancel(); <-left; return store.ErrUnknown })
		s.later(t.Context(), ops(add("A/1", `{"n":0}`)))
		<-held
		leaver, stayer := s.queue(ctx, ops(bump("A/1", "1"))), s.queue(t.Context(), ops(bump("A/1", "10")))
		release()
		_, leaverErr := leaver()
		close(left)
		if _, err := stayer(); err != nil || !errors.Is(leaverErr, ledger.ErrOutcomeUnknown) {
			t.Errorf("the caller that stayed got %v, and the one that left %v", err, leaverErr)
		}
		s.wantRecord("A/1", strong, `2 {"n":11}`)
	})
}

func docOfSize(bytes int) string { return `{"s":"` + strings.Repeat("x", bytes-8) + `"}` }

func TestLargeWritesAreCutIntoBatches(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		doc := docOfSize(ledger.MaxDocBytes)
		held, release := s.spy.holdNextCommit()
		waits := []func() (ledger.Result, error){s.later(t.Context(), ops(add("A/1", doc)))}
		<-held
		for rev := range int64(5) {
			waits = append(waits, s.queue(t.Context(), ops(update("A/1", rev, doc))))
		}
		release()
		for _, wait := range waits {
			_, err := wait()
			testenv.Check(t, err)
		}
		s.wantRecord("A/1", strong, "5 "+doc)

		// Small documents under the longest keys: too large only once it is encoded.
		var longKeys []ledger.Op
		for i := range ledger.MaxOps {
			key := ledger.Key(fmt.Sprintf("A/%s/B/%03d", strings.Repeat("x", 1016), i))
			longKeys = append(longKeys, add(key, docOfSize(5000)))
		}
		s.refuses(ledger.ErrTooLarge, ops(longKeys...))
		s.must(ops(longKeys[:400]...))
	})
}

func TestACommitFitsOneValueOnEveryStore(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		// A follow-up's key holds its group's, and the commit lists each one's own group as JSON.
		group, escaped := ledger.NewKey("A", strings.Repeat("x", 1000)), ledger.NewKey("B", strings.Repeat(`"`, 1020))
		s.must(ops(add(group, `{}`)))
		tx := ops(slices.Repeat([]ledger.Op{bump(group, "1")}, ledger.MaxOps)...)
		step := []ledger.Op{bump(escaped, "1")}
		tx.Then = slices.Repeat([]ledger.Step{{Ops: step, Compensate: step}}, ledger.MaxSteps)
		if _, err := s.Commit(t.Context(), tx); !errors.Is(err, ledger.ErrTooLarge) || !strings.Contains(err.Error(), "limit of 1000000") {
			t.Errorf("got %v", err)
		}
		tx.Then = tx.Then[:10]
		s.must(tx)
	})
}

func TestOverloadIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	s := startServer(t, sharedStore(t, t.TempDir()), Options{})
	held, release := s.spy.holdNextCommit()
	big := ops(add("A/1/B", docOfSize(ledger.MaxDocBytes)))
	waits := []func() (ledger.Result, error){s.later(t.Context(), big)}
	<-held
	for len(waits) < write.MaxQueuedBytes/(ledger.MaxDocBytes+write.RequestOverhead) {
		waits = append(waits, s.queue(t.Context(), big))
	}
	s.refuses(ledger.ErrUnavailable, big)
	release()
	for _, wait := range waits {
		_, err := wait()
		testenv.Check(t, err)
	}
	testenv.Eventually(t, "all the room is back", func() bool { return s.port.QueuedBytes() == 0 })
}

func TestTheQueueIsSharedOut(t *testing.T) {
	t.Parallel()
	s := startServer(t, sharedStore(t, t.TempDir()), Options{})
	held, release := s.spy.holdNextCommit()
	waits := []func() (ledger.Result, error){s.later(t.Context(), ops(add("A/1", `{}`)))}
	<-held
	const fit = write.MaxQueuedBytes / (ledger.MaxDocBytes + write.RequestOverhead)
	write := ops(add("A/1/B", docOfSize(ledger.MaxDocBytes)))
	check := ops(ledger.Op{Op: ledger.Check, Key: "A/1", If: []byte(docOfSize(ledger.MaxDocBytes))})
	greedy := share.With(t.Context(), "greedy")
	for range fit {
		s.queue(t.Context(), check)
	}
	for range fit / 2 {
		waits = append(waits, s.queue(greedy, write))
	}
	if _, err := s.Commit(greedy, write); !errors.Is(err, ledger.ErrUnavailable) {
		t.Errorf("past its share: got %v", err)
	}
	waits = append(waits, s.queue(share.With(t.Context(), "other"), write))
	release()
	for _, wait := range waits {
		_, err := wait()
		testenv.Check(t, err)
	}
}

func TestIdempotencyKeys(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		a, b := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		a.must(ops(add("A/1", `{"n":0}`), add("A/1/C/x", `{}`)))
		tx := keyed("k", ledger.Op{Op: ledger.Check, Key: "A/1"}, bump("A/1", "1"), add("A/1/B", `{}`), remove("A/1/C/x"))
		first := a.must(tx)
		a.must(ops(bump("A/1", "1"), remove(first.Records[2].Key)))
		first.Replayed = true
		for name, s := range map[string]testServer{"the same server": a, "another server": b} {
			if again := s.must(tx); !reflect.DeepEqual(again, first) {
				t.Errorf("%s: a repeat gave %+v, want %+v", name, again, first)
			}
		}
		a.refuses(ledger.ErrIdempotencyMismatch, keyed("k", bump("A/1", "1")))
		a.refuses(ledger.ErrIdempotencyMismatch, keyed("k", ledger.Op{Op: ledger.Check, Key: "A/1"}))
		tx.Ops[1].By = "2"
		a.refuses(ledger.ErrIdempotencyMismatch, tx)

		otherActor := keyed("k", bump("A/1", "1"))
		otherActor.Actor = "someone else"
		a.must(otherActor)
		a.must(keyed("k", add("A/2", `{}`)))

		a.refuses(ledger.ErrNotFound, keyed("refused", bump("A/3", "1")))
		a.must(ops(add("A/3", `{}`)))
		a.must(keyed("refused", bump("A/3", "1")))

		newRoot := keyed("root", add("A", `{"b":1,"a":1e1}`))
		if one, two := a.must(newRoot), b.must(keyed("root", add("A", `{"a":10, "b":1}`))); one.Group != two.Group {
			t.Errorf("a repeat made a second group: %s and %s", one.Group, two.Group)
		}
		if one, two := a.must(ops(add("A", `{}`))), a.must(ops(add("A", `{}`))); one.Group == two.Group {
			t.Errorf("two adds with no key both made %s", one.Group)
		}
		a.wantRecord("A/1", strong, `3 {"n":3}`)
	})
}

func TestRepeatsInOneBatch(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		s.must(ops(add("A/1", `{"n":0}`)))
		held, release := s.spy.holdNextCommit()
		waits := []func() (ledger.Result, error){s.later(t.Context(), keyed("a", bump("A/1", "1")))}
		<-held
		for _, key := range []string{"a", "b", "b", "c"} {
			waits = append(waits, s.queue(t.Context(), keyed(key, bump("A/1", "1"))))
		}
		release()
		for i, want := range []int64{2, 2, 3, 3, 4} {
			if result, err := waits[i](); err != nil || result.Commit != want {
				t.Errorf("request %d got commit %d, %v; want %d", i, result.Commit, err, want)
			}
		}
	})
}

// The load stops when each server has made its quota. A starved one would leave the other to run up the count.
func TestNeitherServerStarvesOnAHotGroup(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		const quota, limit = 400, 12 * 400
		servers := []testServer{startServer(t, shared, Options{}), startServer(t, shared, Options{})}
		servers[0].must(ops(add("A/1", `{"n":0}`)))
		var done [2]atomic.Int64
		var clients sync.WaitGroup
		for i := range 16 {
			s := servers[i%2]
			s.spy.beforeRead.Store(new(func(store.Kind) error { time.Sleep(10 * time.Millisecond); return nil })) // a network
			clients.Go(func() {
				for min(done[0].Load(), done[1].Load()) < quota && done[0].Load()+done[1].Load() < limit {
					if _, err := s.Commit(t.Context(), ops(bump("A/1", "1"))); err != nil {
						t.Error(err)
						return
					}
					done[i%2].Add(1)
				}
			})
		}
		clients.Wait()
		one, two := done[0].Load(), done[1].Load()
		if t.Logf("the servers made %d and %d commits", one, two); min(one, two) < quota {
			t.Error("one of them starved")
		}
		servers[0].wantRecord("A/1", strong, fmt.Sprintf(`%d {"n":%[1]d}`, one+two))
	})
}

func TestMetaGovernsTheServer(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s, other := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		change := func(edit func(*entity.Meta)) {
			meta := s.port.Meta.Last().Meta
			edit(&meta)
			testenv.Check(t, shared.Commit(t.Context(), []store.Mutation{{Entity: store.Entity{Key: entity.MetaKey, Value: meta.Encode()}}}))
			aged := *s.port.Meta.Last()
			aged.ReadAt = aged.ReadAt.Add(-2 * time.Hour)
			s.port.Meta.Seen.Store(&aged)
		}
		cached := ledger.GetOptions{MaxAge: time.Hour}
		s.must(ops(add("A/1", `{"n":0}`)))
		other.must(ops(bump("A/1", "1")))
		s.wantRecord("A/1", cached, `0 {"n":0}`)

		change(func(m *entity.Meta) { m.State = "retired" })
		s.refuses(ledger.ErrUnavailable, ops(bump("A/1", "1")))

		change(func(m *entity.Meta) { m.State, m.Epoch = exchange.Open, 2 })
		testenv.Check(t, s.Ready(t.Context()))
		s.wantRecord("A/1", cached, `1 {"n":1}`)

		change(func(m *entity.Meta) { m.Format++ })
		if _, err := start(t.Context(), &spy{Store: shared}, Options{}); err == nil || !strings.Contains(err.Error(), "upgrade daifuku") {
			t.Errorf("a newer format gave %v", err)
		}
	})
}
