package queue

import (
	"context"
	"database/sql"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// erasuresAtOnce is small, since each may take long and all share one lease.
const erasuresAtOnce = 32

// TakeErasures leases erasing commits whose scrub may be unfinished.
func (w Queue) TakeErasures(ctx context.Context, front exchange.Identity) ([]exchange.Erasure, error) {
	return take(ctx, w, front, exchange.Erasures, erasuresAtOnce, readErasures)
}

func readErasures(ctx context.Context, tx *sql.Tx, tickets []exchange.Ticket) ([]exchange.Erasure, error) {
	return selectErasures(ctx, tx, `unnest($1::uuid[], $2::text[]) AS t (id, group_key)
		JOIN daifuku.commit_log c ON c.group_key = t.group_key AND c.extra ? 'erase' AND c.commit_id = t.id`, ticketColumns(tickets)...)
}

// selectErasures reads the erasing commits c that from gives.
func selectErasures(ctx context.Context, tx *sql.Tx, from string, args ...any) ([]exchange.Erasure, error) {
	return pg.List(ctx, tx, func(rows *sql.Rows, e *exchange.Erasure) error {
		var keys pq.StringArray
		var fields string
		err := rows.Scan(&e.ID, &e.Group, &e.Commit, &e.Origin.Actor, &e.Origin.OnBehalfOf, &e.Origin.Reason, &e.Origin.CorrelationID, &keys, &fields)
		e.Fields = rules.ParseFields(fields)
		for _, key := range keys {
			e.Keys = append(e.Keys, ledger.Key(key))
		}
		return err
	}, `SELECT c.commit_id, c.group_key, c.commit_no, `+pg.OriginColumns+`,
			ARRAY(SELECT key FROM daifuku.change_log x WHERE x.group_key = c.group_key AND x.commit_no = c.commit_no AND x.op IN ('erase', 'redact')),
			coalesce(c.extra ->> 'personal', '')
		FROM `+from, args...)
}

// FinishErasure scrubs what its batch left, and marks the erasure done unless something is left for the caller to do
// in the front. purged lists the erasures of notes that the caller has seen to.
func (w Queue) FinishErasure(ctx context.Context, front exchange.Identity, e exchange.Erasure, purged []exchange.Ticket) (exchange.Leftovers, error) {
	return pg.Call(ctx, w, func() (left exchange.Leftovers, err error) {
		// It has no timeout, and holds nothing that a batch waits for.
		if _, err := w.SlowPool.ExecContext(ctx, Scrubbing(erasedRevisions), pq.StringArray{string(e.Group)}, pq.Int64Array{e.Commit}); err != nil {
			return left, err
		}
		err = w.TransactFor(ctx, front, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			// The lock comes first, so that a batch with a late note is either seen, or queues the erasure again.
			if _, err := tx.ExecContext(ctx, `SELECT FROM daifuku.queue WHERE id = $1 FOR UPDATE`, e.ID); err != nil {
				return err
			}
			if left, err = findLeftovers(ctx, tx, e, purged); err != nil || len(left.Notes)+len(left.Unpurged) > 0 {
				return err
			}
			return closeErasure(ctx, tx, e)
		})
		return left, err
	})
}

// theErasure is the row e of commit $2 of the group $1. The erasure of a note has none.
const theErasure = `(SELECT * FROM daifuku.erasures WHERE group_key = $1 AND commit_no = $2) e`

// findLeftovers looks for notes before it looks for their erasures, so that a note that is erased in between is seen.
func findLeftovers(ctx context.Context, tx *sql.Tx, e exchange.Erasure, purged []exchange.Ticket) (left exchange.Leftovers, err error) {
	left.Notes, err = pg.List(ctx, tx, pg.Column[ledger.Key],
		`SELECT n.key FROM `+theErasure+`, LATERAL (`+quotingNotes+`) n LIMIT $3`, string(e.Group), e.Commit, claimRows)
	if err != nil || len(left.Notes) > 0 {
		return left, err
	}
	left.Unpurged, err = pg.List(ctx, tx, scanTicket, `SELECT q.id, q.group_key FROM `+theErasure+`, daifuku.queue q WHERE q.kind = 'erasure' AND q.id <> ALL ($3::uuid[])
		AND (SELECT extra ->> 'erase' FROM daifuku.commit_log c WHERE c.group_key = q.group_key AND extra ? 'erase' AND c.commit_id = q.id) ~ '/~note/[^/]+$'`,
		string(e.Group), e.Commit, ticketColumns(purged)[0])
	return left, err
}

