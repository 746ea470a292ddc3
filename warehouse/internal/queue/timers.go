package queue

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Timers returns a page of those that wait, soonest first.
func (w Queue) Timers(ctx context.Context, front exchange.Identity, options ledger.TimerOptions) (page ledger.TimerPage, _ error) {
	limit, err := ledger.PageLimit(options.Limit)
	if err != nil {
		return page, err
	}
	last := ledger.Timer{DueAt: time.Unix(0, 0)}
	if options.After != "" {
		fields, badText := wire.ReadCursor(string(options.After))
		r := wire.NewReader(fields)
		r.Fill(last.Chain[:])
		if last.DueAt = r.Time(); cmp.Or(badText, r.Err()) != nil {
			return page, ledger.BadCursor(options.After)
		}
	}
	if err := w.Admits(ctx, front); err != nil {
		return page, err
	}
	page.Timers, err = pg.SelectByIndex(ctx, w, func(rows *sql.Rows, t *ledger.Timer) error {
		err := rows.Scan(&t.Group, &t.Commit, &t.DueAt, pg.Bytes(t.Chain[:]), &t.Step, &t.Actor, &t.Reason, &t.CorrelationID)
		t.DueAt = t.DueAt.UTC()
		return err
	}, `SELECT group_key, commit_no, due_at, uuid_send(chain), step, coalesce(actor, ''), coalesce(reason, ''), coalesce(correlation_id, '')
		FROM daifuku.chain_states JOIN daifuku.commit_log USING (group_key, commit_no)
		WHERE due_at IS NOT NULL AND ($1 = '' OR group_key = $1) AND (due_at, chain) > ($2, $3) ORDER BY due_at, chain LIMIT $4`,
		string(options.Under), last.DueAt, last.Chain.String(), limit+1)
	if len(page.Timers) > limit {
		var next wire.Writer
		page.Timers, last = page.Timers[:limit], page.Timers[limit-1]
		next.Bytes(last.Chain[:])
		next.Time(last.DueAt)
		page.Next = ledger.Cursor(wire.Cursor(next))
	}
	return page, err
}
