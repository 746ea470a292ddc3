package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const billingSchema = "Customer\n  email: string! personal\n  spent: decimal\n  Invoice\n    total: decimal\n"

// billing is a customer with two invoices, and a key to sign checkpoints with.
type billing struct {
	*server
	db  *testenv.Database
	key string
}

func openBilling(t *testing.T) billing {
	t.Helper()
	b := billing{db: testenv.Postgres(t), key: filepath.Join(t.TempDir(), "key")}
	daifuku(t, "audit", "keygen", b.key).prints()
	b.server = serve(t, t.TempDir(), b.db, "--schema", writeFile(t, "billing.daifuku", billingSchema))
	b.run("put", "Customer/1", `{"email": "a@shop.example", "spent": 50.25}`).prints()
	b.run("put", "Customer/1/Invoice/1", `{"total": 12.50}`, "--actor", "billing").prints()
	b.run("put", "Customer/1/Invoice/2", `{"total": 777.77}`).prints()
	b.run("put", "Customer/2", `{"email": "b@shop.example"}`).prints()
	b.run("put", "Customer/1/Invoice/1", `{"total": 13.50}`, "--rev", "0", "--actor", "clerk", "--reason", "postage").prints()
	b.awaitNoBacklog()
	return b
}

func (b billing) checkpoint() string {
	return writeFile(b.t, "checkpoint", as(b.t, b.db)("audit", "checkpoint", "--key", b.key).prints())
}

func (b billing) prove(key, checkpoint string) outcome {
	return as(b.t, b.db)("audit", "prove", key, "--checkpoint", checkpoint)
}

func (b billing) check(proof string, flags ...string) outcome {
	return daifuku(b.t, append([]string{"audit", "check", writeFile(b.t, "proof", proof), "--public-key", b.key + ".pub"}, flags...)...)
}

func TestAProofShowsOneRecordAndNoEditPasses(t *testing.T) {
	t.Parallel()
	b := openBilling(t)
	checkpoint := b.checkpoint()
	b.run("put", "Customer/1/Invoice/1", `{"total": 99.99}`, "--rev", "1", "--wait").prints()
	proof := b.prove("Customer/1/Invoice/1", checkpoint).prints(`"total": 12.50`, `"total": 13.50`)
	if regexp.MustCompile(`777\.77|shop\.example|50\.25|99\.99|Customer/2`).MatchString(proof) {
		t.Errorf("it shows too much:\n%s", proof)
	}
	b.check("\ufeff"+strings.ReplaceAll(proof, "\n", "\r\n")).prints("clerk", "postage", "13.50", "had 2 revisions, and no other")

	var parts struct{ Commits []json.RawMessage }
	testenv.Check(t, json.Unmarshal([]byte(proof), &parts))
	without := func(n int) string {
		return regexp.MustCompile(`,\s*`+regexp.QuoteMeta(string(parts.Commits[n]))).ReplaceAllString(proof, "")
	}
	for _, forged := range []struct{ text, says string }{
		{strings.Replace(proof, "12.50", "12.5", 1), "a value was altered"},
		{strings.Replace(proof, `"clerk"`, `"nobody"`, 1), "altered or left out"},
		{regexp.MustCompile(`"doc": \{\s*"total": 12.50\s*\},`).ReplaceAllString(proof, ""), "the document of revision 0 is left out"},
		{without(1), "commit 2 is left out"},
		{without(3), "altered or left out"},
		{strings.Replace(proof, `"key": "Customer/1/Invoice/1"`, `"key": "Customer/1/Invoice/2"`, 1), "the document of revision 0 is left out"},
		{strings.Replace(proof, `"key": "Customer/1/Invoice/1"`, `"key": "Customer/1/Invoice/3"`, 1), "had no record"},
		{strings.Replace(proof, `"groups": 3`, `"groups": 2`, 1), "does not match its signature"},
		{strings.Replace(proof, `"commit": 1,`, `"commit": 1, "paid": true,`, 1), "is not a proof"},
		{proof[:len(proof)/2], "is not a proof"},
		{"", "is not a proof"},
	} {
		if got := b.check(forged.text).fails(1, forged.says); got.Stdout != "" {
			t.Errorf("a forgery prints %s", got.Stdout)
		}
	}

	signed, err := os.ReadFile(checkpoint)
	testenv.Check(t, err)
	published := writeFile(t, "published", string(signed[strings.LastIndex(string(signed), `{"format"`):]))
	b.check(proof, "--checkpoint", published).prints("proved")
	b.check(proof, "--checkpoint", b.checkpoint()).fails(1, "another checkpoint")
	b.prove("Customer/1", published).fails(1, "only a checkpoint's last line")
	b.prove("Customer/3", checkpoint).fails(1, "has no commit of Customer/3")
	b.prove("Customer/1", format1Samples.path(t, "checkpoint")).fails(1, "is of format 1")
}

