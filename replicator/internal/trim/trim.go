// Package trim chooses what a front no longer needs, and hands it the warehouse's copies of that as proof.
package trim

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// Front is what trimming needs of a front.
type Front interface {
	Identity(ctx context.Context) (exchange.Identity, error)
	MendOutbox(ctx context.Context) error
	Floors(ctx context.Context, groups []ledger.Key) (exchange.Floors, error)
	Cut(ctx context.Context, mark exchange.Mark, commits []*ledger.Commit) (exchange.Cut, error)
	Shrink(ctx context.Context, done exchange.Cut) error
}

// Warehouse is what trimming needs of a warehouse.
type Warehouse interface {
	Now(ctx context.Context) (time.Time, error)
	Size(ctx context.Context) (int64, error)
	Holdings(ctx context.Context, front exchange.Identity, saved exchange.Receipt, refs []exchange.CommitRef) (exchange.Holdings, error)
	LastBefore(ctx context.Context, groups []ledger.Key, before time.Time, within exchange.Shipment) (map[ledger.Key]ledger.Head, error)
	Archived(ctx context.Context, front exchange.Identity, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error]
	LastBackup(ctx context.Context) (time.Time, error)
	RecordBackup(ctx context.Context, began time.Time, actor string) error
	BeginTrim(ctx context.Context, run exchange.TrimRun) (begun bool, _ error)
	NoteTrim(ctx context.Context, id ledger.ID, removed exchange.Cut, done bool) error
}

// Trimmer keeps no progress of its own: each group's floor is all there is, so any number may run, or be killed.
type Trimmer struct {
	*link.Link
	Front     Front
	Warehouse Warehouse
	Comparer  compare.Comparer
	// KeepHistory and KeepKeys are those of replicator.Options.
	KeepHistory, KeepKeys time.Duration
}

// Trim is Replicator.Trim.
func (t *Trimmer) Trim(ctx context.Context, options ledger.TrimOptions) (ledger.Trimmed, error) {
	if options.Before.IsZero() {
		return ledger.Trimmed{}, ledger.ErrInvalid.Errorf(`a trim needs "before": the time from which commits stay`)
	} else if options.KeepKeys < 0 {
		return ledger.Trimmed{}, ledger.ErrInvalid.Errorf("the time for which to keep keys may not be negative")
	} else if err := (ledger.Origin{Actor: options.Actor}).ValidateOrigin(); err != nil {
		return ledger.Trimmed{}, err
	}
	x, err := t.prepare(ctx, options)
	if err != nil {
		return ledger.Trimmed{}, err
	} else if !options.Force && options.Before.After(x.safe.through) {
		return ledger.Trimmed{}, x.safe.refusal()
	}
	err = x.run(ctx, 0)
	return x.result(), err
}

// trimming is one trim.
type trimming struct {
	*Trimmer
	options  ledger.TrimOptions
	identity exchange.Identity
	id       ledger.ID
	now      time.Time
	safe     safety
	// position is the last batch that was there before the outbox was mended.
	position int64
	meter    compare.Meter
	groups   int64
	done     exchange.Cut
	notedAt  time.Time
}

func (t *Trimmer) prepare(ctx context.Context, options ledger.TrimOptions) (_ *trimming, err error) {
	options.KeepKeys = cmp.Or(options.KeepKeys, t.KeepKeys)
	x := &trimming{Trimmer: t, options: options, id: ledger.NewID(), meter: compare.Meter{Report: options.Progress}}
	if x.identity, err = t.Prepare(ctx); err != nil {
		return nil, err
	} else if x.now, err = t.Warehouse.Now(ctx); err != nil {
		return nil, err
	}
	x.safe, err = t.safety(ctx, x.now)
	return x, err
}

func (x *trimming) result() ledger.Trimmed {
	return ledger.Trimmed{Groups: x.groups, Commits: x.done.Commits, Keys: x.done.Keys}
}

