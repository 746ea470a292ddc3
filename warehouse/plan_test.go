package warehouse_test

import (
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// PostgreSQL keeps a function's plan, so until the next ANALYZE it may use one that it made for an empty table.
// The index by kind could serve a lookup by key alone only by being read whole.
func TestProjectionPlannedOnAnEmptyTableReadsNoWholeIndex(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	_, err := b.apply("Thing\n  n: int\n")
	testenv.Check(t, err)
	b.db.SetMaxOpenConns(1)
	const project = `SELECT daifuku.project('Thing', '{Thing/1}', true)`
	exec(t, b.db, project)
	b.put("Thing/1", `{"n":1}`, "Thing/1", `{"n":2}`)

	exec(t, b.db, "BEGIN; "+project)
	b.db.Want("0|true", `SELECT pg_stat_get_xact_numscans('daifuku.change_log_keys_by_kind'::regclass),
		pg_stat_get_xact_numscans('daifuku.change_log_one_revision'::regclass) > 0`)
	exec(t, b.db, "COMMIT")
	b.db.Want("2|00:00:01", `SELECT n, _updated_at - _created_at FROM report.thing`)
}
