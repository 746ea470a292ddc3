//go:build linux

package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// visibleInSQL finds the top load, which is what 64 clients can commit over HTTP while the replicator runs, and then offers half of it.
func visibleInSQL(tb testing.TB, s scale) []outcome {
	typed := &side{name: "Daifuku, at half the top load, from commit to typed row", trial: func(tb testing.TB) sample {
		p := startPipeline(tb, s.manyAccounts())
		top := drive(tb, busyClients, s.trial, p.update)
		p.awaitShipped(tb)
		stop := watchPositions(tb, p.db)
		got := drivePaced(tb, busyClients, 2*s.trial, top.rate()/2, p.update)
		p.awaitShipped(tb)
		lags := stop()
		if p.awaitTyped(tb, top.done+got.done); lags.count() != got.done {
			tb.Errorf("%d of %d commits were seen", lags.count(), got.done)
		}
		got.p50, got.p99, got.note = lags.quantile(0.5), lags.quantile(0.99), fmt.Sprintf("top load %s/s", figure(top.rate()))
		return got
	}}
	alternate(tb, s.rounds, typed)
	return []outcome{{"From commit to typed row, at half the top load", typed, nil, target{p99AtMost: 100 * time.Millisecond}}}
}

// watchPositions asks, as a reader would, how far the warehouse has got. stop gives,
// for every commit since, the time from its own timestamp to the first answer that covered it.
func watchPositions(tb testing.TB, db *testenv.Database) (stop func() *histogram) {
	query, err := db.Prepare(`SELECT position FROM daifuku.last_position`)
	testenv.Check(tb, err)
	var first int
	testenv.Check(tb, query.QueryRow().Scan(&first))
	var seenAt []time.Time
	look := func() {
		var position int
		if err := query.QueryRow().Scan(&position); err != nil {
			tb.Error(err)
		}
		for now := time.Now(); first+len(seenAt) < position; {
			seenAt = append(seenAt, now)
		}
	}
	stopLooking := inBackground(tb, func(ctx context.Context) {
		for pause.For(ctx, 4*time.Millisecond) == nil {
			look()
		}
	})
	return func() *histogram {
		defer query.Close()
		stopLooking()
		look()
		rows, err := db.Query(`SELECT position, committed_at FROM daifuku.commits WHERE position > $1`, first)
		testenv.Check(tb, err)
		defer rows.Close()
		lags := new(histogram)
		for rows.Next() {
			var position int
			var committedAt time.Time
			testenv.Check(tb, rows.Scan(&position, &committedAt))
			lags.add(seenAt[position-first-1].Sub(committedAt))
		}
		testenv.Check(tb, rows.Err())
		return lags
	}
}
