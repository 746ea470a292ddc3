package search

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Finder is one side's answer to a search. Unless within is nil, it keeps to what is at and beneath those keys and collections.
type Finder func(ctx context.Context, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error)

// Test is how a condition compares, as a query string spells it.
type Test string

// The tests.
const (
	Where  Test = "where"
	GT     Test = "gt"
	GTE    Test = "gte"
	LT     Test = "lt"
	LTE    Test = "lte"
	Prefix Test = "prefix"
)

// Tests lists them all.
var Tests = []Test{Where, GT, GTE, LT, LTE, Prefix}

// in returns the options' map for a test, or nil for a word that is none.
func (t Test) in(o *ledger.FindOptions) *map[string]string {
	if i := slices.Index(Tests, t); i >= 0 {
		return []*map[string]string{&o.Where, &o.GT, &o.GTE, &o.LT, &o.LTE, &o.Prefix}[i]
	}
	return nil
}

// Condition holds a field to the value that a text stands for.
type Condition struct {
	Test        Test
	Field, Text string
}

// String returns its name in a query string, such as gte.placed.
func (c Condition) String() string { return string(c.Test) + "." + c.Field }

// Conditions lists those of a search, always in the same order.
func Conditions(o ledger.FindOptions) (all []Condition) {
	for _, test := range Tests {
		texts := *test.in(&o)
		for _, field := range slices.Sorted(maps.Keys(texts)) {
			all = append(all, Condition{test, field, texts[field]})
		}
	}
	return all
}

// Set takes a parameter such as gte.placed or sort. It returns false if that is neither a condition nor the order, or was set before.
func Set(o *ledger.FindOptions, name, text string) bool {
	if name == "sort" && o.Sort == nil {
		o.Sort = strings.Split(text, ",")
		for i := range o.Sort {
			o.Sort[i] = strings.TrimSpace(o.Sort[i])
		}
		return true
	}
	test, field, dotted := strings.Cut(name, ".")
	texts := Test(test).in(o)
	if !dotted || texts == nil {
		return false
	} else if *texts == nil {
		*texts = map[string]string{}
	}
	_, repeated := (*texts)[field]
	(*texts)[field] = text
	return !repeated
}

// Parameters spells a search's conditions, its order and its cursor.
func Parameters(o ledger.FindOptions) url.Values {
	values := url.Values{}
	for _, c := range Conditions(o) {
		values.Set(c.String(), c.Text)
	}
	if len(o.Sort) > 0 {
		values.Set("sort", strings.Join(o.Sort, ","))
	}
	if o.After != "" {
		values.Set("after", string(o.After))
	}
	return values
}

// Spell returns the Find of a [ledger.Span].
func Spell(kind string, o ledger.FindOptions) string { return kind + "?" + Parameters(o).Encode() }

// Parse is the inverse of [Spell]. It passes over the parameters that do not choose records.
func Parse(span ledger.Span) (kind string, o ledger.FindOptions, _ error) {
	kind, query, _ := strings.Cut(span.Find, "?")
	values, err := url.ParseQuery(query)
	if err != nil || ledger.Collection(kind).Validate() != nil || strings.Contains(kind, "/") {
		return "", o, ledger.ErrInvalid.Errorf(`"find" is a kind and a query string, such as Order?where.status=open&sort=placed`)
	}
	o.Under, o.After = span.Path, ledger.Cursor(values.Get("after"))
	for name, texts := range values {
		if !slices.Contains([]string{"after", "limit", "strong", "under"}, name) && (len(texts) > 1 || !Set(&o, name, texts[0])) {
			return "", o, ledger.ErrInvalid.Errorf(`"find" has %.80q twice, or it is no parameter of a search`, name)
		}
	}
	return kind, o, o.Validate()
}

// SortField is a field that a search is in the order of.
type SortField struct {
	Name string
	// Path leads to it in a document. If no schema gives it a type, Type is empty and those fields have only names.
	Path       []*schema.Field
	Type       schema.Type
	Descending bool
}

// Order returns the fields that decide a search's order, so not those that it holds to one value. k may be nil.
func Order(k *schema.Kind, o ledger.FindOptions) (order []SortField) {
	for _, field := range o.Sort {
		name, descending := strings.CutPrefix(field, "-")
		if _, fixed := o.Where[name]; fixed {
			continue
		}
		next := SortField{Name: name, Path: typedPath(k, name), Descending: descending}
		if next.Path != nil {
			next.Type = next.Path[len(next.Path)-1].Type
		} else {
			next.Path = UntypedPath(k, name)
		}
		order = append(order, next)
	}
	return order
}

// UntypedPath has a field for each name between the dots. Those that lead into a json field are the kind's own, with any former names. k may be nil.
func UntypedPath(k *schema.Kind, field string) (path []*schema.Field) {
	var declared []*schema.Field
	if k != nil {
		declared = k.Fields
	}
	for name := range strings.SplitSeq(field, ".") {
		next := &schema.Field{Declaration: schema.Declaration{Name: name}}
		if i := slices.IndexFunc(declared, func(f *schema.Field) bool { return f.Name == name }); i >= 0 {
			next = declared[i]
		}
		path, declared = append(path, next), next.Fields
	}
	return path
}

// typedPath is nil unless the field has a type with an order.
func typedPath(k *schema.Kind, field string) []*schema.Field {
	if k == nil {
		return nil
	}
	if path := k.Lookup(field); path != nil && path[len(path)-1].Type != schema.JSON {
		return path
	}
	return nil
}

// Check refuses what is most likely a slip, rather than answer that nothing matches.
func Check(s *schema.Schema, kind string, o ledger.FindOptions) error {
	k, problem := s.Find(kind)
	if k == nil {
		return ledger.ErrInvalid.Errorf("%s", problem)
	}
	for _, c := range Conditions(o) {
		if problem := c.check(k); problem != "" {
			return ledger.ErrInvalid.Errorf("%.90s %s", c, problem)
		}
	}
	for _, field := range o.Sort {
		name := strings.TrimPrefix(field, "-")
		if path := typedPath(k, name); path != nil {
			problem = schema.Unsortable(path)
		} else {
			problem = k.CheckSearch(name, "")
		}
		if problem != "" {
			return ledger.ErrInvalid.Errorf("cannot sort by %.80s, which %s", name, problem)
		}
	}
	return nil
}

func (c Condition) check(k *schema.Kind) (problem string) {
	if path := typedPath(k, c.Field); path != nil && c.Test != Where {
		switch t := path[len(path)-1].Type; {
		case t == schema.String || t == schema.Enum || t == schema.Ref:
			return "" // a bound need not be a value
		case c.Test == Prefix && t != schema.Object:
			return "needs a text, and this field has the type " + string(t) + "; use gte and lt"
		}
	}
	return k.CheckSearch(c.Field, c.Text)
}

// BoundType is the type as which a condition's text is read. Only a value of an enum or a ref has a limit on its length.
func BoundType(t schema.Type) schema.Type {
	if t == schema.Enum || t == schema.Ref {
		return schema.String
	}
	return t
}
