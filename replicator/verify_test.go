package replicator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

const shopSchema = "Shop\n  n: int\n  price: decimal\n  tags: string[]\n  Entry\n    n: int"

func commit(t *testing.T, f *front.Front, key string, ops ...ledger.Op) ledger.Result {
	t.Helper()
	result, err := f.Commit(t.Context(), ledger.Transaction{Ops: ops, IdempotencyKey: key, Origin: ledger.Origin{Actor: "clerk", Reason: "stock"}})
	if err != nil {
		t.Error(err)
	}
	return result
}

func op(kind ledger.OpKind, key ledger.Key, doc string) ledger.Op {
	o := ledger.Op{Op: kind, Key: key}
	if doc != "" {
		o.Doc = []byte(doc)
	}
	if kind != ledger.Add {
		o.Rev = ledger.AnyLive()
	}
	return o
}

// stock gives a group five commits, with every kind of change among them.
func stock(t *testing.T, f *front.Front, group ledger.Key) {
	t.Helper()
	revive := op(ledger.Add, group+"/Entry/a", `{"n":3}`)
	revive.Force = true
	commit(t, f, "opening", op(ledger.Add, group, `{"n":9007199254740993,"price":1.10,"tags":["x\\u0000y","日"]}`))
	commit(t, f, "", op(ledger.Add, group+"/Entry/a", `{"n":1e2}`), op(ledger.Add, group+"/Entry/b", `{"n":-0}`))
	commit(t, f, "", op(ledger.Patch, group, `{"price":2.50}`), op(ledger.Undo, group, ""), op(ledger.Delete, group+"/Entry/a", ""))
	commit(t, f, "", revive, op(ledger.Delete, group+"/Entry/b", ""))
	commit(t, f, "", op(ledger.Update, group+"/Entry/a", `{"n":4}`))
}

// stocked is a ledger of two groups, all shipped and typed.
func stocked(t *testing.T, location string) (*front.Front, *Replicator, *testenv.Database) {
	t.Helper()
	f, db := openFront(t, location), testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	r.useSchema(testenv.Schema(t, shopSchema))
	stock(t, f, "Shop/1")
	stock(t, f, "Shop/2")
	testenv.Check(t, errors.Join(r.Drain(t.Context()), r.Backfill(t.Context())))
	return f, r, db
}

// wantFaults compares what a verification finds, each fault as "kind group commit", after a + if it was repaired.
func wantFaults(t *testing.T, r *Replicator, repair bool, want string) ledger.Verification {
	t.Helper()
	var got, whole []string
	result, err := r.Verify(t.Context(), ledger.VerifyOptions{Repair: repair, Found: func(f ledger.Fault) {
		short := strings.TrimSuffix(fmt.Sprint(f.Kind, " ", f.Group, " ", f.Commit), "  0")
		got, whole = append(got, map[bool]string{true: "+"}[f.Repaired]+short), append(whole, f.String())
	}})
	testenv.Check(t, err)
	if strings.Join(slices.Compact(got), ", ") != want || result.Found != int64(len(got)) {
		t.Errorf("with repair=%v, %d faults:\n%s\nwant %s", repair, result.Found, strings.Join(whole, "\n"), want)
	}
	return result
}

// tamper does what the tables' owner can, by going round their triggers.
func tamper(t *testing.T, db *testenv.Database, statements string) {
	t.Helper()
	_, err := db.Exec(`SET search_path = daifuku; ALTER TABLE commit_log DISABLE TRIGGER USER; ALTER TABLE change_log DISABLE TRIGGER USER;
		ALTER TABLE batch_log DISABLE TRIGGER USER; ` + statements + `; RESET search_path`)
	testenv.Check(t, err)
}

