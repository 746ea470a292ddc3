package history

import (
	"context"
	"database/sql"
	"iter"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Archived yields the commits that it has of these ranges, unchecked. One whose rows are malformed has no hash.
func (w Reader) Archived(ctx context.Context, front exchange.Identity, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error] {
	return func(yield func([]*ledger.Commit, error) bool) {
		if err := w.Admits(ctx, front); err != nil {
			yield(nil, err)
			return
		}
		for page, err := range w.Pages(ctx, ranges) {
			commits := make([]*ledger.Commit, len(page))
			for i, c := range page {
				if commits[i] = c.Commit; c.flaw != "" {
					c.Hash = ledger.Hash{}
				}
			}
			if !yield(commits, err) {
				return
			}
		}
	}
}

// ArchivedOutcome returns the number of the commit of a chain that used an idempotency key, or 0.
func (w Reader) ArchivedOutcome(ctx context.Context, front exchange.Identity, chain, key string) (int64, error) {
	return pg.CallFor(ctx, w, front, sql.LevelReadCommitted, func(tx *sql.Tx, no *int64) error {
		return tx.QueryRowContext(ctx, `SELECT coalesce(min(commit_no), 0) FROM (SELECT commit_no, extra FROM daifuku.commit_log
			WHERE extra ? 'chain' AND (extra ->> 'chain') COLLATE "C" = $1 OFFSET 0) c WHERE extra ->> 'idempotency_key' = $2`, chain, key).Scan(no)
	})
}

// revisionColumns are those of a row r that writes a revision, and of the row e that ends it, if any.
const revisionColumns = `coalesce(r.rev, -1), coalesce(r.seq, 0), coalesce(r.commit_no, 0), r.committed_at, r.digest, r.salt, r.salts, r.doc,
	coalesce(e.commit_no, 0), e.committed_at, coalesce(e.op, '')`

// scanRevision reads those, and then any more. The revision is nil if there is no such row, and sound if its document is erased or matches its digest.
func scanRevision(rows *sql.Rows, more ...any) (_ *rules.Revision, sound bool, _ error) {
	var (
		record         ledger.Record
		created, ended sql.NullTime
		content        Content
		endedBy        ledger.OpKind
		change         ledger.Change
	)
	err := rows.Scan(append([]any{
		&record.Rev, &record.Seq, &record.Commit, &created, &content.Digest, &content.Salt, &content.Salts, &content.Doc, &record.EndedCommit, &ended, &endedBy,
	}, more...)...)
	if err != nil || record.Rev < 0 {
		return nil, false, err
	}
	if record.CreatedAt = created.Time.UTC(); ended.Valid {
		if record.EndedAt, record.End = ended.Time.UTC(), ledger.Superseded; endedBy == ledger.Delete {
			record.End = ledger.Deleted
		}
	}
	sound = content.Fill(&change) && (change.Erased || change.Matches())
	revision := rules.Written(change)
	record.Doc, record.Erased = change.Doc, change.Erased
	revision.Record = record
	return revision, sound, nil
}

// ArchivedRevisions returns those that it has of a key with from <= rev < to, up to any that is damaged.
func (w Reader) ArchivedRevisions(ctx context.Context, front exchange.Identity, key ledger.Key, from, to int64) ([]*rules.Revision, error) {
	if err := w.Admits(ctx, front); err != nil {
		return nil, err
	}
	found, err := pg.SelectByIndex(ctx, w, func(rows *sql.Rows, into **rules.Revision) error {
		revision, sound, err := scanRevision(rows)
		if sound {
			revision.Record.Key, *into = key, revision
		}
		return err
	}, `SELECT `+revisionColumns+` FROM daifuku.change_log r LEFT JOIN LATERAL (
			SELECT commit_no, change_index, committed_at, op FROM daifuku.change_log WHERE key = r.key AND rev = r.rev AND digest IS NULL AND op = 'delete'
			UNION ALL SELECT commit_no, change_index, committed_at, op FROM daifuku.change_log WHERE key = r.key AND rev = r.rev + 1 AND digest IS NOT NULL
			ORDER BY 1, 2 LIMIT 1) e ON true
		WHERE r.key = $1 AND r.rev >= $2 AND r.rev < $3 AND r.digest IS NOT NULL ORDER BY r.rev`, string(key), from, to)
	if damaged := slices.Index(found, nil); damaged >= 0 {
		found = found[:damaged]
	}
	return found, err
}

// LastBefore returns the last commit of each group that is dated before a time, and was shipped within a bound.
// A group that has none has no entry. It bisects, so a group of any size costs about the same.
func (w Reader) LastBefore(ctx context.Context, groups []ledger.Key, before time.Time, within exchange.Shipment) (map[ledger.Key]ledger.Head, error) {
	found, err := pg.SelectByIndex(ctx, w, func(rows *sql.Rows, h *exchange.GroupHead) error {
		err := rows.Scan(&h.Group, &h.No, pg.Bytes(h.Hash[:]), &h.Time)
		h.Time = h.Time.UTC()
		return err
	}, `SELECT g, c.commit_no, c.hash, c.committed_at FROM unnest($1::text[]) g, LATERAL (
			WITH RECURSIVE bounds (low, high) AS (
				SELECT 0::bigint, (SELECT max(commit_no) + 1 FROM daifuku.commit_log WHERE group_key = g)
				UNION ALL SELECT CASE WHEN is_old THEN middle ELSE low END, CASE WHEN is_old THEN high ELSE middle END
				FROM bounds, LATERAL (SELECT low + (high - low) / 2 AS middle) m, LATERAL (SELECT (
					SELECT committed_at < $2 AND (SELECT position <= $3 AND replicated_at <= $4 FROM daifuku.batch_log b WHERE b.batch_id = c.batch_id)
					FROM daifuku.commit_log c WHERE group_key = g AND commit_no = middle) AS is_old OFFSET 0) o
				WHERE high - low > 1)
			SELECT max(low) AS no FROM bounds
		) last, LATERAL (SELECT * FROM daifuku.commit_log WHERE group_key = g AND commit_no = last.no OFFSET 0) c`,
		pg.TextArray(groups), before, within.Position, within.By)
	heads := make(map[ledger.Key]ledger.Head, len(found))
	for _, h := range found {
		heads[h.Group] = h.Head
	}
	return heads, err
}
