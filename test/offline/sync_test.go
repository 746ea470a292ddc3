package offline_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestWritesWaitForTheNetworkAndApplyOnce(t *testing.T) {
	inGoAndBrowser(t, func(t *testing.T, w *world) {
		group := ledger.NewKey("A", "a/b 100% é?")
		w.write(add(group, `{"big":9007199254740993,"price":1.10,"stock":{"red":0.1},"__proto__":1}`))
		d := w.device(group)
		d.connect(dropped)
		d.must(patch(group, `{"note":"x"}`), increment(group, "stock.red", "0.20"))
		d.must(increment(group, "n", "1"))
		child := d.must(add(group+"/B", `{}`))
		const want = `{"__proto__":1,"big":9007199254740993,"n":1,"note":"x","price":1.10,"stock":{"red":0.30}}`
		for _, f := range []fate{dropped, replyLost, replyLost} {
			d.connect(f)
			if _, err := d.sync(); !errors.Is(err, ledger.ErrUnavailable) && !errors.Is(err, ledger.ErrOutcomeUnknown) {
				t.Fatalf("got %v", err)
			}
			d.restart()
			d.wantDoc(group, want)
		}
		d.connect(delivered)
		d.mustSync()
		w.wantDoc(group, want)
		got, err := d.list(group.Collection("B"))
		if err != nil || len(got) != 1 || got[0].Key != child.Key || child.Rev >= 0 || got[0].Rev != 0 || got[0].Seq != 1 || got[0].Commit != 4 {
			t.Errorf("%+v became %+v, %v", child, got, err)
		}
		if page, err := w.front.Changes(t.Context(), group, ledger.ChangesOptions{Since: 3}); err != nil || len(page.Commits) != 1 || page.Commits[0].Actor != "日 100%" {
			t.Errorf("got %+v, %v", page, err)
		}
	})
}

func TestCopyRefusesAtOnceWhatItCan(t *testing.T) {
	inGoAndBrowser(t, func(_ *testing.T, w *world) {
		w.write(add("A/1", `{"n":1}`), add("A/1/B/gone", `{}`), ledger.Op{Op: ledger.Delete, Key: "A/1/B/gone", Rev: ledger.Rev(0)})
		d := w.device("A/1")
		d.refuses(ledger.ErrExists, add("A/1", `{}`))
		d.refuses(ledger.ErrExists, add("A/1/B/gone", `{}`))
		d.refuses(ledger.ErrDeleted, patch("A/1/B/gone", `{}`))
		d.refuses(ledger.ErrNotFound, patch("A/1", `{"n":5}`), patch("A/1/B/none", `{}`))
		d.refuses(ledger.ErrUnavailable, patch("A/2", `{}`))
		d.refuses(ledger.ErrGuardFailed, increment("A/1", "n", "-1.5"))
		d.refuses(ledger.ErrRevisionMismatch, update(&ledger.Record{Key: "A/1", Rev: 3}, `{}`))
		d.refuses(ledger.ErrRevisionRequired, ledger.Op{Op: ledger.Delete, Key: "A/1"})
		d.refuses(ledger.ErrCrossGroup, patch("A/1", `{}`), add("A/2", `{}`))
		d.refuses(ledger.ErrTooLarge, slices.Repeat([]ledger.Op{add("A/1/B", `{"s":"`+strings.Repeat("x", 950_000)+`"}`)}, 4)...)
		d.refuses(ledger.ErrInvalid, add("A/1/B/..", `{}`))
		d.refuses(ledger.ErrInvalid, add("A/1/B/1", `[]`))
		d.refuses(ledger.ErrInvalid, ledger.Op{Op: ledger.Undo, Key: "A/1", Rev: ledger.Rev(0)})
		d.wantDoc("A/1", `{"n":1}`)
		d.wantDoc("A/2", "unavailable")
		d.mustSync()
		d.wantConflicts()
	})
}

