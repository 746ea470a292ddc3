// Package report writes the SQL of the typed tables. It runs none of it.
//
// One set of expressions turns a document into columns. The function
// daifuku.project, the _history views and daifuku.problems all use it, so they cannot disagree.
package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/schema"
)

// Table is a table in the schema report, with its _history view and its _as_of function.
type Table struct {
	*schema.Table
	// Columns starts with the ledger's own.
	Columns []Column
	// Past is nil unless the kind has stored history.
	Past *Past
	// lists are the fields that lead from the document to the table's rows.
	lists []*schema.Field
	// from turns the revision r into the table's rows, each with its JSON as row.
	from, row string
	// place is the SQL text of the path to a list's row, such as lines[0].
	place string
	// indexes are the columns that number a list's row, the outermost list's first.
	indexes []Column
}

// Column is a column, and how to compute it.
type Column struct {
	Name, Type, Comment string
	// Field is nil for a column of the ledger's own.
	Field *schema.Field
	// Path leads to the field from the table's row.
	Path []*schema.Field
	// Value is an expression over the revision r and the table's from.
	Value string
	// Unfinished marks a column that is being filled under a name of ours, and that no view shows yet.
	Unfinished bool
	// Personal marks one whose field is, or lies inside one that is.
	Personal bool
}

type sqlType struct{ name, convert string }

const updatedColumn = "_updated_at"

const keyType = `text COLLATE "C"`

var types = map[schema.Type]sqlType{
	schema.String: {"text", "as_text"}, schema.Enum: {"text", "as_short_text"}, schema.Ref: {keyType, "as_short_text"},
	schema.Int: {"bigint", "as_int"}, schema.Decimal: {"numeric", "as_decimal"}, schema.Float: {"double precision", "as_float"},
	schema.Date: {"date", "as_date"}, schema.Time: {"timestamp with time zone", "as_time"},
	schema.Bool: {"boolean", "as_bool"}, schema.Bytes: {"bytea", "as_bytes"}, schema.JSON: {"jsonb", "as_json"},
	schema.Object: {"jsonb", "as_object"},
}

// Convert returns the expression that turns a jsonb expression into the column of a field of type t.
func Convert(t schema.Type, value string) string {
	if t == schema.Ref {
		return fmt.Sprintf(`daifuku.%s(%s) COLLATE "C"`, types[t].convert, value)
	}
	return fmt.Sprintf("daifuku.%s(%s)", types[t].convert, value)
}

var (
	keyColumn  = Column{Name: "_key", Type: keyType, Value: "r.key", Comment: "The record's key."}
	revColumn  = Column{Name: "_rev", Type: "bigint", Value: "r.rev", Comment: "The revision, from 0."}
	ownColumns = []Column{
		keyColumn,
		{Name: "_id", Type: keyType, Value: "r.id", Comment: "The last id of the key, unescaped."},
		{Name: "_parent_key", Type: keyType, Value: "r.parent_key", Comment: "The _key of the parent. NULL for a root record."},
		revColumn,
		{Name: "_seq", Type: "bigint", Value: "r.seq", Comment: "The record's number among its parent's, from 1. NULL for a root record."},
		{
			Name: "_created_at", Type: types[schema.Time].name, Comment: "When the key was first added.",
			// With rev = 0, a plan made on an empty table would read all of the index of first revisions for each key.
			Value: "CASE r.rev WHEN 0 THEN r.created_at ELSE " +
				"(SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END",
		},
		{Name: updatedColumn, Type: types[schema.Time].name, Value: "r.created_at", Comment: "When this revision was written."},
	}
)

// Tables returns the tables of some kinds, each kind's own before its lists'.
func Tables(kinds ...*schema.Kind) (tables []*Table) {
	made := map[*schema.Table]*Table{}
	for _, k := range kinds {
		for _, t := range k.Tables() {
			made[t] = newTable(t, made[t.Parent])
			tables = append(tables, made[t])
		}
		if k.StoredHistory {
			addPasts(tables[len(tables)-len(k.Tables()):])
		}
	}
	return tables
}

