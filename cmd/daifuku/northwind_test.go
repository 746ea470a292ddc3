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

func northwindSchema(t *testing.T) string {
	path, err := filepath.Abs("../../examples/northwind/northwind.daifuku")
	testenv.Check(t, err)
	return path
}

func TestNorthwindLedger(t *testing.T) {
	file := northwind(t, "ledger.jsonl")
	testenv.EachStore(t, func(t *testing.T, location string) {
		db := testenv.Postgres(t)
		s := serve(t, location, db, "--schema", northwindSchema(t))
		s.run("import", file).prints("1006 added")
		s.run("import", file).prints("1006 unchanged")
		s.awaitNoBacklog()
		db.Rows(`CREATE VIEW sales AS
			SELECT _key, o._parent_key AS customer, order_date, product, quantity, unit_price * quantity AS gross, unit_price * quantity * (1 - discount) AS net
			FROM report.order o JOIN report.order__lines USING (_key)`)
		const net = `trim_scale(sum(net))`
		for query, want := range map[string]string{
			`SELECT ` + net + `, trim_scale(sum(gross)), sum(quantity), count(*) FROM sales`:                           "1265793.0395|1354458.59|51317|2155",
			`SELECT extract(year FROM order_date), count(DISTINCT _key), ` + net + ` FROM sales GROUP BY 1 ORDER BY 1`: "1996|152|208083.97\n1997|408|617085.2035\n1998|270|440623.866",
			`SELECT company_name, ` + net + ` FROM sales JOIN report.customer c ON c._key = sales.customer
				GROUP BY 1 ORDER BY 2 DESC LIMIT 3`: "QUICK-Stop|110277.305\nErnst Handel|104874.9785\nSave-a-lot Markets|104361.95",
			`SELECT count(DISTINCT _key), ` + net + ` FROM sales WHERE customer = 'Customer/ALFKI'`: "6|4273",
			`SELECT count(*), ` + net + ` FROM sales WHERE _key LIKE '%/10643'`:                     "3|814.5",
			`SELECT product_name, ` + net + ` FROM sales JOIN report.product p ON p._key = sales.product
				GROUP BY 1 ORDER BY 2 DESC LIMIT 1`: "Côte de Blaye|141396.735",
			`SELECT category_name, ` + net + ` FROM sales JOIN report.product p ON p._key = sales.product JOIN report.category c ON c._key = p.category
				GROUP BY 1 ORDER BY 2 DESC LIMIT 1`: "Beverages|267868.18",
			`SELECT sum(freight), count(*) - count(shipped_date), (SELECT count(*) FROM report.product WHERE discontinued) FROM report.order`: "64942.69|21|8",
			`SELECT _id FROM report.customer WHERE _key NOT IN (SELECT customer FROM sales) ORDER BY 1`:                                       "FISSA\nPARIS",
			`SELECT count(DISTINCT group_key), (SELECT count(*) FROM daifuku.problems) FROM daifuku.records`:                                  "176|0",
		} {
			db.Want(want, query)
		}

		// The CSV files, typed by the schema, say just what the ledger holds.
		s.run("import", northwind(t, "products.csv"), "--key", "Product/{product_id}").prints("77 unchanged")
		s.run("import", northwind(t, "customers.csv"), "--key", "Customer/{customer_id}").prints("91 unchanged")
		s.run("import", writeFile(t, "export.jsonl", s.run("export").prints())).prints("0 added, 0 updated, 1006 unchanged")
		draft := writeFile(t, "draft.daifuku", daifuku(t, "schema", "infer", "--warehouse", db.URL).prints("product: ref(Product)!", "shipped_date: date\n"))
		s.run("import", file, "--schema", draft, "--dry-run").prints("1006 unchanged")

		before := db.Rows(`SELECT max(committed_at)::text FROM daifuku.commits`)
		s.run("delete", "Customer/ALFKI/Order/10643", "--wait").prints()
		db.Want("1264978.5395", `SELECT `+net+` FROM sales`)
		db.Want("1265793.0395", `SELECT trim_scale(sum(unit_price * quantity * (1 - discount))) FROM report.order__lines_as_of($1)`, before)
	})
}

func TestNorthwindCSVWithoutASchema(t *testing.T) {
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
