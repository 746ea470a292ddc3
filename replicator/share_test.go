package replicator

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestReplicatorsShareTheOutboxAndOutliveEachOther(t *testing.T) {
	t.Parallel()
	location, db := testenv.Datastore(t), testenv.Postgres(t)
	writer := openFront(t, location)
	network := testenv.NewProxy(t, db.URL)
	var read [2]atomic.Int64
	for i, url := range []string{db.URL, network.URL} {
		r, hooks := join(t, openFront(t, location), url)
		hooks.afterRead = func(commits []*ledger.Commit) { read[i].Add(int64(len(commits))) }
		run(t, r)
	}
	testenv.Eventually(t, "both have sealed a share", func() bool { return db.Rows(`SELECT count(*) FROM daifuku.swept`) == "64" })
	var acknowledged []ledger.Result
	writeAndAwait := func() {
		for n := range 100 {
			acknowledged = append(acknowledged, write(t, writer, groupNo(n)))
		}
		testenv.Eventually(t, "all is shipped", func() bool { return db.Rows(`SELECT count(*) FROM daifuku.commits`) == fmt.Sprint(len(acknowledged)) })
	}
	// On a slow machine a lease may run out, and then some are read twice.
	if writeAndAwait(); min(read[0].Load(), read[1].Load()) < 20 || read[0].Load()+read[1].Load() >= 175 {
		t.Errorf("they read %d and %d of 100 commits", read[0].Load(), read[1].Load())
	}
	network.Set(testenv.Down)
	writeAndAwait()
	wantExactly(t, db, acknowledged)
}

func TestCompleteThroughWaitsForEveryShare(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	r, _ := join(t, openFront(t, testenv.Datastore(t)), db.URL)
	testenv.Check(t, r.Prepare(t.Context()))
	for _, step := range []struct {
		nth        int
		year, want int
	}{{0, 2003, 1970}, {2, 2002, 1970}, {1, 2005, 2002}, {2, 2006, 2003}} {
		through := time.Date(step.year, 6, 1, 0, 0, 0, 0, time.UTC)
		testenv.Check(t, r.shipper.Warehouse.Seal(t.Context(), *r.link.Tied(), exchange.Receipt{}, exchange.Share{Nth: step.nth, Of: 3}, 64, through))
		db.Want(fmt.Sprint(step.want), `SELECT extract(year FROM daifuku.complete_through() AT TIME ZONE 'UTC')::int`)
	}
}
