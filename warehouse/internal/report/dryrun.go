package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/schema"
)

// A transaction that will roll back cannot ask the front, so daifuku.dry_run is the schema's rules once more, in SQL. The front has the last word.
// Each test is about a request r of daifuku.asked, and is true if it fails.

type test struct{ path, problem, line, fails string }

func dryRun(tables []*Table) string {
	var text strings.Builder
	text.WriteString("#variable_conflict use_column\nDECLARE kinds text[] := ARRAY(SELECT DISTINCT split_part(key, '/', -2) FROM daifuku.request_log WHERE job = $1);\nBEGIN\n")
	var names []string
	for _, ofKind := range byKind(tables) {
		k := ofKind[0].Kind
		queries := []string{failing("r", append(ruleTests(k), needTests(k, tables)...))}
		for _, t := range ofKind {
			queries = append(queries, t.fieldQuery())
		}
		for _, x := range k.Indexes {
			if x.Unique {
				queries = append(queries, repeats(x))
			}
		}
		names = append(names, pq.QuoteLiteral(k.Name))
		fmt.Fprintf(&text, "IF %s = ANY (kinds) THEN RETURN QUERY WITH r AS MATERIALIZED (SELECT * FROM daifuku.asked($1, %[1]s, %s))\n%s;\nEND IF;\n",
			pq.QuoteLiteral(k.Name), movesOf(k), strings.Join(queries, "\nUNION ALL "))
	}
	fmt.Fprintf(&text, "RETURN QUERY SELECT key COLLATE \"default\", '', 'the schema has no such kind', '' FROM daifuku.request_log\n"+
		"WHERE job = $1 AND op <> 'delete' AND split_part(key, '/', -2) NOT IN (%s);\nEND", strings.Join(names, ", "))
	return "CREATE OR REPLACE FUNCTION daifuku.dry_run(job uuid DEFAULT daifuku.current_job()) RETURNS TABLE (key text, path text, problem text, line text)\n" +
		"LANGUAGE plpgsql SET jit = off AS " + body(text.String()) + ";\n"
}

// failing gives a row for each test that a row fails. A test's path is an expression.
func failing(from string, tests []test) string {
	var paths, problems, lines, fails []string
	for _, t := range tests {
		paths, fails = append(paths, cmp.Or(t.path, "''")), append(fails, t.fails)
		problems, lines = append(problems, pq.QuoteLiteral(t.problem)), append(lines, pq.QuoteLiteral(t.line))
	}
	list := func(items []string) string { return "ARRAY[" + strings.Join(items, ",\n\t\t") + "]" }
	return fmt.Sprintf("SELECT r.key, v.path, v.problem, v.line FROM %s,\n\tLATERAL unnest(%s, %s, %s, %s) v (path, problem, line, fails) WHERE v.fails",
		from, list(paths), list(problems), list(lines), list(fails))
}

func literal(value []byte) string { return pq.QuoteLiteral(string(value)) + "::jsonb" }

func keyPattern(k *schema.Kind) string {
	return pq.QuoteLiteral("^" + strings.ReplaceAll(k.KeyShape()+"/", "/ID/", "/[^/]+/") + "$")
}

