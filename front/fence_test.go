package front

import (
	"errors"
	"fmt"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// trimAll removes every commit that a group has. The front's own copies stand in for the warehouse's.
func (s testServer) trimAll(group ledger.Key) {
	s.tb.Helper()
	var refs []exchange.CommitRef
	for place, err := range s.port.Stored(s.tb.Context(), group) {
		testenv.Check(s.tb, err)
		refs = append(refs, place)
	}
	commits, err := s.port.Commits(s.tb.Context(), refs, 1<<30)
	testenv.Check(s.tb, err)
	if done, err := s.port.Cut(s.tb.Context(), exchange.MarkHistory, commits); err != nil || done.Commits != int64(len(refs)) {
		s.tb.Errorf("trimming %d commits gave %+v, %v", len(refs), done, err)
	}
}

// The idle server knows commit 1. Whichever anchor the others wrote, and whichever it writes, it must not write commit 2 again.
func TestAServerThatIsIdleAcrossATrimCannotWriteANumberAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		idle, busy := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		paths := []ledger.Key{"", "/B/1"}
		for n := range 8 {
			group, theirs, ours := ledger.NewKey("A", fmt.Sprint(n)), paths[n&1], paths[n>>1&1]
			if rooted := n < 4; rooted {
				idle.must(ops(add(group, `{}`), add(group+"/B/1", `{}`)))
			} else {
				idle.must(ops(add(group+"/B/1", `{}`)))
			}
			put := func(key ledger.Key, doc string) ledger.Transaction {
				return ops(ledger.Op{Op: ledger.Put, Key: key, Doc: []byte(doc)})
			}
			busy.must(put(group+theirs, `{"by":"busy"}`))
			busy.trimAll(group)
			if got := idle.must(put(group+ours, `{"by":"idle"}`)); got.Commit != 3 {
				t.Errorf("case %d: it wrote commit %d", n, got.Commit)
			}
		}
	})
}

func TestAGroupThatIsOnlyCheckedIsFencedToo(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		idle, busy := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		idle.must(ops(add("A/1", `{"n":0}`)))
		across := func(check ledger.Op) ledger.Transaction {
			return ledger.Transaction{AcrossGroups: true, Ops: []ledger.Op{add("B/1/C", `{}`), check}}
		}
		for group, check := range map[ledger.Key]ledger.Op{"A/1": {Op: ledger.Check, Key: "A/1", If: []byte(`{"n":0}`)}, "A/2": {Op: ledger.Check, Key: "A/2", Absent: true}} {
			idle.must(across(check))
			busy.must(ops(ledger.Op{Op: ledger.Put, Key: group, Doc: []byte(`{"n":1}`)}))
			busy.trimAll(group)
			idle.refuses(ledger.ErrGuardFailed, across(check))
		}
	})
}

func TestAWriteThatIsTrimmedBeforeItsReplyIsNotMadeTwice(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		frozen, other := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		frozen.must(ops(add("A/1", `{"n":0}`)))
		frozen.spy.nextCommits(func(send func() error) error {
			err := send()
			other.trimAll("A/1")
			return errors.Join(err, store.ErrUnknown)
		})
		frozen.refuses(ledger.ErrOutcomeUnknown, ops(bump("A/1", "1")))
		other.wantRecord("A/1", strong, `1 {"n":1}`)
	})
}

func TestWithoutAWarehouseOnlyTheTrimmedPastIsUnavailable(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		s.must(keyed("first", add("A/1", `{"n":0}`), add("A/1/B/1", `{}`)))
		for range 9 {
			s.must(ops(bump("A/1", "1")))
		}
		s.trimAll("A/1")
		s.wantRecord("A/1", ledger.GetOptions{Rev: new(int64(8))}, "unavailable")
		s.refuses(ledger.ErrUnavailable, keyed("first", add("A/1", `{"n":0}`), add("A/1/B/1", `{}`)))
		s.refuses(ledger.ErrUnavailable, ops(ledger.Op{Op: ledger.Undo, Key: "A/1", Rev: ledger.AnyLive()}))

		// A read that is overtaken winds back to a revision whose commit is long gone.
		writer := startServer(t, shared, Options{})
		s.spy.interruptRead(entity.Record, func() { writer.must(ops(bump("A/1", "1"), bump("A/1", "1"))) })
		if tree, err := s.Tree(t.Context(), "A/1"); err != nil || string(tree.Records[0].Doc) != `{"n":9}` {
			t.Errorf("got %+v, %v", tree, err)
		}
		s.must(ops(ledger.Op{Op: ledger.Undo, Key: "A/1", Rev: ledger.AnyLive(), ToRev: new(int64(9))}))
		s.wantRecord("A/1", strong, `12 {"n":9}`)
	})
}
