package replicator

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestWritesGoOnWhileTheWarehouseIsDown(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		network := testenv.NewProxy(t, db.URL)
		r, _ := join(t, f, network.URL)
		run(t, r)
		acknowledged := load(t, f)
		testenv.Eventually(t, "the outbox is empty", func() bool { return markersIn(t, f) == 0 })

		network.Set(testenv.Down)
		acknowledged = append(acknowledged, load(t, f)...)
		testenv.Check(t, f.Ready(t.Context()))
		if s := status(t, r); s.Backlog != 160 || s.Warehouse != "unavailable" || s.LagSeconds <= 0 {
			t.Errorf("the status is %+v", s)
		}
		network.Set(testenv.Up)
		awaitNoBacklog(t, r)
		wantExactly(t, db, acknowledged)
	})
}

func TestWarehouseThatLostCommitsIsFilledAgain(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f := openFront(t, location)
		acknowledged := []ledger.Result{write(t, f, "Quiet/1"), write(t, f, "G/1")}
		// Each warehouse is left as an old backup by the next, and the first comes back at the end.
		first := testenv.Postgres(t)
		for _, db := range []*testenv.Database{first, testenv.Postgres(t), first} {
			r, _ := join(t, f, db.URL)
			testenv.Check(t, r.Prepare(t.Context()))
			if s := status(t, r); s.Backlog == 0 {
				t.Errorf("the status hides the loss: %+v", s)
			}
			testenv.Check(t, r.Drain(t.Context()))
			wantExactly(t, db, acknowledged)

			acknowledged = append(acknowledged, write(t, f, "G/1"), write(t, f, groupNo(len(acknowledged))))
			testenv.Check(t, r.Drain(t.Context()))
			wantBacklog(t, r, 0)
		}
	})
}

func TestAnotherLedgersWarehouseIsRefused(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	owner, _ := join(t, openFront(t, t.TempDir()), db.URL)
	testenv.Check(t, owner.Prepare(t.Context()))
	f := openFront(t, t.TempDir())
	write(t, f, "G/1")
	stranger, _ := join(t, f, db.URL)
	if err := stranger.Drain(t.Context()); !errors.Is(err, warehouse.ErrUnsuitable) {
		t.Errorf("got %v", err)
	}
	wantBacklog(t, stranger, 1)
	db.Want("", perGroup)
}

func wantQuarantined(t *testing.T, r *Replicator, group ledger.Key, problem string) {
	t.Helper()
	err := r.Drain(t.Context())
	held, listErr := r.shipper.Warehouse.Quarantined(t.Context())
	if !errors.Is(err, ErrQuarantined) || len(held) != 1 || held[0].Group != group || !strings.Contains(held[0].Problem, problem) {
		t.Errorf("got %v, with %+v, %v", err, held, listErr)
	}
}

func TestFrontRestoredFromABackupIsNotTakenForADuplicate(t *testing.T) {
	t.Parallel()
	for name, writes := range map[string]int64{"behind the warehouse": 1, "level with it": 2, "past it": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, backup, db := t.TempDir(), t.TempDir(), testenv.Postgres(t)
			testenv.Check(t, openFront(t, dir).Close())
			testenv.Check(t, os.CopyFS(backup, os.DirFS(dir)))
			f := openFront(t, dir)
			write(t, f, "Forked/1")
			write(t, f, "Forked/1")
			r, _ := join(t, f, db.URL)
			testenv.Check(t, r.Drain(t.Context()))

			restored := openFront(t, backup)
			for range writes {
				write(t, restored, "Forked/1")
			}
			write(t, restored, "G/1")
			r, _ = join(t, restored, db.URL)
			wantQuarantined(t, r, "Forked/1", "forked")
			wantBacklog(t, r, writes)
			db.Want("Forked/1|2\nG/1|1", perGroup)
		})
	}
}

func TestDamagedCommitIsHeldBackButATornReadIsNot(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, t.TempDir()), testenv.Postgres(t)
	r, hooks := join(t, f, db.URL)
	for _, group := range []ledger.Key{"Bad/1", "Bad/1", "Bad/1", "Torn/1"} {
		write(t, f, group)
	}
	var tear sync.Once
	hooks.afterRead = func(commits []*ledger.Commit) {
		for _, c := range commits {
			if c.Group == "Bad/1" && c.No == 2 {
				c.Changes[0].Doc = []byte(`{"edited":true}`)
			} else if c.Group == "Torn/1" {
				tear.Do(func() { c.Changes[0].Doc = nil })
			}
		}
	}
	wantQuarantined(t, r, "Bad/1", "damaged")
	db.Want("Bad/1|1\nTorn/1|1", perGroup)

	hooks.afterRead = nil
	db.Want("Bad/1|2", `DELETE FROM daifuku.quarantine RETURNING group_key, commit_no`)
	testenv.Check(t, r.Drain(t.Context()))
	db.Want("Bad/1|3\nTorn/1|1", perGroup)
}

func TestSweepPagesPastAQuarantinedGroup(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, t.TempDir()), testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	testenv.Check(t, r.Prepare(t.Context()))
	for n := range 20 {
		write(t, f, groupNo(n))
	}
	markers, err := r.shipper.Front.MarkersIn(t.Context(), exchange.MarkerRange{}, 1)
	testenv.Check(t, err)
	first := markers[0].Group
	testenv.Check(t, r.shipper.Warehouse.Quarantine(t.Context(), ledger.Quarantine{Group: first, Commit: 1, Problem: "held"}))
	for range ship.MarkersPerPage {
		write(t, f, first)
	}
	wantQuarantined(t, r, first, "held")
	wantBacklog(t, r, ship.MarkersPerPage+1)
	db.Want("19", `SELECT count(*) FROM daifuku.commits`)
}
