package query

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// chosen matches the changes c of an [audit.Query], given as [queryArgs]. Each statement is planned
// with its arguments, so a filter that is not set costs nothing and the others can use an index.
const chosen = `($1 = '' OR c.key = $1) AND c.committed_at > $2 AND c.committed_at <= $3
	AND ($4 = '' OR c.key >= $4 AND c.key < $4 || '0' AND (c.key = $4 OR c.key > $4 || '/'))
	AND ($5 = '' OR c.actor = $5 OR c.on_behalf_of = $5) AND ($6 = '' OR c.correlation_id = $6) AND ($7 = '' OR c.kind = $7)
	AND ($8::text[] IS NULL OR c.key || '/' ^@ ANY ($8))`

func queryArgs(q audit.Query) []any {
	return []any{string(q.Key), q.After, q.Through, string(q.Under), q.Actor, q.Correlation, q.Kind, pathPrefixes(q.Within)}
}

// pathPrefixes match whole segments of a key that is followed by a slash. Only nil is NULL: an empty list matches nothing.
func pathPrefixes(paths []string) pq.StringArray {
	prefixes := slices.Clone(paths)
	for i := range prefixes {
		prefixes[i] += "/"
	}
	return prefixes
}

const auditColumns = `c.committed_at, ` + pg.OriginColumns + `, c.commit_no, c.key`

// trail lists the changes field by field. One that changed no field still has a row.
const trail = `SELECT ` + auditColumns + `, c.rev, c.op, daifuku.is_erased(c.key, c.rev), coalesce(d.path, ''), d.old_value, d.new_value, c.imported_at,
		coalesce(c.approved_by, '')
	FROM (SELECT * FROM daifuku.document_changes c WHERE ` + chosen + `
		ORDER BY c.committed_at, c.group_key, c.commit_no, c.change_index OFFSET 0) c
	LEFT JOIN LATERAL daifuku.diff(c.old_doc, c.new_doc) WITH ORDINALITY d ON true
	ORDER BY c.committed_at, c.group_key, c.commit_no, c.change_index, d.ordinality`

// difference compares each record that changed in the period at its two ends. A field goes to whoever changed it last.
// A record's changes are found by its key, and each is then read by its place. Without statistics the planner takes
// any period for a short one, and would walk all of its commits for every record.
const difference = `SELECT ` + auditColumns + `, coalesce(b.rev, a.rev),
		CASE WHEN a.rev IS NULL THEN 'added' WHEN b.rev IS NULL THEN 'deleted' ELSE 'changed' END,
		daifuku.is_erased(c.key, coalesce(a.rev, b.rev)), coalesce(d.path, ''), d.old_value, d.new_value, (c.extra ->> 'imported_at')::timestamptz,
		coalesce(c.extra ->> 'approved_by', '')
	FROM (SELECT key, max(commit_no) AS last FROM daifuku.changes c WHERE op <> 'erase' AND ` + chosen + ` GROUP BY key ORDER BY key) k
	LEFT JOIN LATERAL (SELECT rev, doc FROM daifuku.records_as_of($2) WHERE key = k.key OFFSET 0) a ON true
	LEFT JOIN LATERAL (SELECT rev, doc FROM daifuku.records_as_of($3) WHERE key = k.key OFFSET 0) b ON true
	LEFT JOIN LATERAL (
		SELECT d.*, f.commit_no FROM daifuku.diff(a.doc, b.doc) WITH ORDINALITY d LEFT JOIN (
			SELECT path, max(x.commit_no) AS commit_no
			FROM (SELECT group_key, commit_no, change_index FROM daifuku.change_log
				WHERE key = k.key AND (digest IS NOT NULL OR digest IS NULL) AND committed_at > $2 AND committed_at <= $3 OFFSET 0) x,
			LATERAL (SELECT path FROM daifuku.field_changes
				WHERE group_key = x.group_key AND commit_no = x.commit_no AND change_index = x.change_index OFFSET 0) fields
			GROUP BY path) f USING (path) OFFSET 0
	) d ON true,
	LATERAL (SELECT k.key, * FROM daifuku.commit_log WHERE group_key = split_part(k.key, '/', 1) || '/' || split_part(k.key, '/', 2)
		AND commit_no = coalesce(d.commit_no, k.last) OFFSET 0) c
	WHERE a.rev IS DISTINCT FROM b.rev AND (d.path IS NOT NULL OR a.doc IS NULL OR b.doc IS NULL)
	ORDER BY k.key, d.ordinality`

