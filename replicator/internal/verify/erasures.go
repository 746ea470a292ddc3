package verify

import (
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

const erasuresPerCheck = 100

// erasures checks that each erasure that is done has left nothing, on either side.
func (v *verification) erasures(ctx context.Context) error {
	for after := (exchange.CommitRef{}); ; {
		done, err := v.Warehouse.DoneErasures(ctx, after, erasuresPerCheck)
		if err != nil || len(done) == 0 {
			return err
		}
		after = exchange.CommitRef{Group: done[len(done)-1].Group, No: done[len(done)-1].Commit}
		// Where history is in doubt, an erasure may be forged, and a repair must not act on it.
		done = slices.DeleteFunc(done, func(e exchange.Erasure) bool { return v.doubted.holds(e.Group) })
		faults, err := v.remains(ctx, done)
		if err != nil {
			return err
		}
		if err := v.resolve(faults, func() ([]ledger.Fault, error) { return v.eraseAgain(ctx, done, faults) }); err != nil {
			return err
		}
	}
}

func (v *verification) remains(ctx context.Context, erasures []exchange.Erasure) ([]ledger.Fault, error) {
	faults, err := v.Warehouse.InspectErasures(ctx, erasures)
	if err != nil {
		return nil, err
	}
	written, err := v.Front.Remains(ctx, erasures)
	for _, e := range erasures {
		if i := slices.IndexFunc(e.Keys, func(key ledger.Key) bool { return 0 < written[key] && written[key] < e.Commit }); i >= 0 {
			faults = append(faults, ledger.FaultUnerased.At(e.Group, e.Commit,
				"the front still holds what commit %d gave %s", written[e.Keys[i]], e.Keys[i]))
		}
	}
	return faults, link.StoreError(err)
}

// eraseAgain finishes the erasures at fault, and returns the faults that stand.
func (v *verification) eraseAgain(ctx context.Context, erasures []exchange.Erasure, faults []ledger.Fault) ([]ledger.Fault, error) {
	erasures = slices.DeleteFunc(slices.Clone(erasures), func(e exchange.Erasure) bool {
		return !slices.ContainsFunc(faults, func(f ledger.Fault) bool { return f.Group == e.Group && f.Commit == e.Commit })
	})
	if err := v.Warehouse.ReopenErasures(ctx, erasures); err != nil {
		return nil, err
	}
	if err := v.Workers.FinishErasures(ctx, v.identity, erasures); err != nil {
		return nil, err
	}
	left, err := v.remains(ctx, erasures)
	for i := 0; i < len(faults) && err == nil; i++ {
		var waits bool // one that is back in the queue for good is passed over by the check, but is not mended
		if waits, err = v.Warehouse.Erasing(ctx, exchange.CommitRef{Group: faults[i].Group, No: faults[i].Commit}); waits && !slices.Contains(left, faults[i]) {
			left = append(left, faults[i])
		}
	}
	return left, err
}
