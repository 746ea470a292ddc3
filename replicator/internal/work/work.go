// Package work runs what flows back from the warehouse's queue: follow-ups, timers, changes asked in SQL, and the rest of each erasure.
package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Front is what queued work needs of a front.
type Front interface {
	ApplyWork(ctx context.Context, work rules.Work, s *schema.Schema) (ledger.Result, error)
	Ready(ctx context.Context) error
	Alone() bool
	Scrub(ctx context.Context, keys []ledger.Key) error
	Purge(ctx context.Context, groups []ledger.Key) error
	DropCaches(ctx context.Context) error
	EraseNote(ctx context.Context, note ledger.Key, origin ledger.Origin) (ledger.Result, error)
}

// Warehouse is what queued work needs of a warehouse.
type Warehouse interface {
	TakeWork(ctx context.Context, front exchange.Identity, queue exchange.Queue) ([]exchange.Item, error)
	NoteFailure(ctx context.Context, tickets []exchange.Ticket, failure error, own bool) error
	EndLeases(ctx context.Context) error
	Schema(ctx context.Context) (*schema.Schema, error)
	TakeErasures(ctx context.Context, front exchange.Identity) ([]exchange.Erasure, error)
	FinishRedaction(ctx context.Context, front exchange.Identity, e exchange.Erasure) error
	FinishErasure(ctx context.Context, front exchange.Identity, e exchange.Erasure, purged []exchange.Ticket) (exchange.Leftovers, error)
}

// Workers take work from every queue.
type Workers struct {
	*link.Link
	Front     Front
	Warehouse Warehouse
	Shipper   *ship.Shipper
	// Schema is enforced if the warehouse has none. It may be nil.
	Schema *schema.Schema
	// queued wakes each queue's worker.
	queued map[exchange.Queue]chan struct{}
}

// New has the shipper wake them, and starts nothing.
func New(shipper *ship.Shipper, front Front, warehouse Warehouse, s *schema.Schema) *Workers {
	w := &Workers{Link: shipper.Link, Front: front, Warehouse: warehouse, Shipper: shipper, Schema: s, queued: map[exchange.Queue]chan struct{}{}}
	for _, queue := range queues {
		w.queued[queue] = make(chan struct{}, 1)
	}
	shipper.OnShipped = w.wakeWorkers
	return w
}

const (
	// queueInterval is how soon an idle worker notices work that this process did not ship.
	queueInterval = 200 * time.Millisecond
	workAtOnce    = 64
	// claimLasts is far less than the day for which a trim spares the idempotency key of work that is done.
	claimLasts = time.Hour
	// After so many operations a worker lets shipping catch up, so that a large job cannot make the warehouse stale.
	workBeforePause, longestPause = 500, 2 * time.Second
)

// queues have their own workers, so that a large job cannot hold follow-ups up.
var queues = []exchange.Queue{exchange.FollowUps, exchange.Timers, exchange.Requests, exchange.Erasures}

// workersOf gives erasures several on Datastore, where each spends seconds waiting for the servers' caches.
func (w *Workers) workersOf(queue exchange.Queue) int {
	if queue == exchange.Erasures && !w.Front.Alone() {
		return 8
	}
	return 1
}

// Run works until ctx ends.
func (w *Workers) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, queue := range queues {
		for range w.workersOf(queue) {
			running.Go(func() { w.runQueue(ctx, queue) })
		}
	}
	running.Wait()
}

// Finish is Replicator.Finish.
func (w *Workers) Finish(ctx context.Context) error {
	identity, err := w.Prepare(ctx)
	if err == nil {
		err = w.Warehouse.EndLeases(ctx)
	}
	for busy := true; busy && err == nil; {
		busy = false
		for i := 0; i < len(queues) && err == nil; i++ {
			var done claimResult
			done, err = w.work(ctx, identity, queues[i])
			busy = busy || done.taken > 0
		}
		if busy && err == nil {
			err = w.Shipper.ShipAll(ctx)
		}
	}
	return err
}

func (w *Workers) runQueue(ctx context.Context, queue exchange.Queue) {
	outage := w.NewOutage(ledger.WarnQueue, fmt.Sprintf("the %s queue is failing, and will be tried again", queue), fmt.Sprintf("the %s queue has resumed", queue))
	defer outage.Forget()
	for ctx.Err() == nil {
		var done claimResult
		var err error
		// Without an identity the sweep is preparing the warehouse, and reports any outage.
		if identity := w.Tied(); identity != nil {
			if done, err = w.work(ctx, *identity, queue); ctx.Err() == nil {
				outage.Note(err)
			}
		}
		if done.operations >= workBeforePause {
			brief, cancel := context.WithTimeout(ctx, longestPause)
			_ = w.Shipper.Await(brief, done.last)
			cancel()
		}
		if done.taken == 0 || err != nil {
			select {
			case <-w.queued[queue]:
			case <-time.After(queueInterval * time.Duration(w.workersOf(queue))):
			case <-ctx.Done():
			}
		}
	}
}

// wakeWorkers tells them of the work that a batch has queued.
func (w *Workers) wakeWorkers(commits []*ledger.Commit) {
	for _, c := range commits {
		if c.Extra[commitfield.Chain] != "" {
			pause.Signal(w.queued[exchange.FollowUps])
		} else if c.Extra[commitfield.Erase] != "" {
			pause.Signal(w.queued[exchange.Erasures])
		}
	}
}

// claimResult is what came of one claim.
type claimResult struct {
	taken, operations int
	last              ledger.Result
}

func (w *Workers) work(ctx context.Context, identity exchange.Identity, queue exchange.Queue) (claimResult, error) {
	if queue == exchange.Erasures {
		return w.takeErasures(ctx, identity)
	}
	until := time.Now().Round(0).Add(claimLasts) // by the wall clock, which also runs while a machine sleeps
	items, err := w.Warehouse.TakeWork(ctx, identity, queue)
	if err != nil || len(items) == 0 {
		return claimResult{}, err
	}
	// The warehouse's is the latest that any server has brought, and a replicator may have none of its own.
	s, err := w.Warehouse.Schema(ctx)
	if err != nil {
		return claimResult{}, err
	}
	return w.applyAll(ctx, items, cmp.Or(s, w.Schema), until)
}

func (w *Workers) applyAll(ctx context.Context, items []exchange.Item, s *schema.Schema, until time.Time) (claimResult, error) {
	var (
		done    = claimResult{taken: len(items)}
		failed  []exchange.Ticket
		failure error
		mu      sync.Mutex
		workers errgroup.Group
	)
	workers.SetLimit(workAtOnce)
	// apply reports whether the work has its outcome.
	apply := func(item exchange.Item) bool {
		enforced := s
		if !item.Checked {
			enforced = nil
		}
		item.Work.Until = until
		result, err := w.Front.ApplyWork(ctx, item.Work, enforced)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			failed, failure = append(failed, item.Ticket), err
		} else {
			done.operations, done.last = done.operations+len(item.Work.Ops), result
		}
		return err == nil
	}
	for _, item := range items {
		workers.Go(func() error {
			for ok, i := apply(item), 0; ok && i < len(item.Followers); i++ {
				ok = apply(item.Followers[i])
			}
			return nil
		})
	}
	if _ = workers.Wait(); failure == nil {
		return done, nil
	}
	return done, errors.Join(link.StoreError(failure), w.Warehouse.NoteFailure(ctx, failed, failure, w.Front.Ready(ctx) == nil))
}
