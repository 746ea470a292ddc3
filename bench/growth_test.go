//go:build linux

package bench

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// BenchmarkGrowth writes a million revisions to 100,000 groups and drains them into typed tables, ten times over.
// Then it shows what the tables that are updated in place have come to, and what a revision takes in each store.
func BenchmarkGrowth(b *testing.B) {
	const steps = 10
	step, dir := fullScale().records, b.TempDir()
	accounts := step / 10
	f := openFront(b, dir, accountSchema)
	r, db := join(b, f, accountSchema)
	fmt.Print("\n", header("Revisions", "Written a second", "Drained a second", "CPU each", "WAL each, bytes", "cursors, MB", "report.account, MB"))
	for n := range steps {
		written := inBulk(b, step, func() {
			each(b, step, func(i int) error {
				if i < accounts && n == 0 {
					return commit(b, f, addAccount(accountKey(i), i))
				}
				// A worker keeps to the accounts that it has opened itself.
				account := rand.New(rand.NewPCG(uint64(n), uint64(i))).IntN(accounts/workers)*workers + i%workers
				return deposit(b, f, account)
			})
		})
		logStart := db.Rows(`SELECT pg_current_wal_lsn()`)
		drained := inBulk(b, step, func() { testenv.Check(b, r.Drain(b.Context())) })
		fmt.Print(row(figure(float64((n+1)*step)), figure(written.rate()), figure(drained.rate()), duration(drained.cpu/time.Duration(step)),
			db.Rows(`SELECT round((pg_current_wal_lsn() - $1) / $2)`, logStart, step),
			db.Rows(`SELECT round(pg_total_relation_size('daifuku.cursors') / 1e6) || ' | ' || round(pg_total_relation_size('report.account') / 1e6)`)))
	}
	revisions := steps * step
	db.Want(fmt.Sprint(revisions, "|", revisions-accounts), `SELECT (SELECT count(*) FROM daifuku.change_log), sum(balance) FROM report.account`)
	fmt.Printf("\ntable, updates, %% in place, dead rows, autovacuums, MB\n%s\n", db.Rows(`
		SELECT relid::regclass, n_tup_upd, 100 * n_tup_hot_upd / n_tup_upd, n_dead_tup, autovacuum_count, round(pg_total_relation_size(relid) / 1e6, 2)
		FROM pg_stat_user_tables WHERE n_tup_upd > 0 ORDER BY 2 DESC`))
	fmt.Printf("\nbytes a revision\nembedded store|%d\n%s\n\n", directorySize(b, dir)/int64(revisions), db.Rows(`
		SELECT oid::regclass, pg_relation_size(oid) / $1::bigint FROM pg_class
		WHERE relnamespace = 'daifuku'::regnamespace AND relname ~ '^(commit|change)_log' ORDER BY relname`, revisions))
}

func directorySize(tb testing.TB, dir string) (size int64) {
	testenv.Check(tb, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil { // a compaction may have removed it
			size += info.Size()
		}
		return nil
	}))
	return size
}
