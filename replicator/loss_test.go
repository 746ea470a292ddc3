package replicator

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestLossOfTrimmedCommitsIsNamedAndCanBeAccepted(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		for _, key := range []ledger.Key{"Shop/1", "Shop/2", "Shop/3"} {
			commit(t, f, "", op(ledger.Add, key, `{"n":10}`))
		}
		confide(t, f, "Shop/1/Entry/private")
		old, _ := join(t, f, db.URL)
		testenv.Check(t, old.Drain(t.Context()))

		// db stays behind as the backup, while the ledger goes on with another warehouse.
		r, _ := join(t, f, testenv.Postgres(t).URL)
		commit(t, f, "", op(ledger.Add, "Shop/1/Entry/z", `{"n":1}`), op(ledger.Add, "Shop/1/Entry/gone", `{}`), op(ledger.Add, "Shop/1/Entry/a", `{"n":2}`))
		commit(t, f, "", op(ledger.Delete, "Shop/1/Entry/gone", ""))
		commitErasure(t, f, "Shop/1/Entry/private")
		commit(t, f, "", op(ledger.Add, "Shop/4", `{"n":10}`))
		finish(t, r)
		trimAll(t, r)
		move(t, f, "Shop/1", "Shop/2")
		write(t, f, "Shop/3")
		records := func() (all string) {
			page, err := f.Export(t.Context(), ledger.ExportOptions{})
			testenv.Check(t, err)
			for _, record := range page.Records {
				all += fmt.Sprintln(record.Key, record.Seq, string(record.Doc))
			}
			return all
		}
		before := records()

		r, _ = join(t, f, db.URL)
		if err := r.Drain(t.Context()); !errors.Is(err, ErrQuarantined) {
			t.Errorf("got %v", err)
		}
		db.Want("Shop/1|4|commits 4 to 6 were trimmed from the front, and the warehouse does not hold them\n"+
			"Shop/4|1|commit 1 was trimmed from the front, and the warehouse does not hold it", `SELECT group_key, commit_no, problem FROM daifuku.quarantine ORDER BY 1`)
		wantFaults(t, r, true, "lost Shop/1 4, lost Shop/4 1, quarantined Shop/1 4, quarantined Shop/4 1")
		if _, err := f.Changes(t.Context(), "Shop/1", ledger.ChangesOptions{Since: 4}); !errors.Is(err, ledger.ErrUnavailable) {
			t.Errorf("what is lost gave %v", err)
		}
		aside := filepath.Join(t.TempDir(), "aside.jsonl")
		if _, err := r.Restore(t.Context(), RestoreOptions{SetAside: aside}); !errors.Is(err, ErrLost) || records() != before {
			t.Errorf("got %v", err)
		}

		wantRestored(t, r, RestoreOptions{SetAside: aside, AcceptLoss: true}, Restoration{Epoch: 2, Restored: 8, Rebuilt: 3, SetAside: 2, Lost: 4, CarriedOver: 3})
		if got := records(); got != before {
			t.Errorf("the records are\n%swant\n%s", got, before)
		}
		finish(t, r)
		wantNoSecret(t, location, db)
		db.Want("Shop/1|2\nShop/4|1", `SELECT group_key, count(*) FROM daifuku.commits WHERE reason LIKE '%trimmed from the front%' GROUP BY 1 ORDER BY 1`)
		db.Want("40", `SELECT sum((doc ->> 'n')::int) FROM daifuku.records WHERE kind = 'Shop'`)
	})
}