func newTable(layout *schema.Table, parent *Table) *Table {
	// Without this subquery, PostgreSQL would decompress a large document once for every mention.
	t := &Table{Table: layout, Columns: slices.Clone(ownColumns), from: `LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d`, row: "d.doc"}
	if parent != nil {
		t.lists = slices.Concat(parent.lists, layout.List)
		alias := fmt.Sprint("item", len(parent.indexes)+1)
		t.from = fmt.Sprintf("%s,\n\tLATERAL jsonb_array_elements(daifuku.as_list(%s)) WITH ORDINALITY %s (value, n)",
			parent.from, parent.valueAt(layout.List), alias)
		t.row, t.place = alias+".value", fmt.Sprintf("%s || '[' || %s.n - 1 || ']'", parent.placeOf(layout.List), alias)
		for i, outer := range parent.indexes {
			outer.Name, outer.Comment = fmt.Sprint("_index_", i+1), "The _index of an enclosing list's item; _index_1 is the outermost."
			t.indexes = append(t.indexes, outer)
		}
		t.indexes = append(t.indexes, Column{
			Name: "_index", Type: "integer", Value: "(" + alias + ".n - 1)::integer", Comment: "The item's place in the list, from 0.",
		})
		t.Columns = append([]Column{keyColumn, revColumn}, t.indexes...)
	}
	for _, c := range layout.Columns {
		t.Columns = append(t.Columns, Column{
			Name: c.Name, Type: types[c.Field.Type].name, Field: c.Field, Path: c.Path, Value: Convert(c.Field.Type, t.valueAt(c.Path)),
			Comment:  cmp.Or(c.Field.Comment, strings.TrimPrefix(pathText(c.Path)+": ", ": ")+c.Field.Signature()),
			Personal: slices.ContainsFunc(slices.Concat(t.lists, c.Path), func(f *schema.Field) bool { return f.Personal }),
		})
	}
	return t
}

// valueAt returns the jsonb at a path from the row.
func (t *Table) valueAt(path []*schema.Field) string { return ValueAt(t.row, path, pq.QuoteLiteral) }

// ValueAt returns the jsonb that fields lead to from another, under any of their names. It is [schema.ValueAt] in SQL.
func ValueAt(value string, path []*schema.Field, quote func(name string) string) string {
	for _, f := range path {
		if f.Was == nil {
			value += " -> " + quote(f.Name)
			continue
		}
		choices := []string{f.Name}
		choices = append(choices, f.Was...)
		for i, name := range choices {
			choices[i] = fmt.Sprintf("nullif(%s -> %s, 'null')", value, quote(name))
		}
		value = "coalesce(" + strings.Join(choices, ", ") + ")"
	}
	return value
}

func (t *Table) placeOf(path []*schema.Field) string {
	switch {
	case t.Parent == nil:
		return pq.QuoteLiteral(pathText(path))
	case len(path) == 0:
		return t.place
	}
	return t.place + " || " + pq.QuoteLiteral("."+pathText(path))
}

func pathText(path []*schema.Field) string {
	names := make([]string, len(path))
	for i, f := range path {
		names[i] = schema.PathName(f.Name)
	}
	return strings.Join(names, ".")
}

// Relation returns the quoted name of the table or, with a suffix, of its view or function.
func (t *Table) Relation(suffix string) string { return "report." + pq.QuoteIdentifier(t.Name+suffix) }

// Column returns the column of this name.
func (t *Table) Column(name string) (Column, bool) {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i], true
	}
	return Column{}, false
}

// Depth counts the lists that lead to the table's rows.
func (t *Table) Depth() int { return len(t.indexes) }

// Index is an index on one column.
type Index struct {
	Name, Column, Method string
	// On is what follows the name in CREATE INDEX.
	On string
}

// Indexes returns those on the parent key, on refs and on fields marked index.
func (t *Table) Indexes() (indexes []Index) {
	for _, c := range t.Columns {
		method := "btree"
		switch {
		case c.Name == "_parent_key" && t.Kind.Parent != nil:
		case c.Field == nil || c.Unfinished || !c.Field.Indexed && c.Field.Type != schema.Ref:
			continue
		case c.Field.Type == schema.String:
			method = "spgist" // a B-tree refuses a value over 2,704 bytes
		}
		on := fmt.Sprintf("ON %s USING %s (%s)", t.Relation(""), method, pq.QuoteIdentifier(c.Name))
		indexes = append(indexes, Index{indexName(t.Name+"_"+c.Name, on), c.Name, method, on})
	}
	return indexes
}

// PrimaryKey returns the name of that index.
func (t *Table) PrimaryKey() string { return indexName(t.Name+"_key", t.Name) }

// indexName starts with _, as no table's name does, and its hash keeps it apart from others when it is cut short.
func indexName(readable, definition string) string {
	sum := sha256.Sum256([]byte(definition))
	return fmt.Sprintf("_%s_%x", strings.ToValidUTF8(readable[:min(len(readable), 48)], ""), sum[:6])
}

func join(columns []Column, separator string, text func(Column) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = text(c)
	}
	return strings.Join(parts, separator)
}

func (c Column) quoted() string { return pq.QuoteIdentifier(c.Name) }
