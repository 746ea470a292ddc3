package front

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type treeChanger func(context.Context, ledger.Key, ledger.Origin) (ledger.TreeChange, error)

func (s testServer) wantChange(change treeChanger, top ledger.Key, records int64, fault string) {
	s.tb.Helper()
	got, err := change(s.tb.Context(), top, ledger.Origin{})
	if got.Records != records || (err == nil) != (fault == "") || !strings.Contains(fmt.Sprint(err), fault) {
		s.tb.Errorf("%s: got %d records and %v, want %d and %q", top, got.Records, err, records, fault)
	}
}

func (s testServer) wantLive(top ledger.Key, want int) {
	s.tb.Helper()
	if tree, err := s.Tree(s.tb.Context(), top); len(tree.Records) != want {
		s.tb.Errorf("%s has %d live records, want %d: %v", top, len(tree.Records), want, err)
	}
}

func TestATreeIsDeletedAcrossCallsAndComesBackWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s, other := billingServer(t, shared), billingServer(t, shared)
		const top, customer = "Tenant/t", "Tenant/t/Customer/c"
		s.must(ops(add(top, `{}`), add(customer, `{}`), add(top+"/Product/early", `{}`), add(top+"/Product/between", `{}`), remove(top+"/Product/early")))
		s.must(ops(slices.Repeat([]ledger.Op{add(top+"/Invoice", `{"customer":"`+customer+`","total":1}`)}, 300)...))
		s.wantChange(s.UndoTree, top, 0, "has never been deleted")
		s.wantChange(s.DeleteTree, "Tenant/none", 0, "not_found")
		s.wantChange(s.DeleteTree, customer, 0, "exists")

		s.spy.nextCommits(func(send func() error) error { return send() }, func(func() error) error { return errors.New("the store is down") })
		s.wantChange(s.DeleteTree, top, 250, "another carries on")
		other.must(ops(put(top+"/Product/between", `{}`), remove(top+"/Product/between")))
		other.wantChange(other.DeleteTree, top, 52, "")
		other.wantChange(other.DeleteTree, top, 0, "")
		s.wantLive(top, 0)

		s.wantChange(s.UndoTree, top, 302, "")
		s.wantChange(s.UndoTree, top, 0, "")
		s.wantLive(top, 302)
		page, err := s.Changes(t.Context(), top, ledger.ChangesOptions{})
		if faults := faultsIn(t, page.Commits); err != nil || faults != nil {
			t.Error(faults, err)
		}
		s.must(ops(add(top+"/Invoice/z", `{"status":"issued","total":1}`)))
		s.wantChange(s.DeleteTree, top, 0, "keep unless status = draft")
		s.wantSound()
	})
}

func TestAnUndoTakesOnlyTheLatestDeletionAndWhatTheSchemaAllows(t *testing.T) {
	s := billingServer(t, sharedStore(t, t.TempDir()))
	const top = "Tenant/t"
	s.must(ops(add(top, `{}`), add(top+"/Product/old", `{}`)))
	s.wantChange(s.DeleteTree, top, 2, "")
	s.must(ops(put(top, `{}`), add(top+"/Customer/a", `{"email":"x"}`), add(top+"/Customer/b", `{}`), add(top+"/Product/new", `{}`),
		add(top+"/Invoice/a", `{"customer":"Tenant/t/Customer/a","total":1}`), add(top+"/Invoice/b", `{"customer":"Tenant/t/Customer/b","total":1}`)))
	s.wantChange(s.DeleteTree, top, 6, "")
	s.eraseAtOnce(top + "/Customer/b")
	s.must(ops(put(top, `{}`), add(top+"/Customer/rival", `{"email":"x"}`)))
	s.wantChange(s.UndoTree, top, 2, "not_unique: 2 of the records cannot come back")
	s.must(ops(remove(top + "/Customer/rival")))
	s.wantChange(s.UndoTree, top, 2, "")
	s.wantRecord(top+"/Product/old", strong, "deleted")
}

func TestATreeWhoseRecordsNeedEachOther(t *testing.T) {
	s := startServer(t, sharedStore(t, t.TempDir()), Options{Schema: testenv.Schema(t, "Ring\n  first: ref(Link) exists\n  Link\n    next: ref(Link) exists\n    needs parent")})
	ring := []ledger.Op{add("Ring/r", `{"first":"Ring/r/Link/0"}`)}
	for i := range 400 {
		ring = append(ring, add(ledger.Key(fmt.Sprint("Ring/r/Link/", i)), fmt.Sprintf(`{"next":"Ring/r/Link/%d"}`, (i+1)%400)))
	}
	s.must(ops(ring...))
	s.wantChange(s.DeleteTree, "Ring/r/Link/7", 0, "exists")
	s.wantChange(s.DeleteTree, "Ring/r", 401, "")
	s.wantChange(s.UndoTree, "Ring/r", 401, "")
	s.wantSound()
}

func TestListsAndTreesOfThePast(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := startServer(t, shared, Options{})
		show := func(records []ledger.Record) (text string) {
			for _, r := range records {
				text += fmt.Sprint(r.Key.ID(), string(r.Doc), r.End, " ")
			}
			return text
		}
		// read walks each way, by pages of two.
		read := func(at time.Time) (text string) {
			for _, collection := range []ledger.Collection{"A", "A/a/B"} {
				for _, descending := range []bool{false, collection != "A"} {
					for item, err := range typed.All[struct{}](t.Context(), s, collection, ledger.ListOptions{At: at, Limit: 2, Descending: descending}) {
						testenv.Check(t, err)
						text += show([]ledger.Record{item.Record})
					}
				}
			}
			tree, _ := s.TreeWith(t.Context(), "A/a", ledger.TreeOptions{At: at})
			return fmt.Sprint(text, show(tree.Records), tree.Commit)
		}
		then := map[time.Time]string{time.Now(): "0"}
		for _, tx := range []ledger.Transaction{
			ops(add("A/a/B/1", `{"n":1}`), add("A/a/B/2", `{}`)), ops(add("A/a", `{}`), bump("A/a/B/1", "1"), add("A/a/B/3", `{}`)),
			ops(remove("A/a/B/2"), bump("A/a", "1")), ops(add("A/a/B/4", `{}`), add("A/a/B/5", `{}`), put("A/a/B/2", `{"n":7}`)), ops(remove("A/a"), remove("A/a/B/5")),
		} {
			last := s.must(tx).Records[0]
			then[slices.MaxFunc([]time.Time{last.CreatedAt, last.EndedAt}, time.Time.Compare)] = read(time.Time{})
		}
		then[time.Now().Add(time.Hour)] = read(time.Time{})
		for at, want := range then {
			if got := read(at); got != want {
				t.Errorf("at %s: got %s, want %s", at, got, want)
			}
		}
	})
}
