package query

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/tables"
)

// statement builds the query of one search. Every value in it is an argument.
//
// A field that has a column is compared there, as its type, and can use an index. Any other is compared
// in the document: with a string as text, and with a number or a boolean if the text spells one.
type statement struct {
	kind  string
	order []search.SortField
	// tables is nil for a kind that has none.
	tables []*report.Table
	// backfilling means that the tables are not yet as the schema has them.
	backfilling bool
	args        []any
}

func (w Asker) newStatement(ctx context.Context, tx *sql.Tx, kind string, options ledger.FindOptions) (*statement, error) {
	s := &statement{kind: kind, order: search.Order(nil, options)}
	if err := limitSearch(ctx, tx); err != nil {
		return nil, err
	}
	latest, err := w.Tables.LatestSchema(ctx, tx)
	if err != nil || latest == nil || latest.Kind(kind) == nil {
		return s, err
	}
	s.tables, s.order = report.Tables(latest.Kind(kind)), search.Order(latest.Kind(kind), options)
	// Equality with a field that the schema lacks is allowed, for the sake of older records.
	options.Where = nil
	if err := search.Check(latest, kind, options); err != nil {
		return nil, err
	}
	return s, tx.QueryRowContext(ctx, `SELECT `+tables.Unfinished, kind).Scan(&s.backfilling)
}

func (s *statement) arg(value string) string {
	s.args = append(s.args, value)
	return "$" + strconv.Itoa(len(s.args))
}

func (s *statement) rowsOf(t *report.Table) string {
	if s.backfilling {
		return "(SELECT * FROM (" + t.Revisions() + ") revisions WHERE _valid_to IS NULL)"
	}
	return t.Relation("")
}

func (s *statement) query(options ledger.FindOptions, within []string, after search.Mark, limit int) string {
	key, created, from := "r.key", "r.created_at", "daifuku.records r"
	conditions := []string{"r.kind = " + s.arg(s.kind), "r.doc IS NOT NULL"}
	if s.tables != nil {
		key, created = "t._key", "r.committed_at"
		from = s.rowsOf(s.tables[0]) + " t JOIN daifuku.change_log r ON r.key = t._key AND r.rev = t._rev AND r.digest IS NOT NULL"
	}
	terms := s.sortTerms(key, after)
	if after.Key != "" {
		conditions = append(conditions, following(terms))
	}
	if options.Under != "" {
		conditions = append(conditions, s.beneath(key, []string{string(options.Under)}))
	}
	if within != nil {
		conditions = append(conditions, s.beneath(key, within))
	}
	bounds := map[string][]search.Condition{}
	for _, c := range search.Conditions(options) {
		if c.Test == search.Where {
			conditions = append(conditions, s.equals(c.Field, c.Text))
		} else {
			bounds[c.Field] = append(bounds[c.Field], c)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(bounds)) {
		conditions = append(conditions, s.bounded(field, bounds[field]))
	}
	return fmt.Sprintf("SELECT r.key, r.rev, r.doc, coalesce(r.seq, 0), r.commit_no, %s FROM %s WHERE %s ORDER BY %s LIMIT %d",
		created, from, strings.Join(conditions, " AND "), orderBy(terms), limit)
}

// beneath matches whole segments: "0" is the byte after "/".
func (s *statement) beneath(key string, paths []string) string {
	choices := []string{"false"}
	for _, path := range paths {
		choices = append(choices, fmt.Sprintf("%[1]s >= %[2]s AND %[1]s < %[3]s AND (%[1]s = %[2]s OR %[1]s > %[4]s)",
			key, s.arg(path), s.arg(path+"0"), s.arg(path+"/")))
	}
	return "(" + strings.Join(choices, " OR ") + ")"
}

// column returns a nil table for a field that has no column with a type to compare by.
func (s *statement) column(field string) (*report.Table, report.Column) {
	for _, t := range s.tables {
		path := t.Kind.Lookup(field)
		i := slices.IndexFunc(t.Columns, func(c report.Column) bool { return path != nil && c.Field == path[len(path)-1] })
		if i >= 0 && t.Columns[i].Field.Type != schema.JSON {
			return t, t.Columns[i]
		}
	}
	return nil, report.Column{}
}

// anyRow holds a test of a column against a record's row or, in a list, against any of its items.
func (s *statement) anyRow(t *report.Table, c report.Column, test func(column string) string) string {
	if t.Parent == nil {
		return test("t." + pq.QuoteIdentifier(c.Name))
	}
	return "t._key IN (SELECT _key FROM " + s.rowsOf(t) + " list WHERE " + test("list."+pq.QuoteIdentifier(c.Name)) + ")"
}

func (s *statement) jsonArg(value []byte) string { return s.arg(string(value)) + "::jsonb" }

func (s *statement) equals(field, text string) string {
	t, c := s.column(field)
	if t == nil {
		return s.equalsInDoc(field, text)
	}
	return s.anyRow(t, c, func(column string) string {
		return column + " = " + report.Convert(c.Field.Type, s.jsonArg(c.Field.FromText(text)))
	})
}

// equalsInDoc relies on jsonpath's lax mode, which looks into lists.
func (s *statement) equalsInDoc(field, text string) string {
	quoted := canon.Quote(text)
	literal := quoted
	if number, ok := canon.NumberIn(quoted); ok {
		literal = number
	} else if text == "true" || text == "false" {
		literal = []byte(text)
	}
	vars := s.arg(string(canon.Object{"text": quoted, "literal": literal}.Bytes()))
	var choices []string
	ways := [][]*schema.Field{s.untyped(field)}
	if len(ways[0]) > 1 {
		ways = append(ways, []*schema.Field{{Declaration: schema.Declaration{Name: field}}})
	}
	for _, way := range ways {
		steps := []string{"lax $"}
		for _, f := range way[1:] {
			steps = append(steps, string(canon.Quote(f.Name)))
		}
		path := s.arg(strings.Join(steps, ".") + " ? (@ == $text || @ == $literal)")
		choices = append(choices, fmt.Sprintf("jsonb_path_exists(%s, %s::jsonpath, %s::jsonb)", s.inDoc(way[:1]), path, vars))
	}
	return "(" + strings.Join(choices, " OR ") + ")"
}
