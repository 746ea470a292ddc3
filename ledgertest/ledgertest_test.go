package ledgertest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/ledgertest"
	"github.com/daifuku-ledger/daifuku/typed"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type counter struct {
	N int `json:"n"`
}

func add(key ledger.Key, by ledger.Decimal) []ledger.Op {
	return []ledger.Op{{Op: ledger.Increment, Key: key, Field: "n", By: by}}
}

func open(t *testing.T) *ledgertest.Ledger {
	l := ledgertest.New(t, ledgertest.Options{Schema: testenv.Schema(t, "Counter\n  n: int(0..)\n"), Start: time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)})
	for _, key := range []ledger.Key{"Counter/a", "Counter/b"} {
		_, err := typed.Add(t.Context(), l, key, counter{})
		testenv.Check(t, err)
	}
	return l
}

func want(t *testing.T, db typed.DB, key ledger.Key, n int) ledger.Record {
	t.Helper()
	got, err := typed.Get[counter](t.Context(), db, key)
	if err != nil || got.Value.N != n {
		t.Errorf("%s: got %d, %v, want %d", key, got.Value.N, err, n)
	}
	return got.Record
}

func TestFollowUpsHaveRunWhenAWriteReturns(t *testing.T) {
	t.Parallel()
	l := open(t)
	for i, db := range []typed.DB{l, l.Client()} {
		_, err := db.Commit(t.Context(), ledger.Transaction{Ops: add("Counter/a", "1"), Then: []ledger.Step{{Ops: add("Counter/b", "1")}}})
		testenv.Check(t, err)
		want(t, db, "Counter/b", i+1)
	}
	result, err := l.Client().CommitAndFollow(t.Context(), ledger.Transaction{
		Ops: add("Counter/a", "5"), Compensate: add("Counter/a", "-5"), Then: []ledger.Step{{Ops: add("Counter/b", "-5")}},
	})
	if err != nil || result.FollowUps.State != ledger.ChainCompensated || !errors.Is(result.FollowUps.Refusal, ledger.ErrSchemaViolation) {
		t.Errorf("got %+v, %v", result.FollowUps, err)
	}
	want(t, l, "Counter/a", 2)
	_, err = l.Erase(t.Context(), "Counter/a", ledger.EraseOptions{})
	testenv.Check(t, err)
}

func TestTimersGoByTheTestsClock(t *testing.T) {
	t.Parallel()
	l := open(t)
	start := l.Now()
	set := func(steps ...ledger.Step) ledger.Result {
		result, err := l.Commit(t.Context(), ledger.Transaction{Ops: add("Counter/a", "1"), Then: steps})
		testenv.Check(t, err)
		return result
	}
	set(ledger.Step{After: 15 * time.Minute, Ops: add("Counter/b", "1")}, ledger.Step{After: time.Hour, Ops: add("Counter/b", "10")})
	set(ledger.Step{At: start.Add(30 * time.Minute), Ops: add("Counter/b", "100")})
	cancelled := set(ledger.Step{After: time.Hour, Ops: add("Counter/b", "1000")})
	l.Advance(15*time.Minute - time.Second)
	want(t, l, "Counter/b", 0)
	l.Advance(time.Second)
	want(t, l, "Counter/b", 1)
	_, err := l.Client().CancelTimer(t.Context(), cancelled.Group, cancelled.Commit, ledger.Origin{})
	testenv.Check(t, err)
	l.Advance(24 * time.Hour)
	if at := want(t, l, "Counter/b", 111).CreatedAt.Sub(start).Round(time.Second); at != 75*time.Minute {
		t.Errorf("the last ran after %s", at)
	}
}
