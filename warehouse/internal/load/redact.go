package load

import (
	"context"
	"database/sql"
	"math"
	"slices"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/history"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/tables"
)

// allowance is how much a scrub of fields may do, and whether it passes over rows that another has locked.
type allowance struct {
	rows, bytes int
	locked      string
}

var (
	// inBatch bounds what a redaction adds to its batch. A worker scrubs the rest.
	inBatch  = allowance{2000, 8 << 20, "SKIP LOCKED"}
	unending = allowance{rows: math.MaxInt, bytes: math.MaxInt}
)

const rowsAtOnce = 64

// keysOf lists those of some commits' changes that pass a test.
func keysOf(commits []*ledger.Commit, passes func(*ledger.Change) bool) (keys []ledger.Key) {
	for _, c := range commits {
		for i := range c.Changes {
			if passes(&c.Changes[i]) {
				keys = append(keys, c.Changes[i].Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// redactInBatch comes before the batch's typed rows are written.
func redactInBatch(ctx context.Context, tx *sql.Tx, p *tables.Projector, commits []*ledger.Commit) error {
	keys := keysOf(commits, func(change *ledger.Change) bool { return change.Op == ledger.Redact })
	if _, err := scrubFields(ctx, tx, keys, inBatch); err != nil {
		return err
	}
	return p.ProjectAfresh(ctx, keys)
}

// FinishRedaction scrubs what the batch of an erasure of fields has left. It has no timeout, and takes the group's cursor only for its last step.
func (w Loader) FinishRedaction(ctx context.Context, front exchange.Identity, e exchange.Erasure) error {
	if e.Fields == nil {
		return nil
	}
	return pg.Run(ctx, w, func() error {
		return w.TransactFor(ctx, front, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, `SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '1min'`); err != nil {
				return err
			} else if found, err := scrubFields(ctx, tx, e.Keys, unending); err != nil || !found {
				return err
			}
			p, _, err := w.lockForWriting(ctx, tx, []ledger.Key{e.Group}, nil, patient)
			if err != nil {
				return err
			}
			return p.ProjectAfresh(ctx, e.Keys)
		})
	})
}

type revisionRow struct {
	key ledger.Key
	rev int64
}

// scrubFields takes out of these keys' revisions, the latest first, what redactions cover. It works out the salts that are left, which SQL cannot.
func scrubFields(ctx context.Context, tx *sql.Tx, keys []ledger.Key, may allowance) (found bool, _ error) {
	if len(keys) == 0 {
		return false, nil
	}
	pending, err := pg.List(ctx, tx, func(rows *sql.Rows, r *revisionRow) error { return rows.Scan(&r.key, &r.rev) },
		`SELECT r.key, r.rev FROM unnest($1::text[]) k, LATERAL (SELECT * FROM daifuku.unredacted(k) OFFSET 0) r ORDER BY r.commit_no DESC LIMIT $2`, pg.TextArray(keys), may.rows)
	for some := range slices.Chunk(pending, rowsAtOnce) {
		if err == nil && may.bytes > 0 {
			err = scrubRows(ctx, tx, some, &may)
		}
	}
	return len(pending) > 0, err
}

func scrubRows(ctx context.Context, tx *sql.Tx, some []revisionRow, may *allowance) error {
	var keys, places, docs, salts pq.StringArray
	var revs pq.Int64Array
	for _, r := range some {
		keys, revs = append(keys, string(r.key)), append(revs, r.rev)
	}
	err := pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
		var place string
		var content history.Content
		var paths pq.StringArray
		var change ledger.Change
		if err := rows.Scan(&place, &content.Digest, &content.Salt, &content.Salts, &content.Doc, &paths); err != nil {
			return err
		}
		content.Fill(&change) // one that is damaged loses its fields all the same
		left := rules.Written(change).Redacted(paths)
		places, docs, salts = append(places, place), append(docs, string(left.Record.Doc)), append(salts, string(left.Salts))
		may.bytes -= len(content.Doc)
		return nil
	}, `SELECT r.place, r.digest, r.salt, r.salts, r.doc, daifuku.erased_fields(k.key, k.rev) FROM unnest($1::text[], $2::bigint[]) k (key, rev),
		LATERAL (SELECT ctid AS place, * FROM daifuku.change_log WHERE key = k.key AND rev = k.rev AND digest IS NOT NULL AND doc IS NOT NULL FOR UPDATE `+may.locked+`) r`, keys, revs)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE daifuku.change_log r SET doc = n.doc, salts = n.salts, salt = NULL
		FROM unnest($1::tid[], $2::jsonb[], $3::jsonb[]) n (place, doc, salts) WHERE r.ctid = ANY ($1::tid[]) AND r.ctid = n.place`, places, docs, salts)
	return err
}
