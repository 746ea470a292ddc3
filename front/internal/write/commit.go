// Package write turns transactions into commits. Each group has one line of requests, and one writer at a time, which works
// them out against cached state and sends them together, as a batch, in one store transaction.
package write

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/tracing"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Writer makes one server's commits.
type Writer struct {
	*index.Keeper
	// onCommit is told of each confirmed store transaction, and must not block.
	onCommit func(exchange.Committed)
	queues   *queues
	rounds   *rounds
	// writeFailed is set from a write that failed or hung until Ready has seen one succeed.
	writeFailed atomic.Bool
	workers     sync.WaitGroup

	callDeadline, roundDeadline, attemptDeadline sharedDeadline
}

// New starts no goroutine until there is a write.
func New(r *index.Keeper, onCommit func(exchange.Committed)) *Writer {
	w := &Writer{
		Keeper: r, onCommit: onCommit, rounds: newRounds(),
		callDeadline:    sharedDeadline{parent: context.Background(), timeout: r.Timeout},
		roundDeadline:   sharedDeadline{parent: r.Life, timeout: r.Timeout},
		attemptDeadline: sharedDeadline{parent: r.Life, timeout: firstAttemptTimeout},
	}
	w.queues = newQueues(func() *groupWriter { return &groupWriter{Writer: w, limit: maxBatchRequests} }, w.startWriter)
	return w
}

// Close refuses new writes, and waits for those in progress, which end with the server's Life.
func (w *Writer) Close() {
	w.queues.close()
	w.workers.Wait()
}

func (w *Writer) startWriter(first *groupWriter) {
	w.workers.Go(func() {
		for next := first; next != nil; next = w.queues.nextWriter() {
			next.serve()
		}
	})
}

// Commit is Front.Commit.
func (w *Writer) Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	began := time.Now()
	spans := tracing.Begin(ctx, "front.commit", len(tx.Ops))
	result, err := w.commit(spans.Onto(ctx), tx)
	spans.End(err)
	w.Metrics.ObserveCommit(began, err)
	return result, err
}

func (w *Writer) commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	plan, err := rules.Prepare(tx, w.Meta.Last().LedgerID, ledger.NewID())
	if err != nil {
		return ledger.Result{}, err
	}
	return w.RunUnder(ctx, plan, w.OwnSchema)
}

// RunUnder enforces the ledger's schema or, if there is none, own. Before it refuses by a schema,
// it makes sure that another server has not just brought a later one.
func (w *Writer) RunUnder(ctx context.Context, plan *rules.Plan, own *schema.Schema) (ledger.Result, error) {
	if own != nil {
		plan.Enforce(own)
	}
	version := w.Meta.Seen.Load().Schema.Version
	result, err := w.Run(ctx, plan)
	if !w.Alone() && errors.Is(err, ledger.ErrSchemaViolation) {
		ctx, cancel := context.WithTimeout(ctx, w.Timeout)
		defer cancel()
		if meta, unread := w.Meta.Fresh(ctx); unread == nil && meta.Schema.Version != version {
			return w.Run(ctx, plan)
		}
	}
	return result, err
}

// Run commits a plan, or returns the result of the commit that first used its idempotency key.
func (w *Writer) Run(ctx context.Context, plan *rules.Plan) (ledger.Result, error) {
	if err := ctx.Err(); err != nil {
		return ledger.Result{}, server.AsLedgerError(err)
	}
	expiry := w.callDeadline.context()
	a := w.submit(ctx, expiry, &request{plan: plan})
	if a.unfinished() || a.repeats != 0 {
		deadline, _ := expiry.Deadline()
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		for revisions := (recalled{}); a.unfinished(); a = w.submit(ctx, expiry, &request{plan: plan, recalled: revisions}) {
			var err error
			if a.lacks != nil {
				err = w.recall(ctx, plan, a.lacks.RevisionRef, revisions)
			} else {
				err = w.catchUp(ctx, plan, a.behind)
			}
			if err != nil {
				return ledger.Result{}, server.AsLedgerError(err)
			}
		}
		if a.repeats != 0 {
			a.result, a.err = w.repeat(ctx, plan, a.repeats)
		}
	}
	return a.result, server.AsLedgerError(a.err)
}

// submit puts a request in its groups' lines, and waits for the writer's answer.
func (w *Writer) submit(ctx, expiry context.Context, r *request) answer {
	r.spans, r.done = tracing.Of(ctx), make(chan answer, 1)
	if err := w.queues.add(ctx, r); err != nil {
		return answer{err: err}
	}
	a := r.wait(ctx, expiry)
	if errors.Is(a.err, ledger.ErrOutcomeUnknown) {
		w.writeFailed.Store(true)
	}
	return a
}

// request is a transaction on its way through its groups' lines.
type request struct {
	plan      *rules.Plan
	recalled  recalled
	tentative bool
	spans     tracing.Spans
	lines     []*line
	room      share.Claim
	phase     atomic.Int32
	done      chan answer
}

// A request's phase settles, between its caller and the group's writer, whether
// it may have been written.
const (
	waiting int32 = iota
	sent
	left
)

type answer struct {
	result ledger.Result
	err    error
	// repeats is the number of the commit that already used the idempotency key.
	repeats int64
	// behind is the commit up to which the caller must check the plan's reads, before it asks again.
	behind exchange.CommitRef
	// lacks is a revision that the caller must recall, before it asks again.
	lacks *notHeld
}

func (a answer) unfinished() bool { return a.behind.No != 0 || a.lacks != nil }

var errLapsed = ledger.ErrUnavailable.Errorf("the claim on this work has lapsed")

// wait ends with either context.
func (r *request) wait(ctx, expiry context.Context) answer {
	select {
	case a := <-r.done:
		return a
	case <-ctx.Done():
	case <-expiry.Done():
	}
	cause := cmp.Or(ctx.Err(), expiry.Err())
	if r.phase.Swap(left) == sent {
		return answer{err: outcomeUnknown(cause)}
	}
	return answer{err: ledger.ErrUnavailable.Errorf("time ran out before the write was sent").Because(cause)}
}

func (r *request) hasLeft() bool { return r.phase.Load() == left }

func (r *request) mayBeWritten() bool { return r.phase.Load() == sent }

// idempotencyKey returns the key of the request's Request entity, if it has one.
func (r *request) idempotencyKey() (store.Key, bool) {
	actor, key := r.plan.Idempotency()
	if key == "" {
		return store.Key{}, false
	}
	return entity.RequestKey(r.plan.Group(), actor, key), true
}

func outcomeUnknown(cause error) error {
	return ledger.ErrOutcomeUnknown.Errorf("the store did not confirm the write in time, so it may or may not " +
		"have happened; repeat it under the same idempotency key").Because(cause)
}

// repeat rebuilds the result of the transaction that first used the plan's idempotency key.
func (w *Writer) repeat(ctx context.Context, plan *rules.Plan, no int64) (ledger.Result, error) {
	parts, err := w.StoredParts(ctx, exchange.CommitRef{Group: plan.Group(), No: no})
	if err != nil {
		return ledger.Result{}, err
	}
	for _, c := range parts {
		// The first attempt may have landed late, and this is what acknowledges it.
		if err := w.MendCommit(ctx, rules.RefOf(c)); err != nil {
			return ledger.Result{}, err
		}
		for _, change := range c.Changes {
			w.Cache.Forget(change.Key, time.Now())
		}
	}
	return plan.Repeat(parts, w.Revisions(ctx))
}
