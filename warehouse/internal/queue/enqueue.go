package queue

import (
	"context"
	"database/sql"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// scrubbedPerBatch bounds what an erasure adds to its batch. A worker scrubs the rest.
const scrubbedPerBatch = 20_000

// Track gives the queue what these commits ask for, and takes out the work whose outcome they are.
func Track(ctx context.Context, tx *sql.Tx, commits []*ledger.Commit) error {
	var chains []string
	var requests, erasures []*ledger.Commit
	for _, c := range commits {
		switch {
		case c.Extra[commitfield.Chain] != "":
			chains = append(chains, c.Extra[commitfield.Chain])
		case c.Extra[commitfield.Job] != "":
			requests = append(requests, c)
		case c.Extra[commitfield.Erase] != "":
			erasures = append(erasures, c)
		}
	}
	if len(chains)+len(requests)+len(erasures) == 0 {
		return nil
	}
	return pg.WithIndexScans(ctx, tx, func() error {
		if err := recordOutcomes(ctx, tx, requests); err != nil {
			return err
		}
		if err := beginErasures(ctx, tx, erasures); err != nil {
			return err
		}
		return advanceChains(ctx, tx, chains)
	})
}

// columnsOf returns some commits' groups and numbers, and the values of these optional fields.
func columnsOf(commits []*ledger.Commit, fields ...string) []any {
	groups, numbers := make(pq.StringArray, len(commits)), make(pq.Int64Array, len(commits))
	for i, c := range commits {
		groups[i], numbers[i] = string(c.Group), c.No
	}
	columns := []any{groups, numbers}
	for _, field := range fields {
		values := make(pq.StringArray, len(commits))
		for i, c := range commits {
			values[i] = c.Extra[field]
		}
		columns = append(columns, values)
	}
	return columns
}

func recordOutcomes(ctx context.Context, tx *sql.Tx, outcomes []*ledger.Commit) error {
	if len(outcomes) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		WITH o AS (SELECT * FROM unnest($1::text[], $2::bigint[], $3::uuid[], $4::text[]) AS o (group_key, commit_no, job, refusal)),
		dequeued AS (DELETE FROM daifuku.queue q USING o WHERE q.id = o.job AND q.group_key = o.group_key)
		UPDATE daifuku.request_log r SET commit_no = o.commit_no, refusal = nullif(o.refusal, ''),
			state = CASE WHEN o.refusal = '' THEN 'applied' WHEN o.refusal IN ('revision_mismatch', 'exists', 'deleted') THEN 'conflict' ELSE 'refused' END,
			doc = CASE WHEN o.refusal <> 'erased' AND NOT daifuku.request_is_erased(r) THEN r.doc END
		FROM o WHERE r.job = o.job AND r.group_key = o.group_key`, columnsOf(outcomes, commitfield.Job, commitfield.Refusal)...)
	return err
}

// erasedRevisions are the rows that the commits ($1, $2) erase, and that still hold a document.
const erasedRevisions = `SELECT r.ctid FROM unnest($1::text[], $2::bigint[]) AS c (group_key, commit_no)
	JOIN daifuku.change_log e ON e.group_key = c.group_key AND e.commit_no = c.commit_no AND e.op = 'erase'
	JOIN daifuku.change_log r ON r.key = e.key AND r.rev <= e.rev AND r.digest IS NOT NULL
	WHERE (r.doc IS NOT NULL OR r.salt IS NOT NULL OR r.salts IS NOT NULL)`

// Scrubbing returns the statement that blanks the rows of change_log whose ctid a query gives.
func Scrubbing(rows string) string {
	return `UPDATE daifuku.change_log SET doc = NULL, salt = NULL, salts = NULL WHERE ctid = ANY (ARRAY(` + rows + `))`
}

func beginErasures(ctx context.Context, tx *sql.Tx, erasures []*ledger.Commit) error {
	if len(erasures) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, Scrubbing(erasedRevisions+` LIMIT $3 FOR UPDATE OF r SKIP LOCKED`), append(columnsOf(erasures), scrubbedPerBatch)...)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		WITH e AS (SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[]) AS e (group_key, commit_no, key, subtree, fields)),
		blanked AS (
			UPDATE daifuku.request_log r SET doc = NULL FROM e
			WHERE r.key >= e.key AND r.key < e.key || '0' AND (r.key = e.key OR e.subtree <> '' AND r.key > e.key || '/') AND r.doc IS NOT NULL
				AND daifuku.takes(nullif(e.fields, '')::jsonb, r.key, r.doc)
		)
		INSERT INTO daifuku.queue (id, group_key, kind)
		SELECT commit_id, group_key, 'erasure' FROM e JOIN daifuku.commit_log USING (group_key, commit_no) ON CONFLICT DO NOTHING`,
		columnsOf(erasures, commitfield.Erase, commitfield.Subtree, commitfield.Personal)...)
	return err
}

// ReopenErasures is for notes that arrive after an erasure that covers them. It comes after the batch has its
// position, so that of this batch and the erasure's, the later is sure to see the earlier.
func ReopenErasures(ctx context.Context, tx *sql.Tx, commits []*ledger.Commit) error {
	var notes []ledger.Key
	for _, c := range commits {
		for i := 0; c.Extra != nil && i < len(c.Changes); i++ {
			if change := &c.Changes[i]; change.Doc != nil && change.Key.IsNote() {
				notes = append(notes, change.Key)
			}
		}
	}
	if len(notes) == 0 {
		return nil
	}
	return pg.WithIndexScans(ctx, tx, func() error {
		_, err := tx.ExecContext(ctx, `INSERT INTO daifuku.queue (id, group_key, kind)
			SELECT DISTINCT e.commit_id, e.group_key, 'erasure'
			FROM unnest($1::text[]) note, LATERAL (`+noteNamed("note")+`) n, LATERAL (`+erasuresOfNote+`) e
			ON CONFLICT (id, group_key) DO UPDATE SET run_at = now()`, pg.TextArray(notes))
		return err
	})
}

func noteNamed(key string) string {
	return `SELECT doc, committed_at FROM daifuku.change_log WHERE key = ` + key + ` AND rev = 0 AND digest IS NOT NULL OFFSET 0`
}

// erasuresOfNote gives those that cover the note n.
const erasuresOfNote = `SELECT commit_id, group_key FROM daifuku.erasures
	WHERE group_key = n.doc ->> 'group' AND erased_at >= n.committed_at AND daifuku.quotes(n.doc, key, subtree, fields) OFFSET 0`
