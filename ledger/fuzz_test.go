package ledger_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func FuzzKeyHasOneSpelling(f *testing.F) {
	for _, seed := range []string{"A/1", "a_1/x y/B/日本", "A/a%2Fb%25", "A/%2f", "A/%252F/B/..", "A/1/B", "A/\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := ledger.NewKey("A", text); got.ID() != text || got.Group() != got {
			t.Errorf("the id %q became the key %q", text, got)
		}
		key := ledger.Key(text)
		if err := key.Validate(); err != nil {
			if !errors.Is(err, ledger.ErrInvalid) {
				t.Errorf("%q: %v is not ErrInvalid", text, err)
			}
			return
		}
		root := key
		for ; root.Parent() != ""; root = root.Parent() {
			if parent := root.Parent(); parent.Validate() != nil || parent.Child(root.Kind(), root.ID()) != root || !key.Within(parent) {
				t.Fatalf("%q is not made of %q, %q and %q", root, parent, root.Kind(), root.ID())
			}
		}
		if root != key.Group() || root != ledger.NewKey(root.Kind(), root.ID()) || strings.Count(string(root), "/") != 1 {
			t.Errorf("%q has the group %q, and the root %q", key, key.Group(), root)
		}
	})
}
