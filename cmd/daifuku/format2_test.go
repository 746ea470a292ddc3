package main

import (
	"os"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/client/offline"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// The secrets of the sample's tokens, of which the second is revoked.
const format2Token, format2Revoked = "dfk_XJHX7FDM7IG4R76OGNTLV2IHTY", "dfk_CCWFDLT5X6MKVSK3YYPOCTGYD4"

// useFormat2 checks that each thing which the sample has stored still holds, and goes on with it.
func useFormat2(t *testing.T, store string, db *testenv.Database, checkpoint string) *server {
	file := func(name string) string { return format2Samples.path(t, name) }
	s := serve(t, store, db, "--tokens", file("tokens.jsonl"))
	run := func(args ...string) outcome {
		t.Helper()
		return s.run(append(args, "--token", format2Token, "--warehouse", db.URL)...)
	}
	records, err := os.ReadFile(file("records.jsonl"))
	testenv.Check(t, err)
	if got := run("export").prints(); got != string(records) {
		t.Errorf("it exports\n%s", got)
	}
	s.run("get", "Shop/a", "--token", format2Revoked).fails(1, "revoked")

	// The last transfer was not yet shipped.
	testenv.Eventually(t, "SQL has the transfer", func() bool { return db.Rows(`SELECT till FROM report.shop WHERE _id = 'a'`) == "16" })
	db.Want("66|2", `SELECT sum(till), (SELECT count(DISTINCT transaction_id) FROM daifuku.commits WHERE actor = 'till') FROM report.shop`)
	run("verify").prints("no faults")
	run("audit", "verify", file(checkpoint), "--public-key", file("checkpoint.pub")).prints("are as they were")

	run("get", "Shop/a", "--at", "2020-01-01T00:00:00Z").prints("大福") // imported, and then trimmed
	run("get", "Shop/b", "--rev", "3").prints(`"till":3`)
	run("list", "Shop/b/Seat", "--from-seq", "63").prints(`"Shop/b/Seat/63"`, `"Shop/b/Seat/xxx`)
	run("put", "Shop/a/Invoice/i1", `{"sum":1.10,"customer":"Shop/a/Customer/c1","note":"by phone"}`, "--idempotency-key", "sale-1", "--actor", "till").prints(`"rev":0`)
	run("find", "Invoice", "status=draft", "--sort=-total", "--under", "Shop/a", "--strong").prints("Shop/a/Invoice/i1")
	db.Want("1.10\n9007199254740993", `SELECT total FROM report.invoice_history ORDER BY 1`)

	run("put", "Shop/a/Customer/c4", `{"email":"second@shop.example"}`).fails(1, "not_unique")
	run("put", "Shop/a/Invoice/i3", `{"total":5}`).prints(`"number":1003`, `"status":"draft"`)
	run("delete", "Shop/a/Invoice/i2").fails(1, "keep unless")
	run("delete", "Shop/a/Customer/c2").fails(1, "exists")
	run("undo", "Shop/closed", "--subtree").prints(`"records":2`)
	if got := run("status").Stdout; !strings.Contains(got, "Tag/2 has the same value as Tag/1") {
		t.Errorf("the status is %s", got)
	}

	run("get", "Shop/a/Customer/c3").fails(1, "erased")
	run("erase", "Shop/a/Customer/c2", "--yes").fails(1, "legal hold")
	if got := run("history", "Shop/a/Customer/c1").prints("buyer"); strings.Contains(got, "555") || strings.Contains(got, "first@") {
		t.Errorf("personal fields are back: %s", got)
	}

	db.Want("Tag/kept|cancelled\nTag/late|pending", `SELECT group_key, state FROM daifuku.followups ORDER BY 1`)
	run("timers", "cancel", "Tag/late", "1").prints("cancelled")
	run("subscriptions").prints("mailer", "paused")
	db.Want("sql:controller|shop_a_staff|0", `SELECT min(approved_by), (SELECT role FROM daifuku.grants), (SELECT count(*) FROM daifuku.unguarded()) FROM daifuku.commits`)
	run("job", "approve", db.Rows(`SELECT job FROM daifuku.jobs WHERE state = 'awaiting_approval'`), "--wait").prints("1 applied")
	run("verify").prints("no faults")
	return s
}

func TestFormat2OpensWhole(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		s := useFormat2(t, format2Samples.path(t, "embedded"), format2Samples.warehouse(t, "embedded.sql"), "embedded.checkpoint")
		daifuku(t, "audit", "check", format2Samples.path(t, "proof.json"), "--public-key", format2Samples.path(t, "checkpoint.pub")).prints("buyer", "had 2 revisions")

		c, err := client.New(s.url, client.Options{Token: format2Token})
		testenv.Check(t, err)
		local, err := offline.Open(format2Samples.path(t, "offline.db"), c, offline.Options{})
		testenv.Check(t, err)
		defer local.Close()
		_, err = local.Sync(t.Context())
		testenv.Check(t, err)
		s.run("get", "Shop/a/Seat/offline", "--token", format2Token).prints(`"rev":0`)
	})
	t.Run("Datastore", func(t *testing.T) {
		t.Parallel()
		useFormat2(t, format2Samples.datastore(t), format2Samples.warehouse(t, "datastore.sql"), "datastore.checkpoint")
	})
	t.Run("the warehouse alone", func(t *testing.T) {
		t.Parallel()
		db, store := format2Samples.warehouse(t, "embedded.sql"), t.TempDir()
		daifuku(t, "migrate", "up", "--warehouse", db.URL).prints()
		daifuku(t, "restore", "--store", store, "--warehouse", db.URL).prints()
		s := serve(t, store, db)
		s.run("get", "Shop/a").prints(`"till":6`)
		s.run("erase", "Shop/a/Customer/c2", "--yes").fails(1, "legal hold")
		s.run("verify").prints("no faults")
	})
}
