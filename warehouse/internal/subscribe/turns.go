package subscribe

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// A turn is a page of the feed under a lease. The lease only saves repeats: a holder delivers each group's commits one after
// another, from a place before which all were delivered, and only the present holder can move that place.

const (
	leaseEnd = `now() + interval '5 seconds'`
	// ready is a condition on a row: it has commits to come, and nobody is at work on it or waiting to try again.
	ready = `NOT paused AND greatest(leased_until, due_at) <= now() AND done < (SELECT position FROM daifuku.last_position)`
	// The wait after a failure doubles from a second up to longestBackoff. A receiver may ask for up to longestRetryAfter.
	longestBackoff, longestRetryAfter = 5 * time.Minute, 24 * time.Hour
	maxErrorBytes                     = 1000
)

// ReadyWebhooks names those that could have a turn.
func (w Board) ReadyWebhooks(ctx context.Context) ([]string, error) {
	return pg.Select(ctx, w, w.Pool, pg.Column[string], `SELECT name FROM daifuku.subscription_states WHERE host IS NOT NULL AND `+ready)
}

// Endpoint returns a webhook's URL and its secret. A change to either ends the turn in progress.
func (w Board) Endpoint(ctx context.Context, name string) (exchange.Endpoint, error) {
	return pg.Call(ctx, w, func() (e exchange.Endpoint, err error) {
		err = w.Pool.QueryRowContext(ctx, `SELECT url, secret FROM daifuku.subscription_secrets WHERE name = $1`, name).Scan(&e.URL, &e.Secret)
		return e, err
	})
}

// ReportDelivery answers the report of a consumer or, with webhook, of a replicator.
func (w Board) ReportDelivery(ctx context.Context, front exchange.Identity, name string, webhook bool, r ledger.DeliveryReport) (ledger.DeliveryTurn, error) {
	switch {
	case r.Lease == ledger.ID{}:
		return w.takeTurn(ctx, front, name, webhook)
	case r.Outcome != nil:
		return ledger.DeliveryTurn{}, w.endTurn(ctx, front, name, r.Lease, *r.Outcome)
	case r.Next != "":
		return w.clear(ctx, name, r)
	}
	err := w.change(ctx, front, errNoTurn, `UPDATE daifuku.subscription_states SET leased_until = `+leaseEnd+` WHERE name = $1 AND lease = $2`, name, r.Lease.String())
	if errors.Is(err, errNoTurn) {
		return ledger.DeliveryTurn{}, nil
	}
	return ledger.DeliveryTurn{Lease: r.Lease}, err
}

var errNoTurn = errors.New("the turn is another's")

// takeTurn passes over pages that have nothing to deliver, for up to a second.
func (w Board) takeTurn(ctx context.Context, front exchange.Identity, name string, webhook bool) (ledger.DeliveryTurn, error) {
	for began := time.Now(); time.Since(began) < time.Second; {
		isReady, err := pg.Value[bool](ctx, w, w.Pool, `SELECT `+ready+` FROM daifuku.subscription_states WHERE name = $1 AND (host IS NOT NULL) = $2`, name, webhook)
		if errors.Is(err, sql.ErrNoRows) {
			return ledger.DeliveryTurn{}, ledger.ErrNotFound.Errorf("there is no consumer %s", name)
		} else if err != nil || !isReady {
			return ledger.DeliveryTurn{}, err
		}
		turn, err := w.offer(ctx, front, name)
		if errors.Is(err, errNoTurn) {
			break
		} else if err != nil || len(turn.Commits) > 0 {
			return turn, err
		} else if err := w.endTurn(ctx, front, name, turn.Lease, ledger.DeliveryOutcome{}); err != nil {
			return ledger.DeliveryTurn{}, err
		}
	}
	return ledger.DeliveryTurn{}, nil
}

