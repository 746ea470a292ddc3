package replicator

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// noise does not compress, so it cannot hide an index's limit.
func noise(n int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	random, text := rand.New(rand.NewPCG(1, uint64(n))), make([]byte, n)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

func TestAwkwardInputsReachSQLUnchanged(t *testing.T) {
	op := func(kind ledger.OpKind, key ledger.Key, doc string) ledger.Op {
		if kind == ledger.Add {
			return ledger.Op{Op: kind, Key: key, Doc: []byte(doc)}
		}
		return ledger.Op{Op: kind, Key: key, Doc: []byte(doc), Rev: ledger.AnyLive()}
	}
	sized := func(n int) string { return `{"s":"` + noise(n) + `"}` }
	longRoot, longChild := ledger.Key("A/"+noise(1022)), ledger.Key("A/"+noise(1018)+"/B/1")
	transactions := [][]ledger.Op{
		{op(ledger.Add, "Digits/1", `{"n":9007199254740993,"m":1}`)}, {op(ledger.Patch, "Digits/1", `{"m":2}`)},
		{op(ledger.Add, "Numbers/1", `{"a":1e2,"b":-0,"c":1.10}`)},
		{op(ledger.Add, `Text/\N '"大%2F`, `{"s":"x\\u0000y","t":"\t\r\n\\.\\N"}`)},
		{op(ledger.Add, "Names/1", `{"order":1,"a:b":2,"_rev":3,"xmin":4,"userId":5,"user_id":6,"":7}`)},
		{op(ledger.Add, "Deep/1", `{"a":`+strings.Repeat("[", 99)+strings.Repeat("]", 99)+`}`)},
		{op(ledger.Add, longRoot, `{}`)}, {op(ledger.Add, longChild, `{}`)},
		{op(ledger.Add, "Big/1", sized(900_000))}, {op(ledger.Update, "Big/1", sized(900_001))},
		{op(ledger.Add, "Big/2/Part", sized(600_000)), op(ledger.Add, "Big/2/Part", sized(600_001)), op(ledger.Add, "Big/2/Part", sized(600_002))},
		{op(ledger.Add, "Frozen/1", `{}`)}, {op(ledger.Update, "Frozen/1", `{}`)}, {op(ledger.Update, "Frozen/1", `{}`)},
	}
	frozen := time.Date(2026, 12, 31, 23, 59, 59, 999_997_900, time.UTC)
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, err := front.Open(t.Context(), location, front.Options{Clock: func() time.Time { return frozen }, Timeout: time.Minute})
		testenv.Check(t, err)
		defer f.Close()
		var records []*ledger.Record
		for _, ops := range transactions {
			result, err := f.Commit(t.Context(), ledger.Transaction{Ops: ops})
			testenv.Check(t, err)
			records = append(records, result.Records...)
		}
		if _, err := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{op(ledger.Add, longRoot+"x", `{}`)}}); !errors.Is(err, ledger.ErrInvalid) {
			t.Errorf("a key of 1,025 bytes: got %v", err)
		}
		db := testenv.Postgres(t)
		r, _ := join(t, f, db.URL)
		testenv.Check(t, r.Drain(t.Context()))

		for _, record := range records {
			stored := db.Rows(`SELECT doc FROM daifuku.records_as_of($1) WHERE key = $2 AND rev = $3`, record.CreatedAt, record.Key, record.Rev)
			doc, err := ledger.Canonical([]byte(stored))
			testenv.Check(t, err)
			var sum, seed []byte
			testenv.Check(t, db.QueryRow(`SELECT digest, salt FROM daifuku.change_log WHERE key = $1 AND rev = $2`, record.Key, record.Rev).Scan(&sum, &seed))
			if !(ledger.Change{Digest: ledger.Hash(sum), Salt: ledger.Salt(seed), Doc: doc}).Matches() {
				t.Errorf("%.80s does not match its digest", record.Key)
			}
		}
		for kind, want := range map[string]string{
			"Digits": `{"m": 2, "n": 9007199254740993}`, "Numbers": `{"a": 100, "b": 0, "c": 1.10}`, "Text": `{"s": "x\\u0000y", "t": "\t\r\n\\.\\N"}`,
		} {
			db.Want(want, `SELECT doc FROM daifuku.records WHERE kind = $1`, kind)
		}
		db.Want(`\N '"大/`, `SELECT id FROM daifuku.records WHERE kind = 'Text'`)
		db.Want("0|2026 59.999997\n1|2026 59.999998\n2|2026 59.999999",
			`SELECT rev, to_char(created_at, 'YYYY SS.US') FROM daifuku.revisions WHERE kind = 'Frozen' ORDER BY 1`)
	})
}
