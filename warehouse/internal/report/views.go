package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/schema"
)

var validity = []Column{
	{Name: "_valid_from", Type: types[schema.Time].name, Value: "r.created_at", Comment: "The revision holds for _valid_from <= t < _valid_to."},
	{Name: "_valid_to", Type: types[schema.Time].name, Value: "r.ended_at", Comment: "NULL while the revision is live."},
	{Name: "_end_reason", Type: "text", Value: "r.end_reason", Comment: "NULL, superseded or deleted."},
}

// erased is empty for a list, of which an erased revision has no rows.
func (t *Table) erased() []Column {
	if t.Parent != nil {
		return nil
	}
	return []Column{{Name: "_erased", Type: "boolean", Value: "(r.doc IS NULL)", Comment: "The revision was erased, and so its fields are NULL."}}
}

// View is a table's _history, or a twin of either in ops or masked.
type View struct {
	Relation string
	// Columns are in the order of a view that is new.
	Columns []Column
	from    string
	// asOf is set if a function of this name returns the view's rows as they were, from the view revisions.
	asOf, revisions string
}

// Define makes the view, or replaces one whose columns are the first of these.
func (v View) Define(columns []Column) string {
	text := fmt.Sprintf("CREATE OR REPLACE VIEW %s AS\n%s;\n", v.Relation, v.query(columns))
	if v.asOf == "" {
		return text
	}
	return text + defineAsOf(v.asOf, v.Relation, v.revisions, join(columns, ", ", func(c Column) string { return c.Value }))
}

// Drop fails if something of a user's stands on the view.
func (v View) Drop() string {
	if v.asOf == "" {
		return fmt.Sprintf("DROP VIEW IF EXISTS %s;\n", v.Relation)
	}
	return fmt.Sprintf("DROP FUNCTION IF EXISTS %s(timestamptz);\nDROP VIEW IF EXISTS %s;\n", v.asOf, v.Relation)
}

func defineAsOf(function, rowType, revisions, row string) string {
	return fmt.Sprintf("CREATE OR REPLACE FUNCTION %s(t timestamptz) RETURNS SETOF %s LANGUAGE sql STABLE PARALLEL SAFE AS %s;\n",
		function, rowType, body(fmt.Sprintf("SELECT %s FROM %s\nWHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)", row, revisions)))
}

func (v View) query(columns []Column) string {
	return "SELECT " + join(columns, ",\n\t", func(c Column) string { return c.Value + " AS " + c.quoted() }) + "\nFROM " + v.from
}

// Revisions returns a query for what the _history view has, which goes by the documents.
func (t *Table) Revisions() string {
	v := t.history()
	return v.query(v.Columns)
}

func (t *Table) shown() []Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return c.Unfinished })
}

func (t *Table) history() View {
	shown := t.shown()
	own := len(slices.DeleteFunc(slices.Clone(shown), func(c Column) bool { return c.Field != nil }))
	return View{
		Relation: t.Relation(sqlname.History), Columns: slices.Concat(shown[:own], validity, shown[own:], t.erased()),
		from: fmt.Sprintf("daifuku.revisions r, %s\nWHERE r.kind = %s", t.from, pq.QuoteLiteral(t.Kind.Name)),
	}
}

// Views starts with _history, which reads the stored past if that is whole.
func (t *Table) Views(pastIsWhole bool) []View {
	views := []View{t.history()}
	if history := &views[0]; pastIsWhole {
		history.from = t.Past.Relation()
		for i, c := range history.Columns {
			history.Columns[i].Value = t.Past.holding(c)
		}
	}
	live := View{Relation: t.OpsView(), Columns: t.shown(), from: t.Relation("")}
	for i, c := range live.Columns {
		live.Columns[i].Value = c.quoted()
	}
	if t.Parent == nil {
		views = append(views, live)
	}
	return append(views, t.masked(views[0], live)...)
}

// AsOf returns the signature of that function.
func (t *Table) AsOf() string { return t.Relation(sqlname.AsOf) + "(timestamptz)" }

// OpsView returns the quoted name of a kind's view in ops.
func (t *Table) OpsView() string { return "ops." + pq.QuoteIdentifier(t.Name) }

