//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

const stockSchema, storedHistory = "Depot\n  Stock\n    product: ref(Product)!\n    quantity: int!\n    value: decimal!\n", "  stored history\n"

// handMadeHistory has whole numbers for keys, and no column that the application does not need.
const handMadeHistory = `
CREATE TABLE stock_history (id bigint, product_id bigint NOT NULL, quantity bigint NOT NULL, value numeric NOT NULL,
	valid_from timestamptz, valid_to timestamptz, PRIMARY KEY (id, valid_from));
INSERT INTO stock_history SELECT _id::bigint, split_part(product, '/', 2)::bigint, quantity, value, _valid_from, _valid_to FROM report.stock_history ORDER BY _valid_from;
CREATE INDEX ON stock_history (valid_from, valid_to)`

// pastReport sums a column as it stood after the third of each record's five revisions.
func pastReport(tb testing.TB, s scale) (outcomes []outcome) {
	const revisions, perDepot = 5, 100
	source := stockSchema + "Product\n"
	f := openFront(tb, tb.TempDir(), source)
	var at time.Time
	for rev := range revisions {
		each(tb, s.records/perDepot, func(depot int) error {
			ops := make([]ledger.Op, perDepot)
			for i := range ops {
				n := depot*perDepot + i
				ops[i] = ledger.Op{Op: ledger.Put, Key: ledger.Key(fmt.Sprintf("Depot/%d/Stock/%d", depot, n)),
					Doc: fmt.Appendf(nil, `{"product":"Product/%d","quantity":%d,"value":%d.%02d}`, n%500, rev, (n+rev)%90, n%100)}
			}
			return commit(tb, f, ops...)
		})
		if rev == revisions/2 {
			at = time.Now()
		}
	}
	r, db := join(tb, f, source)
	testenv.Check(tb, r.Drain(tb.Context()))
	db.Rows(handMadeHistory)
	byHand := fmt.Sprintf(`stock_history WHERE valid_from <= '%s' AND (valid_to > '%[1]s' OR valid_to IS NULL)`, at.Format(time.RFC3339Nano))
	sum := func(name, from string) *side {
		const totals = `SELECT count(*), sum(value) FROM `
		db.Want(db.Rows(totals+byHand), totals+from)
		return &side{name: "A past sum on " + name, trial: func(tb testing.TB) sample {
			return drive(tb, 1, s.trial, func(int, *rand.Rand) error {
				_, err := db.Exec(`SELECT sum(value) FROM ` + from)
				return err
			})
		}}
	}
	measure := func(how string, goal target) {
		db.Rows(`VACUUM ANALYZE`)
		ours, theirs := sum("_as_of, "+how, fmt.Sprintf(`report.stock_as_of('%s')`, at.Format(time.RFC3339Nano))), sum("a hand-made history table, beside "+how, byHand)
		alternate(tb, s.rounds, ours, theirs)
		outcomes = append(outcomes, outcome{"A sum as of a past time, " + how + ": against a hand-made history table", ours, theirs, goal})
		tb.Logf("%s: the warehouse takes %s", how, db.Rows(`SELECT pg_size_pretty(pg_database_size(current_database()) - pg_total_relation_size('stock_history'))`))
	}
	measure("without stored history", target{timeAtMost: 2}) // to show what the line is for

	w, err := warehouse.Open(db.URL)
	testenv.Check(tb, err)
	defer w.Close()
	began := time.Now()
	_, err = w.ApplySchema(tb.Context(), parseSchema(tb, stockSchema+"  "+storedHistory+"Product\n"), false)
	testenv.Check(tb, err)
	testenv.Check(tb, w.Port().FinishBackfill(tb.Context()))
	tb.Logf("storing the history took %s", time.Since(began).Round(time.Second))
	measure("with stored history", target{timeAtMost: 2})
	return outcomes
}