func TestConflictHasBothVersionsAndHoldsWhatBuildsOnIt(t *testing.T) {
	inGoAndBrowser(t, func(t *testing.T, w *world) {
		w.write(add("A/1", `{"by":"nobody"}`))
		d := w.device("A/1")
		first := d.must(patch("A/1", `{"by":"me"}`))
		// This expects revision 1, which the server will have too.
		second := d.must(update(first, `{"by":"me again"}`))
		d.must(add("A/1/B/1", `{}`))
		w.write(patch("A/1", `{"by":"them"}`))
		if report := d.mustSync(); report.Applied != 1 || len(report.Conflicts) != 2 {
			t.Errorf("got %+v", report)
		}
		d.restart()
		conflicts := d.wantConflicts(`revision_mismatch: {"by":"me"} against {"by":"them"}`, `revision_mismatch: {"by":"me again"} against {"by":"them"}`)
		d.wantDoc("A/1", `{"by":"them"}`)
		d.refuses(ledger.ErrRevisionMismatch, update(first, `{}`))
		d.refuses(ledger.ErrRevisionMismatch, update(second, `{}`))

		if err := d.resolve(conflicts[1], add("A/1", `{}`)); !errors.Is(err, ledger.ErrExists) {
			t.Errorf("got %v", err)
		}
		testenv.Check(t, errors.Join(d.resolve(conflicts[0]), d.resolve(conflicts[1], update(conflicts[1].Versions[0].Theirs, `{"by":"both"}`))))
		d.mustSync()
		d.wantConflicts()
		w.wantDoc("A/1", `{"by":"both"}`)
	})
}

func TestRecordReadBeforeASyncStillNamesItsRevision(t *testing.T) {
	inGoAndBrowser(t, func(_ *testing.T, w *world) {
		d := w.device()
		added := d.must(add("A/1", `{"n":0}`))
		d.mustSync()
		d.must(update(added, `{"n":10}`))
		counted := d.must(increment("A/1", "n", "1"))
		d.connect(replyLost)
		_, _ = d.sync()
		w.write(increment("A/1", "n", "100"))
		d.connect(delivered)
		d.mustSync()
		d.wantDoc("A/1", `{"n":111}`)
		d.refuses(ledger.ErrRevisionMismatch, update(counted, `{}`))

		d.must(increment("A/1", "n", "1"), ledger.Op{Op: ledger.Update, Key: "A/1", Rev: ledger.AnyLive(), Doc: []byte(`{}`)})
		w.write(increment("A/1", "n", "100"))
		d.mustSync()
		w.wantDoc("A/1", `{"n":211}`)
	})
}

func TestErasureReachesRecordsQueuedWritesAndConflicts(t *testing.T) {
	inGoAndBrowser(t, func(t *testing.T, w *world) {
		const doc = `{"name":"private-7f3a"}`
		w.write(add("A/1", `{}`), add("A/1/B/1", doc), add("A/1/B/1/C/1", doc))
		d := w.device("A/1")
		d.must(patch("A/1/B/1/C/1", `{"n":1}`))
		w.write(patch("A/1/B/1/C/1", `{"n":2}`))
		d.mustSync()
		d.must(add("A/1/B/1/C/2", doc))
		d.must(patch("A/1", `{"kept":true}`))
		if !strings.Contains(d.stored(), "private-7f3a") {
			t.Fatal("the search cannot find it")
		}
		_, err := w.front.Erase(t.Context(), "A/1/B/1", ledger.EraseOptions{Subtree: true})
		testenv.Check(t, err)
		d.mustSync()
		d.wantDoc("A/1/B/1", "erased")
		d.wantConflicts("erased:  against ", "erased:  against ")
		w.wantDoc("A/1/B/1/C/2", "not_found")
		w.wantDoc("A/1", `{"kept":true}`)
		if strings.Contains(d.stored(), "private-7f3a") {
			t.Error("the copy still holds it")
		}

		// A new copy meets that erasure only in history.
		late := w.device()
		late.must(add("A/1/B/1/C/3", `{}`))
		late.mustSync()
		w.wantDoc("A/1/B/1/C/3", `{}`)
	})
}

func TestAnErasureOfPersonalFieldsLeavesTheRestOfAQueuedWrite(t *testing.T) {
	inGoAndBrowser(t, func(t *testing.T, w *world) {
		_, err := w.front.ApplySchema(t.Context(), testenv.Schema(t, "A\n  n: decimal\n  people[]\n    \"e-mail\": string personal\n  B\n    name: string personal"), ledger.Origin{})
		testenv.Check(t, err)
		const people = `"people":[{"e-mail":"private-7f3a"}]}`
		w.write(add("A/1", `{"n":1,`+people), add("A/1/B/1", `{"name":"private-7f3a"}`), ledger.Op{Op: ledger.Delete, Key: "A/1/B/1", Rev: ledger.AnyLive()})
		d := w.device("A/1")
		d.must(patch("A/1", `{"n":2.50,`+people))
		d.must(add("A/1/B/2", `{}`))
		_, err = w.front.Erase(t.Context(), "A/1", ledger.EraseOptions{Personal: true, Subtree: true})
		testenv.Check(t, err)
		d.mustSync()
		d.wantDoc("A/1/B/1", "deleted")
		d.wantConflicts(`erased: {"n":2.50,"people":[{}]} against {"n":1,"people":[{}]}`)
		w.wantDoc("A/1/B/2", `{}`)
		if strings.Contains(d.stored(), "private-7f3a") {
			t.Error("the copy still holds it")
		}
	})
}

