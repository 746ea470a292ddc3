// Package subscribe keeps the subscriptions: where each stands in the feed, and whose turn it is to move it on.
package subscribe

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"errors"
	"net/url"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Board is daifuku.subscription_states, with the secrets beside it.
type Board struct {
	*pg.DB
	Feeder interface {
		Feed(ctx context.Context, front exchange.Identity, options ledger.FeedOptions, within []string) (ledger.FeedPage, error)
	}
}

func notFound(name string) error {
	return ledger.ErrNotFound.Errorf("there is no subscription %s", name)
}

// place returns the cursor for a caller's from, and the last position that is wholly before it.
func (w Board) place(ctx context.Context, front exchange.Identity, from ledger.Cursor) (_ ledger.Cursor, done int64, _ error) {
	if from == ledger.Start {
		return "0", 0, nil
	}
	now, err := w.Feeder.Feed(ctx, front, ledger.FeedOptions{After: ledger.Now}, nil)
	if err != nil || from == ledger.Now {
		return now.Next, doneAt(now.Next), err
	} else if _, err := w.Feeder.Feed(ctx, front, ledger.FeedOptions{After: from, Limit: 1}, nil); err != nil {
		return "", 0, err
	} else if doneAt(from) > doneAt(now.Next) {
		return "", 0, ledger.ErrInvalid.Errorf(`"from" is past the end of the feed, which is at position %d`, doneAt(now.Next))
	}
	return from, doneAt(from), nil
}

func doneAt(cursor ledger.Cursor) int64 {
	mark, _ := exchange.ParseFeedMark(cursor) // the feed has taken it
	if mark.EndsBatch() {
		return mark.Position
	}
	return mark.Position - 1
}

// afresh ends any turn, and any wait after a failure.
const afresh = `lease = NULL, leased_until = 'epoch', due_at = 'epoch'`

// Subscribe makes a subscription, or changes its URL and its filter. It then keeps its place and its secret.
func (w Board) Subscribe(ctx context.Context, front exchange.Identity, name string, spec ledger.SubscriptionSpec, actor string) (ledger.Subscription, error) {
	cursor, done, err := w.place(ctx, front, cmp.Or(spec.From, ledger.Now))
	if err != nil {
		return ledger.Subscription{}, err
	}
	to, err := url.Parse(spec.URL)
	if err != nil {
		return ledger.Subscription{}, err
	}
	secret, err := pg.CallFor(ctx, w, front, sql.LevelReadCommitted, func(tx *sql.Tx, secret *string) error {
		var count int
		err := tx.QueryRowContext(ctx, `INSERT INTO daifuku.subscription_states AS s (name, host, under, kinds, actor, cursor, done)
			VALUES ($1, $2, $3, coalesce($4::text[], '{}'), $5, $6, $7)
			ON CONFLICT (name) DO UPDATE SET host = excluded.host WHERE (s.host IS NULL) = (excluded.host IS NULL)
			RETURNING (SELECT count(*) FROM daifuku.subscription_states WHERE name <> $1)`,
			name, pg.OrNull(to.Host), string(spec.Under), pq.StringArray(spec.Kinds), pg.OrNull(actor), string(cursor), done).Scan(&count)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return ledger.ErrExists.Errorf("the subscription %s cannot change between a webhook and a consumer; delete it first", name)
		case err != nil:
			return err
		case count >= ledger.MaxSubscriptions:
			return ledger.ErrTooLarge.Errorf("the ledger has the limit of %d subscriptions", ledger.MaxSubscriptions)
		}
		// Each consumer subscribes as it starts, so one that changes nothing must not end another's turn.
		_, err = tx.ExecContext(ctx, `UPDATE daifuku.subscription_states s SET under = $2, kinds = coalesce($3::text[], '{}'), `+afresh+` WHERE name = $1
			AND (under, kinds, coalesce((SELECT url FROM daifuku.subscription_secrets WHERE name = $1), '')) <> ($2, coalesce($3, '{}'::text[]), $4)`,
			name, string(spec.Under), pq.StringArray(spec.Kinds), spec.URL)
		if err != nil || spec.URL == "" {
			return err
		}
		return tx.QueryRowContext(ctx, `INSERT INTO daifuku.subscription_secrets VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET url = $2 RETURNING secret`, name, spec.URL, newSecret()).Scan(secret)
	})
	if err != nil {
		return ledger.Subscription{}, err
	}
	s, err := w.Subscription(ctx, front, name)
	s.Secret = secret
	return s, err
}

// newSecret is spelled as Standard Webhooks has it.
func newSecret() string {
	var key [32]byte
	_, _ = rand.Read(key[:]) // it cannot fail
	return "whsec_" + base64.StdEncoding.EncodeToString(key[:])
}

// Subscription returns one, without its secret.
func (w Board) Subscription(ctx context.Context, front exchange.Identity, name string) (ledger.Subscription, error) {
	found, err := w.list(ctx, front, name)
	if err != nil || len(found) == 0 {
		return ledger.Subscription{}, cmp.Or(err, notFound(name))
	}
	return found[0], nil
}

// Subscriptions returns all, by name and without their secrets.
func (w Board) Subscriptions(ctx context.Context, front exchange.Identity) ([]ledger.Subscription, error) {
	return w.list(ctx, front, "")
}

