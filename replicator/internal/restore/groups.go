package restore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// drainOldFront goes by heads, not markers, so it also ships what a warehouse from a backup has lost.
func (x *restoration) drainOldFront(ctx context.Context) error {
	if x.From == nil {
		return nil
	}
	x.meter.Start("draining the old front", x.size)
	for pairs, err := range x.From.Comparer.Pairs(ctx) {
		if err != nil {
			return err
		}
		stranded, err := x.collect(ctx, x.From, pairs)
		for i := 0; i < len(stranded) && err == nil; i++ {
			err = x.setAside(ctx, x.From, stranded[i])
		}
		if err != nil {
			return err
		}
		for _, p := range pairs {
			x.meter.Add(p.Front.No)
		}
	}
	return nil
}

// collect ships a front's chains that extend the warehouse's, and returns the groups in which it still has commits of its own.
// A transaction across groups is shipped whole or stranded whole, whichever of its groups comes first.
func (x *restoration) collect(ctx context.Context, side *Side, pairs []compare.Pair) (stranded []ledger.Key, _ error) {
	heads := map[ledger.Key]int64{}
	for _, p := range pairs {
		if p.Agrees() && p.Front.No > p.Warehouse.No {
			heads[p.Group] = p.Front.No
		}
	}
	// The chains may lead to any other group, and a fault that is still there will stop it again.
	if err := x.Warehouse.ReleaseAll(ctx); err != nil {
		return nil, err
	}
	cursors, err := side.Shipper.ShipAgain(ctx, x.identity, heads)
	for _, p := range pairs {
		x.result.Shipped += max(cursors[p.Group].No-p.Warehouse.No, 0)
		if p.Front.No > max(p.Shared.No, cursors[p.Group].No) {
			if stranded = append(stranded, p.Group); x.AcceptLoss && err == nil {
				err = x.carryOver(ctx, side, p)
			}
		}
	}
	return stranded, err
}

// setAside returns once the file is durable, so that the group may then be wiped.
func (x *restoration) setAside(ctx context.Context, side *Side, group ledger.Key) error {
	if x.Rehearse {
		return nil
	}
	written, err := side.writeUnshipped(ctx, x.identity.LedgerID, group, x.aside)
	if errors.Is(err, ErrForked) {
		return fmt.Errorf("group %s: %w", group, err)
	} else if x.result.SetAside += written; err != nil || written == 0 {
		return err
	}
	return x.aside.sync()
}

// rebuild checks what the front holds before it builds on it. That is also what lets a restore resume: it keeps no state of its own.
func (x *restoration) rebuild(ctx context.Context) error {
	x.meter.Start("restoring", x.size+x.result.Shipped)
	for s, err := range x.Comparer.Sections(ctx) {
		if err != nil {
			return err
		}
		heads := map[ledger.Key]int64{}
		for _, h := range s.Heads {
			heads[h.Group] = h.No
		}
		if s.Within != nil {
			wiped, err := x.wipeUnsound(ctx, s)
			if err != nil {
				return err
			}
			for _, group := range wiped {
				heads[group] = 0
			}
		}
		if err := x.extend(ctx, heads); err != nil {
			return err
		}
	}
	return nil
}

// wipeUnsound leaves the section's groups as sound prefixes of the warehouse's, or empty.
func (x *restoration) wipeUnsound(ctx context.Context, s compare.Section) (wiped []ledger.Key, _ error) {
	faults, err := x.Contents.Inspect(ctx, *s.Within, s.Heads, x.meter.Tick)
	if err != nil {
		return nil, link.StoreError(err)
	}
	pairs, err := x.Comparer.PairsOf(ctx, s)
	if err != nil {
		return nil, err
	}
	if x.Rehearse {
		for _, p := range pairs {
			if p.Shared.No < p.Front.No {
				wiped = append(wiped, p.Group)
			}
		}
	} else if wiped, err = x.collect(ctx, x.Side, pairs); err != nil {
		return nil, err
	}
	for _, fault := range faults {
		if fault.Kind == ledger.FaultLost && (!x.AcceptLoss || !slices.Contains(wiped, fault.Group)) {
			return nil, errLost(fault)
		}
	}
	wiped = slices.AppendSeq(wiped, maps.Keys(compare.KindsByGroup(faults)))
	slices.Sort(wiped)
	wiped = slices.Compact(wiped)
	for _, group := range wiped {
		if err := x.setAside(ctx, x.Side, group); err != nil {
			return nil, err
		}
		x.Log.Warn("a forked or damaged group is being rebuilt from the warehouse", "group", group)
		if err := x.Contents.Wipe(ctx, group); err != nil {
			return nil, link.StoreError(err)
		}
		x.result.Rebuilt++
	}
	return wiped, nil
}

// extend brings groups from these heads to the warehouse's.
func (x *restoration) extend(ctx context.Context, heads map[ledger.Key]int64) error {
	groups := slices.Sorted(maps.Keys(heads))
	if err := x.plant(ctx, heads); err != nil {
		return err
	}
	last, err := x.Warehouse.NumbersAt(ctx, groups, x.position)
	if err != nil {
		return err
	}
	ranges := make([]exchange.CommitRange, len(groups))
	for i, group := range groups {
		ranges[i] = exchange.CommitRange{Group: group, After: heads[group], Through: last[i]}
	}
	for commits, err := range x.Warehouse.History(ctx, x.identity.LedgerID, ranges) {
		if err != nil {
			return err
		}
		if err := x.Contents.Extend(ctx, commits); err != nil {
			return link.StoreError(err)
		}
		x.meter.Add(int64(len(commits)))
		x.result.Restored += int64(len(slices.DeleteFunc(commits, func(c *ledger.Commit) bool { return c.Group == commitfield.SchemaGroup })))
	}
	return nil
}

// scrub is for a front that was older than an erasure, and so held what it covers.
func (x *restoration) scrub(ctx context.Context) error {
	for after := ledger.Key(""); ; {
		keys, err := x.Warehouse.ErasedKeys(ctx, after, compare.SectionGroups)
		if err != nil || len(keys) == 0 {
			return err
		}
		byGroup := map[ledger.Key][]ledger.Key{}
		for _, key := range keys {
			byGroup[key.Group()] = append(byGroup[key.Group()], key)
		}
		for group, keys := range byGroup {
			if err := x.Contents.Scrub(ctx, keys); err != nil {
				return link.StoreError(fmt.Errorf("group %s: %w", group, err))
			}
		}
		if err := x.Contents.Purge(ctx, slices.Collect(maps.Keys(byGroup))); err != nil {
			return link.StoreError(err)
		}
		after = keys[len(keys)-1]
	}
}

// reindex keeps both of two records that share a unique value, as when a front was lost after a value had moved
// and the warehouse has only the commit that took it. Their index is then broken, and lists them.
func (x *restoration) reindex(ctx context.Context) error {
	begin := sync.OnceFunc(func() { x.meter.Start("building the indexes", x.size) })
	if err := x.Contents.Reindex(ctx, func() { begin(); x.meter.Tick() }); err != nil {
		return link.StoreError(err)
	}
	broken, err := x.Contents.IndexStatus(ctx)
	x.result.BrokenIndexes = int64(len(broken))
	return link.StoreError(err)
}
