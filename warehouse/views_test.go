package warehouse_test

import (
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestViewsTellAKeysLife(t *testing.T) {
	t.Parallel()
	w, db := ready(t)
	const key = "Shop/s/Item/a%2Fb"
	added := after(nil, wrote(ledger.Add, key, 0, `{"n":0}`))
	added.Changes[0].Seq, added.Origin = 7, ledger.Origin{Actor: "till", OnBehalfOf: "clerk", Reason: "a\t'b'\\N\n", CorrelationID: "c"}
	twice := after(added, wrote(ledger.Update, key, 1, `{"n":1}`), wrote(ledger.Patch, key, 2, `{"n":2}`))
	gone := after(twice, deleted(key, 2))
	ship(t, w, added, twice, gone, after(gone, wrote(ledger.Undo, key, 3, `{"n":2}`)))

	db.Want("Item|a/b|Shop/s|Shop/s|7", `SELECT kind, id, parent_key, group_key, seq FROM daifuku.revisions WHERE rev = 0`)
	db.Want("till|clerk|a\t'b'\\N\n|c|"+added.Hash.String(),
		`SELECT actor, on_behalf_of, reason, correlation_id, encode(hash, 'hex') FROM daifuku.commits WHERE commit_no = 1`)
	db.Want("0|1|2|superseded\n1|2|2|superseded\n2|2|3|deleted\n3|4||",
		`SELECT rev, commit_no, ended_commit_no, end_reason FROM daifuku.revisions ORDER BY rev`)
	db.Want("1|add|0\n2|update|1\n2|patch|2\n3|delete|2\n4|undo|3", `SELECT commit_no, op, rev FROM daifuku.changes ORDER BY 1, change_index`)
	db.Want(`3|{"n": 2}`, `SELECT rev, doc FROM daifuku.records`)
	for since, want := range map[time.Duration]string{
		time.Second - time.Microsecond: "", time.Second: "0", 2*time.Second - time.Microsecond: "0",
		2 * time.Second: "2", 3 * time.Second: "", 4 * time.Second: "3", time.Hour: "3",
	} {
		db.Want(want, `SELECT rev FROM daifuku.records_as_of($1)`, newYear.Add(since))
	}
}

func TestHistoryRefusesItsOwner(t *testing.T) {
	t.Parallel()
	w, db := ready(t)
	ship(t, w, chain("A/1", 1)...)
	for _, statement := range []string{
		`UPDATE daifuku.change_log SET doc = '{"x":1}'`, `DELETE FROM daifuku.change_log`, `TRUNCATE daifuku.change_log`,
		`UPDATE daifuku.commit_log SET actor = 'x'`, `DELETE FROM daifuku.commit_log`, `TRUNCATE daifuku.commit_log`,
		`UPDATE daifuku.batch_log SET position = 9`, `DELETE FROM daifuku.batch_log`, `TRUNCATE daifuku.batch_log`,
		`UPDATE daifuku.records SET rev = 9`, `DELETE FROM daifuku.records`, `INSERT INTO daifuku.records (key) VALUES ('A/2')`,
	} {
		if _, err := db.Exec(statement); err == nil || !strings.Contains(err.Error(), "is history") {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

// A digest can be checked from the warehouse only if jsonb gives the canonical bytes back.
func TestCanonicalFormSurvivesJSONB(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	for _, value := range []string{
		`1e2`, `1.50e1`, `1e-2`, `-0`, `-0.0`, `0e5`, `0e-3`, `1.10`, `100e-2`, `-12.5E+3`, `0.00100e2`, `9007199254740993`, `1e400`, `1e-400`,
		`"\u00e9\/\b\u001f\u007f\u2028\ud83d\ude00"`, `"x\\u0000y"`, `{"bb":1,"a":[{"é":null,"z":true}],"":{}}`,
	} {
		doc := `{"v":` + value + `}`
		want, err := ledger.Canonical([]byte(doc))
		testenv.Check(t, err)
		for _, sent := range []string{doc, string(want)} {
			stored := db.Rows(`SELECT $1::jsonb`, sent)
			if got, err := ledger.Canonical([]byte(stored)); string(got) != string(want) {
				t.Errorf("%s came back as %s (%v), want %s", sent, got, err, want)
			}
		}
	}
}
