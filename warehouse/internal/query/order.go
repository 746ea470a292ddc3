package query

import (
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
)

// The order here is the front's: texts by their bytes, whatever the database's locale, and a missing value before all others.

var operators = map[search.Test]string{search.GT: ">", search.GTE: ">=", search.LT: "<", search.LTE: "<=", search.Prefix: "^@"}

func ordered(t schema.Type, value string) string {
	if search.BoundType(t) == schema.String {
		return value + ` COLLATE "C"`
	}
	return value
}

// inDoc returns the jsonb that fields lead to.
func (s *statement) inDoc(path []*schema.Field) string {
	return "(" + report.ValueAt("r.doc", path, func(name string) string { return s.arg(name) + "::text" }) + ")"
}

// untyped returns the path to a field that has no column to compare by.
func (s *statement) untyped(field string) []*schema.Field {
	if s.tables == nil {
		return search.UntypedPath(nil, field)
	}
	return search.UntypedPath(s.tables[0].Kind, field)
}

// A value with no type sorts as a text if it is a string, and as a number if it is one. Any other counts as missing.
func asText(value string) string { return ordered(schema.String, report.Convert(schema.String, value)) }

func asNumber(value string) string {
	return fmt.Sprintf("CASE WHEN jsonb_typeof(%[1]s) = 'number' THEN %[1]s::numeric END", value)
}

// bounded holds one field to all its bounds, so in a list the same item must meet them.
func (s *statement) bounded(field string, bounds []search.Condition) string {
	all := func(value string, bound func(search.Condition) string) string {
		tests := make([]string, len(bounds))
		for i, c := range bounds {
			tests[i] = value + " " + operators[c.Test] + " " + bound(c)
		}
		return strings.Join(tests, " AND ")
	}
	if t, column := s.column(field); t != nil {
		return s.anyRow(t, column, func(value string) string {
			return all(ordered(column.Field.Type, value), func(c search.Condition) string {
				return report.Convert(search.BoundType(column.Field.Type), s.jsonArg(column.Field.FromText(c.Text)))
			})
		})
	}
	value := s.inDoc(s.untyped(field))
	asTexts := all(asText(value), func(c search.Condition) string { return s.arg(c.Text) + "::text" })
	for _, c := range bounds {
		if _, isNumber := canon.NumberIn(canon.Quote(c.Text)); !isNumber || c.Test == search.Prefix {
			return asTexts
		}
	}
	asNumbers := all(asNumber(value), func(c search.Condition) string { return report.Convert(schema.Decimal, s.jsonArg(canon.Quote(c.Text))) })
	return "(" + asTexts + " OR " + asNumbers + ")"
}

// sortTerm is one expression of the order, with its value in the last record of the page before.
type sortTerm struct {
	value, mark string
	descending  bool
}

// sortTerms ends with the key, which is never NULL. Their marks are empty on a first page.
func (s *statement) sortTerms(key string, after search.Mark) (terms []sortTerm) {
	last := sortTerm{value: key}
	for i, f := range s.order {
		var mark string
		if after.Key != "" {
			mark = s.jsonArg(after.Values[i])
		}
		if t, c := s.column(f.Name); t != nil {
			terms = append(terms, sortTerm{ordered(f.Type, "t."+pq.QuoteIdentifier(c.Name)), report.Convert(f.Type, mark), f.Descending})
		} else {
			value := s.inDoc(f.Path)
			terms = append(terms, sortTerm{asText(value), asText(mark), f.Descending}, sortTerm{asNumber(value), asNumber(mark), f.Descending})
		}
		last.descending = f.Descending
	}
	if after.Key != "" {
		last.mark = s.arg(string(after.Key))
	}
	return append(terms, last)
}

func orderBy(terms []sortTerm) string {
	parts := make([]string, len(terms))
	for i, t := range terms {
		direction, nulls := " ASC", " NULLS FIRST"
		if t.descending {
			direction, nulls = " DESC", " NULLS LAST"
		}
		if parts[i] = t.value + direction; i < len(terms)-1 {
			parts[i] += nulls
		}
	}
	return strings.Join(parts, ", ")
}

// following is the condition that a record comes after the mark.
func following(terms []sortTerm) string {
	t := terms[0]
	greater, less := t.value, t.mark
	if t.descending {
		greater, less = less, greater
	}
	if len(terms) == 1 {
		return greater + " > " + less
	}
	return fmt.Sprintf("(%[1]s > %[2]s OR %[1]s IS NOT NULL AND %[2]s IS NULL OR %[1]s IS NOT DISTINCT FROM %[2]s AND %[3]s)", greater, less, following(terms[1:]))
}
