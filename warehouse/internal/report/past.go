package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// PastPrefix starts the name of each table of stored history.
const PastPrefix = "_past_"

// Past is the table beneath the _history view of a kind that has stored history. It is never altered. Its name is a hash
// of all that it holds, so a change makes another, and the view goes by the documents until that is full.
type Past struct {
	Name    string
	Columns []Column
	of      *Table
}

// addPasts takes one kind's tables. Their pasts are written together, and so share a hash.
func addPasts(tables []*Table) {
	definition := []string{tables[0].Kind.Name}
	for _, t := range tables {
		// The times come first, where a scan finds them soonest.
		t.Past = &Past{of: t, Columns: slices.Concat(validity, t.erased())}
		for i, c := range t.Columns {
			if c.Field != nil {
				c.Name = fmt.Sprint("c", i)
			}
			if c.Name != updatedColumn {
				t.Past.Columns = append(t.Past.Columns, c)
			}
		}
		definition = append(definition, t.from, join(t.Past.Columns, ",", func(c Column) string { return c.Type + c.Value }))
	}
	for i, t := range tables {
		t.Past.Name = indexName(fmt.Sprint(PastPrefix[1:], i), strings.Join(definition, ""))
	}
}

// Relation returns its quoted name.
func (p *Past) Relation() string { return "report." + pq.QuoteIdentifier(p.Name) }

// Create makes the table and its indexes.
func (p *Past) Create() string {
	key := append([]Column{keyColumn, revColumn}, p.of.indexes...)
	return fmt.Sprintf("CREATE TABLE %[1]s (\n\t%[2]s,\n\tPRIMARY KEY (%[3]s)\n);\nCREATE INDEX ON %[1]s (_valid_from);\n"+
		"COMMENT ON TABLE %[1]s IS 'Daifuku''s own. Read the _history view instead.';\n",
		p.Relation(), join(p.Columns, ",\n\t", Column.definition), join(key, ", ", Column.quoted))
}

// holding returns the stored column for one of the view's.
func (p *Past) holding(c Column) string {
	return p.Columns[slices.IndexFunc(p.Columns, func(stored Column) bool { return stored.Value == c.Value })].quoted()
}

// projectPast writes each key's rows from the last revision that it has, which may have ended since. It starts again for a key that has been erased.
func projectPast(tables []*Table) string {
	var out strings.Builder
	fmt.Fprintf(&out, `starts := ARRAY(SELECT CASE WHEN $3 AND NOT daifuku.is_erased(k, 0)
	THEN coalesce((SELECT _rev FROM %s WHERE _key = k ORDER BY _rev DESC LIMIT 1), 0) ELSE 0 END FROM unnest($2) k);
`, tables[0].Past.Relation())
	for _, t := range tables {
		fmt.Fprintf(&out, `DELETE FROM %[1]s WHERE ctid = ANY (ARRAY(SELECT p.ctid FROM unnest($2, starts) s (key, rev),
	LATERAL (SELECT ctid FROM %[1]s WHERE _key = s.key AND _rev >= s.rev OFFSET 0) p));
`, t.Past.Relation())
	}
	out.WriteString("WITH r AS MATERIALIZED (SELECT * FROM daifuku.revisions_from($2, starts) WHERE $3)")
	for i, t := range tables[1:] {
		fmt.Fprintf(&out, ",\nlist%d AS (%s)", i, t.insert(t.Past.Relation(), t.Past.Columns))
	}
	return out.String() + "\n" + tables[0].insert(tables[0].Past.Relation(), tables[0].Past.Columns) + ";\n"
}
