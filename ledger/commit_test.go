package ledger_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func filled(b byte, n int) []byte { return bytes.Repeat([]byte{b}, n) }

var (
	vectorLedger = ledger.ID(filled(1, 16))
	vectorTime   = time.Date(2026, 1, 1, 0, 0, 0, 1000, time.UTC)
)

func vectorCommit() *ledger.Commit {
	salt, doc := ledger.Salt(filled(3, 16)), []byte(`{"n":1}`)
	c := &ledger.Commit{
		Group: "Customer/c1", No: 300, Prev: ledger.Hash(filled(4, 32)), ID: ledger.ID(filled(2, 16)), Time: vectorTime,
		Origin: ledger.Origin{Actor: "app", OnBehalfOf: "é", Reason: "why", CorrelationID: "c-9"},
		Changes: []ledger.Change{
			{Op: ledger.Update, Key: "Customer/c1/Order/o7", Rev: 2, Seq: 7, Digest: salt.Digest(doc), Doc: doc, Salt: salt},
			{Op: ledger.Delete, Key: "Customer/c1"},
		},
		Extra: map[string]string{"b": "x", "a": ""},
	}
	c.Hash = c.Sum(vectorLedger)
	return c
}

// The vectors come from a separate program, written to the description in docs/format.md.
func TestHashVectors(t *testing.T) {
	full, bare := vectorCommit(), ledger.Commit{Group: "A/1", No: 1, Time: vectorTime}
	for name, tt := range map[string]struct {
		got  ledger.Hash
		want string
	}{
		"a digest":                 {full.Changes[0].Digest, "9630ee2f43ed607d9cb81c4f085962fae3845c712ffe35b891cbd9c4ce97bcc3"},
		"every field":              {full.Hash, "b175b6fb5b48c49f07b649f69e2ea8acc887a7fcbaabd27dbf3c24fc07694111"},
		"a commit with no changes": {bare.Sum(vectorLedger), "27ecbf5d87ac70b9b579ca5e08a1bb68243b48992ba161cd2e16c19daef09ffa"},
	} {
		if tt.got.String() != tt.want {
			t.Errorf("%s: got %s, want %s", name, tt.got, tt.want)
		}
	}
}

func TestVerifyCatchesAnyEdit(t *testing.T) {
	if err := vectorCommit().Verify(vectorLedger); err != nil {
		t.Fatal(err)
	}
	if vectorCommit().Verify(ledger.ID{}) == nil {
		t.Error("a commit verifies in another ledger")
	}
	for name, edit := range map[string]func(*ledger.Commit){
		"group":                  func(c *ledger.Commit) { c.Group += "0" },
		"number":                 func(c *ledger.Commit) { c.No++ },
		"previous hash":          func(c *ledger.Commit) { c.Prev[31]++ },
		"id":                     func(c *ledger.Commit) { c.ID[0]++ },
		"time":                   func(c *ledger.Commit) { c.Time = c.Time.Add(time.Microsecond) },
		"a byte between fields":  func(c *ledger.Commit) { c.Actor, c.OnBehalfOf = "ap", "pé" },
		"reason":                 func(c *ledger.Commit) { c.Reason = "" },
		"correlation id":         func(c *ledger.Commit) { c.CorrelationID = "" },
		"operation":              func(c *ledger.Commit) { c.Changes[0].Op = ledger.Patch },
		"key":                    func(c *ledger.Commit) { c.Changes[0].Key += "0" },
		"revision":               func(c *ledger.Commit) { c.Changes[0].Rev++ },
		"seq":                    func(c *ledger.Commit) { c.Changes[0].Seq++ },
		"document":               func(c *ledger.Commit) { c.Changes[0].Doc = []byte(`{"n":2}`) },
		"salt":                   func(c *ledger.Commit) { c.Changes[0].Salt[0]++ },
		"order of changes":       func(c *ledger.Commit) { c.Changes[0], c.Changes[1] = c.Changes[1], c.Changes[0] },
		"an empty unknown field": func(c *ledger.Commit) { delete(c.Extra, "a") },
	} {
		c := vectorCommit()
		if edit(c); c.Verify(vectorLedger) == nil {
			t.Errorf("an edit of the %s still verifies", name)
		}
	}
}