const (
	rawRows = `SELECT md5(concat((SELECT string_agg(x::text, '' ORDER BY x::text) FROM daifuku.change_log x),
		(SELECT string_agg((group_key, commit_no, committed_at, actor, extra, hash)::text, '' ORDER BY group_key, commit_no) FROM daifuku.commit_log)))`
	typedRows = `SELECT md5(concat((SELECT string_agg(x::text, '' ORDER BY x::text) FROM report.shop x),
		(SELECT string_agg(x::text, '' ORDER BY x::text) FROM report.entry x), (SELECT string_agg(x::text, '' ORDER BY x::text) FROM report.shop__tags x)))`
	inShop1 = ` WHERE group_key = 'Shop/1' `
)

func deleteCommits(condition string) string {
	return `DELETE FROM commit_log` + inShop1 + condition + `; DELETE FROM change_log` + inShop1 + condition
}

func TestVerifyFindsWhatRepairMends(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ damage, found, repaired string }{
		"a commit in the middle": {damage: deleteCommits(`AND commit_no = 3`), found: "missing Shop/1 3, derived Shop/1 1", repaired: "+missing Shop/1 3"},
		"the last commits":       {damage: deleteCommits(`AND commit_no >= 5`), found: "missing Shop/1 5, derived Shop/1 4", repaired: "+missing Shop/1 5"},
		"a whole group, without trace": {
			damage: deleteCommits("") + `; DELETE FROM cursors` + inShop1,
			found:  "missing Shop/1 1, derived, derived Shop/1 0", repaired: "+missing Shop/1 1, +derived",
		},
		"a commit's own row": {damage: `DELETE FROM commit_log` + inShop1 + `AND commit_no = 5`, found: "missing Shop/1 5"},
		"one change":         {damage: `DELETE FROM change_log` + inShop1 + `AND commit_no = 3 AND change_index = 0`, found: "warehouse_damaged Shop/1 3"},
		"the batch": {
			damage: `UPDATE commit_log SET batch_id = gen_random_uuid()` + inShop1 + `AND commit_no = 2`, found: "derived Shop/1 2",
		},
		"a cursor set back":    {damage: `UPDATE cursors SET commit_no = 2` + inShop1, found: "derived Shop/1 5"},
		"a cursor set forward": {damage: `UPDATE cursors SET commit_no = 9` + inShop1, found: "derived Shop/1 5"},
		"a count":              {damage: `UPDATE root_counts SET live = 7`, found: "derived"},
		"a typed value":        {damage: `UPDATE report.shop SET price = 1.1 WHERE _id = '2'`, found: "derived Shop/2 3"},
		"a typed row":          {damage: `DELETE FROM report.entry WHERE _key = 'Shop/1/Entry/a'`, found: "derived Shop/1 5"},
		"a list's row":         {damage: `DELETE FROM report.shop__tags WHERE _key = 'Shop/1' AND _index = 1`, found: "derived Shop/1 3"},
		"a deleted record's":   {damage: `INSERT INTO report.entry (_key) VALUES ('Shop/1/Entry/b')`, found: "derived Shop/1 2"},
		"a made-up row":        {damage: `INSERT INTO report.shop (_key) VALUES ('Shop/9')`, found: "derived Shop/9 0"},
		"a typed table":        {damage: `DROP TABLE report.entry CASCADE`, found: "derived"},
		"a typed column":       {damage: `ALTER TABLE report.entry DROP COLUMN n CASCADE`, found: "derived"},
		"a quarantine":         {damage: `INSERT INTO quarantine VALUES ('Shop/1', 6, 'held')`, found: "quarantined Shop/1 6"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, r, db := stocked(t, t.TempDir())
			raw, typed := db.Rows(rawRows), db.Rows(typedRows)
			tamper(t, db, tt.damage)
			wantFaults(t, r, false, tt.found)
			wantFaults(t, r, true, cmp.Or(tt.repaired, "+"+tt.found))
			wantFaults(t, r, false, "")
			db.Want(raw, rawRows)
			db.Want(typed, typedRows)
			db.Want("2", `SELECT count(*) FROM ops.entry`)
			write(t, f, "Shop/1")
			testenv.Check(t, r.Drain(t.Context()))
			db.Want("11|11|2", `SELECT count(*), count(position), (SELECT live FROM daifuku.root_counts) FROM daifuku.commits`)
		})
	}
}

