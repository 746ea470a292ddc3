package replicator

import (
	"context"
	"errors"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// questions is what callers ask of the warehouse through a replicator.
type questions interface {
	Find(ctx context.Context, front exchange.Identity, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error)
	Feed(ctx context.Context, front exchange.Identity, options ledger.FeedOptions, within []string) (ledger.FeedPage, error)
	Timers(ctx context.Context, front exchange.Identity, options ledger.TimerOptions) (ledger.TimerPage, error)
	CountRoots(ctx context.Context, kind string) (int64, error)
	Mentions(ctx context.Context, key ledger.Key, subtree bool) (bool, error)
	Erasing(ctx context.Context, commit exchange.CommitRef) (bool, error)
	StartTask(ctx context.Context, front exchange.Identity, actor string, spec ledger.TaskSpec, lastSeq int64) (ledger.TaskStatus, error)
	ReportTask(ctx context.Context, front exchange.Identity, actor string, report ledger.TaskReport) (ledger.TaskTurn, error)
	Tasks(ctx context.Context, actor string) ([]ledger.TaskStatus, error)
}

// Find searches the warehouse, which trails the front by the backlog; only a strong search goes to the
// front. If within is not nil, the search keeps to what is at and beneath those keys and collections.
func (r *Replicator) Find(ctx context.Context, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error) {
	if options.Strong {
		return r.front.FindOr(ctx, kind, options, within, nil)
	}
	fields, err := r.front.Fields(options.Fields, kind, false)
	if err != nil {
		return ledger.RecordPage{}, err
	}
	page, err := ask(ctx, r, func(identity exchange.Identity) (ledger.RecordPage, error) {
		return r.questions.Find(ctx, identity, kind, options, within)
	})
	fields.Keep(page.Records)
	return page, err
}

// Feed returns a page of every group's commits, in the order in which SQL came to see them.
func (r *Replicator) Feed(ctx context.Context, options ledger.FeedOptions) (ledger.FeedPage, error) {
	return r.FeedWithin(ctx, options, nil)
}

// FeedWithin is Feed for a reader who reaches only these keys and collections, unless within is nil.
func (r *Replicator) FeedWithin(ctx context.Context, options ledger.FeedOptions, within []string) (ledger.FeedPage, error) {
	return ask(ctx, r, func(identity exchange.Identity) (ledger.FeedPage, error) {
		return r.questions.Feed(ctx, identity, options, within)
	})
}

// Timers returns a page of the timers that wait, soonest first. It trails the front by the backlog.
func (r *Replicator) Timers(ctx context.Context, options ledger.TimerOptions) (ledger.TimerPage, error) {
	if options.Under != "" {
		if err := options.Under.ValidateGroup(); err != nil {
			return ledger.TimerPage{}, err
		}
	}
	return ask(ctx, r, func(identity exchange.Identity) (ledger.TimerPage, error) {
		return r.questions.Timers(ctx, identity, options)
	})
}

// ask puts a caller's question to the warehouse of this front.
func ask[T any](ctx context.Context, r *Replicator, question func(exchange.Identity) (T, error)) (answer T, _ error) {
	identity, err := r.front.Identity(ctx)
	if err == nil {
		answer, err = question(identity)
	}
	return answer, warehouseError(err)
}

func warehouseError(err error) error {
	if refusal, ok := errors.AsType[*ledger.Error](err); ok {
		return refusal
	} else if err != nil {
		return ledger.ErrUnavailable.Errorf("the warehouse, which answers this, is unavailable").Because(err)
	}
	return nil
}

// AwaitErasure returns nil once the warehouse and its queue hold nothing that an erasure covers,
// whichever process does that work, or else ctx's error.
func (r *Replicator) AwaitErasure(ctx context.Context, erased ledger.Erased) error {
	if err := r.Await(ctx, ledger.Result{Group: erased.Group, Commit: erased.Commit, Hash: erased.Hash}); err != nil {
		return err
	}
	return pause.Until(ctx, &pause.Backoff{Min: 10 * time.Millisecond, Max: 200 * time.Millisecond}, func() (bool, error) {
		erasing, err := r.questions.Erasing(ctx, exchange.CommitRef{Group: erased.Group, No: erased.Commit})
		return !erasing, err
	})
}

// Mentions reports whether a follow-up or a change request holds a document for a key or, with subtree, for one beneath it.
func (r *Replicator) Mentions(ctx context.Context, key ledger.Key, subtree bool) (bool, error) {
	found, err := r.questions.Mentions(ctx, key, subtree)
	return found, warehouseError(err)
}

// StartTask returns an actor's task of the spec's name, and splits the collection into ranges if there is none.
// Package task is the way to use it.
func (r *Replicator) StartTask(ctx context.Context, actor string, spec ledger.TaskSpec) (ledger.TaskStatus, error) {
	if err := spec.Validate(); err != nil {
		return ledger.TaskStatus{}, err
	}
	lastSeq, err := r.front.LastSeq(ctx, spec.Collection)
	if err != nil {
		return ledger.TaskStatus{}, err
	}
	return ask(ctx, r, func(identity exchange.Identity) (ledger.TaskStatus, error) {
		return r.questions.StartTask(ctx, identity, actor, spec, lastSeq)
	})
}

// ReportTask takes a worker's report, and leases it a range if it asks for one.
func (r *Replicator) ReportTask(ctx context.Context, actor string, report ledger.TaskReport) (ledger.TaskTurn, error) {
	if err := report.Validate(); err != nil {
		return ledger.TaskTurn{}, err
	}
	return ask(ctx, r, func(identity exchange.Identity) (ledger.TaskTurn, error) {
		return r.questions.ReportTask(ctx, identity, actor, report)
	})
}

// Tasks lists an actor's latest tasks.
func (r *Replicator) Tasks(ctx context.Context, actor string) ([]ledger.TaskStatus, error) {
	tasks, err := r.questions.Tasks(ctx, actor)
	return tasks, warehouseError(err)
}

// CountRoots returns the warehouse's count of a root collection, which trails the front by the backlog.
func (r *Replicator) CountRoots(ctx context.Context, kind string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, warehousePatience)
	defer cancel()
	return r.questions.CountRoots(ctx, kind)
}
