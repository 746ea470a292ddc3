package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	_ "github.com/lib/pq"
)

// Each query returns one column: a row's cells, with tabs between.
const (
	sales = `
		SELECT concat_ws(E'\t', coalesce(sweet, 'total'), count(DISTINCT key), sum(quantity), sum(price * quantity))
		FROM daifuku.records, jsonb_to_recordset(doc->'lines') AS line (sweet text, price numeric, quantity int)
		WHERE kind = 'Order' AND sweet IS NOT NULL
		GROUP BY ROLLUP (sweet) ORDER BY sweet`
	auditTrail = `
		SELECT concat_ws(E'\t', to_char(c.committed_at, 'HH24:MI:SS.MS'), c.op, c.rev, r.doc->>'status',
			(SELECT sum(price * quantity) FROM jsonb_to_recordset(r.doc->'lines') AS line (price numeric, quantity int)),
			c.actor, c.reason, left(encode(c.hash, 'hex'), 8))
		FROM daifuku.changes c JOIN daifuku.revisions r USING (key, rev)
		WHERE key = '` + string(troubled) + `' ORDER BY c.commit_no`
)

func report(ctx context.Context, address string) error {
	warehouse, err := sql.Open("postgres", address)
	if err != nil {
		return err
	}
	defer warehouse.Close()
	if err := printTable(ctx, warehouse, "Sales, without cancelled orders", "sweet\torders\tpieces\trevenue", sales); err != nil {
		return err
	}
	return printTable(ctx, warehouse, "Audit trail of "+string(troubled), "time\top\trev\tstatus\ttotal\tactor\treason\thash", auditTrail)
}

func printTable(ctx context.Context, warehouse *sql.DB, title, header, query string) error {
	rows, err := warehouse.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\n\t%s\n", title, header)
	for rows.Next() {
		var cells string
		if err := rows.Scan(&cells); err != nil {
			return err
		}
		fmt.Fprintf(table, "\t%s\n", cells)
	}
	fmt.Fprintln(table)
	return errors.Join(rows.Err(), table.Flush())
}
