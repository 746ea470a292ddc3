package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/schema"
)

// Projection replaces daifuku.project(kind, keys, refill), which brings those keys'
// typed rows in line with history or, without refill, only removes them. Since the
// function lives in the warehouse, a replicator needs no schema of its own.
func Projection(s *schema.Schema) string {
	var text strings.Builder
	text.WriteString("#variable_conflict use_column\nBEGIN\nDELETE FROM daifuku.projection_failures WHERE key = ANY ($2);\nCASE $1\n")
	for _, k := range s.Kinds() {
		fmt.Fprintf(&text, "WHEN %s THEN\n%s", pq.QuoteLiteral(k.Name), project(Tables(k)))
	}
	text.WriteString("ELSE NULL;\nEND CASE;\nEND")
	// Its plans are cached, and one made while a table was small must still use the index when it is large.
	return "CREATE OR REPLACE FUNCTION daifuku.project(of_kind text, keys text[], refill boolean) RETURNS void\n" +
		"LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS " + body(text.String()) + ";\n"
}

// project updates a record's row in place, which spares its indexes, and writes its lists afresh.
func project(tables []*Table) string {
	var out strings.Builder
	own, lists := tables[0], tables[1:]
	for _, t := range lists {
		fmt.Fprintf(&out, "DELETE FROM %s WHERE _key = ANY ($2);\n", t.Relation(""))
	}
	fmt.Fprintf(&out, "WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions($2) WHERE $3),\n"+
		"gone AS (DELETE FROM %s WHERE _key = ANY (ARRAY(SELECT unnest($2) EXCEPT SELECT key FROM r)))", own.Relation(""))
	for i, t := range lists {
		fmt.Fprintf(&out, ",\nlist%d AS (%s)", i, t.insert())
	}
	fmt.Fprintf(&out, "\n%s\nON CONFLICT (_key) DO UPDATE SET %s;\n", own.insert(),
		join(own.Columns[1:], ", ", func(c Column) string { return c.quoted() + " = excluded." + c.quoted() }))
	return out.String()
}

func (t *Table) insert() string {
	return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM r, %s", t.Relation(""),
		join(t.Columns, ", ", Column.quoted), join(t.Columns, ",\n\t", func(c Column) string { return c.Value }), t.from)
}

// Misfits replaces the view of values, in any revision, that give NULL although they are there, or that pass their scale.
// As a view it costs a batch nothing, and is right the moment that the schema changes.
func Misfits(s *schema.Schema) string {
	parts := []string{`SELECT NULL::text COLLATE "C" AS key, NULL::bigint AS rev, NULL::text AS path, NULL::text AS problem, ` +
		`NULL::boolean AS live WHERE false`}
	for _, t := range Tables(s.Kinds()...) {
		checks := t.checks(nil, t.Kind.Fields)
		if t.Parent != nil {
			item := t.List[len(t.List)-1]
			checks = append(t.checks(nil, item.Fields), t.checkValue(nil, item))
		}
		if len(checks) == 0 {
			continue
		}
		var paths, problems []string
		for _, c := range checks {
			paths, problems = append(paths, c.path), append(problems, c.problem)
		}
		// Arrays, because PostgreSQL would set a VALUES list up afresh for each row.
		parts = append(parts, fmt.Sprintf("SELECT r.key, r.rev, v.path, v.problem, r.ended_at IS NULL\nFROM daifuku.revisions r, %s,\n"+
			"\tLATERAL unnest(ARRAY[%s], ARRAY[\n\t\t%s]) v (path, problem)\nWHERE r.kind = %s AND v.problem IS NOT NULL",
			t.from, strings.Join(paths, ", "), strings.Join(problems, ",\n\t\t"), pq.QuoteLiteral(t.Kind.Name)))
	}
	return "CREATE OR REPLACE VIEW daifuku.misfits AS\n" + strings.Join(parts, "\nUNION ALL\n") + ";\n"
}

// check is two expressions. problem is NULL if the value fits.
type check struct{ path, problem string }

func (t *Table) checks(above, fields []*schema.Field) (checks []check) {
	for _, f := range fields {
		path := append(slices.Clone(above), f)
		if f.List {
			checks = append(checks, t.check(path, "list", "daifuku.as_list("+t.valueAt(path)+")"))
		} else {
			checks = append(checks, t.checkValue(path, f))
			checks = append(checks, t.checks(path, f.Fields)...)
		}
	}
	return checks
}

func (t *Table) checkValue(path []*schema.Field, f *schema.Field) check {
	converted := Convert(f.Type, t.valueAt(path))
	if f.Scale == nil {
		return t.check(path, string(f.Type), converted)
	}
	return t.check(path, fmt.Sprintf("decimal scale(%d)", *f.Scale), fmt.Sprintf("nullif(min_scale(%s) <= %d, false)", converted, *f.Scale))
}

func (t *Table) check(path []*schema.Field, expected, converted string) check {
	return check{t.placeOf(path), fmt.Sprintf("CASE WHEN %s IS NULL AND %s <> 'null' THEN 'expected %s, found ' || left((%[2]s)::text, 80) END",
		converted, t.valueAt(path), expected)}
}

// Differences returns a query for the first $3 keys in ($1, $2] whose typed rows do not follow
// from history, each with the tables at fault, its last commit and any recorded failure. As one
// statement it sees one snapshot. Rows are compared as text, so that 1.10 differs from 1.1.
func Differences(k *schema.Kind) string {
	var tables []string
	for _, t := range Tables(k) {
		tables = append(tables, fmt.Sprintf(`SELECT key, %s AS name FROM (
			SELECT r.key, ROW(%s)::text COLLATE "C" AS cells, 1 AS side FROM r, %s
			UNION ALL SELECT t._key, ROW(%s)::text, -1 FROM %s t WHERE t._key > $1 AND t._key <= $2
		) both_sides GROUP BY key, cells HAVING sum(side) <> 0`,
			pq.QuoteLiteral("report."+t.Name), join(t.Columns, ", ", func(c Column) string { return c.Value }), t.from,
			join(t.Columns, ", ", func(c Column) string { return "t." + c.quoted() }), t.Relation("")))
	}
	return fmt.Sprintf(`WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions(ARRAY(
			SELECT key FROM daifuku.change_log WHERE kind = %s AND key > $1 AND key <= $2 AND rev = 0 AND digest IS NOT NULL)))
		SELECT key, names,
			coalesce((SELECT commit_no FROM daifuku.change_log x WHERE x.key = wrong.key AND x.digest IS NOT NULL ORDER BY rev DESC LIMIT 1), 0),
			EXISTS (SELECT FROM daifuku.projection_failures f WHERE f.key = wrong.key)
		FROM (SELECT key, string_agg(DISTINCT name, ', ') AS names FROM (%s) differing GROUP BY key ORDER BY key LIMIT $3) wrong
		ORDER BY key`, pq.QuoteLiteral(k.Name), strings.Join(tables, "\nUNION ALL\n"))
}