func TestProofsAndCheckpointsAfterAnErasure(t *testing.T) {
	t.Parallel()
	b := openBilling(t)
	before := b.checkpoint()
	b.run("hold", "Customer/1").fails(2, "give --reason")
	b.run("hold", "Customer/1", "--reason", "case 7").prints("is under legal hold")
	b.run("erase", "Customer/1", "--personal", "--yes").fails(1, "held")
	b.run("hold", "Customer/1", "--release").prints("is released")
	b.run("erase", "Customer/1", "--personal").fails(1, "remove the personal fields of every revision")
	b.run("erase", "Customer/1", "--personal", "--subtree", "--yes").prints("erased the personal fields of 1 key")
	b.run("erase", "Customer/1/Invoice/2", "--yes").prints()
	verify := func() outcome { return as(t, b.db)("audit", "verify", before, "--public-key", b.key+".pub") }
	verify().prints("are as they were", "erase these fields from some records: Customer.email")

	b.check(b.prove("Customer/1", before).prints()).prints("50.25", "not shown: email")
	b.prove("Customer/1/Invoice/2", before).fails(1, "sign a new checkpoint")
	after := b.checkpoint()
	if got := b.check(b.prove("Customer/1", after).prints()).prints("50.25", "redact", "2 revisions"); strings.Contains(got, "not shown") {
		t.Errorf("got %s", got)
	}
	b.check(b.prove("Customer/1/Invoice/2", after).prints()).prints("not shown: the content of 1 revision")

	// Each forgery has a true erasure to hide behind.
	b.Stop(os.Interrupt, time.Minute)
	const revision = ` WHERE key = 'Customer/1' AND rev = 0`
	doc, salts := `{"spent":50.25}`, b.db.Rows(`SELECT replace(salts::text, ' ', '') FROM daifuku.change_log`+revision)
	_, withoutAmount := digest.Redact([]byte(doc), []byte(salts), []string{"spent"})
	b.db.Rows(`ALTER TABLE daifuku.change_log DISABLE TRIGGER USER`)
	for _, forged := range []struct{ doc, salts, says string }{
		{`{"spent":5.25}`, salts, "does not match its digest"},
		{`{"spent":5.25}`, digest.Unproved, "does not match its digest"},
		{`{}`, string(withoutAmount), "the field spent of revision 0 of Customer/1 is missing, and no commit erases it"},
	} {
		b.db.Rows(`UPDATE daifuku.change_log SET doc = $1, salts = $2`+revision, forged.doc, forged.salts)
		if got := verify().fails(1, "does not match the checkpoint"); !strings.Contains(got.Stdout, forged.says) {
			t.Errorf("%s: got %s", forged.doc, got.Stdout)
		}
	}
}

func TestRevisionsOfFormat1LoseFieldsAndThenProveNoValue(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile(format1Samples.path(t, "shop.daifuku"))
	testenv.Check(t, err)
	b := billing{db: format1Samples.warehouse(t, "warehouse.sql"), key: filepath.Join(t.TempDir(), "key")}
	daifuku(t, "audit", "keygen", b.key).prints()
	b.server = serve(t, format1Samples.path(t, "embedded"), b.db, "--schema", writeFile(t, "shop.daifuku", strings.Replace(string(source), "name: string", "name: string personal", 1)))
	b.awaitNoBacklog()
	b.check(b.prove(sampleShop, b.checkpoint()).prints(`"salt"`)).prints("大福", "9007199254740993")

	_, err = b.client(time.Minute).Erase(t.Context(), sampleShop, ledger.EraseOptions{Personal: true})
	testenv.Check(t, err)
	b.db.Want(`{"n": 9007199254740993}`+"\n"+`{"n": 9007199254740994}`+"\n"+`{"n": 9007199254740994}`, `SELECT doc FROM daifuku.revisions WHERE key = $1 ORDER BY rev`, sampleShop)
	b.run("verify").prints()
	as(t, b.db)("audit", "verify", format1Samples.path(t, "checkpoint"), "--public-key", format1Samples.path(t, "checkpoint.pub")).prints("2 revisions of format 1, and nothing proves")
	if got := b.check(b.prove(sampleShop, b.checkpoint()).prints()).prints("9007199254740994", "not shown: the content of 2 revisions"); strings.Contains(got, "9007199254740993") {
		t.Errorf("it shows a value that nothing proves: %s", got)
	}
}

func TestAServerSignsCheckpointsOnASchedule(t *testing.T) {
	t.Parallel()
	db, key, dir := testenv.Postgres(t), filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "signed")
	daifuku(t, "audit", "keygen", key).prints()
	daifuku(t, "serve", "--store", t.TempDir(), "--listen", "127.0.0.1:0", "--checkpoint-key", key).fails(2, "give all of")
	s := serve(t, t.TempDir(), db, "--checkpoint-key", key, "--checkpoint-dir", dir, "--checkpoint-every", "1s")
	s.run("put", "Product/tea", `{}`, "--wait").prints()
	testenv.Eventually(t, "the latest of several checkpoints has the commit", func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "*.checkpoint"))
		return len(files) > 1 && strings.Contains(as(t, db)("audit", "verify", files[len(files)-1], "--public-key", key+".pub").prints(), "the 1 commit signed")
	})
}