// Derive follows the views. It makes or replaces the _as_of function, the trigger in ops and the comments. Columns must be in the table's own order.
func (t *Table) Derive() string {
	var out strings.Builder
	row := join(t.Columns, ", ", func(c Column) string {
		if c.Unfinished {
			return "NULL::" + c.Type
		}
		return c.quoted()
	})
	out.WriteString(defineAsOf(t.Relation(sqlname.AsOf), t.Relation(""), t.Relation(sqlname.History), row))

	comment := func(object, text string) { fmt.Fprintf(&out, "COMMENT ON %s IS %s;\n", object, pq.QuoteLiteral(text)) }
	if t.Parent == nil {
		out.WriteString(t.opsTrigger())
		comment("VIEW "+t.OpsView(), "The rows of report."+t.Name+". INSERT, UPDATE and DELETE queue change requests.")
	}
	comment("TABLE "+t.Relation(""), t.description())
	comment("VIEW "+t.Relation(sqlname.History), t.historyDescription())
	for _, c := range t.Columns {
		comment("COLUMN "+t.Relation("")+"."+c.quoted(), c.Comment)
	}
	for _, c := range t.history().Columns {
		comment("COLUMN "+t.Relation(sqlname.History)+"."+c.quoted(), c.Comment)
	}
	return out.String()
}

func (t *Table) description() string {
	if t.Parent == nil {
		return cmp.Or(t.Kind.Comment, "The live records with keys like "+t.Kind.KeyShape()+".")
	}
	return cmp.Or(t.List[len(t.List)-1].Comment, "The items of "+pathText(t.List)+" in "+t.Parent.Name+".")
}

func (t *Table) historyDescription() string { return "Every revision of " + t.Name + "." }

// opsTrigger tells the one function that serves all such views how each column goes back into a document.
func (t *Table) opsTrigger() string {
	type field struct {
		Column string   `json:"column"`
		Type   string   `json:"type"`
		Path   []string `json:"path"`
	}
	fields := []field{}
	for _, c := range t.shown() {
		if c.Field != nil {
			fields = append(fields, field{c.Name, string(c.Field.Type), namesOf(c.Path)})
		}
	}
	text, _ := json.Marshal(fields) // strings cannot fail
	return fmt.Sprintf("CREATE OR REPLACE TRIGGER request INSTEAD OF INSERT OR UPDATE OR DELETE ON %s\nFOR EACH ROW EXECUTE FUNCTION daifuku.request_row(%s, %s, %s);\n",
		t.OpsView(), pq.QuoteLiteral(t.Kind.Name), pq.QuoteLiteral(string(text)), movesOf(t.Kind))
}

func namesOf(path []*schema.Field) []string {
	names := make([]string, len(path))
	for i, f := range path {
		names[i] = f.Name
	}
	return names
}

// movesOf returns the argument of daifuku.renamed. It does not reach into lists.
func movesOf(k *schema.Kind) string {
	moves := [][2][]string{}
	eachOutsideLists(nil, k.Fields, func(path []*schema.Field) {
		for _, former := range path[len(path)-1].Was {
			moves = append(moves, [2][]string{append(namesOf(path[:len(path)-1]), former), namesOf(path)})
		}
	})
	text, _ := json.Marshal(moves) // strings cannot fail
	return pq.QuoteLiteral(string(text))
}

// movesFunction replaces the one that gives movesOf each kind.
func movesFunction(s *schema.Schema) string {
	var cases strings.Builder
	for _, k := range s.Kinds() {
		fmt.Fprintf(&cases, "WHEN %s THEN %s ", pq.QuoteLiteral(k.Name), movesOf(k))
	}
	return "CREATE OR REPLACE FUNCTION daifuku.moves(kind text) RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE\nRETURN (CASE kind " + cases.String() + "ELSE '[]' END)::jsonb;\n"
}

// eachOutsideLists visits the path to each field of one row, and then to those inside it if it is an object.
func eachOutsideLists(above, fields []*schema.Field, visit func(path []*schema.Field)) {
	for _, f := range fields {
		path := append(slices.Clone(above), f)
		if visit(path); !f.List {
			eachOutsideLists(path, f.Fields, visit)
		}
	}
}
