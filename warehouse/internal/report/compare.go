package report

import (
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/schema"
)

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
