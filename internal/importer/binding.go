package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// binding says which field of one kind each column fills.
type binding struct {
	kind *schema.Kind
	// paths has an entry a column, which is nil if it fills none.
	paths [][]*schema.Field
	// names are the fields' own.
	names []string
	// lacking is set if a required field has no column.
	lacking error
	err     error
}

// target is a field that a column can fill.
type target struct {
	path          []*schema.Field
	name, sqlName string
}

func (t *table) bind(key ledger.Key) (binding, error) {
	k, problem := t.schema.KindOf(key)
	if k == nil {
		return binding{}, errors.New(problem)
	}
	b, known := t.bindings[k]
	if !known {
		b = t.newBinding(k)
		t.bindings[k] = b
	}
	return b, b.err
}

// newBinding matches exact names first, so that a looser match can never take a field from them.
func (t *table) newBinding(k *schema.Kind) binding {
	b, all := binding{kind: k, paths: make([][]*schema.Field, len(t.names))}, targets(nil, k.Fields)
	filledBy := map[string]int{}
	for _, matches := range []func(column string, to target) bool{
		func(column string, to target) bool { return column == to.name },
		func(column string, to target) bool {
			return loosely(column) == loosely(to.name) || loosely(column) == loosely(to.sqlName)
		},
		func(column string, to target) bool {
			return to.path[len(to.path)-1].Type == schema.Ref && loosely(column) == loosely(to.name)+"id"
		},
	} {
		for i, column := range t.names {
			if b.paths[i] != nil || t.ignored[i] || column == "" {
				continue
			}
			found := slices.DeleteFunc(slices.Clone(all), func(to target) bool { return !matches(t.text(column), to) })
			if len(found) == 0 {
				continue
			}
			switch other, filled := filledBy[found[0].name]; {
			case len(found) > 1:
				b.err = fmt.Errorf("the column %q could be the field %q or %q; spell it as the one that it is", column, found[0].name, found[1].name)
			case filled && !t.inKey[i]:
				b.err = fmt.Errorf("the columns %q and %q would both fill the field %q", t.names[other], column, found[0].name)
			case !filled:
				b.paths[i], filledBy[found[0].name] = found[0].path, i
			}
		}
	}
	for _, to := range all {
		b.names = append(b.names, to.name)
		if _, filled := filledBy[to.name]; !filled && !slices.ContainsFunc(to.path, func(f *schema.Field) bool { return !f.Required }) {
			b.lacking = fmt.Errorf("%s requires %q, and the header has no such column", k.Name, to.name)
		}
	}
	return b
}

func targets(above, fields []*schema.Field) (all []target) {
	for _, f := range fields {
		path := append(slices.Clone(above), f)
		if f.Type == schema.Object && !f.List {
			all = append(all, targets(path, f.Fields)...)
			continue
		}
		var names, sqlNames []string
		for _, step := range path {
			names, sqlNames = append(names, step.Name), append(sqlNames, step.SQLName())
		}
		all = append(all, target{path, strings.Join(names, "."), strings.Join(sqlNames, "_")})
	}
	return all
}

func (b binding) unknown(column string) error {
	return fmt.Errorf("%s has no field for the column %q; %s", b.kind.Name, column,
		suggest.Hint(column, b.names, "add one to the schema, or leave the column out with --ignore"))
}
