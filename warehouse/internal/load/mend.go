package load

import (
	"context"
	"database/sql"
	"slices"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/cursor"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/history"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/queue"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/tables"
)

// Refill inserts those rows of one group's commits that are absent, and changes no row of history. The caller must have proved
// the commits to be the ones that were there. If PostgreSQL refuses them, as beside a forged row, it leaves all as it was.
func (w Loader) Refill(ctx context.Context, front exchange.Identity, commits []*ledger.Commit) error {
	if len(commits) == 0 {
		return nil
	}
	return pg.Run(ctx, w, func() error {
		err := w.TransactFor(ctx, front, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			group := []ledger.Key{commits[0].Group}
			p, _, err := w.lockForWriting(ctx, tx, group, group, patient)
			if err != nil {
				return err
			}
			return refillLocked(ctx, tx, p, commits)
		})
		if isDataError(err) {
			return nil
		}
		return err
	})
}

func refillLocked(ctx context.Context, tx *sql.Tx, p *tables.Projector, commits []*ledger.Commit) error {
	numbers := make(pq.Int64Array, len(commits))
	for i, c := range commits {
		numbers[i] = c.No
	}
	// A commit's own row counts as change -1.
	type place struct{ commit, change int64 }
	present := map[place]bool{}
	batches := map[string]bool{}
	err := pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
		var at place
		var lostBatch sql.NullString
		err := rows.Scan(&at.commit, &at.change, &lostBatch)
		if present[at] = true; lostBatch.Valid {
			batches[lostBatch.String] = true
		}
		return err
	}, `SELECT commit_no, -1, (SELECT batch_id WHERE NOT EXISTS (SELECT FROM daifuku.batch_log b WHERE b.batch_id = c.batch_id))
			FROM daifuku.commit_log c WHERE group_key = $1 AND commit_no = ANY ($2)
		UNION ALL SELECT commit_no, change_index, NULL FROM daifuku.change_log WHERE group_key = $1 AND commit_no = ANY ($2)`,
		string(commits[0].Group), numbers)
	if err != nil {
		return err
	}
	var headless, incomplete []*ledger.Commit
	var absentChanges []row
	for _, c := range commits {
		if !present[place{c.No, -1}] {
			headless = append(headless, c)
		}
		before := len(absentChanges)
		for i := range c.Changes {
			if !present[place{c.No, int64(i)}] {
				absentChanges = append(absentChanges, changeRow(c, i))
			}
		}
		if len(absentChanges) > before {
			incomplete = append(incomplete, c)
		}
	}
	batchID := ledger.NewID().String()
	if len(headless)+len(incomplete) > 0 {
		batches[batchID] = true
	}
	if err := copyHistory(ctx, tx, commitRows(batchID, headless), slices.Values(absentChanges)); err != nil {
		return err
	}
	// The documents may have been read from the front just before an erasure.
	_, err = tx.ExecContext(ctx, queue.Scrubbing(`SELECT ctid FROM daifuku.change_log
		WHERE group_key = $1 AND commit_no = ANY ($2) AND doc IS NOT NULL AND daifuku.is_erased(key, rev)`), string(commits[0].Group), numbers)
	if err != nil {
		return err
	}
	if _, err := scrubFields(ctx, tx, keysOf(incomplete, func(change *ledger.Change) bool { return change.Writes() }), unending); err != nil {
		return err
	}
	if err := p.ProjectRefilled(ctx, incomplete); err != nil {
		return err
	}
	if err := queue.Track(ctx, tx, headless); err != nil {
		return err
	}
	for id := range batches {
		if err := logBatch(ctx, tx, id, headless); err != nil {
			return err
		}
	}
	return nil
}

// RebuildCursors sets these groups' cursors from their history. It leaves one that is
// ahead of the rows, since that is the evidence of a loss. groups is sorted.
func (w Loader) RebuildCursors(ctx context.Context, front exchange.Identity, groups []ledger.Key) error {
	return pg.Run(ctx, w, func() error {
		return w.TransactFor(ctx, front, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			cursors, err := cursor.Lock(ctx, tx, groups, groups)
			if err != nil {
				return err
			}
			ends, err := history.ReadEnds(ctx, tx, groups)
			if err != nil {
				return err
			}
			for _, e := range ends {
				c := cursors[e.Group]
				c.No, c.Hash, c.RootLive, c.Moved = e.Last.No, e.Last.Hash, e.RootLive, !e.CursorIsAhead()
			}
			return cursor.Save(ctx, tx, cursors)
		})
	})
}

// miscounts gives, from one snapshot, how far each kind's count of live root records is from its cursors'.
const miscounts = `SELECT kind, sum(live) AS short FROM (
		SELECT split_part(group_key, '/', 1) AS kind, count(*) AS live FROM daifuku.cursors WHERE root_live GROUP BY 1
		UNION ALL SELECT kind, -live FROM daifuku.root_counts
	) counts GROUP BY kind HAVING sum(live) <> 0 ORDER BY kind`

// InspectCounts checks the counts of root collections.
func (w Loader) InspectCounts(ctx context.Context) ([]ledger.Fault, error) {
	return pg.Select(ctx, w, w.SlowPool, func(rows *sql.Rows, fault *ledger.Fault) error {
		var kind, short string
		err := rows.Scan(&kind, &short)
		*fault = ledger.FaultDerived.At("", 0, "the count of %s in daifuku.root_counts is wrong", kind)
		return err
	}, miscounts)
}

// Recount mends the counts by adding the difference, which is right whatever batches add meanwhile.
func (w Loader) Recount(ctx context.Context) error {
	// The lock is taken before the snapshot, so that two repairs cannot both add it.
	return pg.Exec(ctx, w, w.SlowPool, `SELECT pg_advisory_xact_lock('daifuku.root_counts'::regclass::oid::int, 0);
		INSERT INTO daifuku.root_counts AS r (kind, live) `+miscounts+` ON CONFLICT (kind) DO UPDATE SET live = r.live + excluded.live`)
}
