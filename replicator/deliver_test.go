package replicator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
)

// load has eight clients write to four groups.
func load(t *testing.T, f *front.Front) []ledger.Result {
	var results [8][]ledger.Result
	var clients sync.WaitGroup
	for c := range results {
		clients.Go(func() {
			for n := range 20 {
				results[c] = append(results[c], write(t, f, groupNo((c+n)%4)))
			}
		})
	}
	clients.Wait()
	return slices.Concat(results[:]...)
}

func TestSweepAloneIsEnough(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		r, _ := join(t, f, db.URL)
		acknowledged := load(t, f)
		wantBacklog(t, r, 160)
		testenv.Check(t, r.Drain(t.Context()))
		wantBacklog(t, r, 0)
		wantExactly(t, db, acknowledged)
	})
}

func TestFastLaneAloneIsEnoughAndReadsNothingBack(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		r, hooks := join(t, f, db.URL)
		hooks.noMarkers, hooks.afterRead = true, func([]*ledger.Commit) { t.Error("a commit was read back") }
		run(t, r)
		acknowledged := load(t, f)
		awaitNoBacklog(t, r)
		wantExactly(t, db, acknowledged)
	})
}

func TestReplicatorsRaceWithoutRepeatingEachOther(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		var r *Replicator
		for range 3 {
			r, _ = join(t, f, db.URL)
			run(t, r)
		}
		acknowledged := load(t, f)
		awaitNoBacklog(t, r)
		wantExactly(t, db, acknowledged)
		db.Want("0", `SELECT count(*) FROM daifuku.quarantine`)
	})
}

func TestMarkerIsDeletedWhileANewerCommitArrives(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		r, hooks := join(t, f, db.URL)
		acknowledged := []ledger.Result{write(t, f, "G/1")}
		hooks.beforeDelete = sync.OnceFunc(func() { acknowledged = append(acknowledged, write(t, f, "G/1")) })
		testenv.Check(t, r.shipper.ShipAll(t.Context()))
		db.Want("G/1|1", perGroup)
		wantBacklog(t, r, 1)

		testenv.Check(t, r.Drain(t.Context()))
		wantBacklog(t, r, 0)
		wantExactly(t, db, acknowledged)
	})
}

func TestReplicatorDiesBetweenShippingAndDeletingMarkers(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, testenv.Datastore(t)), testenv.Postgres(t)
	dying, hooks := join(t, f, db.URL)
	acknowledged := []ledger.Result{write(t, f, "G/1"), write(t, f, "G/1")}
	life, die := context.WithCancel(t.Context())
	hooks.beforeDelete = die
	if err := dying.Drain(life); err == nil {
		t.Fatal("it outlived its context")
	}
	next, _ := join(t, f, db.URL)
	left := markersIn(t, f)
	if testenv.Check(t, next.Drain(t.Context())); left != 2 || markersIn(t, f) != 0 {
		t.Errorf("it left %d markers, and the next left %d", left, markersIn(t, f))
	}
	wantExactly(t, db, acknowledged)
}

func TestBacklogOfManyPagesAndBatches(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, t.TempDir()), testenv.Postgres(t)
	var clients sync.WaitGroup
	const groups = 2*ship.MarkersPerPage + 100
	for c := range 50 {
		clients.Go(func() {
			for g := c; g < groups; g += 50 {
				write(t, f, groupNo(g))
			}
		})
	}
	clients.Wait()
	large := []byte(`{"s":"` + strings.Repeat("x", 900_000) + `"}`)
	for range 2 * ship.MaxBatchBytes / len(large) {
		_, err := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: "Big/1/Part", Doc: large}}})
		testenv.Check(t, err)
	}
	r, _ := join(t, f, db.URL)
	testenv.Check(t, r.Drain(t.Context()))
	wantBacklog(t, r, 0)
	db.Want("Entry|2100|0\nPart|9|900000", `SELECT kind, count(*), coalesce(min(length(doc->>'s')), 0) FROM daifuku.records GROUP BY 1 ORDER BY 1`)
}

func TestGroupsThatRunOverAPageAreReadOnce(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, t.TempDir()), testenv.Postgres(t)
	// A lone writer leaves a marker for each commit. One group fills more than a page, and pages end within others.
	results := make([][]ledger.Result, 30)
	var clients sync.WaitGroup
	for g := range results {
		clients.Go(func() {
			for len(results[g]) < 70 || g == 0 && len(results[g]) < 2*ship.MarkersPerPage {
				results[g] = append(results[g], write(t, f, groupNo(g)))
			}
		})
	}
	clients.Wait()
	r, hooks := join(t, f, db.URL)
	var read atomic.Int64
	hooks.afterRead = func(commits []*ledger.Commit) { read.Add(int64(len(commits))) }
	testenv.Check(t, r.shipper.ShipAll(t.Context()))
	acknowledged := slices.Concat(results...)
	wantBacklog(t, r, 0)
	wantExactly(t, db, acknowledged)
	if int(read.Load()) != len(acknowledged) {
		t.Errorf("%d commits were read, to ship %d", read.Load(), len(acknowledged))
	}
}

func TestAwaitSeesAnotherProcessShip(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, t.TempDir()), testenv.Postgres(t)
	waiter, _ := join(t, f, db.URL)
	shipper, _ := join(t, f, db.URL)
	testenv.Check(t, waiter.Prepare(t.Context()))
	result := write(t, f, "G/1")
	wantTimeout := func(result ledger.Result) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if err := waiter.Await(ctx, result); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v for a commit that SQL cannot see", err)
		}
	}
	wantTimeout(result)
	run(t, shipper)
	testenv.Check(t, waiter.Await(t.Context(), result))
	db.Want("G/1|1", perGroup)
	result.Hash[0]++
	wantTimeout(result)
}
