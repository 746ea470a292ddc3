package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
)

// Table is report.<kind>, or report.<kind>__<list>.
type Table struct {
	Name string
	Kind *Kind
	// Parent is nil for a kind's own table. For a list's, List leads to the list from a row of Parent.
	Parent  *Table
	List    []*Field
	Columns []Column
}

// Column holds one field. Path leads to it from the table's row, and is empty for the items of a list of plain values.
type Column struct {
	Name  string
	Field *Field
	Path  []*Field
}

// Tables returns k's own table, and then its lists', each after the table that it hangs from.
func (k *Kind) Tables() []*Table { return k.tables }

const storedHistory = "stored history"

// startsStoredHistory looks ahead only.
func (l line) startsStoredHistory() bool {
	return strings.EqualFold(l.word()+" "+l.word(), storedHistory)
}

func storeHistory(k *Kind, l *line, above []string) *Error {
	if _, _ = l.word(), l.word(); !l.atEnd() {
		return l.here().fault("the line is just "+storedHistory, "%s has no meaning here", l.found())
	}
	k.StoredHistory, k.storedHistoryComment = true, l.commentWith(above)
	return nil
}

// layout names the tables and columns. It refuses what would collide, and never
// invents a name, so that adding a field cannot rename another's column.
type layout struct {
	faults    Errors
	relations names
}

// names maps each SQL name to what has taken it.
type names map[string]claim

type claim struct {
	what string
	at   Position
}

func (s *Schema) layOut() Errors {
	l := &layout{relations: names{}}
	for _, k := range s.Kinds() {
		l.table(&Table{Name: k.SQLName(), Kind: k}, claim{"the kind " + k.Name, k.Position}, k.Fields)
	}
	return l.faults
}

// SQLName is As, or else the name in snake_case.
func (d Declaration) SQLName() string { return cmp.Or(d.As, sqlname.Snake(d.Name)) }

func (l *layout) table(t *Table, by claim, fields []*Field) {
	t.Kind.tables = append(t.Kind.tables, t)
	if l.take(l.relations, "table", t.Name, by) {
		l.take(l.relations, "view", t.Name+sqlname.History, by)
	}
	l.columns(t, names{}, nil, fields)
}

func (l *layout) columns(t *Table, taken names, above, fields []*Field) {
	for _, f := range fields {
		path := append(slices.Clone(above), f)
		var written, parts []string
		for _, step := range path {
			written, parts = append(written, step.Name), append(parts, step.SQLName())
		}
		name, by := strings.Join(parts, "_"), claim{fmt.Sprintf("the field %q", strings.Join(written, ".")), f.Position}
		switch {
		case f.NoColumn:
		case f.List:
			list := &Table{Name: t.Name + "__" + name, Kind: t.Kind, Parent: t, List: path}
			if f.Type != Object {
				list.Columns = []Column{{Name: "value", Field: f}}
			}
			l.table(list, by, f.Fields)
		case f.Type == Object:
			l.columns(t, taken, path, f.Fields)
		case l.take(taken, "column", name, by):
			t.Columns = append(t.Columns, Column{name, f, path})
		}
	}
}

func (l *layout) take(taken names, noun, name string, by claim) bool {
	problem := sqlname.Fault(name, noun == "column")
	if first, collides := taken[name]; collides {
		problem = fmt.Sprintf("and so would %s on line %d", first.what, first.at.Line)
	} else if len(name) > sqlname.MaxBytes {
		// PostgreSQL would cut the name short, so another that starts alike is worth naming.
		short := name[:sqlname.MaxBytes]
		if first, collides := taken[short]; collides {
			problem += fmt.Sprintf(" and starts like that of %s on line %d", first.what, first.at.Line)
		}
		taken[short] = by
	}
	if problem != "" {
		l.faults = append(l.faults, by.at.fault("name it for SQL by adding: as another_name", "%s would be the %s %q, %s", by.what, noun, name, problem))
		return false
	}
	taken[name] = by
	return true
}