func TestRepairLeavesEditedHistoryAsEvidence(t *testing.T) {
	t.Parallel()
	const second = inShop1 + `AND commit_no = 2`
	for name, tt := range map[string]struct{ damage, found string }{
		"a document":         {`UPDATE change_log SET doc = '{"n":101}'` + second + ` AND id = 'a'`, "warehouse_damaged Shop/1 2"},
		"a number's scale":   {`UPDATE change_log SET doc = '{"n":100.0}'` + second + ` AND id = 'a'`, "warehouse_damaged Shop/1 2"},
		"a blanked document": {`UPDATE change_log SET doc = NULL` + second, "warehouse_damaged Shop/1 2"},
		"a live document":    {`UPDATE change_log SET doc = '{"n":5}'` + inShop1 + `AND commit_no = 5`, "warehouse_damaged Shop/1 5, derived Shop/1 5"},
		"an actor":           {`UPDATE commit_log SET actor = 'other'` + second, "warehouse_damaged Shop/1 2"},
		"a commit's time":    {`UPDATE commit_log SET committed_at = committed_at + '1 us'` + second, "warehouse_damaged Shop/1 2"},
		"a change's time":    {`UPDATE change_log SET committed_at = now()` + inShop1 + `AND commit_no = 4`, "warehouse_damaged Shop/1 4"},
		"a parent":           {`UPDATE change_log SET parent_key = 'Shop/2'` + second, "warehouse_damaged Shop/1 2"},
		"optional fields":    {`UPDATE commit_log SET extra = '[1]'` + second, "warehouse_damaged Shop/1 2"},
		"an added change": {
			`INSERT INTO change_log SELECT commit_no, committed_at, rev, seq, 2, group_key, 'Shop/1/X/1', 'X', '1', parent_key, op, digest, salt, doc
				FROM change_log` + second + ` AND id = 'a'`, "warehouse_damaged Shop/1 2",
		},
		"a commit before the first": {
			`INSERT INTO change_log SELECT 0, committed_at, rev, seq, 0, group_key, 'Shop/1/X/1', 'X', '1', parent_key, op, digest, salt, doc
				FROM change_log` + second + ` AND id = 'a'`, "warehouse_damaged Shop/1 0",
		},
		"the last hash": {`UPDATE commit_log SET hash = sha256('x')` + inShop1 + `AND commit_no = 5`, "warehouse_damaged Shop/1 5, derived Shop/1 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, r, db := stocked(t, t.TempDir())
			tamper(t, db, tt.damage)
			edited, typed := db.Rows(rawRows), db.Rows(typedRows)
			wantFaults(t, r, false, tt.found)
			wantFaults(t, r, true, tt.found)
			db.Want(edited, rawRows)
			db.Want(typed, typedRows)
			db.Want("2", `SELECT count(*) FROM ops.entry`)
			empty, _ := join(t, openFront(t, t.TempDir()), db.URL)
			if done, err := empty.Restore(t.Context(), RestoreOptions{}); err == nil || done.Epoch != 0 || !strings.Contains(err.Error(), "Shop/1") {
				t.Errorf("a restore from it gave %+v, %v", done, err)
			}

			// The way out: a person removes the rows, and repair ships them again.
			tamper(t, db, deleteCommits("AND commit_no <> 1"))
			if v, err := r.Verify(t.Context(), ledger.VerifyOptions{Repair: true}); err != nil || !v.Sound() {
				t.Errorf("got %+v, %v", v, err)
			}
			wantFaults(t, r, false, "")
		})
	}
}

