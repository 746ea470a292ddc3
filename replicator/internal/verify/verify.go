// Package verify checks, while writes go on, that a front and its warehouse agree and follow from their commits. It repairs what needs no guess.
package verify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
	"github.com/daifuku-ledger/daifuku/replicator/internal/work"
)

// Front is what verifying needs of a front.
type Front interface {
	Identity(ctx context.Context) (exchange.Identity, error)
	Inspect(ctx context.Context, span exchange.GroupRange, heads []exchange.GroupHead, tick func()) ([]ledger.Fault, error)
	ErasedBelow(ctx context.Context, key ledger.Key) (rules.Reach, error)
	Remains(ctx context.Context, erasures []exchange.Erasure) (map[ledger.Key]int64, error)
	CheckIndexes(ctx context.Context, repair bool, tick func(), report func([]ledger.Fault)) (entries int64, _ error)
	Commits(ctx context.Context, refs []exchange.CommitRef, maxBytes int) ([]*ledger.Commit, error)
	Outlines(ctx context.Context, refs []exchange.CommitRef) ([]exchange.Outline, error)
	Floors(ctx context.Context, groups []ledger.Key) (exchange.Floors, error)
	Shipped(ctx context.Context, commit exchange.CommitRef) (bool, error)
	Markers(ctx context.Context, after string, limit int) ([]exchange.Marker, error)
	Delete(ctx context.Context, markers []exchange.Marker) error
}

// Warehouse is what verifying needs of a warehouse's history and bookkeeping.
type Warehouse interface {
	CheckPrimary(ctx context.Context) error
	Admits(ctx context.Context, front exchange.Identity) error
	Now(ctx context.Context) (time.Time, error)
	Size(ctx context.Context) (int64, error)
	Inspect(ctx context.Context, ledgerID ledger.ID, groups []ledger.Key, unshipped exchange.ErasedBelow, tick func(*ledger.Commit),
	) (map[ledger.Key]exchange.Tip, []ledger.Fault, error)
	Tips(ctx context.Context, groups []ledger.Key) (map[ledger.Key]exchange.Tip, error)
	Cursors(ctx context.Context, groups []ledger.Key) (exchange.Cursors, error)
	Refill(ctx context.Context, front exchange.Identity, commits []*ledger.Commit) error
	InspectRights(ctx context.Context) ([]ledger.Fault, error)
	InspectCounts(ctx context.Context) ([]ledger.Fault, error)
	Recount(ctx context.Context) error
	DoneErasures(ctx context.Context, after exchange.CommitRef, limit int) ([]exchange.Erasure, error)
	InspectErasures(ctx context.Context, erasures []exchange.Erasure) ([]ledger.Fault, error)
	ReopenErasures(ctx context.Context, erasures []exchange.Erasure) error
	Erasing(ctx context.Context, commit exchange.CommitRef) (bool, error)
}

// Tables is what verifying needs of the typed tables.
type Tables interface {
	TypedKinds(ctx context.Context) (kinds []string, records int64, _ error)
	InspectTyped(ctx context.Context, kind string, after ledger.Key) (exchange.TypedPage, error)
	Reproject(ctx context.Context, kind string, keys []ledger.Key) error
	RebuildTables(ctx context.Context) error
	FinishBackfill(ctx context.Context) error
}

// Verifier uses its shipper and its workers only to repair.
type Verifier struct {
	*link.Link
	Front     Front
	Warehouse Warehouse
	Tables    Tables
	Comparer  compare.Comparer
	Shipper   *ship.Shipper
	Workers   *work.Workers
}

// Verify is Replicator.Verify.
func (vr *Verifier) Verify(ctx context.Context, options ledger.VerifyOptions) (ledger.Verification, error) {
	v := &verification{Verifier: vr, VerifyOptions: options, meter: compare.Meter{Report: options.Progress}, damaged: damagedGroups{}, doubted: damagedGroups{}}
	for _, step := range []func(context.Context) error{vr.Warehouse.CheckPrimary, v.admit, v.markers, v.history, v.indexes, v.erasures, v.rights, v.counts, v.typedTables} {
		if err := step(ctx); err != nil {
			return v.result, err
		}
	}
	return v.result, nil
}

type verification struct {
	*Verifier
	identity exchange.Identity
	ledger.VerifyOptions
	meter  compare.Meter
	result ledger.Verification
	// damaged lists the groups whose history in the warehouse cannot be trusted, and doubted those where either side's cannot.
	damaged, doubted damagedGroups
}

// admit writes nothing unless it is to repair, so that a role that can only read can verify.
func (v *verification) admit(ctx context.Context) (err error) {
	if v.Repair {
		v.identity, err = v.PrepareAfresh(ctx)
		return err
	}
	if v.identity, err = v.Front.Identity(ctx); err != nil {
		return link.StoreError(err)
	}
	if err := v.Migrator.CheckVersion(ctx); err != nil {
		return err
	}
	return v.Warehouse.Admits(ctx, v.identity)
}