// closeErasure takes an erasure out of the queue, or notes there what it waits for.
func closeErasure(ctx context.Context, tx *sql.Tx, e exchange.Erasure) error {
	if _, err := tx.ExecContext(ctx, `SELECT daifuku.scrub_work(e) FROM daifuku.erasures e WHERE group_key = $1 AND commit_no = $2`, string(e.Group), e.Commit); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		WITH obstacle AS MATERIALIZED (
			SELECT why FROM (SELECT coalesce(
				(SELECT key || ': ' || problem FROM daifuku.projection_failures WHERE key = ANY ($4::text[]) LIMIT 1),
				(SELECT CASE WHEN EXISTS (SELECT FROM (`+lastPart+`) part WHERE NOT done) OR `+cutShort+`
					THEN 'the rest of the subtree is not erased yet; if daifuku erase has stopped, run it again' END FROM `+theErasure+`)) AS why) found
			WHERE why IS NOT NULL
		), noted AS (
			UPDATE daifuku.queue SET error = why FROM obstacle WHERE id = $3
		), earlier_parts AS (
			UPDATE daifuku.queue SET run_at = now(), error = NULL WHERE NOT EXISTS (SELECT FROM obstacle) AND ctid = ANY (ARRAY(
				SELECT ctid FROM daifuku.queue WHERE kind = 'erasure' AND group_key = $1 AND id <> $3 AND error IS NOT NULL FOR UPDATE SKIP LOCKED))
		)
		DELETE FROM daifuku.queue WHERE id = $3 AND NOT EXISTS (SELECT FROM obstacle)`, string(e.Group), e.Commit, e.ID, pg.TextArray(e.Keys))
	return err
}

// These are about the erasure e, a row of daifuku.erasures.
const (
	// quotingNotes gives the notes that it covers.
	quotingNotes = `SELECT n.key FROM daifuku.change_log n WHERE n.kind = '~note' AND n.doc IS NOT NULL AND (n.doc ->> 'group') COLLATE "C" = e.group_key
		AND n.committed_at <= e.erased_at AND daifuku.quotes(n.doc, e.key, e.subtree, e.fields)`
	// lastPart gives the last commit that erases the same subtree, if that is a later one.
	lastPart = `SELECT done FROM daifuku.erasures later WHERE e.subtree AND later.subtree AND (later.group_key, later.key) = (e.group_key, e.key)
		AND (later.fields IS NULL OR later.fields @> e.fields) AND later.commit_no > e.commit_no ORDER BY later.commit_no DESC LIMIT 1`
	// cutShort holds if it is a subtree's last commit, and yet an earlier revision beneath it is not erased.
	cutShort = `(e.subtree AND NOT EXISTS (` + lastPart + `) AND EXISTS (SELECT FROM daifuku.change_log r
		WHERE r.key > e.key || '/' AND r.key < e.key || '0' AND r.digest IS NOT NULL AND r.commit_no < e.commit_no AND r.doc IS NOT NULL
			AND NOT daifuku.is_erased(r.key, r.rev) AND r.kind <> '~note' AND daifuku.takes(e.fields, r.key, r.doc)
			AND (e.fields IS NULL OR NOT to_jsonb(daifuku.erased_fields(r.key, r.rev)) @> (e.fields -> r.kind))))`
)

// notesOfGroup matches the notes n that may quote documents of the group $1.
const notesOfGroup = `n.kind = '~note' AND n.doc IS NOT NULL AND (n.doc ->> 'group') COLLATE "C" = $1`

// Erasing reports whether an erasure, or an earlier one of the same key, is unfinished.
func (w Queue) Erasing(ctx context.Context, commit exchange.CommitRef) (bool, error) {
	return pg.Value[bool](ctx, w, w.Pool, `SELECT EXISTS (SELECT FROM `+theErasure+` JOIN daifuku.erasures part USING (group_key, key)
		WHERE part.group_key = $1 AND part.commit_no <= $2 AND NOT part.done)`, string(commit.Group), commit.No)
}

// Mentions reports whether a follow-up or a change request holds a document for a key, or one beneath it.
func (w Queue) Mentions(ctx context.Context, key ledger.Key, subtree bool) (bool, error) {
	return pg.Value[bool](ctx, w, w.Pool, `SELECT EXISTS (SELECT FROM daifuku.change_log n WHERE `+notesOfGroup+` AND daifuku.quotes(n.doc, $2, $3))
		OR EXISTS (SELECT FROM daifuku.request_log WHERE doc IS NOT NULL AND key >= $2 AND key < $2 || '0' AND (key = $2 OR $3 AND key > $2 || '/'))`,
		string(key.Group()), string(key), subtree)
}

// ErasedKeys lists, in order, the first keys after a key that have ever been erased.
func (w Queue) ErasedKeys(ctx context.Context, after ledger.Key, limit int) ([]ledger.Key, error) {
	return pg.Select(ctx, w, w.SlowPool, pg.Column[ledger.Key],
		`(SELECT DISTINCT key FROM daifuku.change_log WHERE digest IS NULL AND op = 'erase' AND key > $1 ORDER BY key LIMIT $2)
		UNION (SELECT DISTINCT key FROM daifuku.change_log WHERE op = 'redact' AND key > $1 ORDER BY key LIMIT $2) ORDER BY key LIMIT $2`, string(after), limit)
}

// DoneErasures lists, in order, the first erasing commits after a place that have left the queue, those of notes too.
func (w Queue) DoneErasures(ctx context.Context, after exchange.CommitRef, limit int) ([]exchange.Erasure, error) {
	return pg.Call(ctx, w, func() (erasures []exchange.Erasure, err error) {
		err = w.TransactWith(ctx, sql.TxOptions{ReadOnly: true}, func(tx *sql.Tx) error {
			// The subquery keeps the planner from walking all commits in order, to find the few that erase.
			erasures, err = selectErasures(ctx, tx, `(SELECT * FROM (SELECT * FROM daifuku.commit_log WHERE extra ? 'erase' AND group_key >= $1 OFFSET 0) c
				WHERE (group_key, commit_no) > ($1, $2) AND NOT EXISTS (SELECT FROM daifuku.queue WHERE id = c.commit_id)
				ORDER BY group_key, commit_no LIMIT $3) c ORDER BY c.group_key, c.commit_no`, string(after.Group), after.No, limit)
			return err
		})
		return erasures, err
	})
}

// InspectErasures looks, in one snapshot, for what the warehouse still holds of those erasures that are done.
func (w Queue) InspectErasures(ctx context.Context, erasures []exchange.Erasure) ([]ledger.Fault, error) {
	var commits []*ledger.Commit
	for _, e := range erasures {
		commits = append(commits, &ledger.Commit{Group: e.Group, No: e.Commit})
	}
	return pg.SelectByIndex(ctx, w, func(rows *sql.Rows, fault *ledger.Fault) error {
		var at exchange.CommitRef
		var remains string
		err := rows.Scan(&at.Group, &at.No, &remains)
		*fault = ledger.FaultUnerased.At(at.Group, at.No, "the warehouse still holds %s", remains)
		return err
	}, `SELECT c.group_key, c.commit_no, remains FROM unnest($1::text[], $2::bigint[]) AS t (group_key, commit_no),
		LATERAL (SELECT * FROM daifuku.commit_log WHERE (group_key, commit_no) = (t.group_key, t.commit_no) OFFSET 0) c
		LEFT JOIN LATERAL (SELECT * FROM daifuku.erasures WHERE (group_key, commit_no) = (c.group_key, c.commit_no) OFFSET 0) e ON true,
		LATERAL (
			(SELECT format('revision %s of %s', r.rev, r.key) FROM daifuku.change_log x,
				LATERAL (SELECT * FROM daifuku.change_log r WHERE r.key = x.key AND r.rev <= x.rev AND r.digest IS NOT NULL OFFSET 0) r
			WHERE (x.group_key, x.commit_no) = (c.group_key, c.commit_no) AND x.op = 'erase' AND (r.doc IS NOT NULL OR r.salt IS NOT NULL OR r.salts IS NOT NULL) LIMIT 1)
			UNION ALL (SELECT format('the personal fields of revision %s of %s', r.rev, r.key) FROM daifuku.change_log x,
				LATERAL (SELECT * FROM daifuku.unredacted(x.key) OFFSET 0) r
			WHERE (x.group_key, x.commit_no) = (c.group_key, c.commit_no) AND x.op = 'redact' AND r.rev < x.rev
				AND (r.salts IS NULL OR daifuku.takes(e.fields, r.key, r.doc)) LIMIT 1)
			UNION ALL (SELECT format('the document of %s in job %s', key, job) FROM daifuku.erased_requests(e.key, e.subtree) WHERE state <> 'pending' LIMIT 1)
			UNION ALL (SELECT format('a follow-up of %s that quotes %s', split_part(n.key, '/~', 1), e.key) FROM (`+quotingNotes+`) n LIMIT 1)
			UNION ALL (SELECT format('the hash of the patch of task %s', task) FROM daifuku.erased_tasks(c.group_key, c.commit_no)
				WHERE created_at <= c.committed_at LIMIT 1)
			UNION ALL SELECT format('records beneath %s, whose erasure was cut short; run daifuku erase again', e.key) WHERE `+cutShort+`
		) found (remains)
		WHERE NOT EXISTS (SELECT FROM daifuku.queue WHERE id = c.commit_id)`, columnsOf(commits)...)
}

// ReopenErasures puts erasures back in the queue.
func (w Queue) ReopenErasures(ctx context.Context, erasures []exchange.Erasure) error {
	tickets := make([]exchange.Ticket, len(erasures))
	for i, e := range erasures {
		tickets[i] = e.Ticket
	}
	return pg.Exec(ctx, w, w.Pool, `INSERT INTO daifuku.queue (id, group_key, kind)
		SELECT *, 'erasure' FROM unnest($1::uuid[], $2::text[]) ON CONFLICT DO NOTHING`, ticketColumns(tickets)...)
}