func TestVerifyTellsLagFromLoss(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := stocked(t, location)
		// The emulator and PostgreSQL sort the last two differently.
		for _, group := range []ledger.Key{"Shop/1", "Shop/1", "Shop/1!", "Shop/😀", "Shop/！"} {
			write(t, f, group)
		}
		if v := wantFaults(t, r, false, ""); v.Groups != 5 || v.Commits != 15 || v.InFlight != 5 || v.TypedRecords != 6 {
			t.Errorf("got %+v", v)
		}
		markers, err := r.shipper.Front.MarkersIn(t.Context(), exchange.MarkerRange{}, 10)
		testenv.Check(t, err)
		for _, m := range markers {
			if m.Group == "Shop/😀" || m.Last == 7 {
				testenv.Check(t, r.shipper.Front.Delete(t.Context(), append(markers[:0:0], m)))
			}
		}
		testenv.Check(t, r.Drain(t.Context()))
		wantBacklog(t, r, 0)
		wantFaults(t, r, false, "missing Shop/1 7, missing Shop/😀 1")
		wantFaults(t, r, true, "+missing Shop/1 7, +missing Shop/😀 1")
		db.Want("15", `SELECT count(*) FROM daifuku.commits`)

		empty, _ := join(t, f, testenv.Postgres(t).URL)
		if _, err := empty.Verify(t.Context(), ledger.VerifyOptions{}); err == nil {
			t.Error("a database without tables passed")
		}
		if v, err := empty.Verify(t.Context(), ledger.VerifyOptions{Repair: true}); err != nil || v.Repaired != 5 || !v.Sound() {
			t.Errorf("filling an empty warehouse gave %+v, %v", v, err)
		}
		stranger, _ := join(t, openFront(t, t.TempDir()), db.URL)
		if _, err := stranger.Verify(t.Context(), ledger.VerifyOptions{}); !errors.Is(err, warehouse.ErrUnsuitable) {
			t.Errorf("another ledger's warehouse gave %v", err)
		}
	})
}

func TestVerifyRaisesNoFalseAlarmWhileWritesGoOn(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, _ := stocked(t, location)
		run(t, r)
		var groups atomic.Int64
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				for n := groups.Add(1); n <= 80; n = groups.Add(1) {
					stock(t, f, ledger.NewKey("Shop", fmt.Sprint("busy", n*37%80)))
					write(t, f, "Shop/1")
				}
			})
		}
		for groups.Load() < 80 {
			wantFaults(t, r, false, "")
		}
		writers.Wait()
		awaitNoBacklog(t, r)
		if v := wantFaults(t, r, false, ""); v.Commits != 10+80*6 || v.InFlight != 0 {
			t.Errorf("got %+v", v)
		}
	})
}

func TestVerifyAndRestorePageThroughManyGroupsAndLargeOnes(t *testing.T) {
	t.Parallel()
	f, r, db := stocked(t, t.TempDir())
	var writers sync.WaitGroup
	for w := range 50 {
		writers.Go(func() {
			for n := range 2 * compare.SectionGroups / 50 {
				write(t, f, ledger.NewKey("Shop", fmt.Sprint(w, "-", n)))
				write(t, f, "Shop/long")
			}
		})
	}
	writers.Wait()
	for range 12 {
		commit(t, f, "", op(ledger.Add, "Wide/1/Part", `{"s":"`+strings.Repeat("x", 900_000)+`"}`))
	}
	testenv.Check(t, r.Drain(t.Context()))
	const commits = 10 + 4*compare.SectionGroups + 12
	tamper(t, db, `DELETE FROM report.entry; DELETE FROM commit_log WHERE group_key = 'Wide/1' AND commit_no = 9`)
	v, err := r.Verify(t.Context(), ledger.VerifyOptions{Repair: true})
	if err != nil || v.Commits != commits || v.Groups != 2*compare.SectionGroups+4 || v.Repaired != 4*compare.SectionGroups+3 || !v.Sound() {
		t.Errorf("got %+v, %v", v, err)
	}
	moved, _ := join(t, openFront(t, t.TempDir()), db.URL)
	wantRestored(t, moved, RestoreOptions{}, Restoration{Epoch: 2, Restored: commits})
}
