package tables

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
)

// reshaping takes the typed tables from one schema to the next, in two transactions. The first rewrites no row. The second, which settles
// the change, comes after the backfills: it swaps finished columns in, and has views read their stored past. Neither drops anything of a user's.
type reshaping struct {
	ctx      context.Context
	tx       *sql.Tx
	settling bool
	// changes is for people.
	changes []string
	// stale holds the kinds to backfill, and filling those whose backfill has not ended.
	stale   map[string]bool
	filling pq.StringArray
	// pasts are the tables of stored history that were there.
	pasts pq.StringArray
	// unsettled and swaps say what is left for the second transaction.
	unsettled, swaps bool
}

// reshape goes by the tables that are there, so it also brings back any that were dropped. previous may be nil.
func reshape(ctx context.Context, tx *sql.Tx, previous, next *schema.Schema, settling bool) (changes []string, _ error) {
	r := &reshaping{ctx: ctx, tx: tx, settling: settling, stale: map[string]bool{}}
	err := tx.QueryRowContext(ctx, `SELECT ARRAY(SELECT kind FROM daifuku.backfills), ARRAY(SELECT relname FROM pg_class
		WHERE relnamespace = 'report'::regnamespace AND relkind = 'r' AND starts_with(relname, $1))`, report.PastPrefix).Scan(&r.filling, &r.pasts)
	if err != nil {
		return nil, err
	}
	var earlier []*report.Table
	if previous != nil {
		earlier = report.Tables(previous.Kinds()...)
	}
	wanted := report.Tables(next.Kinds()...)
	predecessors := pair(earlier, wanted)
	if !settling {
		if err := r.moveTables(earlier, wanted, predecessors); err != nil {
			return nil, err
		}
	}
	for _, t := range wanted {
		if err := r.table(predecessors[t], t); err != nil {
			return nil, err
		}
	}
	return r.changes, r.finish(next, wanted)
}

// pair gives each table the earlier one that has its rows or, failing that, its name and its kind.
func pair(earlier, wanted []*report.Table) map[*report.Table]*report.Table {
	predecessors, left := map[*report.Table]*report.Table{}, slices.Clone(earlier)
	take := func(t, old *report.Table) {
		predecessors[t], left = old, slices.DeleteFunc(left, func(other *report.Table) bool { return other == old })
	}
	for _, t := range wanted {
		take(t, t.Predecessor(left))
	}
	for _, t := range wanted {
		i := slices.IndexFunc(left, func(old *report.Table) bool {
			return old.Name == t.Name && old.Kind.Name == t.Kind.Name && old.Depth() == t.Depth()
		})
		if predecessors[t] == nil && i >= 0 {
			take(t, left[i])
		}
	}
	return predecessors
}

// moveTables drops and renames first, since another table may need the names that this frees.
func (r *reshaping) moveTables(earlier, wanted []*report.Table, predecessors map[*report.Table]*report.Table) error {
	kept := slices.Collect(maps.Values(predecessors))
	for _, old := range earlier {
		if slices.Contains(kept, old) {
			continue
		} else if err := r.change("drop report."+old.Name, old.Drop()); err != nil {
			return err
		}
	}
	var second strings.Builder
	for i, t := range wanted {
		old := predecessors[t]
		if old == nil || old.Name == t.Name {
			continue
		} else if columns, err := r.columnsOf(old.Relation("")); err != nil {
			return err
		} else if columns == nil {
			continue
		}
		aside := old.Named(fmt.Sprint("_moving_", i))
		if err := r.change("rename report."+old.Name+" to "+t.Name, old.RenameTo(aside.Name)); err != nil {
			return err
		}
		second.WriteString(aside.RenameTo(t.Name))
	}
	return r.exec(second.String())
}

func (r *reshaping) finish(next *schema.Schema, tables []*report.Table) error {
	for _, name := range r.pasts {
		if slices.ContainsFunc(tables, func(t *report.Table) bool { return t.Past != nil && t.Past.Name == name }) {
			continue
		} else if err := r.exec("DROP TABLE report." + pq.QuoteIdentifier(name)); err != nil {
			return err
		}
	}
	if err := r.queueIndexes(tables); err != nil {
		return err
	} else if err := r.exec(report.Functions(next, tables) + "DELETE FROM daifuku.unsettled"); err != nil {
		return err
	}
	kinds, names := namesOf(next)
	if err := r.exec(`SELECT daifuku.guard($1)`, names); err != nil {
		return err
	}
	return r.exec(`
		WITH moot_failures AS (DELETE FROM daifuku.projection_failures WHERE kind <> ALL ($1)),
			moot_backfills AS (DELETE FROM daifuku.backfills WHERE kind <> ALL ($1)),
			left_to_do AS (INSERT INTO daifuku.unsettled (swaps) SELECT $4 WHERE $3)
		INSERT INTO daifuku.backfills (kind) SELECT unnest($2::text[]) ON CONFLICT (kind) DO UPDATE SET after_key = ''`,
		kinds, pq.StringArray(slices.Collect(maps.Keys(r.stale))), r.unsettled || r.swaps, r.swaps)
}

