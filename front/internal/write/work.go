package write

import (
	"cmp"
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// ApplyWork records the outcome of work, unless one is recorded already. s, which may be nil, is enforced unless the ledger holds a schema.
func (w *Writer) ApplyWork(ctx context.Context, work rules.Work, s *schema.Schema) (ledger.Result, error) {
	plan, err := rules.PrepareWork(work)
	if err != nil {
		return ledger.Result{}, err
	} else if err := w.awaitClock(ctx, work.Due); err != nil {
		return ledger.Result{}, server.AsLedgerError(err)
	}
	// Its refusal would be recorded, so it could not be tried again under a later schema.
	if w.Meta.Last().Rules != nil && !w.Alone() {
		if _, err := w.Meta.Fresh(ctx); err != nil {
			return ledger.Result{}, server.AsLedgerError(err)
		}
	}
	return w.RunUnder(ctx, plan, s)
}

// awaitClock has a timer due by this server's clock too, so that one clock which is ahead fires none early.
func (w *Writer) awaitClock(ctx context.Context, due time.Time) error {
	if due.IsZero() {
		return nil
	}
	if early := due.Sub(w.Clock.Now()); early > 0 && early <= server.ClockTolerance {
		_ = pause.For(ctx, early) // if it is cut short, the timer is still early
	}
	if now := w.Clock.Now(); now.Before(due) {
		return ledger.ErrUnavailable.Errorf("the timer is due by the warehouse's clock, but this server's shows %s", now.UTC().Format(time.RFC3339))
	}
	return nil
}

// CancelTimer is Front.CancelTimer. admit may refuse for any group in which the chain has a step.
//
// A cancellation is a refusal under the timer's own idempotency key. So of it and the timer exactly one is recorded.
func (w *Writer) CancelTimer(ctx context.Context, began exchange.CommitRef, by ledger.Origin, admit func(ledger.Key) error) (ledger.FollowUps, error) {
	if err := cmp.Or(began.Group.ValidateGroup(), by.ValidateOrigin()); err != nil {
		return ledger.FollowUps{}, err
	}
	return server.Bounded(ctx, w.Server, func(ctx context.Context) (ledger.FollowUps, error) { return w.cancelTimer(ctx, began, by, admit) })
}

func (w *Writer) cancelTimer(ctx context.Context, began exchange.CommitRef, by ledger.Origin, admit func(ledger.Key) error) (ledger.FollowUps, error) {
	chain, err := w.ChainAt(ctx, began)
	if err != nil {
		return ledger.FollowUps{}, err
	}
	for _, group := range chain.Stage.Groups {
		err = cmp.Or(err, admit(group))
	}
	for err == nil && chain.Stage.Timer.Key != "" {
		timer := chain.Stage.Timer
		work := chain.Work(timer)
		work.Refusal, work.Reason = ledger.Code(commitfield.Cancelled).Errorf("the timer was cancelled"), cancelledBy(by)
		if _, err = w.ApplyWork(ctx, work, nil); err == nil {
			err = chain.Look(ctx)
		}
		if chain.Stage.Timer == timer { // the steps before it are still to run
			break
		}
	}
	if err != nil {
		return ledger.FollowUps{}, err
	} else if standing := chain.Standing; standing.State != ledger.ChainCancelled && chain.Stage.Timer.Key == "" {
		return standing, ledger.ErrGuardFailed.Errorf("commit %d of %s has no timer left to cancel: its chain is %s", began.No, began.Group, standing.State)
	}
	return chain.Standing, nil
}

// cancelledBy is a reason, since the commit must bear the chain's actor.
func cancelledBy(by ledger.Origin) string {
	after := func(words, text string) string {
		if text == "" {
			return ""
		}
		return words + text
	}
	return "the timer was cancelled" + after(" by ", by.Actor) + after(" for ", by.OnBehalfOf) + after(": ", by.Reason)
}
