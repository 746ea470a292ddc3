package tables

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/cursor"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

const (
	// A step ends at whichever of these it reaches first, since its groups' batches wait for it.
	stepKeys, stepBytes = 1000, 2 << 20
	// backfillPatience for a lock is short for the same reason.
	backfillPatience = 500 * time.Millisecond
	// indexLock is "daifukI" in ASCII.
	indexLock = 0x64616966756b49
)

// Backfill does one short step of the work that a new schema leaves: filling
// tables from history, settling the change, and then building indexes, which may take long. It also
// tries again the keys whose typed rows failed. It returns false once nothing is
// left that this process could do now. Any number of processes may call it.
func (w *Keeper) Backfill(ctx context.Context) (more bool, _ error) {
	return pg.Call(ctx, w, func() (more bool, _ error) {
		var fill, settle, index, retry bool
		err := w.Pool.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM daifuku.backfills), `+settleable+`, EXISTS (SELECT FROM daifuku.pending_indexes),
			EXISTS (SELECT FROM daifuku.projection_failures WHERE retry_at <= now())`).Scan(&fill, &settle, &index, &retry)
		if fill {
			_, err := w.projectSome(ctx, (*Projector).project, nextToFill)
			return true, err
		} else if settle {
			if err = w.Settle(ctx); err == nil {
				return true, nil
			}
		}
		// A change that cannot be settled yet holds up nothing else.
		var other error
		if index {
			more, other = w.buildIndex(ctx)
		} else if retry {
			more, other = w.projectSome(ctx, (*Projector).project, nextToRetry) // a fault that is still there is not worth pressing on with
		}
		return more, cmp.Or(other, err)
	})
}

// FinishBackfill takes steps until nothing is left that this process could do now.
func (w *Keeper) FinishBackfill(ctx context.Context) error {
	for {
		if more, err := w.Backfill(ctx); err != nil || !more {
			return err
		}
	}
}

// Backfilling lists the kinds whose typed tables are still being filled from history.
func (w *Keeper) Backfilling(ctx context.Context) ([]string, error) {
	return pg.Select(ctx, w, w.Pool, pg.Column[string], `SELECT kind FROM daifuku.backfills ORDER BY kind`)
}

// projectSome writes the typed rows of the keys that next chooses, under their groups' cursor locks, and reports whether any went in.
func (w *Keeper) projectSome(ctx context.Context, project func(*Projector, context.Context, string, []ledger.Key) error,
	next func(context.Context, *sql.Tx) (kind string, keys pq.StringArray, _ error),
) (wrote bool, err error) {
	err = w.Transact(ctx, sql.LevelReadCommitted, func(tx *sql.Tx) error {
		p, err := w.NewProjector(ctx, tx, backfillPatience)
		if err != nil {
			return err
		}
		kind, found, err := next(ctx, tx)
		if errors.Is(err, sql.ErrNoRows) {
			return nil // another process has finished it
		} else if err != nil || len(found) == 0 {
			return err
		}
		keys, groups := make([]ledger.Key, len(found)), make([]ledger.Key, len(found))
		for i, key := range found {
			keys[i], groups[i] = ledger.Key(key), ledger.Key(key).Group()
		}
		slices.Sort(groups)
		groups = slices.Compact(groups)
		if _, err := cursor.Lock(ctx, tx, groups, groups); err != nil {
			return err
		}
		err = project(p, ctx, kind, keys)
		wrote = p.failed < len(keys)
		return cmp.Or(err, p.unfinished())
	})
	return wrote, cursor.NameHolders(ctx, w.Pool, err)
}

// nextKeys gives, as step, the keys of kind $1 after $2: up to $3 of them, and about $4 bytes of all their revisions.
const nextKeys = `sized AS (
		SELECT key, sum(bytes) OVER (ORDER BY key) - bytes AS before FROM (
			SELECT key, (100 + coalesce(pg_column_size(doc), 0)) * (1 + (
				SELECT rev FROM daifuku.change_log x WHERE x.key = first.key AND x.digest IS NOT NULL ORDER BY rev DESC LIMIT 1)) AS bytes
			FROM (SELECT key, doc FROM daifuku.change_log WHERE kind = $1 AND key > $2 AND rev = 0 AND digest IS NOT NULL ORDER BY key LIMIT $3) first OFFSET 0) weighed
	), step AS (
		SELECT array_agg(key) AS keys, max(key) AS last FROM sized WHERE coalesce(before, 0) < $4
	)`

// mostExamined bounds the revisions of one key that a step looks through. Any later ones are taken for suspects unseen.
const mostExamined = 20_000

// nextToFill may miss a key that arrives meanwhile, since that key's own batch projects it.
func nextToFill(ctx context.Context, tx *sql.Tx) (kind string, keys pq.StringArray, _ error) {
	var after string
	if err := tx.QueryRowContext(ctx, `SELECT kind, after_key FROM daifuku.backfills ORDER BY kind LIMIT 1 FOR UPDATE`).Scan(&kind, &after); err != nil {
		return "", nil, err
	}
	// Without statistics, as just after an import, the planner would sort the whole kind for each step.
	if _, err := tx.ExecContext(ctx, `SET LOCAL enable_sort = off`); err != nil {
		return "", nil, err
	}
	err := tx.QueryRowContext(ctx, `WITH `+nextKeys+`, moved AS (
			UPDATE daifuku.backfills SET after_key = last FROM step WHERE kind = $1 AND last IS NOT NULL
		), ended AS (
			DELETE FROM daifuku.backfills USING step WHERE kind = $1 AND last IS NULL
		)
		SELECT keys FROM step`, kind, after, stepKeys, stepBytes).Scan(&keys)
	if err == nil && len(keys) > 0 {
		_, err = tx.ExecContext(ctx, `INSERT INTO daifuku.suspects SELECT found.* FROM unnest($1::text[]) k, LATERAL (
				SELECT key, rev FROM daifuku.misfits WHERE key = k AND rev < $2
				UNION ALL SELECT key, rev FROM daifuku.change_log WHERE key = k AND rev >= $2 AND digest IS NOT NULL OFFSET 0) found
			ON CONFLICT DO NOTHING`, keys, mostExamined)
	}
	return kind, keys, err
}

// nextToRetry takes few enough keys for the projector to single out each that fails.
func nextToRetry(ctx context.Context, tx *sql.Tx) (kind string, keys pq.StringArray, _ error) {
	err := tx.QueryRowContext(ctx, `SELECT kind, array_agg(key)
		FROM (SELECT kind, key FROM daifuku.projection_failures WHERE retry_at <= now() ORDER BY retry_at LIMIT $1) due
		GROUP BY kind LIMIT 1`, maxSplits).Scan(&kind, &keys)
	return kind, keys, err
}

// buildIndex builds one index while batches go on. A build that was cut off leaves an invalid index, which the next drops.
func (w *Keeper) buildIndex(ctx context.Context) (more bool, _ error) {
	// A build cannot run in a transaction, and a session's lock would stay behind on a pooler's connection. So a second connection holds it.
	guard, err := w.SlowPool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return false, err
	}
	defer func() { _ = guard.Rollback() }()
	// The build waits for every snapshot. So the lock is only tried, and without arguments, whose portal would keep one.
	var won bool
	err = guard.QueryRowContext(ctx, fmt.Sprintf(`SELECT pg_try_advisory_xact_lock(%d)
		FROM set_config('idle_in_transaction_session_timeout', '0', true)`, indexLock)).Scan(&won)
	if err != nil || !won {
		return false, err
	}
	var name, definition string
	err = w.Pool.QueryRowContext(ctx, `SELECT name, definition FROM daifuku.pending_indexes ORDER BY name LIMIT 1`).Scan(&name, &definition)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, statement := range []string{
		`DROP INDEX CONCURRENTLY IF EXISTS report.` + pq.QuoteIdentifier(name),
		`CREATE INDEX CONCURRENTLY ` + pq.QuoteIdentifier(name) + ` ` + definition,
		`DELETE FROM daifuku.pending_indexes WHERE name = ` + pq.QuoteLiteral(name),
	} {
		if _, err := w.SlowPool.ExecContext(ctx, statement); err != nil {
			return false, err
		}
	}
	return true, nil
}
