package schema

import (
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// MaxTargets bounds the keys that one record has in a field that is marked exists.
const MaxTargets = 1000

// Ref returns the kind that one of [Kind.References] leads to.
func (x *Index) Ref() *Kind { return x.Terms[0].Path[len(x.Terms[0].Path)-1].Ref }

// Targets returns the keys that a document has in the field of one of [Kind.References], in order and each once.
// It leaves out what is no key of the ref's kind.
func (x *Index) Targets(doc []byte) (keys []ledger.Key) {
	values, path := [][]byte{doc}, x.Terms[0].Path
	for _, f := range path {
		var inner [][]byte
		for _, object := range values {
			if value := ValueAt(object, []*Field{f}); f.List && canon.IsArray(value) {
				inner = append(inner, canon.Items(value)...)
			} else if !f.List && value != nil {
				inner = append(inner, value)
			}
		}
		values = inner
	}
	for _, value := range values {
		if _, fits := path[len(path)-1].measure(value); fits {
			keys = append(keys, ledger.Key(canon.Text(value)))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Rank counts the other kinds that need this one, by needs parent or exists, directly or not. So a kind
// has a higher rank than any that needs it, unless the need is mutual. A nil kind has 0.
func (k *Kind) Rank() int {
	if k == nil {
		return 0
	}
	return k.rank
}

func (k *Kind) countNeeders() int {
	seen := map[*Kind]bool{}
	var visit func(*Kind)
	visit = func(needed *Kind) {
		if seen[needed] {
			return
		}
		seen[needed] = true
		for _, x := range needed.NeededBy {
			visit(x.Kind)
		}
		for _, child := range needed.Children {
			if child.NeedsParent() {
				visit(child)
			}
		}
	}
	visit(k)
	return len(seen) - 1
}
