package front

import (
	"errors"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

var tentative = ledger.GetOptions{Tentative: true}

type tally struct {
	N int `json:"n"`
}

// transact runs work on the group A/1, and counts the runs.
func (s testServer) transact(work func(tx typed.DB) error) (runs int, _ error) {
	_, err := typed.Transact(s.tb.Context(), s.Front, "A/1", func(tx typed.DB) error {
		runs++
		return work(tx)
	})
	return runs, err
}

func (s testServer) doubling(key ledger.Key) func(typed.DB) error {
	return func(tx typed.DB) error {
		item, err := typed.Get[tally](s.tb.Context(), tx, key)
		if err == nil {
			item.Value.N *= 2
			_, err = typed.Update(s.tb.Context(), tx, item)
		}
		return err
	}
}

func TestReadingAndWritingBackTakesOneRoundTripOrTwoWhenCold(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		startServer(t, shared, Options{}).must(ops(add("A/1", `{"n":1}`), add("A/1/B/1", `{"n":1}`)))
		s := startServer(t, shared, Options{})
		for _, tt := range []struct {
			key   ledger.Key
			calls int64
		}{{"A/1", 2}, {"A/1", 1}, {"A/1/B/1", 2}, {"A/1/B/1", 1}} {
			before := s.spy.calls.Load()
			if runs, err := s.transact(s.doubling(tt.key)); err != nil || runs != 1 || s.spy.calls.Load()-before != tt.calls {
				t.Errorf("%s took %d runs and %d calls, not %d: %v", tt.key, runs, s.spy.calls.Load()-before, tt.calls, err)
			}
		}
		s.wantRecord("A/1", strong, `2 {"n":4}`)
		s.wantRecord("A/1/B/2", tentative, "not_found")
		s.wantRecord("A/1", ledger.GetOptions{Tentative: true, MaxAge: 1}, "invalid")
	})
}

func TestAnOldTentativeReadDecidesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		options := Options{Schema: testenv.Schema(t, "A\n  n: int(..100)\n  B\n    n: int\n")}
		s, rival := startServer(t, shared, options), startServer(t, shared, options)
		s.must(ops(add("A/1", `{"n":1}`), add("A/1/B/1", `{"n":500}`)))
		wantRerun := func(what string, work func(typed.DB) error) {
			t.Helper()
			if runs, err := s.transact(work); runs != 2 || err != nil {
				t.Errorf("%s: %d runs, and %v", what, runs, err)
			}
		}
		rival.must(ops(bump("A/1", "2")))
		s.wantRecord("A/1", tentative, `0 {"n":1}`)
		wantRerun("a write", s.doubling("A/1"))
		s.wantRecord("A/1", strong, `2 {"n":6}`)

		rival.must(ops(bump("A/1", "1")))
		wantRerun("an error", func(tx typed.DB) error {
			if item, err := typed.Get[tally](t.Context(), tx, "A/1"); err != nil || item.Value.N == 7 {
				return err
			}
			return errors.New("it is not 7")
		})

		// The first write breaks the schema only by the old value, before the second can find that it is old.
		s.wantRecord("A/1/B/1", tentative, `0 {"n":500}`)
		rival.must(ops(update("A/1/B/1", 0, `{"n":5}`)))
		wantRerun("a violation", func(tx typed.DB) error {
			child, err := typed.Get[tally](t.Context(), tx, "A/1/B/1")
			if err == nil {
				_, err = tx.Commit(t.Context(), ops(update("A/1", 3, string(child.Doc)), update("A/1/B/1", child.Rev, `{"n":0}`)))
			}
			return err
		})
		s.wantRecord("A/1", strong, `4 {"n":5}`)
	})
}

func TestATentativeReadShowsNoDocumentOnceItsErasureIsKnown(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s, rival := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		s.must(ops(add("A/1", `{"name":"Kaya"}`)))
		rival.must(ops(remove("A/1")))
		s.wantRecord("A/1", tentative, `0 {"name":"Kaya"}`)
		testenv.Check(t, s.port.Meta.Update(t.Context(), func(m *entity.Meta) error { m.Erasures++; return nil }))
		s.wantRecord("A/1", tentative, "deleted")
	})
}
