package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/client/offline"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	sampleShop = "Shop/a%2Fb"
	// sampleToken is the secret of the sample's tokens file.
	sampleToken   = "dfk_CITGCSZD5UG66D5CJSKXQSE4AB"
	sampleHistory = `SELECT kind, seq, rev, doc, end_reason FROM daifuku.revisions WHERE kind <> 'Till' ORDER BY group_key, seq NULLS FIRST, rev`
	shippedRows   = `Customer||0||deleted
Shop||0|{"n": 9007199254740993, "name": "大福"}|superseded
Shop||1|{"n": 9007199254740994, "name": "大福"}|
Order|1|0|{"total": 1.10}|superseded
Order|1|1|{"total": 2.20}|
Order|2|0|{"lines": [{"sweet": "matcha"}]}|deleted
Order|2|1|{"lines": [{"sweet": "matcha"}]}|`
	// The last order is unshipped, and the stock is its follow-up.
	laterRows = `
Order|3|0|{}|
Stock||0|{"left": 4}|`
)

// useSample goes on with the ledger as its users would.
func useSample(t *testing.T, store string, db *testenv.Database, history string, nextSeq int64) *server {
	s := serve(t, store, db, "--schema", format1Samples.path(t, "shop.daifuku"), "--tokens", format1Samples.path(t, "tokens.jsonl"))
	testenv.Eventually(t, "the warehouse has the history, and no work is queued", func() bool {
		return db.Rows(`SELECT count(*) FROM daifuku.queue`) == "0" && db.Rows(sampleHistory) == history
	})
	c, err := client.New(s.url, client.Options{Token: sampleToken})
	testenv.Check(t, err)
	sale := ledger.Transaction{IdempotencyKey: "sale-1", Origin: ledger.Origin{Reason: "sale"}}
	testenv.Check(t, json.Unmarshal([]byte(`[{"op":"add","key":"Shop/a%2Fb/Order","doc":{"total":1.10}},{"op":"increment","key":"Shop/a%2Fb","field":"n","by":1}]`), &sale.Ops))
	repeat, err := c.Commit(t.Context(), sale)
	testenv.Check(t, err)
	next, _, err := c.CommitAndWait(t.Context(), ops(add(sampleShop+"/Order", `{}`)))
	testenv.Check(t, err)
	first := db.Rows(`SELECT key FROM daifuku.records WHERE kind = 'Order' AND seq = 1`)
	if string(repeat.Records[0].Key) != first || repeat.Commit != 2 || next.Records[0].Seq != nextSeq {
		t.Errorf("a repeat gives %s in commit %d, and the next order is number %d", repeat.Records[0].Key, repeat.Commit, next.Records[0].Seq)
	}
	s.run("get", "Customer/c1", "--token", sampleToken).fails(1, "erased")
	s.run("verify", "--token", sampleToken).prints()

	// Its revisions and ids now lie partly as format 1 left them. Some are then only in the warehouse.
	for _, key := range []string{sampleShop, first} {
		s.run("undo", key, "--wait", "--token", sampleToken).prints()
		s.run("undo", key, "--wait", "--token", sampleToken).prints()
	}
	answers := func() string {
		return s.run("history", first, "--token", sampleToken).prints() + s.run("history", sampleShop, "--token", sampleToken).prints() +
			s.run("list", sampleShop+"/Order", "--token", sampleToken).prints()
	}
	before := answers()
	s.run("verify", "--token", sampleToken).prints()
	if trimmed := s.run("trim", "--before", "2999-01-01", "--force", "--token", sampleToken).prints(); strings.HasPrefix(trimmed, "trimmed 0") || answers() != before {
		t.Errorf("it has %sand then answers\n%s\nin place of\n%s", trimmed, answers(), before)
	}
	if repeat, err = c.Commit(t.Context(), sale); err != nil || repeat.Commit != 2 {
		t.Errorf("after the trim a repeat gives %+v, %v", repeat, err)
	}
	s.run("verify", "--token", sampleToken).prints()
	return s
}

func TestFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	t.Run("embedded, with its warehouse", func(t *testing.T) {
		t.Parallel()
		db := format1Samples.warehouse(t, "warehouse.sql")
		s := useSample(t, format1Samples.path(t, "embedded"), db, shippedRows+laterRows, 4)
		db.Want("2.20", `SELECT total FROM report.order WHERE _seq = 1`)
		db.Want("Till/queued|sql:daifuku", `SELECT key, actor FROM daifuku.changes WHERE kind = 'Till'`)
		daifuku(t, "audit", "verify", format1Samples.path(t, "checkpoint"), "--public-key", format1Samples.path(t, "checkpoint.pub"), "--warehouse", db.URL).prints("are as they were")

		c, err := client.New(s.url, client.Options{Token: sampleToken})
		testenv.Check(t, err)
		local, err := offline.Open(format1Samples.path(t, "offline.db"), c, offline.Options{})
		testenv.Check(t, err)
		defer local.Close()
		if kept, err := local.Get(t.Context(), sampleShop, ledger.GetOptions{}); err != nil || kept.Rev != 1 {
			t.Errorf("the offline copy has %+v, %v", kept, err)
		}
		_, err = local.Sync(t.Context())
		testenv.Check(t, err)
		s.run("get", "Till/offline", "--token", sampleToken).prints(`"rev":0`)
	})
	t.Run("Datastore, with an empty warehouse", func(t *testing.T) {
		t.Parallel()
		useSample(t, format1Samples.datastore(t), testenv.Postgres(t), shippedRows+laterRows, 4)
	})
	t.Run("the warehouse alone", func(t *testing.T) {
		t.Parallel()
		db, store := format1Samples.warehouse(t, "warehouse.sql"), t.TempDir()
		daifuku(t, "migrate", "up", "--warehouse", db.URL).prints()
		daifuku(t, "restore", "--store", store, "--warehouse", db.URL).prints()
		useSample(t, store, db, shippedRows, 3)
	})
}