// run does nothing if it is one of the automatic trims at an interval, and another has seen to that.
func (x *trimming) run(ctx context.Context, every time.Duration) error {
	if !x.options.DryRun {
		run := exchange.TrimRun{ID: x.id, Actor: x.options.Actor, Before: x.options.Before, Forced: x.options.Force, Every: every}
		if begun, err := x.Warehouse.BeginTrim(ctx, run); !begun {
			return err
		}
	}
	if err := x.begin(ctx); err != nil {
		return err
	}
	for groups, err := range x.Comparer.WarehouseGroups(ctx) {
		if err == nil {
			err = x.section(ctx, exchange.Trimmable(groups))
		}
		if err != nil {
			return err
		}
	}
	if x.options.DryRun {
		return nil
	} else if err := x.Front.Shrink(ctx, x.done); err != nil {
		return link.StoreError(err)
	} else if err := x.Warehouse.NoteTrim(ctx, x.id, x.done, true); err != nil || len(x.done.Refused) == 0 {
		return err
	}
	slices.Sort(x.done.Refused)
	return ledger.ErrGuardFailed.Errorf("the rest is trimmed, but the warehouse does not provably hold the old commits of %d groups, such as %s; run daifuku verify",
		len(slices.Compact(x.done.Refused)), x.done.Refused[0])
}

func (x *trimming) begin(ctx context.Context) error {
	holdings, err := x.Warehouse.Holdings(ctx, x.identity, exchange.Receipt{}, nil)
	if err != nil {
		return err
	}
	size, err := x.Warehouse.Size(ctx)
	if err != nil {
		return err
	}
	x.position = holdings.Latest.Position
	if x.meter.Start("trimming", size); x.options.DryRun {
		return nil
	}
	return link.StoreError(x.Front.MendOutbox(ctx)) // a late write is mended from its commits
}

// section moves each mark of some groups' floors in turn.
func (x *trimming) section(ctx context.Context, groups []ledger.Key) error {
	floors, err := x.Front.Floors(ctx, groups)
	if err != nil {
		return link.StoreError(err)
	}
	for _, mark := range []exchange.Mark{exchange.MarkHistory, exchange.MarkAged, exchange.MarkExpired} {
		ranges, err := x.due(ctx, mark, groups, floors)
		if err != nil {
			return err
		}
		if mark == exchange.MarkHistory {
			x.groups += int64(len(ranges))
		}
		if err := x.cut(ctx, mark, ranges, floors); err != nil {
			return err
		}
	}
	return x.note(ctx)
}

// due returns the commits that a mark is to pass.
func (x *trimming) due(ctx context.Context, mark exchange.Mark, groups []ledger.Key, floors exchange.Floors) (ranges []exchange.CommitRange, _ error) {
	before, within := x.options.Before, exchange.Shipment{Position: x.position, By: x.now}
	switch {
	case mark == exchange.MarkHistory && !x.options.Force:
		within.By = x.safe.through
	case mark == exchange.MarkAged:
		before = x.now.Add(-exchange.KeyAge)
	case mark == exchange.MarkExpired && x.options.KeepKeys == 0:
		return nil, nil
	case mark == exchange.MarkExpired:
		before = x.now.Add(-x.options.KeepKeys)
	}
	last, err := x.Warehouse.LastBefore(ctx, groups, before, within)
	for _, group := range groups {
		r := exchange.CommitRange{Group: group, After: floors[group].At(mark), Through: last[group].No}
		if mark == exchange.MarkAged {
			r.Through = min(r.Through, floors[group].No)
		}
		if r.After < r.Through && !slices.Contains(x.done.Refused, group) {
			ranges = append(ranges, r)
		}
	}
	return ranges, err
}

// cut moves floors along with the front's own. A dry run moves only those.
func (x *trimming) cut(ctx context.Context, mark exchange.Mark, ranges []exchange.CommitRange, floors exchange.Floors) error {
	for page, err := range x.Warehouse.Archived(ctx, x.identity, ranges) {
		if err != nil {
			return err
		}
		var done exchange.Cut
		for _, c := range page {
			next := floors[c.Group].Past(mark, c.Head())
			if mark == exchange.MarkHistory {
				done.Commits++
			} else if floors[c.Group].Loses(next, c) {
				done.Keys++
			}
			floors[c.Group] = next
		}
		if x.meter.Add(done.Commits); !x.options.DryRun {
			done, err = x.Front.Cut(ctx, mark, page)
		}
		if x.done.Add(done); err != nil {
			return link.StoreError(err)
		} else if err := x.note(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (x *trimming) note(ctx context.Context) error {
	if x.options.DryRun || time.Since(x.notedAt) < time.Second {
		return nil
	}
	x.notedAt = time.Now()
	return x.Warehouse.NoteTrim(ctx, x.id, x.done, false)
}
