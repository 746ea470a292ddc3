package write

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/daifuku-ledger/daifuku/front/internal/lru"
	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// MaxQueuedBytes bounds the writes that wait, over all groups. Transactions that only check have as much again.
	MaxQueuedBytes = 48 << 20
	// RequestOverhead is about what a waiting write costs beside its documents.
	RequestOverhead = 4 << 10
	// BatchWidth bounds the transactions of one CommitBatch that are in progress.
	BatchWidth = maxSpareWriters
	// maxIdleStateBytes bounds the cached state of groups that nobody is writing to.
	maxIdleStateBytes = 24 << 20
	// maxSpareWriters bounds the goroutines kept for the next writer. A new one would have to grow its stack again.
	maxSpareWriters = 128
)

var errClosed = ledger.ErrUnavailable.Errorf("the front is closed")

// queues hands each request to the one writer that holds all of its groups.
type queues struct {
	writes, checks *share.Budget
	// start runs a writer in a new goroutine, and hire makes one.
	start func(*groupWriter)
	hire  func() *groupWriter

	mu     sync.Mutex
	closed bool
	// lines has an entry exactly while the group has a writer, or a request.
	lines map[ledger.Key]*line
	idle  *lru.Map[ledger.Key, *groupState]
	// handover gives a writer to one of the spare goroutines.
	handover chan *groupWriter
	spares   atomic.Int32
}

func newQueues(hire func() *groupWriter, start func(*groupWriter)) *queues {
	return &queues{
		writes: share.NewBudget(MaxQueuedBytes), checks: share.NewBudget(MaxQueuedBytes), hire: hire, start: start, lines: map[ledger.Key]*line{},
		idle: lru.New[ledger.Key, *groupState](maxIdleStateBytes), handover: make(chan *groupWriter),
	}
}

// add queues r, and starts a writer if its groups have none.
func (q *queues) add(ctx context.Context, r *request) error {
	if r.room = q.writes.Claim(ctx); r.plan.OnlyChecks() {
		r.room = q.checks.Claim(ctx)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return errClosed
	case !r.room.Take(RequestOverhead + r.plan.Bytes()):
		return ledger.ErrUnavailable.Errorf("too many writes are waiting; try again shortly")
	}
	q.join(r, r.plan.Group())
	for _, group := range r.plan.Others() {
		q.join(r, group)
	}
	q.dispatch(r.lines[0])
	return nil
}

func (q *queues) join(r *request, group ledger.Key) {
	l := q.lines[group]
	if l == nil {
		l = &line{group: group}
		l.state, _ = q.idle.Take(group)
		q.lines[group] = l
	}
	l.waiting, r.lines = append(l.waiting, r), append(r.lines, l)
}

// dispatch starts a writer if the line's first request can go ahead.
func (q *queues) dispatch(l *line) {
	if l.next(nil) == nil {
		return
	}
	w := q.hire()
	if w.gather(l); !q.closed {
		select {
		case q.handover <- w:
			return
		default:
		}
	}
	q.start(w)
}

// nextWriter waits for work for a goroutine that has none, or returns nil if it should end.
func (q *queues) nextWriter() *groupWriter {
	defer q.spares.Add(-1)
	if q.spares.Add(1) > maxSpareWriters {
		return nil
	}
	return <-q.handover
}

// refill has w let go of the groups that its requests no longer need, and gives it more. It returns false once there are none.
func (q *queues) refill(w *groupWriter) bool {
	needed := linesOf(w.pending)
	q.mu.Lock()
	defer q.mu.Unlock()
	before := w.held
	for _, l := range before {
		l.holder = nil
	}
	for _, l := range needed {
		l.holder = w
	}
	w.held = slices.Clip(needed)
	for _, l := range needed {
		w.gather(l)
	}
	for _, l := range before {
		switch {
		case l.holder != nil:
		case len(l.waiting) == 0:
			if delete(q.lines, l.group); l.state != nil {
				q.idle.Put(l.group, l.state, l.state.bytes)
			}
		case len(w.pending) == 0:
			w.gather(l)
		default:
			q.dispatch(l)
		}
	}
	return len(w.pending) > 0
}

func (q *queues) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	close(q.handover)
}

// QueuedBytes returns about the size of the requests that have no answer yet.
func (w *Writer) QueuedBytes() int {
	return 2*MaxQueuedBytes - w.queues.writes.Free() - w.queues.checks.Free()
}
