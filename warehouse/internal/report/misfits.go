package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// misfits replaces the view of values, in any revision, that give NULL although they are there, or that pass their scale.
// daifuku.problems asks it only about the revisions that are suspects.
func misfits(s *schema.Schema) string {
	parts := []string{`SELECT NULL::text COLLATE "C" AS key, NULL::bigint AS rev, NULL::text AS path, NULL::text AS problem, ` +
		`NULL::boolean AS live WHERE false`}
	for _, t := range Tables(s.Kinds()...) {
		var paths []string
		t.eachValue(func(path []*schema.Field, _ *schema.Field) { paths = append(paths, t.placeOf(path)) })
		if len(paths) == 0 {
			continue
		}
		// Arrays, because PostgreSQL would set a VALUES list up afresh for each row.
		parts = append(parts, fmt.Sprintf("SELECT r.key, r.rev, v.path, v.problem, r.ended_at IS NULL\nFROM daifuku.revisions r, %s,\n"+
			"\tLATERAL unnest(ARRAY[%s], ARRAY[\n\t\t%s]) v (path, problem)\nWHERE r.kind = %s AND v.problem IS NOT NULL",
			t.from, strings.Join(paths, ", "), strings.Join(t.problemsChecked(), ",\n\t\t"), pq.QuoteLiteral(t.Kind.Name)))
	}
	return "CREATE OR REPLACE VIEW daifuku.misfits AS\n" + strings.Join(parts, "\nUNION ALL\n") + ";\n"
}

// eachValue visits every field of one row. A list's row has its item too, with an empty path and as a field that is no list.
func (t *Table) eachValue(visit func(path []*schema.Field, f *schema.Field)) {
	fields := t.Kind.Fields
	if t.Parent != nil {
		item := *t.List[len(t.List)-1]
		item.List, fields = false, item.Fields
		visit(nil, &item)
	}
	eachOutsideLists(nil, fields, func(path []*schema.Field) { visit(path, path[len(path)-1]) })
}

// problemsChecked has an expression for each value, which is NULL if that fits.
func (t *Table) problemsChecked() (problems []string) {
	t.eachValue(func(path []*schema.Field, f *schema.Field) {
		value := t.valueAt(path)
		expected, converted := string(f.Type), Convert(f.Type, value)
		if f.List {
			expected, converted = "list", "daifuku.as_list("+value+")"
		} else if f.Scale != nil {
			expected, converted = fmt.Sprintf("decimal scale(%d)", *f.Scale), fmt.Sprintf("nullif(min_scale(%s) <= %d, false)", converted, *f.Scale)
		}
		problems = append(problems, fmt.Sprintf("CASE WHEN %s IS NULL AND %s <> 'null' THEN 'expected %s, found ' || left((%[2]s)::text, 80) END",
			converted, value, expected))
	})
	return problems
}

// IsSuspect is false only if daifuku.misfits would find nothing in a document. What the schema's types accept, SQL converts.
func IsSuspect(fields []*schema.Field, doc []byte) bool {
	members := canon.Members(doc)
	for _, f := range fields {
		for _, name := range f.Was {
			if isSuspectValue(f, f.List, members[name]) {
				return true
			}
		}
		if isSuspectValue(f, f.List, members[f.Name]) {
			return true
		}
	}
	return false
}

func isSuspectValue(f *schema.Field, isList bool, value []byte) bool {
	switch {
	case value == nil || string(value) == canon.Null:
		return false
	case isList:
		return !canon.IsArray(value) || slices.ContainsFunc(canon.Items(value), func(item []byte) bool { return isSuspectValue(f, false, item) })
	case f.Type == schema.Object:
		return !canon.IsObject(value) || IsSuspect(f.Fields, value)
	case f.Type == schema.String:
		return !canon.IsString(value)
	case f.Type == schema.Enum || f.Type == schema.Ref:
		return !canon.IsString(value) || len(value) > ledger.MaxKeyBytes
	}
	return (&schema.Field{Type: f.Type, Scale: f.Scale}).Check(value) != ""
}