func (w Board) list(ctx context.Context, front exchange.Identity, name string) ([]ledger.Subscription, error) {
	return pg.CallFor(ctx, w, front, sql.LevelReadCommitted, func(tx *sql.Tx, found *[]ledger.Subscription) (err error) {
		*found, err = pg.List(ctx, tx, scanSubscription, `SELECT name, coalesce(url, ''), s.under, s.kinds, state, cursor,
				greatest(extract(epoch FROM now() - behind_since), 0), s.attempts, coalesce(failed, ''), coalesce(s.error, ''), retry_at
			FROM daifuku.subscriptions JOIN daifuku.subscription_states s USING (name) LEFT JOIN daifuku.subscription_secrets USING (name)
			WHERE $1 IN ('', name) ORDER BY name`, name)
		return err
	})
}

func scanSubscription(rows *sql.Rows, s *ledger.Subscription) error {
	var failure ledger.DeliveryFailure
	var failed ledger.Cursor
	var retryAt sql.NullTime
	err := rows.Scan(&s.Name, &s.URL, &s.Under, (*pq.StringArray)(&s.Kinds), &s.State, &s.Cursor, &s.LagSeconds, &failure.Attempts, &failed, &failure.Error, &retryAt)
	if at, notOne := exchange.ParseFeedMark(failed); notOne == nil {
		failure.Group, failure.Commit, s.Failure = at.Group, at.No, &failure
		failure.RetryAt = retryAt.Time.UTC()
	}
	return err
}

// Unsubscribe forgets a subscription.
func (w Board) Unsubscribe(ctx context.Context, front exchange.Identity, name string) error {
	return w.change(ctx, front, notFound(name), `DELETE FROM daifuku.subscription_states WHERE name = $1`, name)
}

// change returns otherwise if the statement meets no row.
func (w Board) change(ctx context.Context, front exchange.Identity, otherwise error, statement string, args ...any) error {
	_, err := pg.CallFor(ctx, w, front, sql.LevelReadCommitted, func(tx *sql.Tx, changed *bool) error {
		return tx.QueryRowContext(ctx, statement+` RETURNING true`, args...).Scan(changed)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return otherwise
	}
	return err
}

// Steer does what an operator asks.
func (w Board) Steer(ctx context.Context, front exchange.Identity, name string, steering ledger.Steering) (err error) {
	const update, mended = `UPDATE daifuku.subscription_states SET `, afresh + `, attempts = 0, failed = NULL, error = NULL`
	switch steering.Action {
	case ledger.Pause:
		return w.change(ctx, front, notFound(name), update+`paused = true WHERE name = $1`, name)
	case ledger.Resume:
		return w.change(ctx, front, notFound(name), update+`paused = false, due_at = 'epoch' WHERE name = $1`, name)
	case ledger.Replay:
		if steering.From == "" {
			return ledger.ErrInvalid.Errorf(`a replay needs "from": start, now, or a cursor or a position of the feed`)
		}
		cursor, done, err := w.place(ctx, front, steering.From)
		if err != nil {
			return err
		}
		return w.change(ctx, front, notFound(name), update+`cursor = $2, done = $3, delivered = '{}', `+mended+` WHERE name = $1`, name, string(cursor), done)
	case ledger.Skip:
		failed, err := pg.Value[ledger.Cursor](ctx, w, w.Pool, `SELECT coalesce(failed, '') FROM daifuku.subscription_states WHERE name = $1`, name)
		if errors.Is(err, sql.ErrNoRows) {
			return notFound(name)
		} else if err != nil {
			return err
		}
		elsewhere := ledger.ErrGuardFailed.Errorf("nothing was skipped: the subscription %s is not failing, or is at another commit", name)
		if at, _ := exchange.ParseFeedMark(failed); cmp.Or(steering.Group, at.Group) != at.Group || cmp.Or(steering.Commit, at.No) != at.No {
			return elsewhere
		}
		return w.change(ctx, front, elsewhere, update+`delivered = delivered || failed, `+mended+` WHERE name = $1 AND failed = $2`, name, string(failed))
	}
	return ledger.ErrInvalid.Errorf("the action %.40q is not pause, resume, skip or replay", steering.Action)
}

// farBehind is the lag at which a subscription gets a warning though nothing fails.
const farBehind = time.Minute

// Deliveries sums the subscriptions up, and warns of the first few that need a person.
func (w Board) Deliveries(ctx context.Context) (sum ledger.Deliveries, warnings []ledger.Warning, _ error) {
	const warningsShown = 10
	type row struct {
		ledger.Subscription
		ledger.DeliveryFailure
	}
	rows, err := pg.Select(ctx, w, w.Pool, func(rows *sql.Rows, r *row) error {
		return rows.Scan(&r.Name, &r.State, &r.LagSeconds, &r.Attempts, &r.Error)
	}, `SELECT name, state, greatest(extract(epoch FROM now() - behind_since), 0), attempts, coalesce(error, '') FROM daifuku.subscriptions ORDER BY attempts DESC, name`)
	for _, r := range rows {
		if r.State == ledger.SubscriptionPaused {
			sum.Paused++
		} else {
			sum.LagSeconds = max(sum.LagSeconds, r.LagSeconds)
		}
		if r.Attempts > 0 {
			sum.Failing++
			warnings = append(warnings, ledger.WarnSubscription.Because("%s is %s, at attempt %d: %s; see daifuku subscriptions", r.Name, r.State, r.Attempts, r.Error))
		} else if r.State == ledger.SubscriptionActive && r.LagSeconds > farBehind.Seconds() {
			warnings = append(warnings, ledger.WarnSubscription.Because("%s is %.0f s behind: its receiver is slow, or nothing is running it", r.Name, r.LagSeconds))
		}
	}
	return sum, warnings[:min(len(warnings), warningsShown)], err
}
