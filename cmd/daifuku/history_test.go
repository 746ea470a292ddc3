package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const shopFile = "Customer\n  name: string!\n  credit: decimal was limit\n  stored history\n  Order\n    total: decimal\n"

const oldHistory = `{"key":"Customer/a","at":"2020-03-01T00:00:00Z","deleted":true,"actor":"desk","reason":"left"}
{"key":"Customer/a/Order/2","at":"2019-05-01T10:00:00Z","doc":{"total":2}}
{"key":"Customer/a/Order/1","at":"2019-05-01T19:00:00+09:00","doc":{"total":1}}
{"key":"Customer/a","at":"2019-01-01T00:00:00Z","doc":{"limit":100},"actor":"desk"}
{"key":"Customer/b","at":"2019-02-01T00:00:00Z","doc":{"credit":5,"name":"B"}}
{"key":"Customer/a","at":"2021-01-01T00:00:00Z","doc":{"credit":7,"name":"A"},"reason":"came back"}
`

func TestAnOldHistoryComesInWithItsOwnTimes(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, store string) {
		db, shop := testenv.Postgres(t), writeFile(t, "shop.daifuku", shopFile)
		load := func(file string, flags ...string) outcome {
			return daifuku(t, append([]string{"import", "--history", file, "--store", store, "--warehouse", db.URL}, flags...)...)
		}
		keys := filepath.Join(t.TempDir(), "key")
		s := serve(t, store, db, "--schema", shop)
		testenv.Eventually(t, "some time is complete", func() bool { return db.Rows(`SELECT daifuku.complete_through() > '2025-01-01'`) == "true" })
		daifuku(t, "audit", "keygen", keys).prints()
		empty := writeFile(t, "empty.checkpoint", daifuku(t, "audit", "checkpoint", "--key", keys, "--warehouse", db.URL).prints())
		s.Stop(os.Interrupt, time.Minute)

		file := writeFile(t, "old.jsonl", oldHistory)
		load(file, "--dry-run").prints("nothing written: 6 changes added", "would refuse 1 earlier revision", "old.jsonl:4: name is required")
		db.Want("0", `SELECT count(*) FROM daifuku.commits`)
		load(file).prints("6 changes added, 0 there already")
		load(file).prints("0 changes added, 6 there already")
		db.Want("Customer/a/Order/2|1|0\nCustomer/a/Order/1|2|1", `SELECT _key, _seq, date_part('microseconds', _created_at) FROM report.order ORDER BY _created_at`)
		db.Want("105|5|12", `SELECT (SELECT sum(credit) FROM report.customer_as_of('2019-12-31')), (SELECT sum(credit) FROM report.customer_as_of('2020-12-31')), sum(credit) FROM report.customer`)
		db.Want("6|0", `SELECT count(*), (SELECT count(*) FROM daifuku.late_commits) FROM daifuku.commits WHERE imported_at > now() - interval '1 hour'`)
		daifuku(t, "audit", "record", "Customer/a", "--warehouse", db.URL).prints("2020-03-01T00:00:00.000000Z", "desk (imported)", "left")
		daifuku(t, "audit", "verify", empty, "--public-key", keys+".pub", "--warehouse", db.URL).prints()
		signed := writeFile(t, "signed.checkpoint", daifuku(t, "audit", "checkpoint", "--key", keys, "--warehouse", db.URL).prints())

		if o := load(writeFile(t, "between.jsonl", `{"key":"Customer/b","at":"2019-01-01T00:00:00Z","doc":{"name":"b"}}`), "--dry-run"); o.Code != 1 ||
			!strings.Contains(o.Stderr, "between.jsonl:1: an earlier import gave Customer/b another change") {
			t.Errorf("got %+v", o.Outcome)
		}
		load(writeFile(t, "more.csv", "Audit trail\n\nID;Changed;Op;By;Name;Limit\nb;31.01.2022 10:00;DELETE;ann;;\nc;01.02.2022 09:00;insert;ann;C;1,5\n"),
			"--key", "Customer/{id}", "--at-column", "changed", "--deleted-column", "op", "--actor-column", "by", "--timezone", "Europe/Berlin").prints("2 changes added")
		db.Want("c|1.5|true", `SELECT _id, credit, _created_at = '2022-02-01 08:00Z' FROM report.customer WHERE _id <> 'a'`)
		if o := daifuku(t, "audit", "verify", signed, "--public-key", keys+".pub", "--warehouse", db.URL); o.Code != 1 || !strings.Contains(o.Stdout, "added after the checkpoint") {
			t.Errorf("an import into a signed past: got %+v", o.Outcome)
		}

		s = serve(t, store, db)
		s.run("get", "Customer/a", "--at", "2019-06-01T00:00:00Z").prints(`"limit":100`)
		s.run("history", "Customer/a").prints(`"deleted_by":{"actor":"desk","reason":"left","imported":true}`)
		for _, page := range []string{"browse?path=Customer/b", "audit?actor=desk"} {
			if got := s.fetch("/console/" + page); !strings.Contains(got, "(imported)") {
				t.Errorf("%s: got %s", page, got)
			}
		}
		if got := s.run("export", "--at", "2020-12-31").prints(); got != `{"key":"Customer/a/Order/2","doc":{"total":2}}
{"key":"Customer/a/Order/1","doc":{"total":1}}
{"key":"Customer/b","doc":{"credit":5,"name":"B"}}
` {
			t.Errorf("got %s", got)
		}
		s.run("export", "--at", "2999-01-01").fails(1, "in the future")
		s.run("put", "Customer/a/Order/3", `{"total":3}`, "--wait").prints(`"seq":3`)
		s.run("verify").prints("no faults")
		s.Stop(os.Interrupt, time.Minute)
		load(file).fails(1, "only before a ledger's first ordinary write")
	})
}

