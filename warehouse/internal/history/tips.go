package history

import (
	"context"
	"database/sql"
	"fmt"
	"math"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Groups lists, in key order, the first groups after a group that have any row of history or bookkeeping.
func (w Reader) Groups(ctx context.Context, after ledger.Key, limit int) ([]ledger.Key, error) {
	// Each step is a probe of each table's index, so a group of any size costs the same.
	next := func(after string) string {
		return fmt.Sprintf(`least((SELECT min(group_key) FROM daifuku.commit_log WHERE group_key > %[1]s),
			(SELECT min(group_key) FROM daifuku.change_log WHERE group_key > %[1]s),
			(SELECT min(group_key) FROM daifuku.cursors WHERE group_key > %[1]s),
			(SELECT min(group_key) FROM daifuku.quarantine WHERE group_key > %[1]s))`, after)
	}
	return pg.SelectByIndex(ctx, w, pg.Column[ledger.Key], `WITH RECURSIVE walk (g) AS (
			SELECT `+next("$1")+` UNION ALL SELECT `+next("g")+` FROM walk WHERE g IS NOT NULL)
		SELECT g FROM walk WHERE g IS NOT NULL LIMIT $2`, string(after), limit)
}

// Size returns about how many commits the warehouse holds.
func (w Reader) Size(ctx context.Context) (int64, error) {
	return pg.Value[int64](ctx, w, w.SlowPool, `SELECT least(coalesce(sum(commit_no), 0), $1) FROM daifuku.cursors`, int64(math.MaxInt64/4))
}

// GroupEnd is a group's first and last rows and its bookkeeping, from one snapshot.
type GroupEnd struct {
	Group ledger.Key
	// Last is the last commit that has a row. first and lastChange also cover rows that have no commit.
	Last, cursor      ledger.Head
	first, lastChange int64
	// RootLive is by history, and rootCounted by the cursor.
	RootLive, rootCounted bool
	quarantine            ledger.Quarantine
}

// CursorIsAhead means that the cursor is the only trace of commits whose rows are lost.
func (e GroupEnd) CursorIsAhead() bool {
	return e.cursor.No > e.Last.No && e.cursor.Hash != e.Last.Hash
}

func (e GroupEnd) tip() exchange.Tip {
	end := e.Last
	if e.CursorIsAhead() {
		end = e.cursor
	}
	return exchange.Tip{No: end.No, Hash: end.Hash, Quarantine: e.quarantine}
}

const selectEnds = `SELECT g, coalesce(last.commit_no, 0), last.hash, coalesce(cur.commit_no, 0), cur.hash, coalesce(cur.root_live, false),
		coalesce(q.commit_no, 0), coalesce(q.problem, ''),
		least(1, (SELECT min(commit_no) FROM daifuku.commit_log WHERE group_key = g), (SELECT min(commit_no) FROM daifuku.change_log WHERE group_key = g)),
		coalesce((SELECT max(commit_no) FROM daifuku.change_log WHERE group_key = g), 0),
		EXISTS (SELECT FROM daifuku.live_revisions(ARRAY[g]))
	FROM unnest($1::text[]) g
	LEFT JOIN LATERAL (SELECT * FROM daifuku.commit_log WHERE group_key = g ORDER BY commit_no DESC LIMIT 1) last ON true
	LEFT JOIN LATERAL (SELECT * FROM daifuku.cursors WHERE group_key = g OFFSET 0) cur ON true
	LEFT JOIN LATERAL (SELECT * FROM daifuku.quarantine WHERE group_key = g OFFSET 0) q ON true`

func scanEnd(rows *sql.Rows, e *GroupEnd) error {
	err := rows.Scan(&e.Group, &e.Last.No, pg.Bytes(e.Last.Hash[:]), &e.cursor.No, pg.Bytes(e.cursor.Hash[:]), &e.rootCounted,
		&e.quarantine.Commit, &e.quarantine.Problem, &e.first, &e.lastChange, &e.RootLive)
	e.quarantine.Group = e.Group
	return err
}

// ReadEnds has an entry for each group, even one without rows.
func ReadEnds(ctx context.Context, tx *sql.Tx, groups []ledger.Key) ([]GroupEnd, error) {
	return pg.List(ctx, tx, scanEnd, selectEnds, pg.TextArray(groups))
}

func (w Reader) ends(ctx context.Context, groups []ledger.Key) ([]GroupEnd, error) {
	return pg.SelectByIndex(ctx, w, scanEnd, selectEnds, pg.TextArray(groups))
}

func tipsOf(ends []GroupEnd) map[ledger.Key]exchange.Tip {
	tips := make(map[ledger.Key]exchange.Tip, len(ends))
	for _, e := range ends {
		tips[e.Group] = e.tip()
	}
	return tips
}

// Tips says where these groups end. By the time it returns they may have grown.
func (w Reader) Tips(ctx context.Context, groups []ledger.Key) (map[ledger.Key]exchange.Tip, error) {
	ends, err := w.ends(ctx, groups)
	return tipsOf(ends), err
}

// NumbersAt returns the number of each group's last commit as of a batch's position. Together those hold each transaction whole.
func (w Reader) NumbersAt(ctx context.Context, groups []ledger.Key, position int64) ([]int64, error) {
	return pg.SelectByIndex(ctx, w, pg.Column[int64], `SELECT coalesce((SELECT commit_no FROM daifuku.commit_log c WHERE group_key = g
			AND coalesce((SELECT position FROM daifuku.batch_log b WHERE b.batch_id = c.batch_id), 0) <= $2 ORDER BY commit_no DESC LIMIT 1), 0)
		FROM unnest($1::text[]) WITH ORDINALITY AS p (g, i) ORDER BY i`, pg.TextArray(groups), position)
}

func hole(group ledger.Key, first, last int64) ledger.Fault {
	if first == last {
		return ledger.FaultMissing.At(group, first, "the warehouse had commit %d, and its row is gone", first)
	}
	return ledger.FaultMissing.At(group, first, "the warehouse had commits %d to %d, and their rows are gone", first, last)
}

func (e GroupEnd) check(faults *exchange.Faults) {
	if e.first < 1 {
		faults.Add(ledger.FaultWarehouse.At(e.Group, e.first, "there are rows before commit 1"))
	}
	switch end := e.tip().No; {
	case max(end, e.lastChange) > e.Last.No:
		faults.Add(hole(e.Group, e.Last.No+1, max(end, e.lastChange)))
	case e.cursor != e.Last || e.rootCounted != e.RootLive:
		faults.Add(ledger.FaultDerived.At(e.Group, e.Last.No, "the group's row in daifuku.cursors does not match its history"))
	}
}

// Holdings says, from one snapshot, which of these commits and whether this receipt's batch are here.
func (w Reader) Holdings(ctx context.Context, front exchange.Identity, saved exchange.Receipt, refs []exchange.CommitRef) (exchange.Holdings, error) {
	return pg.CallFor(ctx, w, front, sql.LevelRepeatableRead, func(tx *sql.Tx, h *exchange.Holdings) (err error) {
		err = tx.QueryRowContext(ctx, `
			SELECT $1::bigint = 0 OR EXISTS (SELECT FROM daifuku.batch_log WHERE position = $1 AND batch_id = $2),
				position, uuid_send(batch_id)
			FROM daifuku.last_position LEFT JOIN daifuku.batch_log USING (position)`,
			saved.Position, saved.Batch.String()).Scan(&h.HasReceipt, &h.Latest.Position, pg.Bytes(h.Latest.Batch[:]))
		if err == nil {
			h.Hashes, err = HeldHashes(ctx, tx, refs)
		}
		return err
	})
}

// Holds reports whether SQL can see the commit with this hash.
func (w Reader) Holds(ctx context.Context, place exchange.CommitRef, hash ledger.Hash) (bool, error) {
	held, err := w.Hashes(ctx, []exchange.CommitRef{place})
	return err == nil && held[place] == hash, err
}

// HeldHashes has an entry for each place that holds a commit.
func HeldHashes(ctx context.Context, q pg.Querier, refs []exchange.CommitRef) (map[exchange.CommitRef]ledger.Hash, error) {
	held := make(map[exchange.CommitRef]ledger.Hash, len(refs))
	if len(refs) == 0 {
		return held, nil
	}
	groups, numbers := make(pq.StringArray, len(refs)), make(pq.Int64Array, len(refs))
	for i, place := range refs {
		groups[i], numbers[i] = string(place.Group), place.No
	}
	// A subquery, not a join, so that it probes the index whatever the statistics say.
	return held, pg.EachRow(ctx, q, func(rows *sql.Rows) error {
		var i int
		var hash []byte
		err := rows.Scan(&i, &hash)
		if len(hash) == len(ledger.Hash{}) {
			held[refs[i-1]] = ledger.Hash(hash)
		}
		return err
	}, `SELECT i, (SELECT hash FROM daifuku.commit_log WHERE group_key = g AND commit_no = n)
		FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS p (g, n, i)`, groups, numbers)
}

// Hashes has an entry for each of these refs that holds a commit.
func (w Reader) Hashes(ctx context.Context, refs []exchange.CommitRef) (map[exchange.CommitRef]ledger.Hash, error) {
	return pg.Call(ctx, w, func() (map[exchange.CommitRef]ledger.Hash, error) { return HeldHashes(ctx, w.Pool, refs) })
}

// OrdinaryCommit names any commit that is neither imported nor the schema's. It is zero if there is none.
func (w Reader) OrdinaryCommit(ctx context.Context) (exchange.CommitRef, error) {
	found, err := pg.Select(ctx, w, w.Pool, func(rows *sql.Rows, ref *exchange.CommitRef) error { return rows.Scan(&ref.Group, &ref.No) },
		`SELECT group_key, commit_no FROM daifuku.commit_log WHERE group_key <> $1 AND extra->>$2 IS NULL LIMIT 1`, commitfield.SchemaGroup, commitfield.ImportedAt)
	if len(found) == 0 {
		return exchange.CommitRef{}, err
	}
	return found[0], err
}
