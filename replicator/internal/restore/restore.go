// Package restore goes the other way: it makes a front equal to the warehouse, or rehearses that, and saves what only a front has.
// It also imports an old history, which enters by the same way.
package restore

import (
	"context"
	"errors"
	"iter"
	"math"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
)

var (
	// ErrForked is replicator.ErrForked.
	ErrForked = errors.New("it holds commits that cannot join the warehouse's history")
	// ErrLost is replicator.ErrLost.
	ErrLost = errors.New("history has been lost")
	// ErrFrontAlive is replicator.ErrFrontAlive.
	ErrFrontAlive = errors.New("the warehouse's present front is alive")
)

// Front is what a restore needs of a front's standing and outbox.
type Front interface {
	Self() (string, exchange.Standing)
	Standing(ctx context.Context) (exchange.Standing, error)
	SwapStanding(ctx context.Context, old, next exchange.Standing) error
	AwaitServers(ctx context.Context) error
	Markers(ctx context.Context, after string, limit int) ([]exchange.Marker, error)
	Delete(ctx context.Context, markers []exchange.Marker) error
	Receipt(ctx context.Context) (exchange.Receipt, error)
	SwapReceipt(ctx context.Context, old, next exchange.Receipt) (bool, error)
}

// Contents is what a restore needs of a front's groups.
type Contents interface {
	Heads(ctx context.Context, after ledger.Key, limit int) ([]exchange.GroupHead, error)
	Inspect(ctx context.Context, span exchange.GroupRange, heads []exchange.GroupHead, tick func()) ([]ledger.Fault, error)
	Stored(ctx context.Context, group ledger.Key) iter.Seq2[exchange.CommitRef, error]
	Commits(ctx context.Context, refs []exchange.CommitRef, maxBytes int) ([]*ledger.Commit, error)
	ErasedBelow(ctx context.Context, key ledger.Key) (rules.Reach, error)
	Latests(ctx context.Context, group ledger.Key) iter.Seq2[*rules.Revision, error]
	Current(ctx context.Context, key ledger.Key) (*rules.Revision, error)
	Plant(ctx context.Context, floors exchange.Floors, records iter.Seq2[[]exchange.BaseRecord, error], keys iter.Seq2[[]exchange.UsedKey, error]) error
	Wipe(ctx context.Context, group ledger.Key) error
	Extend(ctx context.Context, commits []*ledger.Commit) error
	Reindex(ctx context.Context, tick func()) error
	IndexStatus(ctx context.Context) ([]ledger.IndexStatus, error)
	Scrub(ctx context.Context, keys []ledger.Key) error
	Purge(ctx context.Context, groups []ledger.Key) error
}

// Warehouse is what a restore needs of a warehouse.
type Warehouse interface {
	Identity(ctx context.Context) (exchange.Identity, error)
	StartEpoch(ctx context.Context, old, next int64) error
	Presences(ctx context.Context) ([]exchange.Presence, error)
	Size(ctx context.Context) (int64, error)
	Now(ctx context.Context) (time.Time, error)
	LastBefore(ctx context.Context, groups []ledger.Key, before time.Time, within exchange.Shipment) (map[ledger.Key]ledger.Head, error)
	Base(ctx context.Context, floors exchange.Floors) iter.Seq2[[]exchange.BaseRecord, error]
	UsedKeys(ctx context.Context, floors exchange.Floors) iter.Seq2[[]exchange.UsedKey, error]
	InspectAbove(ctx context.Context, ledgerID ledger.ID, groups []ledger.Key, floors exchange.Floors, unshipped exchange.ErasedBelow, tick func(*ledger.Commit),
	) (map[ledger.Key]exchange.Tip, []ledger.Fault, error)
	NumbersAt(ctx context.Context, groups []ledger.Key, position int64) ([]int64, error)
	History(ctx context.Context, ledgerID ledger.ID, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error]
	ErasedKeys(ctx context.Context, after ledger.Key, limit int) ([]ledger.Key, error)
	Holdings(ctx context.Context, front exchange.Identity, saved exchange.Receipt, refs []exchange.CommitRef) (exchange.Holdings, error)
	ReleaseAll(ctx context.Context) error
}

// Imports is what else an import of history needs of it.
type Imports interface {
	OrdinaryCommit(ctx context.Context) (exchange.CommitRef, error)
}

// Side is a front with its warehouse. A move has two.
type Side struct {
	*link.Link
	Front     Front
	Contents  Contents
	Warehouse Warehouse
	Imports   Imports
	Comparer  compare.Comparer
	Shipper   *ship.Shipper
}

// Options is replicator.RestoreOptions.
type Options struct {
	// From is nil unless the ledger is moving.
	From                        *Side
	SetAside                    string
	Force, Rehearse, AcceptLoss bool
	KeepHistory, KeepKeys       time.Duration
	Progress                    func(ledger.Progress)
}