// offer leases the next page, less what has been delivered of it.
func (w Board) offer(ctx context.Context, front exchange.Identity, name string) (ledger.DeliveryTurn, error) {
	type place struct {
		ledger.FeedOptions
		delivered pq.StringArray
	}
	turn := ledger.DeliveryTurn{Lease: ledger.NewID()}
	at, err := pg.CallFor(ctx, w, front, sql.LevelReadCommitted, func(tx *sql.Tx, at *place) error {
		return tx.QueryRowContext(ctx, `UPDATE daifuku.subscription_states SET lease = $2, leased_until = `+leaseEnd+` WHERE name = $1 AND `+ready+`
			RETURNING cursor, under, array_to_string(kinds, ','), delivered`, name, turn.Lease.String()).Scan(&at.After, &at.Under, &at.Kind, &at.delivered)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return turn, errNoTurn
	} else if err != nil {
		return turn, err
	}
	page, err := w.Feeder.Feed(ctx, front, at.FeedOptions, nil)
	if err != nil {
		return turn, err
	}
	offered := pq.StringArray{}
	for _, c := range page.Commits {
		if offered = append(offered, string(c.Cursor)); !slices.Contains(at.delivered, string(c.Cursor)) {
			turn.Commits = append(turn.Commits, c)
		}
	}
	return turn, w.change(ctx, front, errNoTurn, `UPDATE daifuku.subscription_states SET offered = $3, offered_next = $4, leased_until = `+leaseEnd+`
		WHERE name = $1 AND lease = $2`, name, turn.Lease.String(), offered, string(page.Next))
}

// clear comes just before a commit is delivered, since a turn may last long after its page was read.
func (w Board) clear(ctx context.Context, name string, r ledger.DeliveryReport) (ledger.DeliveryTurn, error) {
	next, err := exchange.ParseFeedMark(r.Next)
	if err != nil {
		return ledger.DeliveryTurn{}, err
	}
	found, err := pg.Value[[]byte](ctx, w, w.Pool, `SELECT (SELECT jsonb_build_object(
				'erased', jsonb_agg(key) FILTER (WHERE daifuku.is_erased(key, rev)),
				'redacted', jsonb_object_agg(key, fields ORDER BY rev DESC) FILTER (WHERE fields <> '{}'))
			FROM daifuku.change_log, daifuku.erased_fields(key, rev) fields WHERE group_key = $3 AND commit_no = $4 AND digest IS NOT NULL)
		FROM daifuku.subscription_states WHERE name = $1 AND lease = $2 AND NOT paused`, name, r.Lease.String(), string(next.Group), next.No)
	if errors.Is(err, sql.ErrNoRows) {
		return ledger.DeliveryTurn{}, nil
	}
	turn := ledger.DeliveryTurn{Lease: r.Lease}
	if err == nil {
		err = json.Unmarshal(found, &turn)
	}
	return turn, err
}

// progress is the columns that a turn moves.
type progress struct {
	cursor, next, failed string
	offered, delivered   pq.StringArray
	attempts             int
}

// advance moves the cursor over what has been delivered without a gap.
func (p *progress) advance(delivered []ledger.Cursor) {
	for _, cursor := range delivered {
		if slices.Contains(p.offered, string(cursor)) {
			p.delivered = append(p.delivered, string(cursor))
		}
	}
	if gap := slices.IndexFunc(p.offered, func(cursor string) bool { return !slices.Contains(p.delivered, cursor) }); gap < 0 {
		p.cursor = p.next
	} else if gap > 0 {
		p.cursor = p.offered[gap-1]
	}
	reached, _ := exchange.ParseFeedMark(ledger.Cursor(p.cursor))
	passed := func(cursor string) bool {
		mark, _ := exchange.ParseFeedMark(ledger.Cursor(cursor))
		return !reached.Before(mark)
	}
	if slices.Contains(p.delivered, p.failed) || passed(p.failed) {
		p.failed, p.attempts = "", 0
	}
	p.delivered = slices.DeleteFunc(p.delivered, passed)
}

func (w Board) endTurn(ctx context.Context, front exchange.Identity, name string, lease ledger.ID, outcome ledger.DeliveryOutcome) error {
	_, err := pg.CallFor(ctx, w, front, sql.LevelReadCommitted, func(tx *sql.Tx, p *progress) error {
		err := tx.QueryRowContext(ctx, `SELECT cursor, offered_next, coalesce(failed, ''), offered, delivered, attempts
			FROM daifuku.subscription_states WHERE name = $1 AND lease = $2 FOR UPDATE`, name, lease.String()).
			Scan(&p.cursor, &p.next, &p.failed, &p.offered, &p.delivered, &p.attempts)
		if err != nil {
			return err
		}
		var wait float64
		if p.advance(outcome.Delivered); outcome.Failed != "" {
			if !slices.Contains(p.offered, string(outcome.Failed)) {
				return ledger.ErrInvalid.Errorf(`"failed" is not a commit of this turn`)
			}
			p.failed, p.attempts = string(outcome.Failed), p.attempts+1
			wait = max(min(float64(int(1)<<min(p.attempts-1, 20)), longestBackoff.Seconds()), min(outcome.RetryAfterSeconds, longestRetryAfter.Seconds()))
		}
		_, err = tx.ExecContext(ctx, `UPDATE daifuku.subscription_states SET cursor = $2, done = greatest(done, $3), delivered = coalesce($4::text[], '{}'), offered = '{}',
				lease = NULL, leased_until = 'epoch', due_at = now() + make_interval(secs => $5), paused = paused OR $6,
				attempts = $7, failed = $8, error = CASE WHEN $7 > 0 THEN coalesce($9, error) END
			WHERE name = $1`, name, p.cursor, doneAt(ledger.Cursor(p.cursor)), p.delivered, wait, outcome.Pause,
			p.attempts, pg.OrNull(p.failed), pg.OrNull(pg.Storable(outcome.Error[:min(len(outcome.Error), maxErrorBytes)])))
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil // another has the turn, and delivers these again
	}
	return err
}