func TestNewEpochReachesTheCopy(t *testing.T) {
	inGoAndBrowser(t, func(t *testing.T, w *world) {
		house, err := warehouse.Open(testenv.Postgres(t).URL)
		testenv.Check(t, err)
		defer house.Close()
		w.write(add("A/1", `{"v":"old"}`), add("A/1/B/1", `{}`))
		testenv.Check(t, replicator.New(w.front, house, replicator.Options{Logger: quiet}).Drain(t.Context()))
		d := w.device("A/1")
		d.must(patch("A/1", `{"v":"never shipped"}`))
		d.mustSync()
		d.must(patch("A/1", `{"v":"builds on that"}`))
		d.must(patch("A/1/B/1", `{"v":"sound"}`))

		restored := openFront(t)
		_, err = replicator.New(restored, house, replicator.Options{Logger: quiet}).Restore(t.Context(), replicator.RestoreOptions{})
		testenv.Check(t, err)
		w.serve(restored)
		w.write(patch("A/1", `{"v":"another revision 1"}`))
		d.mustSync()
		d.wantDoc("A/1", `{"v":"another revision 1"}`)
		w.wantDoc("A/1/B/1", `{"v":"sound"}`)
		d.wantConflicts(`revision_mismatch: {"v":"builds on that"} against {"v":"another revision 1"}`,
			`revision_mismatch: {"v":"never shipped"} against {"v":"another revision 1"}`)

		w.serve(openFront(t))
		d.must(add("A/1/B/2", `{}`))
		if _, err := d.sync(); err == nil || !strings.Contains(err.Error(), "this is a copy of ledger") {
			t.Errorf("another ledger gives %v", err)
		}
		w.wantDoc("A/1/B/2", "not_found")
	})
}

func TestLongHistoryComesInPages(t *testing.T) {
	inGoAndBrowser(t, func(_ *testing.T, w *world) {
		for range 4 {
			w.write(add("A/1/B", `{"s":"`+strings.Repeat("x", 900_000)+`"}`))
		}
		w.write(add("A/1", `{}`))
		w.device("A/1").wantDoc("A/1", `{}`)
	})
}

func TestANewCopyStartsFromTheState(t *testing.T) {
	inGoAndBrowser(t, func(t *testing.T, w *world) {
		db := testenv.Postgres(t)
		house, err := warehouse.Open(db.URL)
		testenv.Check(t, err)
		w.write(add("A/1", `{"v":1}`), add("A/1/B/kept", `{}`), add("A/1/B/gone", `{}`))
		w.write(patch("A/1", `{"v":2}`), ledger.Op{Op: ledger.Delete, Key: "A/1/B/gone", Rev: ledger.Rev(0)})
		r := replicator.New(w.front, house, replicator.Options{Logger: quiet})
		testenv.Check(t, r.Drain(t.Context()))
		_, err = r.Trim(t.Context(), ledger.TrimOptions{Before: time.Now(), Force: true})
		testenv.Check(t, errors.Join(err, house.Close())) // so that reading the history would fail
		w.write(patch("A/1", `{"v":"never shipped"}`))

		d := w.device("A/1")
		d.wantDoc("A/1", `{"v":"never shipped"}`)
		d.refuses(ledger.ErrExists, add("A/1/B/gone", `{}`))

		// A write that was queued before the first sync still meets an erasure that it did not know of.
		early := w.device()
		early.must(add("A/1/C/1", `{"name":"private"}`))
		time.Sleep(2 * time.Millisecond) // a browser's clock shows no less
		_, err = w.front.Erase(t.Context(), "A/1/C/1", ledger.EraseOptions{EvenIfAbsent: true})
		testenv.Check(t, err)
		early.mustSync()
		early.wantConflicts("erased:  against ")
		early.wantDoc("A/1/B/kept", `{}`)

		// A restore takes only the record that it has lost.
		house, err = warehouse.Open(db.URL)
		testenv.Check(t, err)
		defer house.Close()
		restored := openFront(t)
		_, err = replicator.New(restored, house, replicator.Options{Logger: quiet}).Restore(t.Context(), replicator.RestoreOptions{})
		testenv.Check(t, err)
		w.serve(restored)
		d.mustSync()
		d.wantConflicts(`revision_mismatch: {"v":"never shipped"} against {"v":2}`)
	})
}
