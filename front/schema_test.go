package front_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestSchemaJudgesEveryNewRevision(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, err := front.Open(t.Context(), location, front.Options{})
		testenv.Check(t, err)
		commit := func(ops ...ledger.Op) (ledger.Result, error) {
			return f.Commit(t.Context(), ledger.Transaction{Ops: ops})
		}
		op := func(kind ledger.OpKind, key ledger.Key, doc string) ledger.Op {
			if kind == ledger.Add {
				return ledger.Op{Op: kind, Key: key, Doc: []byte(doc)}
			}
			return ledger.Op{Op: kind, Key: key, Doc: []byte(doc), Rev: ledger.AnyLive()}
		}
		early := ledger.Transaction{IdempotencyKey: "k", Ops: []ledger.Op{op(ledger.Add, "A/1", `{"old":1}`), op(ledger.Add, "A/1/Old/1", `{}`)}}
		_, err = f.Commit(t.Context(), early)
		testenv.Check(t, errors.Join(err, f.Close()))

		f, err = front.Open(t.Context(), location, front.Options{Schema: testenv.Schema(t, "A\n  n: int(..9)!\n  s: string\n  B\n    b: bool")})
		testenv.Check(t, err)
		defer f.Close()
		refused := func(want string, ops ...ledger.Op) {
			t.Helper()
			_, err := commit(ops...)
			var got string
			if refusal, _ := errors.AsType[*ledger.Error](err); errors.Is(err, ledger.ErrSchemaViolation) {
				for _, v := range refusal.Violations {
					got += fmt.Sprintf("%d:%s ", v.OpIndex, v.Path)
				}
			}
			if got != want {
				t.Errorf("got %q from %v, want %q", got, err, want)
			}
		}
		increment := func(field string, by ledger.Decimal) ledger.Op {
			return ledger.Op{Op: ledger.Increment, Key: "A/1", Field: field, By: by}
		}

		if result, err := f.Commit(t.Context(), early); err != nil || result.Commit != 1 {
			t.Errorf("a repeat of a write from before the schema: got %+v, %v", result, err)
		}
		refused("0:n 2:b 3: ", op(ledger.Patch, "A/1", `{"s":"5"}`), op(ledger.Add, "A/1/B", `{}`), op(ledger.Add, "A/1/B", `{"b":1}`), op(ledger.Add, "A/1/C", `{}`))
		result, err := commit(op(ledger.Patch, "A/1", `{"old":null,"n":"7","s":"5"}`), increment("n", "2"), ledger.Op{Op: ledger.Delete, Key: "A/1/Old/1", Rev: ledger.AnyLive()})
		if err != nil || result.Commit != 2 || string(result.Records[1].Doc) != `{"n":"9","s":"5"}` {
			t.Fatalf("got %+v, %v", result, err)
		}
		refused("0:n ", increment("n", "1"))
		refused("0:n ", increment("n", "-0.5"))
		refused("0:n 0:old ", ledger.Op{Op: ledger.Undo, Key: "A/1", Rev: ledger.AnyLive(), ToRev: new(int64(0))})
		if _, err := commit(increment("s", "1")); !errors.Is(err, ledger.ErrInvalid) {
			t.Errorf("an increment of a string: got %v", err)
		}
	})
}
