package console

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// selection is the records that a table shows, or that its download has.
type selection struct {
	// path is a collection, or a kind under any parent.
	path ledger.Key
	kind string
	// declared is nil unless the schema has the kind.
	declared *schema.Kind
	// isCollection means that path is one which the visitor reaches whole.
	isCollection bool
	find         ledger.FindOptions
}

// choice is an option of a select.
type choice struct{ Value, Text string }

var comparisons = []choice{
	{string(search.Where), "is"}, {string(search.Prefix), "starts with"},
	{string(search.GTE), "is at least"}, {string(search.GT), "is above"}, {string(search.LTE), "is at most"}, {string(search.LT), "is below"},
}

// selection takes conditions and an order as /v1/find does.
func (v *visit) selection(path ledger.Key) (selection, error) {
	c := ledger.Collection(path)
	s := selection{path: path, kind: c.Kind(), declared: v.kindNamed(c.Kind()), isCollection: true}
	err := v.admit(path, c.Validate())
	if c.Parent() == "" && s.declared != nil && (s.declared.Parent != nil || !v.who.Reaches(path)) {
		s.isCollection, err = false, nil
	} else if s.find.Under = path; s.declared != nil {
		s.find.Under = c.Parent() // as an index of the front has it
	}
	for name := range v.r.Form {
		search.Set(&s.find, name, v.param(name))
	}
	return s, err
}

// isListing reports whether the front can simply list the records, deleted ones too.
func (s selection) isListing() bool {
	return s.isCollection && len(s.find.Sort)+len(search.Conditions(s.find)) == 0
}

// pairs spells the selection for a link, less one parameter.
func (s selection) pairs(without string) []string {
	pairs, parameters := []string{"path", string(s.path)}, search.Parameters(s.find)
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if name != without {
			pairs = append(pairs, name, parameters.Get(name))
		}
	}
	return pairs
}

// addFilter turns what was typed into the filter's form into one more condition.
func (v *visit) addFilter(kind string) {
	name, test, text := strings.TrimSpace(v.param("field")), search.Test(v.param("test")), strings.TrimSpace(v.param("value"))
	if name == "" || text == "" {
		return
	}
	if f := v.declared(kind, name); f != nil && test != search.Prefix {
		text = spell(f, text, test == search.LTE || test == search.GT)
	}
	v.r.Form.Set(string(test)+"."+name, text)
}

// spell takes a value as people write it, where the schema would not: a time in UTC or a date, and a root record's id for its key.
// With isEnd, a time stands for its last microsecond.
func spell(f *schema.Field, text string, isEnd bool) string {
	if f.Check(f.FromText(text)) == "" {
		return text
	}
	moment, notMoment := audit.ParseMoment(text, time.UTC)
	switch {
	case f.Type == schema.Ref && f.Ref.Parent == nil && !strings.Contains(text, "/"):
		return string(ledger.NewKey(f.Ref.Name, text))
	case notMoment != nil:
	case f.Type == schema.Date && moment.IsDay:
		return moment.First.Format(time.DateOnly)
	case f.Type == schema.Time && isEnd:
		return moment.Last.Format(time.RFC3339Nano)
	case f.Type == schema.Time:
		return moment.First.Format(time.RFC3339Nano)
	}
	return text
}

// filterForm is the conditions in force, and the form that adds one.
type filterForm struct {
	// Conditions each lead to the table without them, and Kept carries them along.
	Conditions []link
	Kept       []choice
	// Fields is nil without a schema.
	Fields, Tests []choice
	Field, Test   string
}

func (v *visit) filterForm(s selection) filterForm {
	form := filterForm{Tests: comparisons, Field: v.param("field"), Test: v.param("test")}
	for _, c := range search.Conditions(s.find) {
		words := comparisons[slices.IndexFunc(comparisons, func(t choice) bool { return t.Value == string(c.Test) })].Text
		form.Conditions = append(form.Conditions, link{clip(c.Field+" "+words+" "+c.Text, 100), v.url("browse", s.pairs(c.String())...)})
	}
	for pair := range slices.Chunk(s.pairs(""), 2) {
		form.Kept = append(form.Kept, choice{pair[1], pair[0]})
	}
	if v.veil.Lifted {
		form.Kept = append(form.Kept, choice{"show", "personal"})
	}
	if s.declared != nil {
		eachLeaf("", s.declared.Fields, func(name string, _ *schema.Field) { form.Fields = append(form.Fields, choice{name, name}) })
	}
	return form
}
