package ship

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	maxLaneBytes = 16 << 20
	// maxLaneMarkers bounds the markers that are queued, in flight, or shipped but not yet deleted.
	maxLaneMarkers = 20_000
	// batchInterval spaces batches out, since each costs a dozen round trips and an fsync, however small.
	batchInterval = 15 * time.Millisecond
	// About what a commit and a change cost beside their text.
	commitOverhead, changeOverhead = 384, 192
)

// lane holds this process's fresh commits. It may drop any of them at any time:
// their markers stay in the outbox, where the sweep finds them.
type lane struct {
	arrivals chan struct{}
	// gaps wakes the sweep when the lane cannot ship something by itself, or has many markers to be deleted.
	gaps chan struct{}
	// awaited cuts the interval short for a caller who waits.
	awaited chan struct{}

	mu      sync.Mutex
	queue   []exchange.Committed
	bytes   int
	shipped []exchange.Marker
	// held names the markers that the sweep can leave to the lane.
	held map[string]bool
}

func newLane() *lane {
	return &lane{arrivals: make(chan struct{}, 1), gaps: make(chan struct{}, 1), awaited: make(chan struct{}, 1), held: map[string]bool{}}
}

func sizeOf(fresh exchange.Committed) (size int) {
	for _, c := range fresh.Commits {
		size += commitOverhead + len(c.Actor) + len(c.OnBehalfOf) + len(c.Reason) + len(c.CorrelationID) + len(c.Extra[commitfield.Parts]) + len(c.Extra[commitfield.After])
		for _, change := range c.Changes {
			size += changeOverhead + len(change.Key) + len(change.Doc)
		}
	}
	return size
}

// offer never blocks a writer.
func (l *lane) offer(fresh exchange.Committed) {
	size := sizeOf(fresh)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes+size > maxLaneBytes || len(l.held) >= maxLaneMarkers {
		pause.Signal(l.gaps)
		return
	}
	l.queue, l.bytes = append(l.queue, fresh), l.bytes+size
	for _, m := range fresh.Markers {
		l.held[m.Name] = true
	}
	pause.Signal(l.arrivals)
}

// take returns the next batch.
func (l *lane) take() (commits []*ledger.Commit, markers []exchange.Marker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for size := 0; len(l.queue) > 0 && size < MaxBatchBytes && len(commits) < MaxBatchCommits; {
		fresh := l.queue[0]
		l.queue[0], l.queue = exchange.Committed{}, l.queue[1:]
		commits, markers = append(commits, fresh.Commits...), append(markers, fresh.Markers...)
		n := sizeOf(fresh)
		size, l.bytes = size+n, l.bytes-n
	}
	return commits, markers
}

// sortOut keeps the markers that the cursors have passed, and leaves the others to the sweep.
func (l *lane) sortOut(markers []exchange.Marker, cursors exchange.Cursors) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range markers {
		cursor, known := cursors[m.Group]
		if cursor.No >= m.Last {
			l.shipped = append(l.shipped, m)
			continue
		}
		delete(l.held, m.Name)
		if known && !cursor.Stopped() {
			pause.Signal(l.gaps)
		}
	}
	if len(l.shipped) > maxLaneMarkers/4 {
		pause.Signal(l.gaps)
	}
}

// keepShipped takes markers that the sweep has shipped, to be deleted with its own.
func (l *lane) keepShipped(markers []exchange.Marker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range markers {
		if !l.held[m.Name] {
			l.shipped, l.held[m.Name] = append(l.shipped, m), true
		}
	}
}

// takeShipped returns the markers that are ready to be deleted, if there are at least so many.
func (l *lane) takeShipped(least int) []exchange.Marker {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.shipped) < least {
		return nil
	}
	shipped := l.shipped
	l.shipped = nil
	for _, m := range shipped {
		delete(l.held, m.Name)
	}
	return shipped
}

// leftOver returns the markers that the lane does not have. The store shows a marker
// just before its writer can offer it, so a busy lane is given a moment.
func (l *lane) leftOver(ctx context.Context, markers []exchange.Marker, passedOver func(exchange.Marker)) []exchange.Marker {
	inHand := func(m exchange.Marker) bool {
		held := l.holds(m)
		if held {
			passedOver(m)
		}
		return held
	}
	rest := slices.DeleteFunc(markers, inHand)
	if 0 < len(rest) && len(rest) < len(markers) && pause.For(ctx, batchInterval) == nil {
		return slices.DeleteFunc(rest, inHand)
	}
	return rest
}

func (l *lane) holds(m exchange.Marker) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held[m.Name]
}

// clear leaves everything to the sweep.
func (l *lane) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue, l.bytes, l.shipped = nil, 0, nil
	clear(l.held)
}

func (s *Shipper) runLane(ctx context.Context) {
	for ctx.Err() == nil {
		commits, markers := s.lane.take()
		if len(commits) == 0 {
			select {
			case <-s.lane.arrivals:
			case <-ctx.Done():
			}
			continue
		}
		next := time.After(batchInterval)
		var cursors exchange.Cursors
		// During an outage the lane drops all it gets. The sweep meets the same error, reports it and retries.
		if identity := s.Tied(); identity != nil {
			var err error
			if cursors, err = s.shipPromptly(ctx, *identity, commits); err != nil {
				s.Untie()
				pause.Signal(s.lane.gaps)
			}
		}
		s.lane.sortOut(markers, cursors)
		select {
		case <-next:
		case <-s.lane.awaited:
		case <-ctx.Done():
		}
	}
}