func (v *verification) report(faults []ledger.Fault) {
	for _, fault := range faults {
		if v.result.Found++; fault.Repaired {
			v.result.Repaired++
		} else if fault.Kind == ledger.FaultWarehouse {
			v.damaged.add(fault.Group)
		}
		if !fault.Repaired && (isDamage(fault.Kind) || fault.Kind == ledger.FaultFork || fault.Kind == ledger.FaultBehind || fault.Kind == ledger.FaultLost) {
			v.doubted.add(fault.Group)
		}
		if v.Found != nil {
			v.Found(fault)
		}
	}
}

// resolve reports faults. If it is to repair, it first calls mend, which returns those that a second check finds.
func (v *verification) resolve(faults []ledger.Fault, mend func() ([]ledger.Fault, error)) error {
	if !v.Repair || len(faults) == 0 {
		v.report(faults)
		return nil
	}
	left, err := mend()
	if err != nil {
		v.report(faults)
		return err
	}
	stays := compare.KindsByGroup(left)
	for _, fault := range faults {
		if fault.Repaired = !stays.Has(fault.Group, fault.Kind); fault.Repaired {
			v.report([]ledger.Fault{fault})
		}
	}
	v.report(left)
	return nil
}

func (v *verification) indexes(ctx context.Context) (err error) {
	begin := sync.OnceFunc(func() { v.meter.Start("indexes", 2*v.result.Commits) }) // a guess: a record and an entry for each
	v.result.IndexEntries, err = v.Front.CheckIndexes(ctx, v.Repair, func() { begin(); v.meter.Tick() }, func(faults []ledger.Fault) {
		// The entries of a damaged group follow from nothing that can be trusted, and a restore builds them afresh.
		v.report(slices.DeleteFunc(faults, func(f ledger.Fault) bool { return f.Group != "" && v.doubted.holds(f.Group) }))
	})
	return link.StoreError(err)
}

// rights only reports: a repair has migrated by now, which mends them if its role can.
func (v *verification) rights(ctx context.Context) error {
	faults, err := v.Warehouse.InspectRights(ctx)
	v.report(faults)
	return err
}

func (v *verification) counts(ctx context.Context) error {
	faults, err := v.Warehouse.InspectCounts(ctx)
	if err != nil {
		return err
	}
	return v.resolve(faults, func() ([]ledger.Fault, error) {
		if err := v.Warehouse.Recount(ctx); err != nil {
			return nil, err
		}
		return v.Warehouse.InspectCounts(ctx)
	})
}

func (v *verification) typedTables(ctx context.Context) error {
	kinds, records, err := v.Tables.TypedKinds(ctx)
	if err != nil || len(kinds) == 0 {
		return err
	}
	v.meter.Start("typed tables", records)
	for _, kind := range kinds {
		for after, more := ledger.Key(""), true; more; more = after != "" {
			page, err := v.Tables.InspectTyped(ctx, kind, after)
			if err != nil {
				return err
			}
			err = v.resolve(page.Faults, func() (_ []ledger.Fault, err error) {
				if err = v.mendTyped(ctx, kind, page.Wrong); err == nil {
					page, err = v.Tables.InspectTyped(ctx, kind, after)
				}
				return page.Faults, err
			})
			if err != nil {
				return err
			}
			if page.Backfilling {
				v.result.Backfilling = append(v.result.Backfilling, kind)
			}
			v.meter.Add(page.Records)
			v.result.TypedRecords, after = v.result.TypedRecords+page.Records, page.Next
		}
	}
	return nil
}

// markers finds the unreadable ones. A repair trades each for a quarantine, which
// the check of history then lifts once it has shipped the group by its Head.
func (v *verification) markers(ctx context.Context) error {
	for after := ""; ; {
		page, err := v.Front.Markers(ctx, after, ship.MarkersPerPage)
		if err != nil || len(page) == 0 {
			return link.StoreError(err)
		}
		after = page[len(page)-1].Name
		for _, m := range slices.DeleteFunc(page, func(m exchange.Marker) bool { return !m.Unreadable }) {
			if err := v.unreadableMarker(ctx, m); err != nil {
				return err
			}
		}
		if len(page) < ship.MarkersPerPage {
			return nil
		}
	}
}

func (v *verification) unreadableMarker(ctx context.Context, m exchange.Marker) error {
	if v.Repair {
		if err := v.Shipper.QuarantineMarker(ctx, m); err != nil {
			return err
		}
		return link.StoreError(v.Front.Delete(ctx, []exchange.Marker{m}))
	}
	cursors, err := v.Warehouse.Cursors(ctx, []ledger.Key{m.Group})
	if err == nil && !cursors[m.Group].Quarantined() {
		v.report([]ledger.Fault{ledger.FaultQuarantined.At(m.Group, m.Last, "%s", m.Problem())})
	}
	return err
}