func TestAHistoryOfWholeDocumentsComesIntoDev(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "dev")
	load := []string{"import", "--history", "--dev-dir", dir, "--key", "Item/{id}", "--at-column", "when", "--deleted-column", "op", "--doc-column", "row"}
	daifuku(t, append(load, writeFile(t, "a.csv", "id,when,op,row,ignored\n1,2020-01-01 00:00:00+00,I,\"{\"\"n\"\":1}\",x\n1,2020-01-02 00:00:00+00,D,,x\n"),
		writeFile(t, "b.jsonl", `{"id":1,"when":"2020-01-03T00:00:00Z","op":"u","row":{"n":3}}`))...).prints("3 changes added")
	history := start(t, "dev", "--dir", dir).run("export", "--history").prints()
	if history != `{"key":"Item/1","at":"2020-01-01T00:00:00Z","doc":{"n":1}}
{"key":"Item/1","at":"2020-01-02T00:00:00Z","deleted":true}
{"key":"Item/1","at":"2020-01-03T00:00:00Z","doc":{"n":3}}
` {
		t.Errorf("got %s", history)
	}
}

func TestOneBadRowOfAHistoryStopsThemAll(t *testing.T) {
	t.Parallel()
	db, store, shop := testenv.Postgres(t), t.TempDir(), writeFile(t, "shop.daifuku", shopFile)
	for row, problem := range map[string]string{
		`{"key":"Customer/z","at":"2999-01-01T00:00:00Z","doc":{"name":"z"}}`:          "in the future",
		`{"key":"Customer/z","at":"1900-01-01T00:00:00Z","doc":{"name":"z"}}`:          "1970",
		`{"key":"Customer/z","at":"soon","doc":{"name":"z"}}`:                          "soon",
		`{"key":"Customer/z","doc":{"name":"z"}}`:                                      "no time",
		`{"key":"Customer/z","at":"2020-01-01T00:00:00Z"}`:                             "either a document",
		`{"key":"Customer/z","at":"2020-01-01T00:00:00Z","deleted":true}`:              "no earlier row has left live",
		`{"key":"Customer/z","at":"2020-01-01T00:00:00Z","doc":{}}`:                    "name",
		`{"key":"Custmer/z","at":"2020-01-01T00:00:00Z","doc":{}}`:                     "Customer",
		`{"key":"Customer/z","at":"2020-01-01T00:00:00Z","doc":{"name":"z"},"by":"x"}`: `"by" is none of`,
	} {
		rejects := filepath.Join(t.TempDir(), "rejects.jsonl")
		o := daifuku(t, "import", "--history", writeFile(t, "old.jsonl", oldHistory+row), "--schema", shop, "--rejects", rejects, "--store", store, "--warehouse", db.URL)
		if listed, _ := os.ReadFile(rejects); o.Code != 1 || !strings.Contains(o.Stderr, "old.jsonl:7: ") || !strings.Contains(o.Stderr, problem) || !strings.Contains(string(listed), `"line":7`) {
			t.Errorf("%s: got %+v and %s", row, o.Outcome, listed)
		}
	}
	db.Want("0", `SELECT count(*) FROM daifuku.commits`)
}

