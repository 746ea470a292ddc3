package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const invoicesFile = `Tenant
  Invoice
    number: int serial
    status: enum(draft, issued) = draft
    total: decimal scale(2)!
    product: ref(Product) exists
    frozen(total) unless status = draft
    needs parent
  Product
`

func TestRulesHoldWhicheverWayAWriteComes(t *testing.T) {
	t.Parallel()
	db, store := testenv.Postgres(t), t.TempDir()
	s := serve(t, store, db, "--schema", writeFile(t, "v1.daifuku", invoicesFile))
	rows := writeFile(t, "rows.jsonl", `{"key":"Tenant/t/Invoice/a","doc":{"total":1,"product":"Tenant/t/Product/p"}}
{"key":"Tenant/t/Invoice/b","doc":{"total":2,"status":"issued"}}
{"key":"Tenant/t/Product/p","doc":{}}
{"key":"Tenant/t","doc":{}}`)
	s.run("import", rows).prints("4 added")
	s.run("import", rows).prints("4 unchanged")
	if o := s.run("import", writeFile(t, "more.csv", "_key,total,status\nTenant/t/Invoice/b,3,issued\nTenant/u/Invoice/a,3,\n")); o.Code != 1 ||
		!strings.Contains(o.Stderr, "frozen(total) unless status = draft") || !strings.Contains(o.Stderr, "needs parent") {
		t.Errorf("got %+v", o.Outcome)
	}
	s.run("undo", "Tenant/t/Product/p").fails(1, "product: ref(Product) exists")
	if o := s.run("task", "patch", "Tenant/t/Invoice", `{"total":1}`); o.Code != 1 || !strings.Contains(o.Stderr, "frozen(total)") {
		t.Errorf("got %+v", o.Outcome)
	}
	s.awaitNoBacklog()
	for _, statement := range []string{`UPDATE ops.invoice SET total = total * 1.10`, `INSERT INTO ops.invoice (_id, _parent_key, total) VALUES ('c', 'Tenant/t', 3 * 1.100)`} {
		db.Rows(statement)
		testenv.Eventually(t, "the job is done", func() bool { return db.Rows(`SELECT count(*) FROM daifuku.jobs WHERE state <> 'done'`) == "0" })
	}
	db.Want("2", `SELECT count(*) FROM daifuku.change_requests WHERE state = 'refused' AND error LIKE '%frozen(total) unless status = draft%'`)
	db.Want("a|1|draft\nb|2|issued\nc|3|draft", `SELECT _id, number, status FROM report.invoice ORDER BY 1`)

	before := time.Now().Format(time.RFC3339Nano)
	s.run("delete", "Tenant/t", "--subtree", "--rev", "0").fails(2, "takes no revision")
	s.run("delete", "Tenant/t", "--subtree", "--reason", "closed", "--wait").prints(`"records":5`)
	db.Want("0", `SELECT count(*) FROM daifuku.records`)
	s.run("tree", "Tenant/t", "--at", before, "--fields", "number").prints(`{"number":3}`)
	s.run("list", "Tenant/t/Invoice", "--at", before, "--desc", "--limit", "1").prints("Invoice/c")

	// The undo works from a front that was rebuilt, and then trimmed of the deletion's commits.
	s.Stop(os.Interrupt, time.Minute)
	restored := t.TempDir()
	daifuku(t, "restore", "--store", restored, "--warehouse", db.URL).prints()
	s = serve(t, restored, db)
	s.run("trim", "--before", time.Now().Format(time.RFC3339Nano), "--force").prints()
	s.run("history", "Tenant/t").prints(`"reason":"closed"`)
	s.run("undo", "Tenant/t", "--subtree", "--wait").prints(`"records":5`)
	s.run("delete", "Tenant/t/Product/p").fails(1, "exists")
	s.run("put", "Tenant/t/Invoice/d", `{"total":1}`).prints(`"number":4`)
	s.run("verify").prints("no faults")
}

func TestANewSchemaIsTriedOnTheLiveRecords(t *testing.T) {
	t.Parallel()
	db, store := testenv.Postgres(t), t.TempDir()
	s := serve(t, store, db)
	s.run("import", writeFile(t, "rows.jsonl", `{"key":"Tenant/t","doc":{}}
{"key":"Tenant/t/Invoice/a","doc":{"product":"Tenant/t/Product/p"}}
{"key":"Tenant/t/Invoice/b","doc":{"total":1.005,"product":"Tenant/t/Product/none"}}
{"key":"Tenant/t/Product/p","doc":{}}
{"key":"Tenant/t-2/Invoice/a","doc":{"total":1}}`)).prints()
	s.awaitNoBacklog()
	file := writeFile(t, "v1.daifuku", invoicesFile)
	for _, where := range [][]string{nil, {"--warehouse", db.URL}} {
		out := s.run(append([]string{"schema", "apply", file, "--dry-run"}, where...)...).prints("refuse the next write of 2 live records, out of 5", "Tenant/t/Invoice/a: total is required",
			"Tenant/t-2/Invoice/a: its parent is not live", "Tenant/t/Invoice/b: total must have at most 2 decimal places", "Product/none, which is not live")
		if strings.Contains(out, "Product/p,") {
			t.Errorf("got %s", out)
		}
	}
	s.run("put", "Tenant/t/Invoice/c", `{}`).prints()
	if o := s.run("schema", "apply", file, "--warehouse", db.URL); o.Code != 0 || !strings.Contains(o.Stderr, "warning: it would refuse") {
		t.Errorf("got %+v", o.Outcome)
	}
	db.Want("1.005", `SELECT total FROM report.invoice WHERE _id = 'b'`)
	db.Want("Tenant/t/Invoice/b|total|expected decimal scale(2), found 1.005", `SELECT key, path, problem FROM daifuku.problems`)

	s.Stop(os.Interrupt, time.Minute)
	s = serve(t, store, db, "--schema", writeFile(t, "v2.daifuku", invoicesFile+"    tax: decimal!\n"))
	testenv.Eventually(t, "the server warns", func() bool {
		return strings.Contains(s.output(), `records=1 kind=Product example=Tenant/t/Product/p problem="tax is required"`)
	})
}