// fieldQuery passes over a value that is as it was and, in a list's table, over a list that is.
func (t *Table) fieldQuery() string {
	var tests []test
	from := "(SELECT * FROM r WHERE doc IS NOT NULL) r, " + t.from
	before := func(path []*schema.Field) string { return ValueAt("r.old", path, pq.QuoteLiteral) }
	if t.Parent == nil {
		tests = append(tests, test{problem: "has a field that is not in the schema", fails: hasUnknown(t.row, "r.old", t.Kind.Fields)})
	} else {
		list := t.lists[:1+slices.IndexFunc(t.lists, func(f *schema.Field) bool { return f.List })]
		from = fmt.Sprintf("(SELECT * FROM r WHERE %s IS DISTINCT FROM %s) r, %s", ValueAt("r.doc", list, pq.QuoteLiteral), before(list), t.from)
		before = func([]*schema.Field) string { return "NULL::jsonb" }
	}
	t.eachValue(func(path []*schema.Field, f *schema.Field) {
		value, place, line := t.valueAt(path), t.placeOf(path), schema.PathName(f.Name)+": "+f.Signature()
		isNew := fmt.Sprintf("%s IS DISTINCT FROM %s", value, before(path))
		if len(path) > 0 {
			isNew += fmt.Sprintf(" AND %s <> 'null'", value)
		}
		if len(path) > 0 && f.MustBeGiven() {
			lacks := func(object, value string) string {
				return fmt.Sprintf("jsonb_typeof(%s) = 'object' AND coalesce(%s, 'null') = 'null'", object, value)
			}
			fails := lacks(t.valueAt(path[:len(path)-1]), value)
			if f.Personal && t.Parent == nil {
				fails += " AND (" + lacks(before(path[:len(path)-1]), before(path)) + ") IS NOT TRUE"
			} else if f.Personal {
				fails += " AND r.old IS NULL"
			}
			tests = append(tests, test{place, "is required", line, fails})
		}
		tests = append(tests, test{place, "does not fit", line, fmt.Sprintf("%s AND (%s) IS NOT TRUE", isNew, fits(f, value))})
		if f.Type == schema.Object && !f.List {
			tests = append(tests, test{place, "has a field that is not in the schema", line, hasUnknown(value, before(path), f.Fields)})
		} else if key := Convert(schema.Ref, value); f.Exists && !f.List {
			tests = append(tests, test{place, "is not a live record of this group", line,
				fmt.Sprintf("%s AND NOT (starts_with(%s || '/', r.group_key || '/') AND daifuku.will_live($1, %[2]s))", isNew, key)})
		}
	})
	return failing(from, tests)
}

func hasUnknown(object, before string, fields []*schema.Field) string {
	unknown := []string{"daifuku.as_object(" + object + ")"}
	for _, f := range fields {
		for _, name := range append([]string{f.Name}, f.Was...) {
			unknown = append(unknown, pq.QuoteLiteral(name))
		}
	}
	return fmt.Sprintf("EXISTS (SELECT FROM jsonb_each(%s) m WHERE m.value IS DISTINCT FROM %s -> m.key)", strings.Join(unknown, " - "), before)
}

// foreignToSQL matches what RE2 has, and PostgreSQL lacks or reads otherwise. Such a pattern is not tried.
var foreignToSQL = regexp.MustCompile(`\\[^dswDSW\W]|\\[DSW][^\[]*]|\(\?[^:]|\[:|\{[^}]*\d{3}|\{[^\d]|[\^$][*+?{]|^\*`)

// fits is true if a value that is there suits its field.
func fits(f *schema.Field, value string) string {
	converted, measured, bounds := Convert(f.Type, value), f.Type, f.Bounds
	measure := converted
	switch {
	case f.List:
		converted, bounds = "daifuku.as_list("+value+")", f.Items
		measure, measured = "jsonb_array_length("+converted+")", schema.Int
	case f.Type == schema.JSON:
		return "true"
	case f.Type == schema.String || f.Type == schema.Bytes:
		measure, measured = "length("+converted+")", schema.Int
	}
	tests := []string{converted + " IS NOT NULL"}
	for _, end := range [][2]string{{">=", bounds.Min}, {"<=", bounds.Max}} {
		if end[1] != "" {
			tests = append(tests, fmt.Sprint(measure, " ", end[0], " ", Convert(measured, literal(canon.Quote(end[1])))))
		}
	}
	switch {
	case f.List:
	case f.Type == schema.Enum:
		values, _ := json.Marshal(f.Values) // strings cannot fail
		tests = append(tests, literal(values)+" ? "+converted)
	case f.Type == schema.Ref:
		tests = append(tests, converted+" || '/' ~ "+keyPattern(f.Ref))
	case f.Type == schema.Float:
		tests = append(tests, "jsonb_typeof("+value+") = 'number'")
	case f.Scale != nil:
		tests = append(tests, fmt.Sprintf("min_scale(%s) <= %d", converted, *f.Scale))
	case f.Pattern != nil && !foreignToSQL.MatchString(f.Pattern.String()):
		tests = append(tests, converted+" ~ "+pq.QuoteLiteral(f.Pattern.String()))
	}
	return strings.Join(tests, " AND ")
}
