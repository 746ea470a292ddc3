package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/pause"
)

// firstAttemptTimeout leaves a caller time for a resend. Each resend gets twice as long, but
// none begins after the batch's timeout, or lasts more than this beyond it. The horizon rests on that.
const firstAttemptTimeout = 3 * time.Second

// errUnfilled means that a batch lost, though nobody has its commit's slot: to a used idempotency key, a unique value, a trim, or a rival in another of its groups.
var errUnfilled = fmt.Errorf("%w, or a value is taken", errStale)

// send returns nil if the batch is in the store, and errStale if it never can be.
// Its writers stay in the phase "sent" exactly while either may yet be true.
//
// Finding no commit proves nothing, because a lost attempt may still land. So it
// resends the identical transaction until the first commit's slot is filled.
func (w *groupWriter) send(b *batch) error {
	// The deadline is taken before the check, so that a freeze between the two cannot move it.
	first, lastStart := w.attemptDeadline.context(), b.builtAt.Add(w.Timeout)
	// After a freeze the callers may not yet have noticed that their time is up, and the horizon has passed the batch's.
	if !b.move(waiting, sent) || time.Now().After(lastStart) {
		b.move(sent, waiting)
		return errDeserted
	}
	mayLand := false
	pace := resends{
		life: w.Life, lastStart: lastStart, timeout: firstAttemptTimeout,
		brisk: pause.Backoff{Min: 2 * time.Millisecond, Max: time.Second}, patient: pause.Backoff{Min: time.Second, Max: 8 * time.Second},
	}
	for err := w.attempt(first, b); ; err = w.resend(b, pace.deadline()) {
		if errors.Is(err, errUnfilled) && mayLand {
			if doubt := w.doubtAfterLoss(b); doubt != nil {
				return doubt
			}
		}
		if errors.Is(err, errStale) {
			b.move(sent, waiting)
		}
		if err == nil || errors.Is(err, errStale) {
			return err
		}
		// A definite error on a resend says nothing about an earlier attempt.
		mayLand = mayLand || errors.Is(err, store.ErrUnknown)
		hopeless := !mayLand && !errors.Is(err, store.ErrAborted)
		if hopeless || !b.hasWaitingWriter() || !pace.wait(err) {
			if !mayLand {
				b.move(sent, waiting)
			}
			w.writeFailed.Store(true)
			w.Log.Warn("a write to the store failed", "group", b.commits[0].Group, "commit", b.commits[0].No,
				"may_have_landed", mayLand, "error", err)
			return err
		}
		w.Metrics.Resends.Inc()
	}
}

// doubtAfterLoss says why an unanswered attempt may count all the same, though a later one lost and the slot is empty.
// A used idempotency key or a moved anchor stops every attempt alike. But a unique value may be freed, and a slot trimmed.
func (w *groupWriter) doubtAfterLoss(b *batch) error {
	if b.owners > 0 {
		return errors.New("a unique value is taken, but an earlier attempt went unanswered")
	}
	first := b.commits[0]
	floor, err := w.Floor(w.attemptDeadline.context(), first.Group)
	if err == nil && floor.No >= first.No {
		err = errors.New("an earlier attempt went unanswered, and the commit in its place has been trimmed")
	}
	return err
}

// resends paces the attempts after a batch's first.
type resends struct {
	life           context.Context
	lastStart      time.Time
	timeout        time.Duration
	brisk, patient pause.Backoff
}

// wait reports whether there is still time for an attempt.
func (r *resends) wait(after error) bool {
	delay := &r.brisk
	if errors.Is(after, store.ErrStrained) {
		delay = &r.patient
	}
	return pause.For(r.life, min(delay.Next(), time.Until(r.lastStart))) == nil && time.Now().Before(r.lastStart)
}

func (r *resends) deadline() time.Time {
	r.timeout = min(2*r.timeout, time.Minute)
	now := time.Now()
	return now.Add(min(r.timeout, r.lastStart.Sub(now)+firstAttemptTimeout))
}

func (w *groupWriter) resend(b *batch, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(w.Life, deadline)
	defer cancel()
	return w.attempt(ctx, b)
}

// attempt sends the batch once. It settles "already exists" by the commit's random id.
func (w *groupWriter) attempt(ctx context.Context, b *batch) error {
	if err := w.Store.Commit(w.spans.Onto(ctx), b.mutations); !errors.Is(err, store.ErrConflict) {
		return err
	}
	first := b.commits[0]
	holder, err := server.Load(ctx, w.Server, entity.CommitKey(first.Group, first.No), entity.DecodeCommit)
	switch {
	case err != nil:
		return errors.Join(store.ErrUnknown, err)
	case holder.Commit == nil:
		return errUnfilled
	case holder.ID == first.ID:
		return nil
	default:
		return errStale
	}
}

// move changes the phase of the batch's writers, and reports whether all were in the old one.
func (b *batch) move(from, to int32) (all bool) {
	all = true
	for _, m := range b.members {
		if m.writes && !m.phase.CompareAndSwap(from, to) {
			all = false
		}
	}
	return all
}

func (b *batch) hasWaitingWriter() bool {
	return slices.ContainsFunc(b.members, func(m *member) bool { return m.writes && !m.hasLeft() })
}

// sharedDeadline gives the writes that begin at about the same time one context,
// which saves each of them three timers.
type sharedDeadline struct {
	parent  context.Context
	timeout time.Duration
	current atomic.Pointer[deadline]
}

type deadline struct {
	ctx    context.Context
	madeAt time.Time
	// cancel is never called: the context's own timer releases it.
	cancel context.CancelFunc
}

// context ends with the parent, or after between 99% and all of the timeout.
func (s *sharedDeadline) context() context.Context {
	d := s.current.Load()
	if d == nil || time.Since(d.madeAt) > s.timeout/100 {
		d = &deadline{madeAt: time.Now()}
		d.ctx, d.cancel = context.WithTimeout(s.parent, s.timeout)
		s.current.Store(d)
	}
	return d.ctx
}
