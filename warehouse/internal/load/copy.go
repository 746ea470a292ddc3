package load

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"iter"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// row is COPY's values. jsonb goes as a string, bytea as []byte, and NULL as an untyped nil.
type row = []any

func copyHistory(ctx context.Context, tx *sql.Tx, commits, changes iter.Seq[row]) error {
	// COPY refuses a table whose policies bind this role, so the rows then go through its inlet.
	var into string
	err := tx.QueryRowContext(ctx, `SELECT CASE WHEN row_security_active('daifuku.change_log') THEN 'inlet' ELSE 'log' END`).Scan(&into)
	if err == nil {
		err = copyRows(ctx, tx, `COPY daifuku.commit_`+into+` (group_key, commit_no, committed_at, actor, on_behalf_of, reason,
			correlation_id, extra, commit_id, prev_hash, hash, batch_id) FROM STDIN`, commits)
	}
	if err != nil {
		return err
	}
	return copyRows(ctx, tx, `COPY daifuku.change_`+into+` (group_key, commit_no, committed_at, change_index, key, kind, id,
		parent_key, op, rev, seq, digest, salt, salts, doc) FROM STDIN`, changes)
}

func commitRows(batchID string, commits []*ledger.Commit) iter.Seq[row] {
	return func(yield func(row) bool) {
		for _, c := range commits {
			var extra []byte
			if len(c.Extra) > 0 {
				extra, _ = json.Marshal(c.Extra) // a map of strings cannot fail
			}
			if !yield(row{
				string(c.Group), c.No, c.Time, pg.OrNull(c.Actor), pg.OrNull(c.OnBehalfOf), pg.OrNull(c.Reason),
				pg.OrNull(c.CorrelationID), pg.OrNull(string(extra)), c.ID.String(), c.Prev[:], c.Hash[:], batchID,
			}) {
				return
			}
		}
	}
}

func changeRows(commits []*ledger.Commit) iter.Seq[row] {
	return func(yield func(row) bool) {
		for _, c := range commits {
			for i := range c.Changes {
				if !yield(changeRow(c, i)) {
					return
				}
			}
		}
	}
}

func changeRow(c *ledger.Commit, i int) row {
	change := &c.Changes[i]
	var digest, salt driver.Value
	if change.Writes() {
		digest = change.Digest[:]
	}
	if change.Writes() && !change.Erased && change.Salts == nil {
		salt = change.Salt[:]
	}
	key := change.Key
	return row{
		string(c.Group), c.No, c.Time, int64(i), string(key), key.Kind(), key.ID(), pg.OrNull(string(key.Parent())),
		string(change.Op), change.Rev, pg.OrNull(change.Seq), digest, salt, pg.OrNull(string(change.Salts)), pg.OrNull(string(change.Doc)),
	}
}

func copyRows(ctx context.Context, tx *sql.Tx, statement string, rows iter.Seq[row]) error {
	stmt, err := tx.PrepareContext(ctx, statement) //nolint:sqlclosecheck // it misses a defer beside a range over a function
	if err != nil {
		return err
	}
	defer stmt.Close()
	// Rows only fill a buffer. Watching ctx for each would cost a goroutine a row; the transaction watches it.
	unwatched := context.WithoutCancel(ctx)
	for values := range rows {
		if _, err := stmt.ExecContext(unwatched, values...); err != nil {
			return err
		}
	}
	_, err = stmt.ExecContext(ctx) // ends the COPY, and reports any bad row
	return err
}