func TestAnExportedHistoryComesBackAsItWas(t *testing.T) {
	t.Parallel()
	db, copied := testenv.Postgres(t), testenv.Postgres(t)
	s := serve(t, t.TempDir(), db)
	for i := range 3 {
		key := fmt.Sprint("Shop/s/Item/", i)
		s.run("put", key, `{"text":"<é\u2028>","n":1.10}`, "--actor", "clerk", "--reason", "new").prints()
		s.run("put", key, `{"n":2}`, "--rev", "0", "--correlation-id", "c").prints()
		s.run("delete", key).prints()
	}
	s.run("undo", "Shop/s/Item/0").prints()
	s.run("erase", "Shop/s/Item/1", "--yes").prints()
	o := s.run("export", "--history")
	if !strings.Contains(o.Stderr, "left out 2 erased revisions") {
		t.Errorf("got %+v", o.Outcome)
	}
	lines := strings.SplitAfter(o.prints(), "\n")
	slices.Reverse(lines)
	store := t.TempDir()
	daifuku(t, "import", "--history", writeFile(t, "all.jsonl", strings.Join(lines, "")), "--store", store, "--warehouse", copied.URL).prints("7 changes added")
	if again := serve(t, store, copied).run("export", "--history").prints(); again != o.Stdout {
		t.Errorf("got %s, want %s", again, o.Stdout)
	}
	const revisions = `SELECT key, rev, doc, created_at, ended_at FROM daifuku.revisions WHERE key <> 'Shop/s/Item/1' ORDER BY 1, 2`
	copied.Want(db.Rows(revisions), revisions)
}

