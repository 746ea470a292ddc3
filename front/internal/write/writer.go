package write

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/cache"
	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/tracing"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// groupWriter is the one goroutine of this server that writes to a group, for as long as the group has requests. Those that
// arrive during one round go out together in the next. It holds several groups while transactions across them tie them together.
type groupWriter struct {
	*Writer
	held    []*line
	pending []*request
	// lines are those of the present round's requests.
	lines []*line
	// spans are theirs too, where they are traced.
	spans tracing.Spans
	// limit bounds a round's requests. It shrinks while rounds of several groups are lost, since a rival in any one costs them all.
	limit int
	// losses counts the rounds lost in a row.
	losses int
	// suspects are the unique values over which the last round may have been lost, and retried counts its requests.
	// The next takes no more, or new repeats could keep it from ever winning.
	suspects []store.Key
	retried  int
}

// errDeserted means that a caller left between the making of a batch and its sending.
var errDeserted = errors.New("a caller has left")

// round answers the first pending requests, or leaves them to be worked out again.
func (w *groupWriter) round() {
	requests := w.pending[:min(len(w.pending), w.limit, cmp.Or(w.retried, w.limit))]
	requests, w.lines = within(slices.Clone(requests), maxBatchGroups)
	w.spans = nil
	for _, r := range requests {
		w.spans = append(w.spans, r.spans...)
	}
	ctx := w.spans.Onto(w.roundDeadline.context())
	w.giveWay(ctx)
	answers := make(map[*request]answer, len(requests))
	err := w.decide(ctx, requests, answers)
	if w.retried = len(requests); !errors.Is(err, errStale) || len(w.suspects) == 0 {
		w.suspects, w.retried = nil, 0
	}
	switch {
	case err == nil:
		w.losses, w.limit = 0, min(2*w.limit, maxBatchRequests)
	case errors.Is(err, errStale):
		if w.losses++; w.losses > 1 && len(w.lines) > 1 {
			w.limit = (len(requests) + 1) / 2
		}
		w.Metrics.Conflicts.Inc()
		w.askForTurn(ctx)
	case errors.Is(err, errDeserted):
	case errors.Is(err, wire.ErrMalformed) && len(w.lines) > 1 && len(requests) > 1 && !slices.ContainsFunc(requests, (*request).mayBeWritten):
		w.limit = len(requests) / 2 // until the damaged group fails only its own requests
	default:
		for _, r := range requests {
			if _, answered := answers[r]; answered {
				continue
			}
			if r.mayBeWritten() {
				answers[r] = answer{err: outcomeUnknown(err)}
			} else {
				answers[r] = answer{err: err}
			}
		}
	}
	for _, l := range w.lines {
		if err != nil {
			l.state = nil
		} else {
			l.state.trim()
		}
	}
	w.pending = slices.DeleteFunc(w.pending, func(r *request) bool {
		a, answered := answers[r]
		if answered {
			r.room.Release()
			r.done <- a
		}
		return answered
	})
}

// decide fills in, tentative reads apart, only answers whose state is confirmed: by the batch's insert,
// or by a read of the heads that began after the requests arrived.
func (w *groupWriter) decide(ctx context.Context, requests []*request, answers map[*request]answer) error {
	meta, err := w.Meta.Recent(ctx)
	if err == nil {
		err = meta.WriteRefusal()
	}
	if err != nil {
		return err
	}
	// A writer does not look its idempotency key up, because inserting it finds a
	// repeat for free. After a loss, a repeat may be what the batch lost to.
	if w.losses > 0 {
		if requests, err = w.answerRepeats(ctx, requests, answers); err != nil {
			return err
		}
	}
	read, err := w.readMissingHeads(ctx, era{meta.Scope, meta.Erasures})
	if err != nil {
		return err
	}
	if w.Alone() {
		defer w.rounds.begin().end()
	}
	b, err := w.build(ctx, requests, meta)
	if err != nil {
		return err
	}
	var idle []*request
	for _, m := range b.members {
		if !m.writes {
			idle = append(idle, m.request)
		}
	}
	// This follows the read of the head, so a key that is unused now was unused in the snapshot.
	if _, err := w.answerRepeats(ctx, idle, answers); err != nil {
		return err
	}
	if len(b.commits) > 0 {
		err = w.write(b, meta)
	} else if (read == 0 || len(w.lines) > 1) && slices.ContainsFunc(requests, (*request).needsConfirming) {
		// Several heads are of one moment only if a second read finds them the same.
		err = w.confirmHeads(ctx)
	}
	if err != nil {
		return err
	}
	for _, m := range b.members {
		if _, repeats := answers[m.request]; !repeats {
			answers[m.request] = m.answer
		}
	}
	return nil
}

