// Package queue holds the work that flows back to the front: follow-ups, changes asked in SQL, erasures and tasks.
// A worker only leases work. It leaves the queue in the batch that ships its outcome, so none is lost or done twice.
package queue

import (
	"context"
	"database/sql"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Queue is daifuku.queue, with the tables that describe its rows.
type Queue struct{ *pg.DB }

// A claim ends at whichever of these it reaches first.
const claimRows, claimBytes = 1000, 2 << 20

// TakeWork leases the transactions of a queue that have waited longest. If their outcomes have not been
// shipped when the lease ends, they are taken again, a little later each time.
func (w Queue) TakeWork(ctx context.Context, front exchange.Identity, queue exchange.Queue) ([]exchange.Item, error) {
	return take(ctx, w, front, queue, claimRows, readers[queue])
}

// readers give the transactions of each queue's rows.
var readers = map[exchange.Queue]func(context.Context, *sql.Tx, []exchange.Ticket) ([]exchange.Item, error){
	exchange.FollowUps: readLines, exchange.Timers: readSteps, exchange.Requests: readRequests,
}

// readyAt is when a row can be taken: once it is due, and any lease has ended. The queue's index is on this.
const readyAt = `greatest(run_at, due_at)`

// runnable gives the rows but for jobs that await approval and timers that are not due, of which there may be millions. A lease lasts at most a minute.
const runnable = `(SELECT * FROM daifuku.queue WHERE kind IN ('followup', 'request', 'erasure') AND due_at < 'infinity'
	UNION ALL SELECT * FROM daifuku.queue WHERE kind = 'timer' AND due_at <= now() AND ` + readyAt + ` <= now() + interval '61 seconds') q`

func take[T any](ctx context.Context, w Queue, front exchange.Identity, queue exchange.Queue, limit int,
	read func(context.Context, *sql.Tx, []exchange.Ticket) ([]T, error),
) ([]T, error) {
	return pg.Call(ctx, w, func() (taken []T, err error) {
		var due bool
		err = w.Pool.QueryRowContext(ctx, `SELECT coalesce(min(`+readyAt+`) <= now(), false) FROM daifuku.queue WHERE kind = $1`, queue).Scan(&due)
		if err != nil || !due {
			return nil, err
		}
		err = w.TransactFor(ctx, front, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			return pg.WithIndexScans(ctx, tx, func() error {
				tickets, err := lease(ctx, tx, queue, limit)
				if err == nil && len(tickets) > 0 {
					taken, err = read(ctx, tx, tickets)
				}
				return err
			})
		})
		return taken, err
	})
}

// leaseSeconds is the length of a first lease. An erasure's must outlast its wait for the servers' caches.
func leaseSeconds(queue exchange.Queue) int {
	if queue == exchange.Erasures {
		return 10
	}
	return 3
}

func lease(ctx context.Context, tx *sql.Tx, queue exchange.Queue, limit int) ([]exchange.Ticket, error) {
	ready := "true"
	if queue == exchange.FollowUps {
		ready = hasItsTurn
	}
	return pg.List(ctx, tx, scanTicket, `WITH due AS (
			SELECT ctid, bytes + 200 * requests AS size FROM daifuku.queue q WHERE kind = $1 AND `+readyAt+` <= now() AND `+ready+`
			ORDER BY `+readyAt+` LIMIT $2 FOR UPDATE SKIP LOCKED
		), sized AS (SELECT ctid, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before FROM due)
		UPDATE daifuku.queue SET attempts = attempts + 1, run_at = now() + make_interval(secs => least((attempts + 1) * $4, 60))
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM sized WHERE before < $3)) RETURNING id, group_key`, queue, limit, claimBytes, leaseSeconds(queue))
}

func scanTicket(rows *sql.Rows, t *exchange.Ticket) error { return rows.Scan(&t.ID, &t.Group) }

func ticketColumns(tickets []exchange.Ticket) []any {
	ids, groups := make(pq.StringArray, len(tickets)), make(pq.StringArray, len(tickets))
	for i, t := range tickets {
		ids[i], groups[i] = t.ID, string(t.Group)
	}
	return []any{ids, groups}
}

// NoteFailure shows beside some work why its last attempt failed. own means that the store was working.
func (w Queue) NoteFailure(ctx context.Context, tickets []exchange.Ticket, failure error, own bool) error {
	return pg.Exec(ctx, w, w.Pool, `UPDATE daifuku.queue SET error = $3, own_failures = own_failures + $4::boolean::int WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM daifuku.queue WHERE (id, group_key) IN (SELECT * FROM unnest($1::uuid[], $2::text[])) FOR UPDATE SKIP LOCKED))`,
		append(ticketColumns(tickets), pg.Storable(failure.Error()), own)...)
}

// EndLeases frees all queued work that is due. That is safe even if its worker lives.
func (w Queue) EndLeases(ctx context.Context) error {
	return pg.Exec(ctx, w, w.Pool, `UPDATE daifuku.queue SET run_at = now()
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM daifuku.queue WHERE run_at > now() FOR UPDATE SKIP LOCKED))`)
}

// Queued counts the work that waits.
func (w Queue) Queued(ctx context.Context) (ledger.Queued, error) {
	return pg.Call(ctx, w, func() (q ledger.Queued, err error) {
		err = w.ReadByIndex(ctx, func(tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE `+isStep+`), coalesce(sum(requests), 0), count(*) FILTER (WHERE kind = 'erasure'),
					count(*) FILTER (WHERE `+isStep+` AND attempts >= 5) +
						(SELECT count(*) FROM daifuku.chain_states WHERE state = 'stuck' AND NOT EXISTS (SELECT FROM daifuku.queue WHERE id = chain))
				FROM `+runnable).Scan(&q.FollowUps, &q.Requests, &q.Erasures, &q.StuckFollowUps)
		})
		return q, err
	})
}

const isStep = `kind IN ('followup', 'timer')`