func TestADryRunInSQLForetellsWhatIsRefused(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	s := serve(t, t.TempDir(), db, "--schema", writeFile(t, "v1.daifuku", `Tenant
  Invoice
    number: int serial
    status: enum(draft, issued) = draft
    total: decimal(0..1000) scale(2)!
    paid: decimal = 0
    code: string /^[A-Z]+$/
    product: ref(Product) exists
    check(paid <= total)
    unique(code) in Tenant
    frozen(total) unless status = draft
    keep unless status = draft
    needs parent
  Product
`))
	statements := []string{
		`UPDATE ops.invoice SET total = 5.5 WHERE _id = 'a'`, `UPDATE ops.invoice SET total = 5.555 WHERE _id = 'a'`, `UPDATE ops.invoice SET total = 1001 WHERE _id = 'a'`,
		`UPDATE ops.invoice SET total = NULL WHERE _id = 'a'`, `UPDATE ops.invoice SET total = 5 WHERE _id = 'b'`, `UPDATE ops.invoice SET paid = 2 WHERE _id = 'b'`,
		`UPDATE ops.invoice SET paid = 3 WHERE _id = 'b'`, `UPDATE ops.invoice SET status = 'draft' WHERE _id = 'b'`, `UPDATE ops.invoice SET status = 'lost' WHERE _id = 'a'`,
		`UPDATE ops.invoice SET number = 9 WHERE _id = 'a'`, `UPDATE ops.invoice SET code = 'x' WHERE _id = 'a'`, `UPDATE ops.invoice SET code = 'B' WHERE _id = 'a'`,
		`UPDATE ops.invoice SET code = 'C' WHERE _id = 'a'`, `UPDATE ops.invoice SET product = _parent_key || '/Product/none' WHERE _id = 'a'`,
		`DELETE FROM ops.invoice WHERE _id = 'a'`, `DELETE FROM ops.invoice WHERE _id = 'b'`, `DELETE FROM ops.product WHERE true`, `DELETE FROM ops.tenant WHERE true`,
		`INSERT INTO ops.invoice (_id, _parent_key, total) SELECT 'c', _key, 1 FROM ops.tenant WHERE true`,
		`INSERT INTO ops.invoice (_id, _parent_key, total) SELECT 'c', _key || 'none', 1 FROM ops.tenant WHERE true`,
		`INSERT INTO ops.invoice (_id, _parent_key, paid) SELECT 'c', _key, 1 FROM ops.tenant WHERE true`,
	}
	var rows, job strings.Builder
	for i, statement := range statements {
		fmt.Fprintf(&rows, `{"key":"Tenant/%[1]d","doc":{}}
{"key":"Tenant/%[1]d/Product/p","doc":{}}
{"key":"Tenant/%[1]d/Invoice/a","doc":{"total":1,"product":"Tenant/%[1]d/Product/p"}}
{"key":"Tenant/%[1]d/Invoice/b","doc":{"total":2,"status":"issued","code":"B"}}
`, i)
		fmt.Fprintf(&job, "%s AND _key || '/' LIKE 'Tenant/%d/%%';\n", statement, i)
	}
	s.run("import", writeFile(t, "rows.jsonl", rows.String())).prints()
	s.awaitNoBacklog()
	db.Rows(job.String() + `CREATE TABLE foretold AS SELECT * FROM daifuku.dry_run()`)
	testenv.Eventually(t, "the job is done", func() bool { return db.Rows(`SELECT state FROM daifuku.jobs`) == "done" })
	db.Want(db.Rows(`SELECT key FROM daifuku.change_requests WHERE state = 'refused' ORDER BY 1`), `SELECT DISTINCT key COLLATE "C" FROM foretold ORDER BY 1`)
	db.Want("5|16", `SELECT count(*) FILTER (WHERE state = 'applied'), count(*) FILTER (WHERE state = 'refused') FROM daifuku.change_requests`)
	db.Want("check(paid <= total)", `SELECT line FROM foretold WHERE key = 'Tenant/6/Invoice/b'`)
}

func TestAFormerNameIsReadEverywhere(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	s := serve(t, t.TempDir(), db, "--schema", writeFile(t, "v1.daifuku", "Shop\n  Item\n    qty: int!\n    note: string\n"))
	for i, id := range []string{"a", "b", "c", "d"} {
		s.run("put", "Shop/s/Item/"+id, fmt.Sprintf(`{"qty":%d}`, i+1)).prints()
	}
	next := writeFile(t, "v2.daifuku", "Shop\n  Item\n    quantity: int! was qty\n    note: string\n    sorted(quantity)\n")
	s.run("schema", "apply", next, "--warehouse", db.URL, "--dry-run").prints("no live record breaks it")
	s.run("schema", "apply", next, "--warehouse", db.URL).prints()
	_, err := s.client(time.Minute).Commit(t.Context(), ops(patch("Shop/s/Item/a", `{"note":"x"}`)))
	testenv.Check(t, err)
	s.run("get", "Shop/s/Item/a").prints(`{"note":"x","quantity":1}`)
	s.run("put", "Shop/s/Item/e", `{"qty":5}`, "--wait").prints(`{"quantity":5}`)
	db.Rows(`UPDATE ops.item SET quantity = quantity * 10 WHERE _id = 'b'`)
	testenv.Eventually(t, "the job is done", func() bool { return db.Rows(`SELECT sum(quantity) FROM report.item`) == "33" })
	for _, how := range [][]string{{"--strong"}, {"--under", "Shop/s"}} {
		found := s.run(append([]string{"find", "Item", "--gt", "quantity=3", "--sort", "quantity"}, how...)...).prints()
		if d, e, b := strings.Index(found, "Item/d"), strings.Index(found, "Item/e"), strings.Index(found, "Item/b"); d < 0 || e < d || b < e || strings.Count(found, "\n") != 3 {
			t.Errorf("%v: got %s", how, found)
		}
	}
	s.run("export", "--format", "csv", "--kind", "Item").prints("_key,quantity,note\n", "Item/c,3,")
	s.run("verify").prints("no faults")
	daifuku(t, "schema", "dbt", next).prints("name: item_history", "name: quantity", "relationships")
}
