//go:build linux

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

var billHeader = []string{"Reads", "Writes", "Deletes", "Names listed", "Dollars a million"}

// BenchmarkCosts gives the figures in docs/costs.md, from what passes over gRPC.
func BenchmarkCosts(b *testing.B) {
	b.Run("paced", pacedCosts)
	b.Run("sharing", sharedBacklog)
	b.Run("trimming", trimmedSizes)
}

func awaitCommits(tb testing.TB, db *testenv.Database, commits int) {
	for fmt.Sprint(commits) != db.Rows(`SELECT count(*) FROM daifuku.commit_log`) {
		testenv.Check(tb, pause.For(tb.Context(), 50*time.Millisecond))
	}
}

// pacedCosts has one client write for a while, beside a replicator with a front of its own or with the writer's.
func pacedCosts(b *testing.B) {
	root := func(int) ledger.Op {
		return ledger.Op{Op: ledger.Increment, Key: "Account/1", Field: "balance", By: "1"}
	}
	child := func(int) ledger.Op {
		return ledger.Op{Op: ledger.Increment, Key: "Account/1/Entry/0", Field: "balance", By: "1"}
	}
	added := func(n int) ledger.Op { return addAccount("Account/1/Entry", n) }
	fmt.Print("\n", header(slices.Concat([]string{"Work", "A second", "Replicator"}, billHeader, []string{"In SQL, p99"})...))
	for _, c := range []struct {
		name       string
		op         func(int) ledger.Op
		pace       float64
		keyed, own bool
	}{
		{"Change a root", root, 6.5, false, false}, {"Change a child", child, 6.5, false, false}, {"Add a child", added, 6.5, false, false},
		{"Change a root, with a key", root, 6.5, true, false}, {"Change a root", root, 1, false, false}, {"Change a root", root, 100, false, false},
		{"Change a root", root, 6.5, false, true}, {"Nothing, for each second", nil, 1, false, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			location := testenv.Datastore(b)
			writer, shipper, where := openFront(b, location, ""), openFront(b, location, ""), "apart"
			if c.own {
				shipper, where = writer, "in the server"
			}
			r, db := join(b, shipper, "")
			testenv.Check(b, commit(b, writer, addAccount("Account/1", 1), addAccount("Account/1/Entry/0", 1)))
			defer inBackground(b, r.Run)()
			awaitCommits(b, db, 1)
			n := int(c.pace * 40)
			cost := billFor(n, func() {
				for i, tick := 0, time.Tick(time.Duration(float64(time.Second)/c.pace)); i < n; i++ {
					if <-tick; c.op != nil {
						_, err := writer.Commit(b.Context(), ledger.Transaction{Ops: []ledger.Op{c.op(i)}, IdempotencyKey: map[bool]string{true: fmt.Sprint(i)}[c.keyed]})
						testenv.Check(b, err)
					}
				}
			})
			lag := db.Rows(`SELECT round(1000 * extract(epoch FROM percentile_disc(0.99) WITHIN GROUP (ORDER BY replicated_at - committed_at))) || ' ms' FROM daifuku.commits WHERE commit_no > 1`)
			fmt.Print(row(append(cost.cells(c.name, fmt.Sprint(c.pace), where), lag)...))
		})
	}
}

// sharedBacklog starts replicators together on a backlog of a commit a group, 5 ms from the store.
func sharedBacklog(b *testing.B) {
	const commits = 12_000
	fmt.Print("\n", header(slices.Concat([]string{"Replicators", "Commits a second"}, billHeader)...))
	for _, replicators := range []int{1, 2} {
		b.Run(fmt.Sprint(replicators), func(b *testing.B) {
			address := testenv.OwnEmulator(b)
			location := "datastore://" + emulator{address: address}.newProject(b)
			writer := openFront(b, location, "")
			openAccounts(b, writer, commits)
			_, db := join(b, writer, "")
			far := testenv.NewProxy(b, "http://"+address)
			far.Set(testenv.Distant)
			b.Setenv("DATASTORE_EMULATOR_HOST", far.Address)
			var all []*replicator.Replicator
			for range replicators {
				w, err := warehouse.Open(db.URL)
				testenv.Check(b, err)
				b.Cleanup(func() { testenv.Check(b, w.Close()) })
				all = append(all, replicator.New(openFront(b, location, ""), w, replicator.Options{}))
			}
			var took sample
			cost := billFor(commits, func() {
				for _, r := range all {
					b.Cleanup(inBackground(b, r.Run))
				}
				took = inBulk(b, commits, func() { awaitCommits(b, db, commits) })
			})
			fmt.Print(row(cost.cells(fmt.Sprint(replicators), figure(took.rate()))...))
		})
	}
}
