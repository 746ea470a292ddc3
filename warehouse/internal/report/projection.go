package report

import (
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/schema"
)

// projection replaces daifuku.project(kind, keys, refill), which brings those keys'
// typed rows in line with history or, without refill, only removes them. Since the
// function lives in the warehouse, a replicator needs no schema of its own.
func projection(tables []*Table) string {
	var text strings.Builder
	text.WriteString("#variable_conflict use_column\nDECLARE starts bigint[];\nBEGIN\nDELETE FROM daifuku.projection_failures WHERE key = ANY ($2);\nCASE $1\n")
	for _, ofKind := range byKind(tables) {
		if fmt.Fprintf(&text, "WHEN %s THEN\n%s", pq.QuoteLiteral(ofKind[0].Kind.Name), project(ofKind)); ofKind[0].Past != nil {
			text.WriteString(projectPast(ofKind))
		}
	}
	text.WriteString("ELSE NULL;\nEND CASE;\nEND")
	// Its plans are cached, and one made while a table was small must still use the index when it is large.
	return "CREATE OR REPLACE FUNCTION daifuku.project(of_kind text, keys text[], refill boolean) RETURNS void\n" +
		"LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS " + body(text.String()) + ";\n"
}

// byKind cuts the result of [Tables] into each kind's.
func byKind(tables []*Table) (kinds [][]*Table) {
	for len(tables) > 0 {
		n := len(tables[0].Kind.Tables())
		kinds, tables = append(kinds, tables[:n]), tables[n:]
	}
	return kinds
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
		fmt.Fprintf(&out, ",\nlist%d AS (%s)", i, t.insert(t.Relation(""), t.Columns))
	}
	fmt.Fprintf(&out, "\n%s\nON CONFLICT (_key) DO UPDATE SET %s;\n", own.insert(own.Relation(""), own.Columns),
		join(own.Columns[1:], ", ", func(c Column) string { return c.quoted() + " = excluded." + c.quoted() }))
	return out.String()
}

func (t *Table) insert(into string, columns []Column) string {
	return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM r, %s", into,
		join(columns, ", ", Column.quoted), join(columns, ",\n\t", func(c Column) string { return c.Value }), t.from)
}

// Differences returns a query for the first $3 keys in ($1, $2] whose typed rows do not follow
// from history, each with the tables at fault, its last commit and any recorded failure. As one
// statement it sees one snapshot. Rows are compared as text, so that 1.10 differs from 1.1.
func Differences(k *schema.Kind) string {
	var tables []string
	for _, t := range Tables(k) {
		if tables = append(tables, t.differing(t.Name, "live", t.Relation(""), t.Columns)); t.Past != nil {
			tables = append(tables, t.differing(t.Name+sqlname.History, "past", t.Past.Relation(), t.Past.Columns))
		}
	}
	return fmt.Sprintf(`WITH keys AS MATERIALIZED (SELECT ARRAY(
			SELECT key FROM daifuku.change_log WHERE kind = %s AND key > $1 AND key <= $2 AND rev = 0 AND digest IS NOT NULL) AS keys),
		live AS MATERIALIZED (SELECT r.* FROM keys, daifuku.live_revisions(keys) r),
		past AS MATERIALIZED (SELECT r.* FROM keys, daifuku.revisions_from(keys, array_fill(0::bigint, ARRAY[cardinality(keys)])) r)
		SELECT key, names,
			coalesce((SELECT commit_no FROM daifuku.change_log x WHERE x.key = wrong.key AND x.digest IS NOT NULL ORDER BY rev DESC LIMIT 1), 0),
			EXISTS (SELECT FROM daifuku.projection_failures f WHERE f.key = wrong.key)
		FROM (SELECT key, string_agg(DISTINCT name, ', ') AS names FROM (%s) differing GROUP BY key ORDER BY key LIMIT $3) wrong
		ORDER BY key`, pq.QuoteLiteral(k.Name), strings.Join(tables, "\nUNION ALL\n"))
}

// differing gives each key whose rows in a relation are not those of some revisions, with a name for people.
func (t *Table) differing(name, revisions, relation string, columns []Column) string {
	return fmt.Sprintf(`SELECT key, %s AS name FROM (
			SELECT r.key, ROW(%s)::text COLLATE "C" AS cells, 1 AS side FROM %s r, %s
			UNION ALL SELECT t._key, ROW(%s)::text, -1 FROM %s t WHERE t._key > $1 AND t._key <= $2
		) both_sides GROUP BY key, cells HAVING sum(side) <> 0`,
		pq.QuoteLiteral("report."+name), join(columns, ", ", func(c Column) string { return c.Value }), revisions, t.from,
		join(columns, ", ", func(c Column) string { return "t." + c.quoted() }), relation)
}