// Result is replicator.Restoration.
type Result struct{ Epoch, Shipped, Restored, Rebuilt, SetAside, Verified, BrokenIndexes, Trimmed, Lost, CarriedOver int64 }

// Restore is Replicator.Restore.
func (s *Side) Restore(ctx context.Context, options Options) (_ Result, err error) {
	x := &restoration{Side: s, Options: options, closedAs: exchange.Restoring, position: math.MaxInt64, meter: compare.Meter{Report: options.Progress}, aside: &asideFile{path: options.SetAside}}
	defer func() { err = errors.Join(err, x.aside.close()) }()
	// Nothing but the warehouse's version changes before startEpoch. A front may come back during a long survey.
	steps := []func(context.Context) error{
		x.refuseLiveFront, x.admit, x.surveyWarehouse, x.surveyForks, x.refuseLiveFront, x.startEpoch, x.drainOldFront, x.rebuild, x.scrub, x.reindex, x.reopen,
	}
	switch {
	case options.KeepHistory < 0 || options.KeepKeys < 0:
		return x.result, errors.New("the time for which to keep history or keys may not be negative")
	case options.AcceptLoss && (options.SetAside == "" || options.Rehearse):
		return x.result, errors.New("accepting a loss needs a file to set commits aside in, and cannot be rehearsed")
	case options.Rehearse:
		steps = x.rehearsalSteps()
	}
	err = inTurn(ctx, steps...)
	return x.result, err
}

func inTurn(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

type restoration struct {
	*Side
	Options
	// identity is the one that the front is given, and closedAs its state meanwhile.
	identity exchange.Identity
	closedAs exchange.State
	// held is the warehouse's identity before the restore, and the standings are the fronts' as they now are.
	held                   exchange.Identity
	standing, fromStanding exchange.Standing
	// dead lists the processes that have been found silent.
	dead []exchange.Presence
	// size is an estimate of the warehouse's commits, and surveyed their count.
	size, surveyed int64
	// began is when the survey did, by the warehouse's clock.
	began time.Time
	// position is the last batch to restore. A rehearsal stops at one, since its warehouse moves on while it reads.
	position int64
	aside    *asideFile
	meter    compare.Meter
	result   Result
}

// startEpoch closes both fronts, and then the warehouse to all but this restore.
func (x *restoration) startEpoch(ctx context.Context) error {
	x.identity = exchange.Identity{LedgerID: x.held.LedgerID, Epoch: max(x.held.Epoch, x.standing.Epoch, x.fromStanding.Epoch) + 1}
	x.result.Epoch = x.identity.Epoch
	if err := x.become(ctx, x.closedAs); err != nil {
		return err
	}
	if x.From != nil {
		if err := x.From.Front.SwapStanding(ctx, x.fromStanding, exchange.Standing{Identity: x.fromStanding.Identity, State: exchange.Retired}); err != nil {
			return link.StoreError(err)
		}
		if err := x.From.Front.AwaitServers(ctx); err != nil {
			return err
		}
	}
	if err := x.Front.AwaitServers(ctx); err != nil {
		return err
	}
	return x.Warehouse.StartEpoch(ctx, x.held.Epoch, x.identity.Epoch)
}

func (x *restoration) become(ctx context.Context, state exchange.State) error {
	old := x.standing
	// A store with no records is empty, though a server may have given its ledger a schema.
	if old.LedgerID != x.identity.LedgerID {
		if err := x.Contents.Wipe(ctx, commitfield.SchemaGroup); err != nil {
			return link.StoreError(err)
		}
	}
	x.standing = exchange.Standing{Identity: x.identity, State: state}
	return link.StoreError(x.Front.SwapStanding(ctx, old, x.standing))
}

// reopen leaves the front with nothing to ship, and a receipt that covers all that it holds.
func (x *restoration) reopen(ctx context.Context) error {
	for after := ""; ; {
		markers, err := x.Front.Markers(ctx, after, ship.MarkersPerPage)
		if err == nil {
			err = x.Front.Delete(ctx, markers)
		}
		if err != nil {
			return link.StoreError(err)
		} else if len(markers) < ship.MarkersPerPage {
			break
		}
		after = markers[len(markers)-1].Name
	}
	if err := x.Warehouse.ReleaseAll(ctx); err != nil {
		return err
	}
	saved, err := x.Front.Receipt(ctx)
	if err != nil {
		return link.StoreError(err)
	}
	holdings, err := x.Warehouse.Holdings(ctx, x.identity, saved, nil)
	if err != nil {
		return err
	}
	if swapped, err := x.Front.SwapReceipt(ctx, saved, holdings.Latest); !swapped {
		return link.StoreError(errors.Join(errors.New("its receipt could not be saved"), err))
	}
	return x.become(ctx, exchange.Open)
}
