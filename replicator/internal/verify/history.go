package verify

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// outboxProbes is how many groups are asked about at once.
const outboxProbes = 16

func (v *verification) history(ctx context.Context) error {
	commits, err := v.Warehouse.Size(ctx)
	if err != nil {
		return err
	}
	v.meter.Start("history", 2*commits) // each is read on both sides
	for s, err := range v.Comparer.Sections(ctx) {
		if err != nil {
			return err
		}
		found, err := v.inspect(ctx, s, v.meter.Tick)
		if err != nil {
			return err
		}
		v.result.InFlight += found.inFlight
		for _, p := range found.pairs {
			if commits := max(p.Front.No, p.Warehouse.No); commits > 0 && p.Group != commitfield.SchemaGroup {
				v.result.Groups, v.result.Commits = v.result.Groups+1, v.result.Commits+commits
			}
		}
		err = v.resolve(found.faults, func() ([]ledger.Fault, error) {
			if err := v.mend(ctx, found); err != nil {
				return nil, err
			}
			again, err := v.inspect(ctx, s, func() {})
			return again.faults, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// findings is what one look at a section shows.
type findings struct {
	pairs    []compare.Pair
	faults   []ledger.Fault
	inFlight int64
}

func (v *verification) inspect(ctx context.Context, s compare.Section, tick func()) (found findings, err error) {
	if s.Within != nil {
		if found.faults, err = v.Front.Inspect(ctx, *s.Within, s.Heads, tick); err != nil {
			return found, link.StoreError(err)
		}
	}
	chains, faults, err := v.Warehouse.Inspect(ctx, v.identity.LedgerID, s.Groups(), v.Front.ErasedBelow, func(*ledger.Commit) { tick() })
	if err != nil {
		return found, err
	}
	found.faults = append(found.faults, faults...)
	if found.pairs, err = v.Comparer.Compare(ctx, s.Heads, chains); err != nil {
		return found, err
	}
	now, err := v.Warehouse.Now(ctx)
	if err != nil {
		return found, err
	}
	var ahead []compare.Pair
	for _, p := range found.pairs {
		if p.Front.Time.Sub(now) > exchange.FarAhead {
			found.faults = append(found.faults, ledger.FaultFuture.At(p.Group, p.Front.No, "it is dated %s, and as-of answers leave it out until then", p.Front.Time.UTC().Format(time.RFC3339)))
		}
		if q := p.Warehouse.Quarantine; q.Problem != "" {
			found.faults = append(found.faults, ledger.FaultQuarantined.At(p.Group, q.Commit, "%s", q.Problem))
		}
		switch next := p.Shared.No + 1; {
		case p.LostThrough > 0: // the front's inspection has said which
		case p.Forked:
			// A hash that is already known to be damaged shows no fork.
			if !slices.ContainsFunc(found.faults, func(f ledger.Fault) bool { return f.Group == p.Group && f.Commit == next && isDamage(f.Kind) }) {
				found.faults = append(found.faults, ledger.FaultFork.At(p.Group, next,
					"from here the front and the warehouse hold different commits, %d and %d of them", p.Front.No-p.Shared.No, p.Warehouse.No-p.Shared.No))
			}
		case p.Front.No < p.Warehouse.No:
			found.faults = append(found.faults, ledger.FaultBehind.At(p.Group, p.Front.No+1,
				"the front ends at commit %d, and the warehouse at commit %d", p.Front.No, p.Warehouse.No))
		case p.Front.No > p.Warehouse.No && p.Warehouse.Quarantine.Problem == "":
			ahead = append(ahead, p)
		}
	}
	if err := v.checkUnshippedParts(ctx, &found); err != nil {
		return found, link.StoreError(err)
	}
	return found, v.followUnshipped(ctx, ahead, &found)
}

func isDamage(kind ledger.FaultKind) bool {
	return kind == ledger.FaultFront || kind == ledger.FaultWarehouse
}

// followUnshipped tells lag from loss. A marker is deleted only after the warehouse holds
// its commits, so if a marker is gone and the warehouse then still lacks them, they are lost.
func (v *verification) followUnshipped(ctx context.Context, ahead []compare.Pair, found *findings) error {
	unmarked := make([]int64, len(ahead))
	groups := make([]ledger.Key, len(ahead))
	probes, probing := errgroup.WithContext(ctx)
	probes.SetLimit(outboxProbes)
	for i, p := range ahead {
		groups[i] = p.Group
		probes.Go(func() error {
			for _, no := range slices.Compact([]int64{p.Front.No, p.Warehouse.No + 1}) {
				if gone, err := v.Front.Shipped(probing, exchange.CommitRef{Group: p.Group, No: no}); gone || err != nil {
					unmarked[i] = no
					return err
				}
			}
			return nil
		})
	}
	if err := probes.Wait(); err != nil || len(ahead) == 0 {
		return link.StoreError(err)
	}
	chains, err := v.Warehouse.Tips(ctx, groups)
	for i, p := range ahead {
		if held := chains[p.Group].No; held < unmarked[i] {
			found.faults = append(found.faults, ledger.FaultMissing.At(p.Group, held+1,
				"the warehouse ends at commit %d and the front at commit %d, and the outbox does not list all between", held, p.Front.No))
		} else {
			found.inFlight += max(p.Front.No-held, 0)
		}
	}
	return err
}
