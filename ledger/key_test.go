package ledger_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestKeyValidity(t *testing.T) {
	longest := "A/" + strings.Repeat("x", ledger.MaxKeyBytes-2)
	for _, key := range []string{"A/1", "a_1/x y/B/日本", "A/a%2Fb%25", "A/...", "A/__x__", "A/é", longest} {
		if err := ledger.Key(key).Validate(); err != nil {
			t.Errorf("%q: %v", key, err)
		}
	}
	for _, key := range []string{
		"", "A", "A/", "/A/1", "A/1/", "A/1/B", "A//B/1", "1A/1", "_A/1", "A-B/1", "É/1", "A/.", "A/..", "A/a\x00", "A/a\n",
		"A/a\x7f", "A/a\u0085", "A/\xff", "A/\xed\xa0\x80", "A/50%", "A/%2f", "A/%41", "A%2F1/x", longest + "x",
	} {
		if err := ledger.Key(key).Validate(); !errors.Is(err, ledger.ErrInvalid) {
			t.Errorf("%q: got %v, want invalid", key, err)
		}
	}
}

func TestKeyParts(t *testing.T) {
	key := ledger.NewKey("Customer", "a/b").Child("Order", "50%2F")
	got := []string{string(key), string(key.Group()), string(key.Parent()), string(key.Siblings()), key.Kind(), key.ID(), string(key.Group().Parent())}
	want := []string{"Customer/a%2Fb/Order/50%252F", "Customer/a%2Fb", "Customer/a%2Fb", "Customer/a%2Fb/Order", "Order", "50%2F", ""}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFresher(t *testing.T) {
	type record = ledger.Record
	for name, tt := range map[string]struct{ fresh, stale record }{
		"a higher revision beats a delete":   {record{Rev: 3}, record{Rev: 2, End: ledger.Deleted}},
		"a higher revision beats an erasure": {record{Rev: 3}, record{Rev: 2, End: ledger.Deleted, Erased: true}},
		"at one revision, ended beats live":  {record{Rev: 2, End: ledger.Superseded}, record{Rev: 2}},
		"at one revision, erased wins":       {record{Rev: 2, End: ledger.Deleted, Erased: true}, record{Rev: 2, End: ledger.Deleted}},
	} {
		if !tt.fresh.Fresher(tt.stale) || tt.stale.Fresher(tt.fresh) || tt.fresh.Fresher(tt.fresh) {
			t.Errorf("%s: want %+v strictly fresher than %+v", name, tt.fresh, tt.stale)
		}
	}
}
