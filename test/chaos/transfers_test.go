//go:build linux

package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	wallets = 50
	// A wallet refuses what would take it past its limit.
	walletOpening, walletLimit = 100, 160
)

// payment goes from one wallet to one or two others, each in its own group. The last may not exist.
type payment struct {
	from         ledger.Key
	to           []ledger.Key
	each         int
	acknowledged bool
}

func newPayment(rng *rand.Rand) *payment {
	parties := rng.Perm(wallets)
	p := &payment{from: numbered("Wallet", parties[0]), each: 1 + rng.IntN(40)}
	for _, i := range parties[1 : 2+rng.IntN(2)] {
		p.to = append(p.to, numbered("Wallet", i))
	}
	if rng.IntN(20) == 0 {
		p.to[len(p.to)-1] = "Wallet/closed"
	}
	return p
}

func (p *payment) transaction(id string) ledger.Transaction {
	move := func(key ledger.Key, by int, least, most ledger.Decimal) []ledger.Op {
		return []ledger.Op{{Op: ledger.Increment, Key: key, Field: "balance", By: ledger.Decimal(strconv.Itoa(by)), Min: least, Max: most}}
	}
	total := p.each * len(p.to)
	tx := ledger.Transaction{
		IdempotencyKey: id, Origin: ledger.Origin{CorrelationID: id}, Ops: move(p.from, -total, "0", ""), Compensate: move(p.from, total, "", ""),
	}
	for _, key := range p.to {
		tx.Then = append(tx.Then, ledger.Step{Ops: move(key, p.each, "", ledger.Decimal(strconv.Itoa(walletLimit))), Compensate: move(key, -p.each, "", "")})
	}
	return tx
}

// trail lists the commits of the payment, in order, if so many of its credits were taken. One that changed nothing is a refusal.
func (p *payment) trail(credited int) []string {
	entry := func(key ledger.Key, by int) string { return fmt.Sprint(key, " ", by) }
	entries := []string{entry(p.from, -p.each*len(p.to))}
	for _, key := range p.to[:credited] {
		entries = append(entries, entry(key, p.each))
	}
	if credited == len(p.to) {
		return entries
	}
	entries = append(entries, entry(p.to[credited], 0))
	for _, key := range slices.Backward(p.to[:credited]) {
		entries = append(entries, entry(key, -p.each))
	}
	return append(entries, entry(p.from, p.each*len(p.to)))
}

// playTransfers goes on until r.commits payments have been accepted.
func (r *round) playTransfers() {
	ctx, cancel := context.WithCancel(r.tb.Context())
	defer cancel()
	r.populate(ctx, "Wallet", wallets, fmt.Sprintf(`{"balance":%d}`, walletOpening))
	var mu sync.Mutex
	payments := map[string]*payment{}
	stop := r.keepBusy(ctx, 250*time.Millisecond, func(id string, rng *rand.Rand) {
		p := newPayment(rng)
		_, p.acknowledged = r.insist(ctx, p.transaction(id), rng)
		mu.Lock()
		defer mu.Unlock()
		payments[id] = p
	})
	r.faultsUntilDone(ctx, cancel)
	stop()
	r.settle(r.tb.Context())
	r.judgePayments(payments)
	r.judgeLedger()
}

func (r *round) judgePayments(payments map[string]*payment) {
	const paid, refunded = "transfers paid", "transfers refused and refunded"
	r.work[paid], r.work[refunded], r.work[commits] = 0, 0, r.count(`SELECT count(*) FROM daifuku.commits`)
	trails := map[string]pq.StringArray{}
	testenv.Check(r.tb, r.eachRow(r.tb.Context(), func(rows *sql.Rows) error {
		var id string
		var trail pq.StringArray
		err := rows.Scan(&id, &trail)
		trails[id] = trail
		return err
	}, `SELECT c.correlation_id, array_agg(c.group_key || ' ' || coalesce(f.new_value::int - f.old_value::int, 0) ORDER BY c.committed_at)
		FROM daifuku.commits c LEFT JOIN daifuku.field_changes f USING (group_key, commit_no) WHERE c.correlation_id IS NOT NULL GROUP BY 1`))
	for id, p := range payments {
		got := trails[id]
		switch {
		case got == nil && !p.acknowledged:
		case slices.Equal(got, p.trail(len(p.to))):
			r.work[paid]++
		case slices.Equal(got, p.trail(0)), slices.Equal(got, p.trail(len(p.to)-1)):
			r.work[refunded]++
		case len(slices.Compact(slices.Sorted(slices.Values(got)))) < len(got):
			r.findings.add(duplicated, "payment %s made %q", id, got)
		default:
			r.findings.add(lost, "payment %s, %+v, made %q", id, *p, got)
		}
	}
	if total := r.count(`SELECT sum(balance) FROM report.wallet`); total != wallets*walletOpening {
		r.findings.add(torn, "the wallets hold %d, not %d", total, wallets*walletOpening)
	}
	want := fmt.Sprintf("compensated|%d\ndone|%d", r.work[refunded], r.work[paid])
	if got := r.db.Rows(`SELECT state, count(*) FROM daifuku.followups GROUP BY 1 ORDER BY 1`); got != want {
		r.findings.add(wrongAnswer, "daifuku.followups has %q, and the commits %q", got, want)
	}
}
