package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Script returns all that makes a schema's tables in a warehouse that has none.
func Script(s *schema.Schema) string {
	var statements []string
	tables := Tables(s.Kinds()...)
	for _, t := range tables {
		if statements = append(statements, t.Create()); t.Past != nil {
			statements = append(statements, t.Past.Create())
		}
		for _, v := range t.Views(t.Past != nil) {
			statements = append(statements, v.Define(v.Columns))
		}
		statements = append(statements, t.Derive())
	}
	return strings.Join(append(statements, Functions(s, tables)), "\n")
}

// Functions replaces what the schema daifuku has of a schema. The tables are all of its own, as they now are.
func Functions(s *schema.Schema, tables []*Table) string {
	return projection(tables) + misfits(s) + dryRun(tables) + movesFunction(s)
}

// Create makes the table and its indexes.
func (t *Table) Create() string {
	key := append([]Column{keyColumn}, t.indexes...)
	var out strings.Builder
	fmt.Fprintf(&out, "CREATE TABLE %s (\n\t%s,\n\tCONSTRAINT %s PRIMARY KEY (%s)\n);\n", t.Relation(""),
		join(t.Columns, ",\n\t", Column.definition), pq.QuoteIdentifier(t.PrimaryKey()), join(key, ", ", Column.quoted))
	for _, index := range t.Indexes() {
		fmt.Fprintf(&out, "CREATE INDEX %s %s;\n", pq.QuoteIdentifier(index.Name), index.On)
	}
	return out.String()
}

func (c Column) definition() string { return c.quoted() + " " + c.Type }

// AddColumn touches no row.
func (t *Table) AddColumn(c Column) string {
	return fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s;\n", t.Relation(""), c.definition())
}

// Drop fails if a view uses any part of the table.
func (t *Table) Drop() string {
	var views strings.Builder
	for _, v := range slices.Backward(t.Views(false)) {
		views.WriteString(v.Drop())
	}
	return fmt.Sprintf("DROP FUNCTION IF EXISTS %s;\n%sDROP TABLE IF EXISTS %s;\n", t.AsOf(), &views, t.Relation(""))
}

// RenameTo renames the table with all that is named after it, but for its other indexes.
func (t *Table) RenameTo(name string) string {
	renamed, quote := &Table{Table: &schema.Table{Name: name}}, pq.QuoteIdentifier
	text := fmt.Sprintf("ALTER TABLE %s RENAME TO %s;\nALTER INDEX IF EXISTS report.%s RENAME TO %s;\nALTER VIEW IF EXISTS %s RENAME TO %s;\n",
		t.Relation(""), quote(name), quote(t.PrimaryKey()), quote(renamed.PrimaryKey()), t.Relation(sqlname.History), quote(name+sqlname.History))
	if t.Parent == nil {
		text += fmt.Sprintf("ALTER VIEW IF EXISTS %s RENAME TO %s;\n", t.OpsView(), quote(name))
	}
	// Just after an upgrade, those in masked are not there yet.
	text += fmt.Sprintf("ALTER VIEW IF EXISTS %s RENAME TO %s;\nALTER VIEW IF EXISTS %s RENAME TO %s;\nDO %s;\n",
		t.maskedRelation(""), quote(name), t.maskedRelation(sqlname.History), quote(name+sqlname.History),
		body(fmt.Sprintf("BEGIN ALTER FUNCTION %s RENAME TO %s; EXCEPTION WHEN undefined_function THEN END", t.MaskedAsOf(), quote(name+sqlname.AsOf))))
	return text + fmt.Sprintf("ALTER FUNCTION %s RENAME TO %s;\n", t.AsOf(), quote(name+sqlname.AsOf))
}

// Named returns a copy of the table under another name.
func (t Table) Named(name string) *Table {
	t.Table = new(*t.Table)
	t.Name = name
	return &t
}

// body quotes a function's text, which holds users' names, with a tag that it does not hold.
func body(text string) string {
	tag := "$body$"
	for strings.Contains(text, tag) {
		tag = "$x" + tag[1:]
	}
	return tag + "\n" + text + "\n" + tag
}