// AuditStatement returns the SQL of a report.
func AuditStatement(q audit.Query) (query string, args []any) {
	if q.Difference {
		return difference, queryArgs(q)
	}
	return trail, queryArgs(q)
}

// Audit streams a report's rows, from one snapshot.
func (w Asker) Audit(ctx context.Context, q audit.Query, visit func(audit.Row) error) error {
	var g pg.Gate
	defer g.Close()
	visit = pg.Gated(&g, visit)
	query, args := AuditStatement(q)
	return w.ReadSlowly(ctx, func(tx *sql.Tx) error {
		return pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
			var r audit.Row
			var imported sql.NullTime
			err := rows.Scan(&r.At, &r.Actor, &r.OnBehalfOf, &r.Reason, &r.CorrelationID, &r.Commit, &r.Key, &r.Rev, &r.Op, &r.Erased, &r.Path,
				(*pg.JSON)(&r.Old), (*pg.JSON)(&r.New), &imported, &r.ApprovedBy)
			if r.At, r.ImportedAt = r.At.UTC(), imported.Time.UTC(); err != nil {
				return err
			}
			return visit(r)
		}, query, args...)
	})
}

// NewReport says whose history a report that is made now shows, and how much of it is final.
func (w Asker) NewReport(ctx context.Context, title string) (audit.Report, error) {
	return pg.Call(ctx, w, func() (audit.Report, error) {
		held, err := pg.ReadIdentity(ctx, w.Pool)
		r := audit.Report{Title: title, LedgerID: held.LedgerID, MadeAt: time.Now().UTC().Truncate(time.Second)}
		if err == nil {
			err = w.Pool.QueryRowContext(ctx, `SELECT complete_through FROM daifuku.last_position`).Scan(&r.CompleteThrough)
		}
		r.CompleteThrough = r.CompleteThrough.UTC()
		return r, err
	})
}

// Heads streams every group's last commit, in key order and from one snapshot, which it first describes.
// It goes by history, since the cursors are only bookkeeping.
func (w Asker) Heads(ctx context.Context, begin func(audit.Header) error, visit func(audit.Head) error) error {
	var g pg.Gate
	defer g.Close()
	begin, visit = pg.Gated(&g, begin), pg.Gated(&g, visit)
	return w.ReadSlowly(ctx, func(tx *sql.Tx) error {
		held, err := pg.ReadIdentity(ctx, tx)
		if err != nil {
			return err
		} else if held.Epoch == 0 {
			return errors.New("it holds no ledger")
		}
		h, seesAll := audit.Header{LedgerID: held.LedgerID}, false
		err = tx.QueryRowContext(ctx, `SELECT position, complete_through, now(), daifuku.is_unlimited() FROM daifuku.last_position`).
			Scan(&h.Position, &h.CompleteThrough, &h.MadeAt, &seesAll)
		if err == nil && !seesAll {
			err = errors.New("this role is limited to some keys, and a checkpoint covers all")
		} else if err == nil {
			err = begin(h)
		}
		if err != nil {
			return err
		}
		return pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
			var head audit.Head
			if err := rows.Scan(&head.Group, &head.Commit, pg.Bytes(head.Hash[:])); err != nil {
				return err
			}
			return visit(head)
		}, `SELECT group_key, last, (SELECT hash FROM daifuku.commit_log WHERE group_key = g.group_key AND commit_no = last)
			FROM (SELECT group_key, max(commit_no) AS last FROM daifuku.commit_log GROUP BY group_key) g ORDER BY group_key`)
	})
}
