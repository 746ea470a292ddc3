//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// withLimits measures what one limited role costs the others: a replicator that is not the owner, and an analyst.
func withLimits(tb testing.TB, s scale) []outcome {
	dir, revisions, accounts := tb.TempDir(), s.records/5, s.records/100
	within(tb, func(tb testing.TB) bool {
		f := openFront(tb, dir, "")
		openAccounts(tb, f, accounts)
		each(tb, revisions-accounts, func(i int) error { return deposit(tb, f, i%accounts) })
		return true
	})
	drained := func(tb testing.TB, limited bool) (analyst *testenv.Database, took sample) {
		copied, owner := tb.TempDir(), testenv.Postgres(tb)
		testenv.Check(tb, os.CopyFS(copied, os.DirFS(dir)))
		admin, prefix := owner.AsNewUser("SUPERUSER")
		open := func(db *testenv.Database) *warehouse.Warehouse {
			w, err := warehouse.Open(db.URL)
			testenv.Check(tb, err)
			tb.Cleanup(func() { testenv.Check(tb, w.Close()) })
			return w
		}
		w := open(owner)
		testenv.Check(tb, w.MigrateUp(tb.Context()))
		_, err := w.ApplySchema(tb.Context(), parseSchema(tb, accountSchema), false)
		testenv.Check(tb, err)
		testenv.Check(tb, open(admin).CreateRoles(tb.Context(), prefix))
		if _, name := owner.AsNewUser(""); limited {
			testenv.Check(tb, w.LimitRole(tb.Context(), name, accountKey(1)))
		}
		shipper, _ := owner.AsNewUser("IN ROLE " + prefix + "_replicator")
		r := replicator.New(openFront(tb, copied, ""), open(shipper), replicator.Options{})
		took = inBulk(tb, revisions, func() { testenv.Check(tb, r.Drain(tb.Context())) })
		owner.Rows(`VACUUM ANALYZE`)
		analyst, _ = owner.AsNewUser("IN ROLE " + prefix + "_analyst")
		analyst.Want(fmt.Sprint(revisions), `SELECT count(*) FROM report.account_history`)
		return analyst, took
	}
	queries := [][2]string{
		{"a sum over a table", `SELECT sum(balance) FROM report.account`},
		{"a sum as of now", `SELECT sum(balance) FROM report.account_as_of(now())`},
		{"one record's history", `SELECT balance FROM report.account_history WHERE _key = 'Account/7'`},
		{"a join to one record's history", `SELECT h.balance FROM report.account a JOIN report.account_history h USING (_key) WHERE a.name = 'Customer 7'`},
	}
	var sides [2][]*side
	for i, name := range []string{"with a limited role", "without one"} {
		sides[i] = []*side{{name: "Draining, " + name, trial: func(tb testing.TB) sample {
			_, took := drained(tb, i == 0)
			return took
		}}}
		analyst, _ := drained(tb, i == 0)
		for _, query := range queries {
			sides[i] = append(sides[i], &side{name: query[0] + ", " + name, trial: func(tb testing.TB) sample {
				return drive(tb, 1, s.trial/3, func(int, *rand.Rand) error {
					_, err := analyst.Exec(query[1])
					return err
				})
			}})
		}
	}
	var outcomes []outcome
	for i, ours := range sides[0] {
		alternate(tb, (s.rounds+1)/2, ours, sides[1][i])
		outcomes = append(outcomes, outcome{ours.name + ": against the same without", ours, sides[1][i], target{}})
	}
	return outcomes
}
