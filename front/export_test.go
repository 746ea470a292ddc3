package front_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

func TestExportGivesEachLiveRecordOnceAndInSeqOrder(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, err := front.Open(t.Context(), location, front.Options{Timeout: time.Minute})
		testenv.Check(t, err)
		defer f.Close()
		// In the order of an export, and enough to end pages inside a collection and between groups.
		live := []ledger.Key{"A/1", "A/1/B/z", "A/1/B/a", "A/1/B/a/C/1"}
		for n := 2100; n > 0; n-- {
			live = append(live, ledger.Key(fmt.Sprint("A/1/D/", n)))
		}
		live = append(live, "A/1/E/1", "A/10/B/orphan")
		for n := range 1040 {
			if live = append(live, ledger.Key(fmt.Sprintf("B/%04d", n))); n%7 == 0 {
				live = append(live, live[len(live)-1]+"/C/1", live[len(live)-1]+"/D/1")
			}
		}
		write := func(ops ...ledger.Op) {
			_, err := f.Commit(t.Context(), ledger.Transaction{Ops: ops})
			testenv.Check(t, err)
		}
		var ops []ledger.Op
		for _, key := range append(slices.Clone(live), "A/1/B/gone", "A/gone") {
			if len(ops) == 200 || len(ops) > 0 && ops[0].Key.Group() != key.Group() {
				write(ops...)
				ops = nil
			}
			if ops = append(ops, ledger.Op{Op: ledger.Add, Key: key, Doc: []byte(`{}`)}); key.ID() == "gone" {
				ops = append(ops, ledger.Op{Op: ledger.Delete, Key: key, Rev: ledger.AnyLive()})
			}
		}
		write(ops...)

		for _, options := range []ledger.ExportOptions{{}, {Kind: "B"}, {Kind: "C"}, {Under: "A"}, {Under: "A/1"}, {Under: "A/1/B"}, {Under: "A/1/D"}, {Under: "A/1/B/a"}, {Under: "Z/1"}} {
			var got []ledger.Key
			for item, err := range typed.Export[json.RawMessage](t.Context(), f, options) {
				testenv.Check(t, err)
				got = append(got, item.Key)
			}
			want := slices.DeleteFunc(slices.Clone(live), func(key ledger.Key) bool {
				return !key.Within(options.Under) || options.Kind != "" && key.Kind() != options.Kind
			})
			if !slices.Equal(got, want) {
				t.Errorf("%+v: got %d keys, want %d: %.300s", options, len(got), len(want), fmt.Sprint(got))
			}
		}

		// A cursor must not lead out of the path that a token was checked against.
		page, err := f.Export(t.Context(), ledger.ExportOptions{})
		testenv.Check(t, err)
		if _, err := f.Export(t.Context(), ledger.ExportOptions{Under: "A/1/B", After: page.Next}); !errors.Is(err, ledger.ErrInvalid) {
			t.Errorf("another export's cursor: got %v", err)
		}
	})
}
