// Package ship delivers commits: exactly once, in order within a group, and each transaction whole.
//
// The sweep finds unshipped groups in the front's outbox, and would deliver everything with no help. The fast lane
// ships this process's own commits without reading them back, and the slow lane the groups that would hold the
// others up. Any number of shippers may run: the warehouse's cursors keep them from repeating each other.
package ship

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// A batch ends at whichever of these it reaches first.
const (
	MaxBatchCommits = 2000
	MaxBatchBytes   = 4 << 20
)

// ErrQuarantined is replicator.ErrQuarantined.
var ErrQuarantined = errors.New("groups are quarantined")

// Front is what shipping needs of a front.
type Front interface {
	Subscribe(lane func(exchange.Committed)) (cancel func())
	Ranges(ctx context.Context, reach exchange.Reach) ([]exchange.MarkerRange, error)
	MarkersIn(ctx context.Context, in exchange.MarkerRange, limit int) ([]exchange.Marker, error)
	TurnOver(ctx context.Context, sweepers int) error
	Shards() int
	Now() time.Time
	Floors(ctx context.Context, groups []ledger.Key) (exchange.Floors, error)
	Delete(ctx context.Context, markers []exchange.Marker) error
	MarkAll(ctx context.Context, resync ledger.ID) (unreadable []ledger.Key, _ error)
	Commits(ctx context.Context, refs []exchange.CommitRef, maxBytes int) ([]*ledger.Commit, error)
	Outlines(ctx context.Context, refs []exchange.CommitRef) ([]exchange.Outline, error)
	Receipt(ctx context.Context) (exchange.Receipt, error)
	SwapReceipt(ctx context.Context, old, next exchange.Receipt) (bool, error)
	Horizon(ctx context.Context) time.Time
	Alone() bool
}

// Warehouse is what shipping needs of a warehouse.
type Warehouse interface {
	Ship(ctx context.Context, front exchange.Identity, commits []*ledger.Commit) (exchange.Cursors, error)
	ShipUnlocked(ctx context.Context, front exchange.Identity, commits []*ledger.Commit) (exchange.Cursors, error)
	Cursors(ctx context.Context, groups []ledger.Key) (exchange.Cursors, error)
	RebuildCursors(ctx context.Context, front exchange.Identity, groups []ledger.Key) error
	Holdings(ctx context.Context, front exchange.Identity, saved exchange.Receipt, refs []exchange.CommitRef) (exchange.Holdings, error)
	Holds(ctx context.Context, place exchange.CommitRef, hash ledger.Hash) (bool, error)
	Seal(ctx context.Context, front exchange.Identity, receipt exchange.Receipt, share exchange.Share, shards int, through time.Time) error
	SealedThrough(ctx context.Context, share exchange.Share, shards int) (time.Time, error)
	RenewLease(ctx context.Context, process ledger.ID) (exchange.Share, error)
	EndLease(ctx context.Context, process ledger.ID) error
	Quarantine(ctx context.Context, q ledger.Quarantine) error
	Quarantined(ctx context.Context) ([]ledger.Quarantine, error)
	HoldBack(ctx context.Context, groups exchange.Cursors) error
	Release(ctx context.Context, groups []ledger.Key) error
}

// Shipper moves one front's commits to its warehouse.
type Shipper struct {
	*link.Link
	Front     Front
	Warehouse Warehouse
	// OnShipped is told of each batch, and must not block.
	OnShipped func([]*ledger.Commit)
	Metrics   *Metrics

	lane    *lane
	slow    slowLane
	waiters waiters
	// sweeping admits one sweep at a time, and guards what follows.
	sweeping                              sync.Mutex
	receiptCheckedAt, sealedAt, deletedAt time.Time
	round                                 round
	// reported holds the groups whose quarantine has been logged.
	reported map[ledger.Key]bool
}

// New starts nothing.
func New(l *link.Link, front Front, warehouse Warehouse) *Shipper {
	return &Shipper{
		Link: l, Front: front, Warehouse: warehouse, OnShipped: func([]*ledger.Commit) {}, Metrics: newMetrics(),
		lane: newLane(), slow: slowLane{groups: map[ledger.Key]*slowGroup{}}, reported: map[ledger.Key]bool{}, round: round{process: ledger.NewID()},
	}
}

