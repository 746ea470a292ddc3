//go:build linux

package bench

import (
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

var defaults = flag.Bool("defaults", false, "leave PostgreSQL's memory and log at their default sizes as the warehouse grows")

func BenchmarkGrowth(b *testing.B) {
	b.Run("datastore", bytesInDatastore)
	b.Run("embedded", tenMillion)
}

// tenMillion writes a million revisions to 100,000 groups and drains them into typed tables, ten times over.
// Then it shows what the tables that are updated in place have come to, and what a revision takes in each store.
func tenMillion(b *testing.B) {
	const steps = 10
	step, dir := fullScale().records, b.TempDir()
	accounts := step / 10
	f := openFront(b, dir, accountSchema)
	settings := []string{"shared_buffers = '4GB'", "max_wal_size = '8GB'"}
	if *defaults {
		settings = nil
	}
	r, db := join(b, f, accountSchema, settings...)
	fmt.Print("\n", header("Revisions", "Written a second", "Drained a second", "CPU each", "WAL each, bytes", "cursors, MB", "report.account, MB"))
	for n := range steps {
		written := inBulk(b, step, func() {
			// Each account gets ten revisions in a row, so the front reads a group's state for one write in ten.
			each(b, accounts, func(i int) (err error) {
				account := i * 7919 % accounts // a prime, so that each comes once, and in no order
				for rev := n * 10; rev < (n+1)*10 && err == nil; rev++ {
					if rev == 0 {
						err = commit(b, f, addAccount(accountKey(account), account))
					} else {
						err = deposit(b, f, account)
					}
				}
				return err
			})
		})
		logStart := db.Rows(`SELECT pg_current_wal_lsn()`)
		drained := inBulk(b, step, func() { testenv.Check(b, r.Drain(b.Context())) })
		fmt.Print(row(figure(float64((n+1)*step)), figure(written.rate()), figure(drained.rate()), duration(drained.serverCPUEach()+drained.clientCPUEach()),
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

// bytesInDatastore sizes the entities that revisions leave by Google's published rule, since the emulator has no figure of its own.
func bytesInDatastore(b *testing.B) {
	const account, revisions, perKey, perEntity = 12_345, 100, 16, 32
	project := emulator{address: testenv.OwnEmulator(b)}.newProject(b)
	f := openFront(b, "datastore://"+project, "")
	testenv.Check(b, commit(b, f, addAccount(accountKey(account), account)))
	for range revisions - 1 {
		testenv.Check(b, deposit(b, f, account))
	}
	client, err := datastore.NewClient(b.Context(), project)
	testenv.Check(b, err)
	defer client.Close()
	size := 0
	for _, kind := range []string{"DaifukuCommit", "DaifukuTrail", "DaifukuRecord", "DaifukuHead"} {
		var entities []datastore.PropertyList
		keys, err := client.GetAll(b.Context(), datastore.NewQuery(kind), &entities)
		testenv.Check(b, err)
		for i, key := range keys {
			for size += perKey + perEntity; key != nil; key = key.Parent {
				size += len(key.Kind) + 1 + len(key.Name) + 1
			}
			for _, property := range entities[i] {
				blob, _ := property.Value.([]byte)
				size += len(property.Name) + 1 + len(blob)
			}
		}
	}
	b.ReportMetric(float64(len(addAccount("", account).Doc)), "document-bytes")
	b.ReportMetric(float64(size)/revisions, "bytes/revision")
}
