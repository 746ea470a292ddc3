package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// refuseLiveFront watches for a sign of life from any front but the restore's own two.
// It takes no time if every process has said that it stopped.
func (x *restoration) refuseLiveFront(ctx context.Context) error {
	if x.Force {
		return nil
	}
	var own []string
	for _, side := range []*Side{x.Side, x.From} {
		if side != nil {
			store, _ := side.Front.Self()
			own = append(own, store)
		}
	}
	others := func() ([]exchange.Presence, error) {
		all, err := x.Warehouse.Presences(ctx)
		// An earlier release does not name its store, and is taken for the one that the ledger is moving from.
		return slices.DeleteFunc(all, func(p exchange.Presence) bool {
			return slices.Contains(own, p.Store) || p.Store == "" && x.From != nil || slices.Contains(x.dead, p)
		}), err
	}
	before, err := others()
	for began, now := time.Now(), before; err == nil && len(now) > 0 && time.Since(began) < link.Silence; {
		if i := slices.IndexFunc(now, func(p exchange.Presence) bool { return !slices.Contains(before, p) }); i >= 0 {
			return fmt.Errorf("%w (%s), and a restore would retire it", ErrFrontAlive, now[i])
		}
		if err = pause.For(ctx, link.Heartbeat/10); err == nil {
			now, err = others()
		}
	}
	x.dead = before
	return err
}

func (x *restoration) admit(ctx context.Context) (err error) {
	if x.standing, err = x.Front.Standing(ctx); err != nil {
		return link.StoreError(err)
	}
	if x.From != nil {
		if x.fromStanding, err = x.From.Front.Standing(ctx); err != nil {
			return link.StoreError(err)
		}
	}
	if x.held, err = x.HeldLedger(ctx); errors.Is(err, link.ErrNoLedger) && x.From != nil {
		x.held, err = x.From.Prepare(ctx) // a move may go by way of a new warehouse
	}
	switch {
	case err != nil:
		return err
	case x.From != nil && x.fromStanding.LedgerID != x.held.LedgerID:
		return errOtherLedger("the old front", x.fromStanding, x.held)
	case x.standing.LedgerID == x.held.LedgerID:
		return nil
	}
	heads, err := x.Contents.Heads(ctx, commitfield.SchemaGroup, 1)
	if len(heads) > 0 {
		return fmt.Errorf("%w; restore into an empty store", errOtherLedger("the store", x.standing, x.held))
	}
	return link.StoreError(err)
}

// surveyWarehouse refuses one that does not verify.
func (x *restoration) surveyWarehouse(ctx context.Context) (err error) {
	if x.size, err = x.Warehouse.Size(ctx); err != nil {
		return err
	} else if x.began, err = x.Warehouse.Now(ctx); err != nil {
		return err
	}
	x.meter.Start("checking the warehouse", x.size)
	for groups, err := range x.Comparer.WarehouseGroups(ctx) {
		if err != nil {
			return err
		}
		floors, err := x.floorsOf(ctx, groups)
		if err != nil {
			return err
		}
		for _, floor := range floors {
			x.meter.Add(floor.No)
		}
		_, faults, err := x.Warehouse.InspectAbove(ctx, x.held.LedgerID, groups, floors, cmp.Or(x.From, x.Side).Contents.ErasedBelow, func(*ledger.Commit) { x.meter.Tick() })
		if err != nil {
			return err
		}
		for _, fault := range faults {
			if fault.Kind != ledger.FaultDerived {
				return fmt.Errorf("the warehouse's history is damaged, so nothing was restored: %s; see daifuku verify", fault)
			}
		}
	}
	x.surveyed = x.meter.Done
	return nil
}

// surveyForks refuses a fork, or a loss, that nobody has decided on.
func (x *restoration) surveyForks(ctx context.Context) error {
	for _, side := range []*Side{x.From, x.Side} {
		if side == nil || x.AcceptLoss || side == x.Side && x.standing.LedgerID != x.held.LedgerID {
			continue
		}
		for pairs, err := range side.Comparer.Pairs(ctx) {
			if err != nil {
				return err
			}
			for _, p := range pairs {
				if p.LostThrough > 0 {
					return errLost(exchange.Lost(p.Group, p.Warehouse.No+1, p.LostThrough))
				} else if p.Forked && x.aside.path == "" {
					return fmt.Errorf("group %s, from commit %d: %w", p.Group, p.Shared.No+1, ErrForked)
				}
			}
		}
	}
	return nil
}

func errLost(first ledger.Fault) error {
	return fmt.Errorf("%w: in %s, %s; daifuku verify lists all such groups", ErrLost, first.Group, first.Problem)
}
