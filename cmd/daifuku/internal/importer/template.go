package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

var placeholder = regexp.MustCompile(`\{[^{}]+\}`)

// Template makes a row's key from its fields, as in Customer/{customer_id}/Order/{order_id}.
type Template struct {
	text   string
	fields []string
}

// ParseTemplate checks that the template gives keys.
func ParseTemplate(text string) (*Template, error) {
	t := &Template{text: text}
	for _, match := range placeholder.FindAllString(text, -1) {
		t.fields = append(t.fields, match[1:len(match)-1])
	}
	sample := placeholder.ReplaceAllString(text, "x")
	if len(t.fields) == 0 || strings.ContainsAny(sample, "{}") || ledger.Key(sample).Validate() != nil {
		return nil, errors.New("a key template is kind/id pairs with a field's name in braces, such as Customer/{customer_id}")
	}
	return t, nil
}

// hasFixedKinds reports whether only ids come from the row.
func (t *Template) hasFixedKinds() bool {
	for pair := range slices.Chunk(strings.Split(placeholder.ReplaceAllString(t.text, "{"), "/"), 2) {
		if strings.Contains(pair[0], "{") {
			return false
		}
	}
	return true
}

// key fills the template in.
func (t *Template) key(value func(field string) string) (_ ledger.Key, err error) {
	key := ledger.Key(placeholder.ReplaceAllStringFunc(t.text, func(match string) string {
		id := value(match[1 : len(match)-1])
		if id == "" {
			err = fmt.Errorf("the key needs %s, which is empty or missing", match)
		}
		return ledger.EscapeID(id)
	}))
	if err != nil {
		return "", err
	}
	return key, key.Validate()
}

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

// target is a field that a column can fill, with its name and its name in SQL as loosely gives them.
type target struct {
	sheet.Column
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
	b, all := binding{kind: k, paths: make([][]*schema.Field, len(t.names))}, targets(k)
	filledBy := map[string]int{}
	for _, matches := range []func(name, loose string, to target) bool{
		func(name, _ string, to target) bool { return name == to.Name },
		func(_, loose string, to target) bool { return loose == to.loose || loose == to.looseInSQL },
		func(_, loose string, to target) bool {
			return len(to.Path) == 1 && slices.ContainsFunc(to.Path[0].Was, func(former string) bool { return loose == loosely(former) })
		},
		func(_, loose string, to target) bool {
			return to.Path[len(to.Path)-1].Type == schema.Ref && loose == to.loose+"id"
		},
	} {
		for i, column := range t.names {
			if b.paths[i] != nil || t.ignored[i] || column == "" {
				continue
			}
			name, loose := t.text(column), loosely(t.text(column))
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
				b.paths[i], filledBy[found[0].Name] = found[0].Path, i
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
		var sqlNames []string
		for _, step := range c.Path {
			sqlNames = append(sqlNames, step.SQLName())
		}
		all = append(all, target{c, loosely(c.Name), loosely(strings.Join(sqlNames, "_"))})
	}
	return all
}

func (b binding) unknown(column string) error {
	return fmt.Errorf("%s has no field for the column %q; %s", b.kind.Name, column,
		suggest.Hint(column, b.names, "add one to the schema, or leave the column out with --ignore"))
}
