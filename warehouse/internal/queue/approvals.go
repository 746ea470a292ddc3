package queue

import (
	"context"
	"database/sql"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// ApprovalOver returns the most rows that a job may have without approval, or nil if none needs it.
func (w Queue) ApprovalOver(ctx context.Context) (*int64, error) {
	return pg.Value[*int64](ctx, w, w.Pool, `SELECT (SELECT over_rows FROM daifuku.job_policies ORDER BY changed_at DESC LIMIT 1)`)
}

// SetApprovalOver changes that, once the transactions that are asking for changes have ended.
func (w Queue) SetApprovalOver(ctx context.Context, rows *int64, reason string) error {
	return pg.Exec(ctx, w, w.SlowPool, `UPDATE daifuku.job_policy SET over_rows = $1, reason = $2`, rows, pg.OrNull(reason))
}

// JobChanges streams the fields that a job asks to change, in key order: those of so many keys after one or, with 0, of all after it.
func (w Queue) JobChanges(ctx context.Context, job string, after ledger.Key, keys int, visit func(exchange.JobChange) error) error {
	var g pg.Gate
	defer g.Close()
	visit = pg.Gated(&g, visit)
	return w.ReadSlowly(ctx, func(tx *sql.Tx) error {
		return pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
			var c exchange.JobChange
			if err := rows.Scan(&c.Key, &c.Op, &c.Path, (*pg.JSON)(&c.Old), (*pg.JSON)(&c.New)); err != nil {
				return err
			}
			return visit(c)
		}, `SELECT key, op, coalesce(path, ''), old_value, new_value FROM daifuku.job_changes
			WHERE job = $1 AND key > $2
				AND ($3 = 0 OR key = ANY (ARRAY(SELECT key FROM daifuku.request_log WHERE job = $1 AND key > $2 ORDER BY key LIMIT $3)))
			ORDER BY key, path COLLATE "C"`, job, string(after), keys)
	})
}