// Run ships until ctx ends.
func (s *Shipper) Run(ctx context.Context) {
	var lanes sync.WaitGroup
	defer lanes.Wait()
	defer s.Front.Subscribe(s.lane.offer)()
	lanes.Go(func() { s.runLane(ctx) })
	for range slowWorkers {
		lanes.Go(func() { s.runSlowLane(ctx) })
	}

	defer s.endLease(ctx)
	idle := pause.Backoff{Min: briefestRest, Max: longestRest}
	retry := pause.Backoff{Min: 100 * time.Millisecond, Max: 2 * time.Second}
	outage := s.NewOutage(ledger.WarnStalled, "replication is paused, and will catch up by itself", "replication has resumed")
	defer outage.Forget()
	for {
		pass, err := s.sweep(ctx, !s.Front.Alone())
		if ctx.Err() != nil {
			return
		}
		if outage.Note(err); err != nil {
			s.Metrics.failures.Inc()
			_ = retry.Wait(ctx) // the next sweep sees that ctx has ended
			continue
		}
		if retry.Reset(); pass.offered.Load() > 0 {
			idle.Reset()
		}
		rest := idle.Next()
		if pass.thrifty {
			rest = thriftyRest(pass.offered.Load())
		}
		select {
		case <-time.After(rest):
		case <-s.lane.gaps:
		case <-ctx.Done():
			return
		}
	}
}

// Drain is Replicator.Drain.
func (s *Shipper) Drain(ctx context.Context) error {
	s.Untie()
	s.lane.clear()
	if err := s.ShipAll(ctx); err != nil {
		return err
	}
	held, err := s.Warehouse.Quarantined(ctx)
	if err == nil && len(held) > 0 {
		return fmt.Errorf("%d %w, the first being %s at commit %d: %s; see daifuku verify",
			len(held), ErrQuarantined, held[0].Group, held[0].Commit, held[0].Problem)
	}
	return err
}

// ShipAll sweeps until a pass leaves nothing but quarantined groups. It waits for any lock.
func (s *Shipper) ShipAll(ctx context.Context) error {
	for {
		pass, err := s.sweep(ctx, false)
		slow := s.slow.takeAll()
		if err == nil {
			_, err = s.CatchUp(ctx, pass.identity, headsOf(slow))
		}
		if err != nil || len(slow) == 0 && !pass.unfinished.Load() {
			return err
		}
	}
}

// loadFunc loads one batch, and returns where its groups then stand.
type loadFunc func(context.Context, exchange.Identity, []*ledger.Commit) (exchange.Cursors, error)

// noted has load wake those who wait for its batch.
func (s *Shipper) noted(load loadFunc) loadFunc {
	return func(ctx context.Context, identity exchange.Identity, commits []*ledger.Commit) (exchange.Cursors, error) {
		if len(commits) == 0 {
			return exchange.Cursors{}, nil
		}
		began := time.Now()
		cursors, err := load(ctx, identity, commits)
		if err != nil {
			return nil, err
		}
		s.Metrics.batches.Observe(time.Since(began).Seconds())
		s.Metrics.offered.Add(float64(len(commits)))
		s.waiters.wake(commits, cursors)
		s.OnShipped(commits)
		return cursors, nil
	}
}

// CatchUp ships each group from its cursor to its head, with whatever else that takes, and waits for any lock.
func (s *Shipper) CatchUp(ctx context.Context, front exchange.Identity, heads map[ledger.Key]int64) (exchange.Cursors, error) {
	return (&pass{Shipper: s, identity: front}).advance(ctx, heads, s.noted(s.Warehouse.Ship))
}

// ShipAgain ships groups up to these heads, whatever the outbox, their cursors or their
// quarantine say. A group whose fault is still there is quarantined again.
func (s *Shipper) ShipAgain(ctx context.Context, front exchange.Identity, heads map[ledger.Key]int64) (exchange.Cursors, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	groups := slices.Sorted(maps.Keys(heads))
	if err := s.Warehouse.RebuildCursors(ctx, front, groups); err != nil {
		return nil, err
	}
	if err := s.Warehouse.Release(ctx, groups); err != nil {
		return nil, err
	}
	return s.CatchUp(ctx, front, heads)
}
