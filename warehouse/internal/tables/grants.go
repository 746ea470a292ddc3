package tables

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Limit is Warehouse.LimitRole. The first alters every table and view, so it takes the locks of a change of schema.
func (w *Keeper) Limit(ctx context.Context, role string, under []string) error {
	const attempts = 20
	return pause.Retry(ctx, pause.Backoff{Min: 100 * time.Millisecond, Max: time.Second}, attempts, func() (bool, error) {
		err := pg.Run(ctx, w, func() error {
			return w.Transact(ctx, sql.LevelReadCommitted, func(tx *sql.Tx) error { return limit(ctx, tx, role, under) })
		})
		if errors.Is(explainSchemaError(err), ErrSchemaBusy) {
			return true, errors.New("a long transaction is using the warehouse's tables, so nothing was changed; try again when it has ended")
		}
		return false, err
	})
}

func limit(ctx context.Context, tx *sql.Tx, role string, under []string) error {
	var refusal sql.NullString
	err := tx.QueryRowContext(ctx, `SELECT CASE
			WHEN NOT pg_has_role(relowner, 'USAGE') THEN 'only the owner of the warehouse, ' || pg_get_userbyid(relowner) || ', can do that'
			WHEN NOT $2 THEN CASE WHEN NOT EXISTS (SELECT FROM daifuku.grant_log WHERE role = $1::text) THEN 'it has never been limited' END
			WHEN r.oid IS NULL THEN 'there is no such role; make it with CREATE ROLE, and mind its letter case'
			WHEN pg_has_role(r.oid, relowner, 'MEMBER') THEN 'it is a superuser, or can act as the owner of the warehouse'
			ELSE (SELECT 'as ' || other.rolname || ', it can ' || CASE WHEN other.rolsuper OR other.rolbypassrls THEN 'bypass row security' ELSE 'replicate' END
				FROM pg_roles other WHERE (pg_has_role(r.oid, other.oid, 'MEMBER') OR pg_has_role(other.oid, r.oid, 'MEMBER') AND NOT pg_has_role(other.oid, relowner, 'MEMBER'))
					AND (other.rolsuper OR other.rolbypassrls OR has_table_privilege(other.oid, c.oid, 'INSERT')) LIMIT 1) END
		FROM pg_class c LEFT JOIN pg_roles r ON r.rolname = $1::text WHERE c.oid = 'daifuku.commit_log'::regclass`, role, under != nil).Scan(&refusal)
	if err != nil {
		return err
	} else if refusal.Valid {
		return fmt.Errorf("cannot change what %q reaches: %s", role, refusal.String)
	}
	if _, err = tx.ExecContext(ctx, lockSchema); err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO daifuku.grant_log (number, role, under) SELECT count(*) + 1, $1, $2 FROM daifuku.grant_log`, role, pq.StringArray(under))
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `SELECT daifuku.guard()`)
	}
	return err
}

// Limits lists those that are in force.
func (w *Keeper) Limits(ctx context.Context) ([]exchange.Limit, error) {
	return pg.Select(ctx, w, w.Pool, func(rows *sql.Rows, l *exchange.Limit) error {
		return rows.Scan(&l.Role, (*pq.StringArray)(&l.Under), &l.Exists)
	}, `SELECT role, under, EXISTS (SELECT FROM pg_roles WHERE rolname = role) FROM daifuku.grants WHERE replaced_at IS NULL AND under IS NOT NULL ORDER BY role`)
}