func (w *groupWriter) build(ctx context.Context, requests []*request, meta *server.SeenMeta) (*batch, error) {
	var records []ledger.Key
	var counters []ledger.Collection
	for _, r := range requests {
		if meta.Rules != nil {
			r.plan.Enforce(meta.Rules)
		}
		keys, collections := r.plan.Reads()
		records, counters = append(records, keys...), append(counters, collections...)
	}
	b := w.newBatch(ctx, statesOf(w.lines))
	if err := b.states.fetch(ctx, w.Store, records, counters); err != nil {
		return nil, err
	}
	now, err := w.Clock.Date()
	if err != nil {
		return nil, err
	}
	// After a freeze, Meta may be too old to name the generation in which the sweep will look.
	if deadline, _ := ctx.Deadline(); time.Now().After(deadline) {
		return nil, errDeserted
	}
	b.meta, b.generation = meta, meta.GenerationAt(now)
	if meta.Indexes != nil {
		if b.indexes, err = w.NewBatch(ctx, meta, w.suspects); err != nil {
			return nil, err
		}
		defer func() { w.suspects = b.indexes.Suspects() }()
	}
	stamp := rules.Stamp{LedgerID: meta.LedgerID, Now: now, NewID: ledger.NewID}
	for _, r := range requests {
		if added, err := b.add(r, stamp); err != nil {
			return nil, err
		} else if !added {
			break
		}
	}
	return b, nil
}

// answerRepeats answers the requests whose idempotency key is used, and returns the others.
// A Request entity never changes until it expires, so finding one needs no confirmation.
func (w *groupWriter) answerRepeats(ctx context.Context, requests []*request, answers map[*request]answer) ([]*request, error) {
	var keyed []*request
	var keys []store.Key
	for _, r := range requests {
		if key, ok := r.idempotencyKey(); ok {
			keyed, keys = append(keyed, r), append(keys, key)
		}
	}
	if len(keys) == 0 {
		return requests, nil
	}
	found, err := w.Store.Lookup(ctx, keys)
	if err != nil {
		return nil, err
	}
	for i, e := range found {
		if no, err := entity.DecodeCommitNo(e); err != nil {
			return nil, err
		} else if no != 0 {
			answers[keyed[i]] = answer{repeats: no}
		}
	}
	return slices.DeleteFunc(slices.Clone(requests), func(r *request) bool { return answers[r].repeats != 0 }), nil
}

// write sends the batch and, once it has won, tells the cache and the fast lane.
func (w *groupWriter) write(b *batch, meta *server.SeenMeta) error {
	markers := b.finish(meta.Meta)
	sentAt := time.Now()
	if err := w.send(b); err != nil {
		return err
	}
	now, err := w.StillStands(meta)
	if err == nil && now.Schema.Version != meta.Schema.Version {
		err = w.MendLate(b.ctx, markers)
	}
	if err != nil {
		return err
	}
	confirmedAt := time.Now()
	b.keepAnchors()
	w.Metrics.Commits.Add(int64(len(b.commits)))
	for _, c := range b.commits {
		state := b.states.of(c.Group)
		state.confirmed = c.No
		for i := range c.Changes {
			if latest := state.records[c.Changes[i].Key]; latest.LastCommit() == c.No && !latest.Record.Key.IsNote() {
				w.Cache.Wrote(meta.Scope, cache.Entry{Record: latest.Record, TrueAt: sentAt}, confirmedAt)
			}
		}
	}
	w.onCommit(exchange.Committed{Markers: markers, Commits: b.commits})
	if !w.Alone() {
		w.watchForRivals(b, markers, sentAt, confirmedAt)
	}
	return nil
}

// serve answers its groups' requests until none is left.
func (w *groupWriter) serve() {
	for w.queues.refill(w) {
		w.pending = slices.DeleteFunc(w.pending, func(r *request) bool {
			gone := r.hasLeft()
			if gone {
				r.room.Release()
			}
			return gone
		})
		if len(w.pending) > 0 {
			w.round()
		}
	}
}
