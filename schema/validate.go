package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Violations returns all that is wrong with a canonical document as a key's first,
// up to [ledger.MaxViolations]. Null counts as a missing field.
func (s *Schema) Violations(key ledger.Key, doc []byte) []ledger.Violation {
	return s.Judge(Write{Key: key, After: s.Complete(Write{Key: key, After: doc})})
}

// KindOf returns the kind of a key, or else why the schema has no place for the key.
func (s *Schema) KindOf(key ledger.Key) (_ *Kind, problem string) {
	k, problem := s.Find(key.Kind())
	if k != nil && !k.owns(key) {
		return nil, fmt.Sprintf("a key of the kind %s must look like %s", k.Name, k.KeyShape())
	}
	return k, problem
}

// CheckCollection returns why the schema has no place for a collection's records.
func (s *Schema) CheckCollection(collection ledger.Collection) (problem string) {
	_, problem = s.KindOf(collection.Key("-"))
	return problem
}

// Find is [Schema.Kind] with a message for a kind that the schema lacks.
func (s *Schema) Find(name string) (_ *Kind, problem string) {
	if k := s.byName[name]; k != nil {
		return k, ""
	}
	return nil, fmt.Sprintf("the schema has no kind %.80s%s", name, hint(name, namesOf(s.Kinds())))
}

// CheckSearch returns why no record of k could have this text in a field, or in a part of a json field.
func (k *Kind) CheckSearch(field, text string) (problem string) {
	for name := field; ; {
		if path := k.Lookup(name); path != nil {
			switch f := path[len(path)-1]; {
			case f.Type == JSON:
				return ""
			case name != field:
				return "is not in the schema" + hint(field[len(name)+1:], namesOf(f.Fields))
			case f.Type == Object:
				return "is an object; name a field in it, such as " + field + "." + f.Fields[0].Name
			default:
				// Bounds are left out, since older records may lie beyond them.
				return f.plain().Check(f.FromText(text))
			}
		}
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 {
			return "is not in the schema" + hint(name, namesOf(k.Fields))
		}
		name = name[:dot]
	}
}

// HoldsNumber reports whether a field, named as for an increment, is an int or a decimal.
func (s *Schema) HoldsNumber(key ledger.Key, field string) bool {
	if k := s.byName[key.Kind()]; k != nil {
		if path := k.Lookup(field); path != nil {
			return path[len(path)-1].Type == Int || path[len(path)-1].Type == Decimal
		}
	}
	return false
}

func (k *Kind) owns(key ledger.Key) bool {
	for ; k != nil && key != ""; k, key = k.Parent, key.Parent() {
		if key.Kind() != k.Name {
			return false
		}
	}
	return k == nil && key == ""
}

func hint(typed string, names []string) string {
	if h := suggest.Hint(typed, names, ""); h != "" {
		return "; " + h
	}
	return ""
}

// maxHints keeps a document full of unknown names from costing a search for each.
const maxHints = 20

type validation struct {
	key ledger.Key
	// path leads to the value in hand. It is spelt out only for a violation.
	path  []step
	found []ledger.Violation
}

// step is a member's name or, if index is not negative, a list's item.
type step struct {
	name  string
	index int
}

// PathName spells a name as it stands in a path such as lines[0].price.
func PathName(name string) string {
	if name == "" || strings.ContainsAny(name, `.[]"`) {
		return quote(name)
	}
	return name
}

func (v *validation) full() bool { return len(v.found) >= ledger.MaxViolations }

func (v *validation) add(problem string) {
	if problem == "" || v.full() {
		return
	}
	var path strings.Builder
	for _, s := range v.path {
		if s.index >= 0 {
			fmt.Fprintf(&path, "[%d]", s.index)
		} else {
			fmt.Fprintf(&path, ".%s", PathName(s.name))
		}
	}
	v.found = append(v.found, ledger.Violation{Key: v.key, Path: strings.TrimPrefix(path.String(), "."), Problem: problem})
}

func (v *validation) within(s step, check func()) {
	if !v.full() {
		v.path = append(v.path, s)
		check()
		v.path = v.path[:len(v.path)-1]
	}
}

func isMissing(value []byte) bool { return value == nil || string(value) == canon.Null }

// object and those beneath it pass over a value that is the same as before, which may be nil.
func (v *validation) object(fields []*Field, value, before []byte) {
	values, strangers := byField(fields, value)
	had, hadStrangers := byField(fields, before)
	for i, f := range fields {
		// A personal field that the record is without may have been erased, and need not come back.
		if !f.Personal || !canon.IsObject(before) || !isMissing(values[i]) || !isMissing(had[i]) {
			v.within(step{f.Name, -1}, func() { v.field(f, values[i], had[i]) })
		}
	}
	if strangers == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(strangers)) {
		v.within(step{name, -1}, func() {
			switch {
			case canon.Equal(strangers[name], hadStrangers[name]):
			case slices.ContainsFunc(fields, func(f *Field) bool { return slices.Contains(f.Was, name) }):
				v.add("is a former name, and the field has another value under its present one")
			case len(v.found) < maxHints:
				v.add("is not in the schema" + hint(name, namesOf(fields)))
			default:
				v.add("is not in the schema")
			}
		})
	}
}

// byField returns each field's value in an object, and the members that are of no field.
func byField(fields []*Field, object []byte) (values [][]byte, strangers canon.Object) {
	values = make([][]byte, len(fields))
	// Comparing names spares a small object its map, but would be quadratic in a wide one.
	if len(fields) > 32 {
		strangers = canon.Members(object)
		for i, f := range fields {
			values[i] = strangers[f.Name]
			delete(strangers, f.Name)
		}
		return values, strangers
	}
	for quoted, value := range canon.EachMember(object) {
		name := canon.Text(quoted)
		if i := slices.IndexFunc(fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
			values[i] = value
		} else if strangers == nil {
			strangers = canon.Object{name: value}
		} else {
			strangers[name] = value
		}
	}
	return values, strangers
}

func (v *validation) field(f *Field, value, before []byte) {
	switch {
	case isMissing(value):
		if f.MustBeGiven() {
			v.add("is required")
		}
	case canon.Equal(value, before):
	case !f.List:
		v.item(f, value, before)
	case !canon.IsArray(value):
		v.add("must be a list, not " + excerpt(value))
	default:
		v.list(f, canon.Items(value), before)
	}
}

// list knows an item that has moved by its value, and one that was edited by its place.
func (v *validation) list(f *Field, items [][]byte, before []byte) {
	var had [][]byte
	if canon.IsArray(before) {
		had = canon.Items(before)
	}
	if !f.Items.admit(Int, strconv.Itoa(len(items))) && (before == nil || len(items) != len(had)) {
		v.add(fmt.Sprintf("must have %s items, not %d", f.Items.inWords(), len(items)))
	}
	unpaired := map[string]int{}
	for _, item := range had {
		unpaired[string(item)]++
	}
	for i, item := range items {
		var inPlace []byte
		if unpaired[string(item)] > 0 {
			unpaired[string(item)]--
			continue
		} else if i < len(had) {
			inPlace = had[i]
		}
		v.within(step{index: i}, func() { v.item(f, item, inPlace) })
	}
}

func (v *validation) item(f *Field, value, before []byte) {
	if f.Type == Object && canon.IsObject(value) {
		v.object(f.Fields, value, before)
	} else if problem := f.Check(value); problem != "" && !v.full() && !canon.Equal(value, before) {
		if v.add(problem); f.exceedsScale(value) {
			v.found[len(v.found)-1].Rule = lineOf([]*Field{f})
		}
	}
}
