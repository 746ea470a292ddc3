package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// northwind returns a file of Microsoft's Northwind sample, which is not part of
// this project. docs/testing.md says what NORTHWIND_DIR holds.
func northwind(t *testing.T, name string) string {
	dir := os.Getenv("NORTHWIND_DIR")
	if dir == "" {
		t.Skip("NORTHWIND_DIR is not set")
	}
	path, err := filepath.Abs(filepath.Join(dir, name))
	testenv.Check(t, err)
	return path
}

func TestNorthwindLedger(t *testing.T) {
	file := northwind(t, "ledger.jsonl")
	testenv.EachStore(t, func(t *testing.T, location string) {
		db := testenv.Postgres(t)
		s := serve(t, location, db)
		s.run("import", file).prints("1006 added")
		s.run("import", file).prints("1006 unchanged")
		s.awaitNoBacklog()
		db.Rows(`CREATE FUNCTION sales(t timestamptz) RETURNS TABLE (key text, customer text, year text, product text,
				quantity int, gross numeric, net numeric) LANGUAGE sql AS $$
			SELECT key, parent_key, left(doc->>'order_date', 4), product, quantity, unit_price * quantity, unit_price * quantity * (1 - discount)
			FROM daifuku.records_as_of(t), jsonb_to_recordset(doc->'lines') AS (product text, unit_price numeric, quantity int, discount numeric) $$;
			CREATE VIEW sales AS SELECT * FROM sales('infinity')`)
		const net = `trim_scale(sum(net))`
		for query, want := range map[string]string{
			`SELECT ` + net + `, trim_scale(sum(gross)), sum(quantity), count(*) FROM sales`:  "1265793.0395|1354458.59|51317|2155",
			`SELECT year, count(DISTINCT key), ` + net + ` FROM sales GROUP BY 1 ORDER BY 1`:  "1996|152|208083.97\n1997|408|617085.2035\n1998|270|440623.866",
			`SELECT customer, ` + net + ` FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 3`:      "Customer/QUICK|110277.305\nCustomer/ERNSH|104874.9785\nCustomer/SAVEA|104361.95",
			`SELECT count(DISTINCT key), ` + net + ` FROM sales WHERE customer LIKE '%ALFKI'`: "6|4273",
			`SELECT count(*), ` + net + ` FROM sales WHERE key LIKE '%/10643'`:                "3|814.5",
			`SELECT p.doc->>'product_name', ` + net + ` FROM sales JOIN daifuku.records p ON p.key = product
				GROUP BY 1 ORDER BY 2 DESC LIMIT 1`: "Côte de Blaye|141396.735",
			`SELECT p.doc->>'category', ` + net + ` FROM sales JOIN daifuku.records p ON p.key = product
				GROUP BY 1 ORDER BY 2 DESC LIMIT 1`: "Category/1|267868.18",
			`SELECT trim_scale(sum((doc->>'freight')::numeric)), count(*) FILTER (WHERE kind = 'Order' AND NOT doc ? 'shipped_date'),
				count(*) FILTER (WHERE doc->'discontinued' = 'true'), count(DISTINCT group_key) FROM daifuku.records`: "64942.69|21|8|176",
			`SELECT id FROM daifuku.records WHERE kind = 'Customer' AND key NOT IN (SELECT customer FROM sales) ORDER BY 1`: "FISSA\nPARIS",
		} {
			db.Want(want, query)
		}

		before := db.Rows(`SELECT max(committed_at)::text FROM daifuku.commits`)
		s.run("delete", "Customer/ALFKI/Order/10643", "--wait").prints()
		db.Want("1264978.5395", `SELECT `+net+` FROM sales`)
		db.Want("1265793.0395", `SELECT `+net+` FROM sales($1)`, before)
	})
}

func TestNorthwindCSV(t *testing.T) {
	orders, details := northwind(t, "orders.csv"), northwind(t, "order_details.csv")
	testenv.EachStore(t, func(t *testing.T, location string) {
		db := testenv.Postgres(t)
		s := serve(t, location, db)
		s.run("import", orders, "--key", "Order/{order_id}").prints("830 added")
		s.run("import", details, "--key", "Order/{order_id}/Line/{product_id}").prints("2155 added")
		s.awaitNoBacklog()
		db.Want("1996|208083.97\n1997|617085.2035\n1998|440623.866", `
			SELECT left(o.doc->>'order_date', 4), trim_scale(sum(unit_price * quantity * (1 - discount)))
			FROM daifuku.records o JOIN daifuku.records line ON line.parent_key = o.key,
				jsonb_to_record(line.doc) AS (unit_price numeric, quantity int, discount numeric)
			GROUP BY 1 ORDER BY 1`)
	})
}
