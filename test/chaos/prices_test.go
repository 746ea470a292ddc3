//go:build linux

package chaos

import (
	"cmp"
	"context"
	"database/sql"
	"math/rand/v2"
	"net/url"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const listPrice = "10.00"

// product is what the application was told that it wrote.
type product struct {
	sold int
	// price is the last that it set, in revision priceRev.
	price    string
	priceRev int64
}

type catalogue struct {
	mu       sync.Mutex
	products map[ledger.Key]product
}

// trade sells a product or, one time in four, sets its price, which is the column that SQL changes.
func (r *round) trade(ctx context.Context, c *catalogue, id string, rng *rand.Rand) {
	op := ledger.Op{Op: ledger.Increment, Key: numbered("Product", rng.IntN(r.commits)), Field: "sold", By: "1"}
	price := id + ".07"
	if rng.IntN(4) == 0 {
		op = ledger.Op{Op: ledger.Patch, Key: op.Key, Rev: ledger.AnyLive(), Doc: []byte(`{"price":` + price + `}`)}
	}
	result, committed := r.insist(ctx, ledger.Transaction{IdempotencyKey: id, Ops: []ledger.Op{op}}, rng)
	if !committed {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.products[op.Key]
	if op.Op == ledger.Increment {
		p.sold++
	} else if rev := result.Records[0].Rev; rev > p.priceRev {
		p.price, p.priceRev = price, rev
	}
	c.products[op.Key] = p
}

// playPriceChange raises the prices of r.commits products in one statement, and undoes that, each with approval, while the application trades.
func (r *round) playPriceChange() {
	ctx := r.tb.Context()
	r.populate(ctx, "Product", r.commits, `{"price":`+listPrice+`,"sold":0}`)
	c := &catalogue{products: map[ledger.Key]product{}}
	stop := r.keepBusy(ctx, 250*time.Millisecond, func(id string, rng *rand.Rand) { r.trade(ctx, c, id, rng) })
	testenv.Check(r.tb, r.postgres.Exec(ctx, `CREATE ROLE approver LOGIN PASSWORD 'approver' IN ROLE chaos`))
	r.db.Rows(`UPDATE daifuku.job_policy SET over_rows = 100`)
	r.runJob(ctx, `UPDATE ops.product SET price = price * 1.1`)
	r.runJob(ctx, `SELECT daifuku.undo_job((SELECT job FROM daifuku.jobs))`)
	stop()
	r.settle(ctx)
	r.judgeJobs()
	r.judgeProducts(c.products)
	r.judgeLedger()
}

// runJob spreads the faults over the time in which the job is applied. One during the statement would only roll it back.
func (r *round) runJob(ctx context.Context, statement string) {
	r.db.SetMaxIdleConns(0) // a crash has broken any that were open
	began := time.Now()
	r.db.Rows(statement)
	address, err := url.Parse(r.db.URL)
	testenv.Check(r.tb, err)
	address.User = url.UserPassword("approver", "approver")
	testenv.Connect(r.tb, address.String()).Want("1", `SELECT count(daifuku.approve_job(job)::text) FROM daifuku.jobs WHERE state = 'awaiting_approval'`)
	asked := time.Now()
	r.inflictFaults(ctx, func(nth int) bool { return r.awaitQueue(ctx, r.commits-(nth-1)*r.commits/r.faults) > 0 })
	r.awaitQueue(ctx, 0)
	r.tb.Logf("%s took %s, and was applied %s later", statement, asked.Sub(began).Round(time.Second/10), time.Since(asked).Round(time.Second))
}

func (r *round) judgeJobs() {
	const requests = `SELECT count(*) FROM daifuku.change_requests r JOIN daifuku.jobs j USING (job) WHERE (j.undoes IS NOT NULL) = $1 AND r.state = $2`
	raised, clashed, undone, kept := r.count(requests, false, "applied"), r.count(requests, false, "conflict"), r.count(requests, true, "applied"), r.count(requests, true, "conflict")
	r.work.add(tally[string]{
		"prices raised": raised, "conflicts": clashed, "prices undone": undone, "application writes": int(r.traffic.acked.Load()),
		commits: r.count(`SELECT count(*) FROM daifuku.commits`),
	})
	if raised+clashed != r.commits || undone+kept != raised {
		r.findings.add(lost, "of %d rows, %d were raised and %d met a conflict; then %d were undone and %d met one", r.commits, raised, clashed, undone, kept)
	}
	if n := r.count(`SELECT count(*) FROM daifuku.changes WHERE actor LIKE 'sql:%' AND approved_by = 'sql:approver'`); n != raised+undone {
		r.findings.add(duplicated, "%d requests were applied, and made %d changes", raised+undone, n)
	}
	if n := r.count(`SELECT count(*) FROM daifuku.field_changes WHERE actor LIKE 'sql:%' AND (path <> 'price' OR CASE op
		WHEN 'undo' THEN old_value::numeric <> new_value::numeric * 1.1 ELSE new_value::numeric <> old_value::numeric * 1.1 END)`); n > 0 {
		r.findings.add(lost, "%d changes by SQL wrote over something that the statement had not seen", n)
	}
}

// judgeProducts expects no trace of the job: each product is as the application alone would have left it.
func (r *round) judgeProducts(written map[ledger.Key]product) {
	seen := 0
	testenv.Check(r.tb, r.eachRow(r.tb.Context(), func(rows *sql.Rows) error {
		var key ledger.Key
		var got product
		err := rows.Scan(&key, &got.price, &got.sold)
		if seen++; got.sold != written[key].sold || got.price != cmp.Or(written[key].price, listPrice) {
			r.findings.add(lost, "%s is %+v, and the application wrote %+v", key, got, written[key])
		}
		return err
	}, `SELECT _key, price, sold FROM report.product`))
	if seen != r.commits {
		r.findings.add(lost, "%d of %d products are left", seen, r.commits)
	}
}
