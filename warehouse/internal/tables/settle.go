package tables

import (
	"context"
	"database/sql"

	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

const (
	swapping = `EXISTS (SELECT FROM daifuku.unsettled WHERE swaps)`
	// Unfinished is the condition that the tables of the kind $1 are not yet as the latest schema has them.
	Unfinished = `(EXISTS (SELECT FROM daifuku.backfills WHERE kind = $1) OR ` + swapping + `)`
	settleable = `(EXISTS (SELECT FROM daifuku.unsettled) AND NOT EXISTS (SELECT FROM daifuku.backfills))`
)

// Settle ends a change of schema whose backfills are done, if there is one. It has no timeout, since it may copy a column.
func (w *Keeper) Settle(ctx context.Context) error {
	return pg.Run(ctx, w, func() error {
		var due bool
		if err := w.Pool.QueryRowContext(ctx, `SELECT `+settleable).Scan(&due); err != nil || !due {
			return err
		}
		tx, err := w.SlowPool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if err = w.settle(ctx, tx); err == nil {
			err = tx.Commit()
		}
		return explainSchemaError(err)
	})
}

func (w *Keeper) settle(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '5s'; `+lockSchema); err != nil {
		return err
	}
	var due bool
	var before sql.NullString
	err := tx.QueryRowContext(ctx, `SELECT `+settleable+`, (SELECT source FROM daifuku.schema_log WHERE `+swapping+` ORDER BY version DESC OFFSET 1 LIMIT 1)`).Scan(&due, &before)
	if err != nil || !due {
		return err
	}
	latest, err := w.LatestSchema(ctx, tx)
	previous := latest
	if err == nil && before.Valid {
		previous, err = schema.Parse("daifuku.schema_versions", before.String)
	}
	if err == nil {
		_, err = reshape(ctx, tx, previous, latest, true)
	}
	return err
}
