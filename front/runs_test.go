package front

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Runs end within a transaction, within a batch and between them. Some documents are too large for a Commit, and some ids too long for a run.
func TestEveryRevisionAndIDIsFoundWhereverItLies(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s, rng := startServer(t, shared, Options{}), rand.New(rand.NewPCG(1, 2))
		docs, keys := []string{`{}`}, []ledger.Key(nil)
		s.must(ops(add("A/1/R/1", docs[0])))
		for len(docs) < 300 {
			var tx ledger.Transaction
			for range []int{1, 1, 2, 70}[rng.IntN(4)] {
				doc, id := fmt.Sprintf(`{"n":%d}`, len(docs)), fmt.Sprint(len(docs))
				if len(docs)%64 == 0 || len(docs) == 100 {
					doc, id = `{"s":"`+strings.Repeat("x", 300_000)+`"}`, id+strings.Repeat("y", 200)
				}
				docs, keys = append(docs, doc), append(keys, ledger.Collection("A/1/B").Key(id))
				tx.Ops = append(tx.Ops, update("A/1/R/1", int64(len(docs)-2), doc), add(keys[len(keys)-1], `{}`))
			}
			s.must(tx)
			s.must(ops(add("A/1/Other", `{}`)))
		}
		fresh := startServer(t, shared, Options{})
		history, err := fresh.History(t.Context(), "A/1/R/1", ledger.HistoryOptions{Limit: ledger.MaxPageSize})
		if err != nil || !slices.EqualFunc(history.Records, docs, func(r ledger.Record, doc string) bool { return string(r.Doc) == doc }) {
			t.Errorf("got %d of %d revisions, %v", len(history.Records), len(docs), err)
		}
		page, err := fresh.List(t.Context(), "A/1/B", ledger.ListOptions{Limit: ledger.MaxPageSize})
		if err != nil || !slices.EqualFunc(page.Records, keys, func(r ledger.Record, key ledger.Key) bool { return r.Key == key }) {
			t.Errorf("got %d of %d records, %v", len(page.Records), len(keys), err)
		}
		if faults := fresh.inspect(); faults != "" {
			t.Error(faults)
		}
	})
}

func TestAnUndoReachesPastARunThatItsOwnBatchCompleted(t *testing.T) {
	t.Parallel()
	s := startServer(t, sharedStore(t, t.TempDir()), Options{})
	s.must(ops(add("A/1", `{"n":0}`)))
	s.must(ops(slices.Repeat([]ledger.Op{bump("A/1", "1")}, 60)...))
	held, release := s.spy.holdNextCommit()
	waits := []func() (ledger.Result, error){s.later(t.Context(), ops(bump("A/1", "1")))}
	<-held
	waits = append(waits, s.queue(t.Context(), ops(slices.Repeat([]ledger.Op{bump("A/1", "1")}, 10)...)))
	for _, rev := range []int64{65, 5} {
		waits = append(waits, s.queue(t.Context(), ops(ledger.Op{Op: ledger.Undo, Key: "A/1", Rev: ledger.AnyLive(), ToRev: &rev})))
	}
	release()
	for _, wait := range waits {
		_, err := wait()
		testenv.Check(t, err)
	}
	s.wantRecord("A/1", ledger.GetOptions{Rev: new(int64(72))}, `72 {"n":65}`)
	s.wantRecord("A/1", strong, `73 {"n":5}`)
}
