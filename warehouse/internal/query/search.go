package query

import (
	"context"
	"database/sql"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// maxSearchedDoc keeps a page of changes small.
const maxSearchedDoc = 32 << 10

// everyChange is for choosing a page. Once a role is limited, a view would have to be read whole for that.
const everyChange = `(SELECT x.key, x.kind, x.change_index, c.* FROM daifuku.change_log x JOIN daifuku.commit_log c USING (group_key, commit_no)
	WHERE (x.digest IS NOT NULL OR x.digest IS NULL) AND x.kind <> '~note')`

// Search returns up to limit changes, the latest first. If before is set, they precede that place.
func (w Asker) Search(ctx context.Context, q audit.Query, before audit.Bookmark, limit int) ([]audit.Change, error) {
	if before.At.IsZero() {
		before.At = q.Through.Add(time.Microsecond)
	}
	return inquire(ctx, w, func(rows *sql.Rows, c *audit.Change) error {
		err := rows.Scan(&c.At, &c.Actor, &c.OnBehalfOf, &c.Reason, &c.CorrelationID, &c.Commit, &c.Key,
			&c.Group, &c.Index, &c.Rev, &c.Op, &c.Imported, &c.ApprovedBy, &c.Erased, &c.Large, (*pg.JSON)(&c.Old), (*pg.JSON)(&c.New))
		c.At = c.At.UTC()
		return err
	}, `SELECT `+auditColumns+`, c.group_key, c.change_index, c.rev, c.op, c.imported_at IS NOT NULL, coalesce(c.approved_by, ''), erased, large,
			CASE WHEN NOT (erased OR large) THEN c.old_doc END, CASE WHEN NOT (erased OR large) THEN c.new_doc END
		FROM (SELECT * FROM `+everyChange+` c WHERE `+chosen+`
				AND c.committed_at <= $9 AND (c.committed_at, c.group_key, c.commit_no, c.change_index) < ($9, $10, $11, $12)
			ORDER BY c.committed_at DESC, c.group_key DESC, c.commit_no DESC, c.change_index DESC LIMIT $13) page,
		LATERAL (SELECT * FROM daifuku.document_changes WHERE group_key = page.group_key AND commit_no = page.commit_no AND change_index = page.change_index OFFSET 0) c,
		LATERAL (SELECT daifuku.is_erased(c.key, c.rev) AS erased,
			greatest(octet_length(c.old_doc::text), octet_length(c.new_doc::text), 0) > $14 AS large OFFSET 0) docs
		ORDER BY c.committed_at DESC, c.group_key DESC, c.commit_no DESC, c.change_index DESC`,
		append(queryArgs(q), before.At, string(before.Group), before.Commit, before.Index, limit, maxSearchedDoc)...)
}

// Trace returns the first commits with a correlation id, refusals included. If within
// is not nil, it keeps to the groups and the changes at and beneath those paths.
func (w Asker) Trace(ctx context.Context, correlation string, within []string, limit int) ([]audit.Hop, error) {
	return inquire(ctx, w, func(rows *sql.Rows, h *audit.Hop) error {
		err := rows.Scan(&h.Group, &h.Commit, &h.At, &h.Step, &h.Refusal, &h.FirstOp, &h.Changes)
		h.At = h.At.UTC()
		return err
	}, `SELECT c.group_key, c.commit_no, c.committed_at, coalesce(c.extra ->> 'step', ''), coalesce(c.extra ->> 'refusal', ''), coalesce(x.op, ''), x.changes
		FROM (SELECT * FROM daifuku.commit_log WHERE correlation_id = $1 ORDER BY committed_at, group_key OFFSET 0) c, LATERAL (
			SELECT (array_agg(op ORDER BY change_index))[1] AS op, count(*) AS changes FROM daifuku.change_log
			WHERE group_key = c.group_key AND commit_no = c.commit_no AND kind <> '~note' AND ($2::text[] IS NULL OR key || '/' ^@ ANY ($2))) x
		WHERE $2 IS NULL OR x.changes > 0 OR c.group_key || '/' ^@ ANY ($2)
		ORDER BY c.committed_at, c.group_key LIMIT $3`, correlation, pathPrefixes(within), limit)
}

// inquire runs a person's query where it cannot keep a batch from a connection, and not for long.
func inquire[T any](ctx context.Context, w Asker, scan pg.Scan[T], query string, args ...any) ([]T, error) {
	return pg.Call(ctx, w, func() (found []T, err error) {
		tx, err := w.SearchPool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
		if err != nil {
			return nil, err
		}
		defer func() { _ = tx.Rollback() }()
		if err := limitSearch(ctx, tx); err != nil {
			return nil, err
		}
		if found, err = pg.List(ctx, tx, scan, query, args...); pq.As(err, pqerror.QueryCanceled) != nil && ctx.Err() == nil {
			err = ledger.ErrUnavailable.Errorf("the search took over %s; give a shorter period, or a key", findTimeout)
		}
		return found, err
	})
}

// EachLive streams every live record's key, seq and canonical document, from one snapshot and group by group.
func (w Asker) EachLive(ctx context.Context, visit func(ledger.Record)) error {
	var g pg.Gate
	defer g.Close()
	take := pg.Gated(&g, func(r ledger.Record) error {
		visit(r)
		return nil
	})
	return pg.Run(ctx, w, func() error {
		return pg.EachRow(ctx, w.SlowPool, func(rows *sql.Rows) (err error) {
			var r ledger.Record
			var stored sql.RawBytes
			if err := rows.Scan(&r.Key, &r.Seq, &stored); err != nil {
				return err
			} else if r.Doc, err = canon.Value(stored, len(stored)); err != nil {
				return err
			}
			return take(r)
		}, `SELECT key, coalesce(seq, 0), doc FROM daifuku.records WHERE doc IS NOT NULL ORDER BY group_key`)
	})
}