func namesOf(s *schema.Schema) (kinds, tables pq.StringArray) {
	for _, k := range s.Kinds() {
		kinds = append(kinds, k.Name)
		for _, t := range k.Tables() {
			tables = append(tables, t.Name)
		}
	}
	return kinds, tables
}

func (r *reshaping) exec(statements string, args ...any) error {
	if statements == "" {
		return nil
	}
	_, err := r.tx.ExecContext(r.ctx, statements, args...)
	return err
}

func (r *reshaping) change(what, statements string) error {
	r.changes = append(r.changes, what)
	if err := r.exec(statements); err != nil {
		return fmt.Errorf("cannot %s: %w", what, err)
	}
	return nil
}

// columnsOf returns those of a table or a view in order, with their names and types. It is nil if there is no such relation.
func (r *reshaping) columnsOf(relation string) ([]report.Column, error) {
	return pg.List(r.ctx, r.tx, func(rows *sql.Rows, c *report.Column) error { return rows.Scan(&c.Name, &c.Type) },
		`SELECT attname, format_type(atttypid, NULL) || CASE WHEN attcollation = to_regcollation('"C"') THEN ' COLLATE "C"' ELSE '' END
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, relation)
}

// table makes t, and leaves it with the columns that it then has. old is its last version, or nil.
func (r *reshaping) table(old, t *report.Table) error {
	columns, err := r.columnsOf(t.Relation(""))
	if err != nil {
		return err
	}
	history, err := r.columnsOf(t.Relation(sqlname.History))
	if err == nil {
		err = r.past(t)
	}
	switch {
	case err != nil:
		return err
	case columns == nil && old == nil && history != nil:
		return fmt.Errorf("%w: report.%s exists, and is not Daifuku's; move it elsewhere", ErrSchemaRefused, t.Name+sqlname.History)
	case columns == nil:
		return r.create(old, t)
	case old == nil && !r.settling:
		// It was made by hand, from the output of daifuku schema sql or else as a table of the user's own.
		r.stale[t.Kind.Name], old = true, t
	case old == nil:
		old = t
	}
	if r.settling {
		return r.settle(old, t, columns)
	}
	return r.evolve(old, t, columns)
}

// create first drops what is left of a table that was dropped by hand.
func (r *reshaping) create(old, t *report.Table) error {
	statements := t.Create()
	if r.stale[t.Kind.Name] = true; old != nil {
		statements = t.Drop() + statements
	}
	if err := r.change("create report."+t.Name, statements); err != nil {
		return err
	}
	return r.alter(t, alteration{})
}

func (r *reshaping) past(t *report.Table) error {
	if t.Past == nil || slices.Contains(r.pasts, t.Past.Name) {
		return nil
	}
	r.stale[t.Kind.Name] = true
	return r.change("store the history of report."+t.Name, t.Past.Create())
}

func (r *reshaping) pastIsWhole(t *report.Table) bool {
	return t.Past != nil && slices.Contains(r.pasts, t.Past.Name) && !slices.Contains(r.filling, t.Kind.Name) && !r.stale[t.Kind.Name]
}

// queueIndexes replaces the queue with every index that is missing, whether it is new or went with its column.
func (r *reshaping) queueIndexes(tables []*report.Table) error {
	var names, definitions pq.StringArray
	for _, t := range tables {
		for _, index := range t.Indexes() {
			names, definitions = append(names, index.Name), append(definitions, index.On)
		}
	}
	if err := r.exec(`DELETE FROM daifuku.pending_indexes`); err != nil {
		return err
	}
	return r.exec(`INSERT INTO daifuku.pending_indexes SELECT * FROM unnest($1::text[], $2::text[]) AS i (name, definition)
		WHERE NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('report.' || quote_ident(name)) AND indisvalid)`, names, definitions)
}
