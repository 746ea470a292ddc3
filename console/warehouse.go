package console

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const (
	// warehousePatience is how long a page waits for a sign of life.
	warehousePatience = 3 * time.Second
	// shippingPatience is how long it waits for commits that are on their way.
	shippingPatience = time.Second
)

// reports is what the pages ask about history.
type reports interface {
	Admits(ctx context.Context, front exchange.Identity) error
	Schema(ctx context.Context) (*schema.Schema, error)
	CountRoots(ctx context.Context, kind string) (int64, error)
	NewReport(ctx context.Context, title string) (audit.Report, error)
	Audit(ctx context.Context, q audit.Query, visit func(audit.Row) error) error
	Search(ctx context.Context, q audit.Query, before audit.Bookmark, limit int) ([]audit.Change, error)
	Trace(ctx context.Context, correlation string, within []string, limit int) ([]audit.Hop, error)
	KeysEndingIn(ctx context.Context, id string, within []string, limit int) ([]ledger.Key, error)
	KeysOfTransaction(ctx context.Context, id string, within []string, limit int) ([]ledger.Key, error)
	LegalHolds(ctx context.Context, after ledger.Key, within []string, limit int) ([]exchange.Hold, error)
}

// queue is the warehouse's jobs and chains.
type queue interface {
	Jobs(ctx context.Context, q exchange.JobQuery) ([]exchange.Job, error)
	JobChanges(ctx context.Context, job string, after ledger.Key, keys int, visit func(exchange.JobChange) error) error
	Unapplied(ctx context.Context, job string, after ledger.Key, limit int) ([]exchange.Unapplied, error)
	ApproveJob(ctx context.Context, visitor, job string) error
	RejectJob(ctx context.Context, visitor, job, reason string) error
	UndoJob(ctx context.Context, visitor, job, reason string) (string, error)
	OpenChains(ctx context.Context, limit int) ([]exchange.Chain, error)
	Chains(ctx context.Context, digits string, limit int) ([]exchange.Chain, error)
	RetryChains(ctx context.Context, visitor, id string, skip bool) (int64, error)
}

// asker is what the pages ask as the API does.
type asker interface {
	Find(ctx context.Context, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error)
	Timers(ctx context.Context, options ledger.TimerOptions) (ledger.TimerPage, error)
	Subscriptions(ctx context.Context) ([]ledger.Subscription, error)
}

func (v *visit) checkWarehouse() error {
	if v.sql == nil {
		return ledger.ErrUnavailable.Errorf("this comes from the warehouse, and this server was started without --warehouse")
	}
	identity, err := v.catalog.Identity(v.ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(v.ctx, warehousePatience)
	defer cancel()
	if err = v.sql.Admits(ctx, identity); errors.Is(err, context.DeadlineExceeded) {
		return ledger.ErrUnavailable.Errorf("the warehouse did not answer within %.0f seconds. Records can still be opened by their keys, and changed",
			warehousePatience.Seconds()).Because(err)
	}
	return err
}

// behind says what the warehouse lacks of the commits up to a time, or "" if nothing. Call it before the query that it is about.
func (v *visit) behind(through time.Time) string {
	began := time.Now()
	if through.After(began) {
		through = began
	}
	for poll := (pause.Backoff{Min: 50 * time.Millisecond, Max: 400 * time.Millisecond}); ; {
		asked := time.Now()
		status, err := v.meter.status(v.ctx)
		oldest := asked.Add(-time.Duration(status.LagSeconds * float64(time.Second)))
		switch {
		case err != nil:
			return "the front did not say whether the warehouse has every change"
		case status.Backlog == 0 || !status.Partial && oldest.After(through):
			return ""
		case status.Partial:
			return "the warehouse is far behind, so changes are missing"
		case time.Since(oldest) > shippingPatience || poll.Wait(v.ctx) != nil:
			return fmt.Sprintf("the warehouse has yet to get %s, so changes since %s may be missing", counted(status.Backlog, "commit"), toSecond(oldest))
		}
	}
}

// find searches a kind, within what the visitor reaches. If the warehouse is to answer, it first calls beforeSQL.
func (v *visit) find(ctx context.Context, kind string, options ledger.FindOptions, beforeSQL func()) (ledger.RecordPage, error) {
	return v.indexed.FindOr(ctx, kind, options, v.who.Within(), func(ctx context.Context, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error) {
		if err := v.needWarehouse(); err != nil {
			return ledger.RecordPage{}, err
		}
		beforeSQL()
		return v.asker.Find(ctx, kind, options, within)
	})
}
