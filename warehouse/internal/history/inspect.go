package history

import (
	"context"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Inspect recomputes these groups' hash chains from the stored documents, checks their cursors and links, and says where they
// ended when it began. It calls tick for each commit. A missing document or field is a fault unless a later commit erased it:
// one that is here or, if unshipped is not nil, one that it knows of.
func (w Reader) Inspect(ctx context.Context, ledgerID ledger.ID, groups []ledger.Key, unshipped exchange.ErasedBelow, tick func(*ledger.Commit),
) (map[ledger.Key]exchange.Tip, []ledger.Fault, error) {
	return w.InspectAbove(ctx, ledgerID, groups, nil, unshipped, tick)
}

// InspectAbove is Inspect, but takes each group's commits up to its floor on trust.
func (w Reader) InspectAbove(ctx context.Context, ledgerID ledger.ID, groups []ledger.Key, floors exchange.Floors, unshipped exchange.ErasedBelow, tick func(*ledger.Commit),
) (map[ledger.Key]exchange.Tip, []ledger.Fault, error) {
	in := &inspection{Reader: w, ledgerID: ledgerID, reached: map[ledger.Key]ledger.Head{}, gaps: rules.Gaps{}}
	for group, floor := range floors {
		in.reached[group] = floor.Head
	}
	ends, err := in.walk(ctx, groups, tick)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range ends {
		e.check(&in.faults)
	}
	if err := in.explainMissing(ctx, unshipped); err != nil {
		return nil, nil, err
	}
	return tipsOf(ends), in.faults.List, nil
}

type inspection struct {
	Reader
	ledgerID ledger.ID
	faults   exchange.Faults
	reached  map[ledger.Key]ledger.Head
	gaps     rules.Gaps
	// linked are the sound commits of the present page that belong to a transaction across groups.
	linked []*ledger.Commit
}

// walk checks some groups from where it has reached to where they now end.
func (in *inspection) walk(ctx context.Context, groups []ledger.Key, tick func(*ledger.Commit)) ([]GroupEnd, error) {
	ends, err := in.ends(ctx, groups)
	if err != nil {
		return nil, err
	}
	ranges := make([]exchange.CommitRange, len(ends))
	for i, e := range ends {
		ranges[i] = exchange.CommitRange{Group: e.Group, After: in.reached[e.Group].No, Through: e.Last.No}
	}
	for page, err := range in.Pages(ctx, ranges) {
		if err != nil {
			return nil, err
		}
		for _, c := range page {
			tick(c.Commit)
			in.check(c)
		}
		if err := in.checkLinks(ctx); err != nil {
			return nil, err
		}
	}
	return ends, nil
}

func (in *inspection) check(c StoredCommit) {
	before := in.reached[c.Group]
	in.reached[c.Group] = c.Head()
	follows := c.No == before.No+1
	if !follows {
		in.faults.Add(hole(c.Group, before.No+1, c.No-1))
	}
	if err := c.verify(in.ledgerID); err != nil {
		in.faults.Add(ledger.FaultWarehouse.At(c.Group, c.No, "%v", err))
		return
	} else if follows && c.Prev != before.Hash {
		in.faults.Add(ledger.FaultWarehouse.At(c.Group, c.No, "commit %d does not follow commit %d, so one of them was replaced", c.No, before.No))
	} else if !c.hasBatch {
		in.faults.Add(ledger.FaultDerived.At(c.Group, c.No, "the row of its batch is gone, so it has no position"))
	}
	if c.TransactionID() != "" {
		in.linked = append(in.linked, c.Commit)
	}
	in.gaps.Follow(c.Commit)
}

// explainMissing first walks on, since an erasure may have arrived meanwhile.
func (in *inspection) explainMissing(ctx context.Context, unshipped exchange.ErasedBelow) error {
	if len(in.gaps) == 0 {
		return nil
	}
	doubted, groups := maps.Clone(in.gaps), map[ledger.Key]bool{}
	for key := range doubted {
		groups[key.Group()] = true
	}
	if _, err := in.walk(ctx, slices.Sorted(maps.Keys(groups)), func(*ledger.Commit) {}); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(doubted)) {
		if in.gaps[key] != nil && unshipped != nil && key.Group().Validate() == nil {
			reach, err := unshipped(ctx, key)
			if err != nil {
				return err
			}
			in.gaps.Close(key, reach)
		}
		if in.gaps[key] != nil {
			gap := in.gaps.Worst(key)
			in.faults.Add(ledger.FaultWarehouse.At(key.Group(), gap.Commit, "%s of %s is missing, and no commit erases it", gap, key))
		}
	}
	return nil
}
