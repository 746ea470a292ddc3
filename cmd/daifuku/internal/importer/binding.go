package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// binding says which field of one kind each column fills.
type binding struct {
	kind *schema.Kind
	// paths has an entry a column, which is nil if it fills none.
	paths [][]*schema.Field
	// members are the names along those paths.
	members [][]string
	// names are the fields' own.
	names []string
	// lacking is set if a required field has no column.
	lacking error
	err     error
}

// target is a field that a column can fill, with its name and its name in SQL as [cell.Loosely] gives them.
type target struct {
	sheet.Column
	members           []string
	loose, looseInSQL string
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
	b, all := binding{kind: k, paths: make([][]*schema.Field, len(t.names)), members: make([][]string, len(t.names))}, targets(k)
	filledBy := map[string]int{}
	for _, matches := range []func(name, loose string, to target) bool{
		func(name, _ string, to target) bool { return name == to.Name },
		func(name, _ string, to target) bool { return name == strings.Join(to.members, ".") },
		func(_, loose string, to target) bool { return loose == to.loose || loose == to.looseInSQL },
		func(_, loose string, to target) bool {
			return len(to.Path) == 1 && slices.ContainsFunc(to.Path[0].Was, func(former string) bool { return loose == cell.Loosely(former) })
		},
		func(_, loose string, to target) bool {
			return to.Path[len(to.Path)-1].Type == schema.Ref && loose == to.loose+"id"
		},
	} {
		for i, column := range t.names {
			if b.paths[i] != nil || t.ignored[i] || column == "" {
				continue
			}
			name, loose := t.text(column), cell.Loosely(t.text(column))
			found := slices.DeleteFunc(slices.Clone(all), func(to target) bool { return !matches(name, loose, to) })
			if len(found) == 0 {
				continue
			}
			switch other, filled := filledBy[found[0].Name]; {
			case len(found) > 1:
				b.err = fmt.Errorf("the column %q could be the field %q or %q; spell it as the one that it is", column, found[0].Name, found[1].Name)
			case filled && !t.inKey[i]:
				b.err = fmt.Errorf("the columns %q and %q would both fill the field %q", t.names[other], column, found[0].Name)
			case !filled:
				b.paths[i], b.members[i], filledBy[found[0].Name] = found[0].Path, found[0].members, i
			}
		}
	}
	for _, to := range all {
		b.names = append(b.names, to.Name)
		if _, filled := filledBy[to.Name]; !filled && !slices.ContainsFunc(to.Path, func(f *schema.Field) bool { return !f.MustBeGiven() }) {
			b.lacking = fmt.Errorf("%s requires %q, and the header has no such column", k.Name, to.Name)
		}
	}
	return b
}

func targets(k *schema.Kind) (all []target) {
	for _, c := range sheet.Columns(k) {
		var names, sqlNames []string
		for _, step := range c.Path {
			names, sqlNames = append(names, step.Name), append(sqlNames, step.SQLName())
		}
		all = append(all, target{c, names, cell.Loosely(strings.Join(names, ".")), cell.Loosely(strings.Join(sqlNames, "_"))})
	}
	return all
}

func (b binding) unknown(column string) error {
	return fmt.Errorf("%s has no field for the column %q; %s", b.kind.Name, column,
		suggest.Hint(column, b.names, "add one to the schema, or leave the column out with --ignore"))
}
