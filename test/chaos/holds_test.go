//go:build linux

package chaos

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const shows = 20

// hold is a seat that a timer frees, and then counts in another group. Its guest may pay for it first, or cancel the timer.
type hold struct {
	key ledger.Key
	due time.Time
	// paid and cancelled mean that this was acknowledged.
	paid, cancelled bool
}

func (r *round) takeHold(ctx context.Context, id string, rng *rand.Rand) *hold {
	show, wait := rng.IntN(shows), time.Duration(1+rng.IntN(1500))*time.Millisecond
	h := &hold{key: numbered("Show", show).Child("Hold", id)}
	expiry := ledger.Step{After: wait, Ops: []ledger.Op{{Op: ledger.Delete, Key: h.key, Rev: ledger.AnyLive(), If: []byte(`{"paid":false}`)}}}
	if rng.IntN(2) == 0 {
		expiry.After, expiry.At = 0, time.Now().Add(wait).Truncate(time.Microsecond)
	}
	result, committed := r.insist(ctx, ledger.Transaction{
		IdempotencyKey: id, Origin: ledger.Origin{CorrelationID: id}, Ops: []ledger.Op{{Op: ledger.Add, Key: h.key, Doc: []byte(`{"paid":false}`)}},
		Then: []ledger.Step{expiry, {Ops: []ledger.Op{{Op: ledger.Increment, Key: numbered("Wallet", show), Field: "balance", By: "1"}}}},
	}, rng)
	if !committed {
		return nil
	} else if h.due = expiry.At; h.due.IsZero() {
		h.due = result.Records[0].CreatedAt.Add(wait)
	}
	server := r.traffic.servers[rng.IntN(len(r.traffic.servers))]
	var err error
	switch rng.IntN(4) {
	case 0:
		time.Sleep(wait / 4)
		_, err = server.Commit(ctx, ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Patch, Key: h.key, Rev: ledger.AnyLive(), Doc: []byte(`{"paid":true}`)}}})
		h.paid = err == nil
	case 1:
		time.Sleep(min(wait, 300*time.Millisecond)) // so that some race with their timers
		_, err = server.CancelTimer(ctx, result.Group, result.Commit, ledger.Origin{})
		h.cancelled = err == nil
	}
	if errors.Is(err, ledger.ErrNotFound) || errors.Is(err, ledger.ErrInvalid) {
		r.findings.add(wrongAnswer, "hold %s: %v", id, err)
	}
	return h
}

// playHolds goes on until r.commits seats have been held. A webhook receives every commit meanwhile.
func (r *round) playHolds() {
	ctx, cancel := context.WithCancel(r.tb.Context())
	defer cancel()
	r.populate(ctx, "Wallet", shows, `{"balance":0}`)
	receiver := r.subscribe(ctx)
	var mu sync.Mutex
	holds := map[string]*hold{}
	stop := r.keepBusy(ctx, 150*time.Millisecond, func(id string, rng *rand.Rand) {
		if h := r.takeHold(ctx, id, rng); h != nil {
			mu.Lock()
			defer mu.Unlock()
			holds[id] = h
		}
	})
	r.faultsUntilDone(ctx, cancel)
	stop()
	r.settle(r.tb.Context())
	r.judgeHolds(holds)
	r.judgeDeliveries(receiver)
	r.judgeLedger()
}

// judgeHolds goes by when a step reached the warehouse too, since its own date could be forged.
func (r *round) judgeHolds(holds map[string]*hold) {
	const expired, spared, cancelled = "holds expired", "holds paid in time", "timers cancelled"
	r.work[expired], r.work[spared], r.work[cancelled], r.work[commits] = 0, 0, 0, r.count(`SELECT count(*) FROM daifuku.commits`)
	testenv.Check(r.tb, r.eachRow(r.tb.Context(), func(rows *sql.Rows) error {
		var id, steps string
		var ranAt sql.NullTime
		if err := rows.Scan(&id, &steps, &ranAt); err != nil || holds[id] == nil {
			return err
		}
		h := holds[id]
		if delete(holds, id); ranAt.Valid && ranAt.Time.Before(h.due) {
			r.findings.add(early, "the timer of %s ran %s early", h.key, h.due.Sub(ranAt.Time))
		}
		switch {
		case steps == "0 1 2" && !h.paid && !h.cancelled:
			r.work[expired]++
		case steps == "0 1:guard_failed" && !h.cancelled:
			r.work[spared]++
		case steps == "0 1:cancelled":
			r.work[cancelled]++
		case strings.Count(steps, "1") > 1 || strings.Count(steps, "2") > 1:
			r.findings.add(duplicated, "%s has the steps %s", h.key, steps)
		default:
			r.findings.add(lost, "%+v has the steps %s", *h, steps)
		}
		return nil
	}, `SELECT correlation_id, string_agg(coalesce(extra ->> 'step', '0') || coalesce(':' || (extra ->> 'refusal'), ''), ' ' ORDER BY committed_at),
			min(least(committed_at, replicated_at)) FILTER (WHERE extra ? 'step' AND extra ->> 'refusal' IS DISTINCT FROM 'cancelled')
		FROM daifuku.commit_log JOIN daifuku.batch_log USING (batch_id) WHERE correlation_id IS NOT NULL GROUP BY 1`))
	for _, h := range holds {
		r.findings.add(lost, "%s is not in the warehouse", h.key)
	}
	want := fmt.Sprintf("%d|%d", r.work[expired], r.work[spared]+r.work[cancelled])
	if got := r.db.Rows(`SELECT sum(balance), (SELECT count(*) FROM report.hold) FROM report.wallet`); got != want {
		r.findings.add(torn, "the counts of expired and of standing holds are %s, not %s", got, want)
	}
}
