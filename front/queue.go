package front

import (
	"sync"

	"github.com/daifuku-ledger/daifuku/internal/lru"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxQueuedBytes bounds the writes that wait, over all groups.
	maxQueuedBytes = 48 << 20
	// requestOverhead is about what a waiting write costs beside its documents.
	requestOverhead = 4 << 10
	// maxIdleStateBytes bounds the cached state of groups that nobody is writing to.
	maxIdleStateBytes = 24 << 20
)

var errClosed = ledger.ErrUnavailable.Errorf("the front is closed")

// queues hands each group's requests to that group's one writer.
type queues struct {
	mu     sync.Mutex
	closed bool
	room   int
	// arrivals has an entry, maybe empty, exactly while the group has a writer.
	arrivals map[ledger.Key][]*request
	idle     *lru.Map[ledger.Key, *groupState]
}

func newQueues() *queues {
	return &queues{
		room: maxQueuedBytes, arrivals: map[ledger.Key][]*request{},
		idle: lru.New[ledger.Key, *groupState](maxIdleStateBytes),
	}
}

func (r *request) size() int { return requestOverhead + r.plan.Bytes() }

// add queues r, and calls startWriter if its group has none.
func (q *queues) add(r *request, startWriter func()) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return errClosed
	case r.size() > q.room:
		return ledger.ErrUnavailable.Errorf("too many writes are waiting; try again shortly")
	}
	q.room -= r.size()
	group := r.plan.Group()
	queued, hasWriter := q.arrivals[group]
	q.arrivals[group] = append(queued, r)
	if !hasWriter {
		startWriter()
	}
	return nil
}

// refill gives w the new arrivals, and its group's cached state if it has none.
// It returns false, and takes the state back, once there is nothing left to do.
func (q *queues) refill(w *groupWriter) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.room += w.freed
	w.freed = 0
	w.pending = append(w.pending, q.arrivals[w.group]...)
	if len(w.pending) == 0 {
		delete(q.arrivals, w.group)
		if w.state != nil {
			q.idle.Put(w.group, w.state, w.state.bytes)
		}
		return false
	}
	q.arrivals[w.group] = nil
	if w.state == nil {
		w.state, _ = q.idle.Take(w.group)
	}
	return true
}

func (q *queues) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}
