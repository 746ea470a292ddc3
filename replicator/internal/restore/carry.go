package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// A group whose commits cannot reach the warehouse still has its records in the front. To carry those over is to add commits to the warehouse's
// branch that leave the same records, before the front's branch is wiped. Done again after a stop, it finds nothing to add.

// One commit takes so many operations, or about so many bytes of documents.
const opsPerCarry, bytesPerCarry = 100, 1 << 20

func (x *restoration) carryOver(ctx context.Context, side *Side, p compare.Pair) error {
	var latests []*rules.Revision
	for latest, err := range side.Contents.Latests(ctx, p.Group) {
		if err != nil {
			return link.StoreError(err)
		}
		latests = append(latests, latest)
	}
	slices.SortStableFunc(latests, func(a, b *rules.Revision) int { return cmp.Compare(a.Record.Seq, b.Record.Seq) }) // so that each keeps its seq
	b, err := x.readBranch(ctx, p.Group)
	if err != nil {
		return err
	}
	b.origin.Reason = fmt.Sprintf("carried over from commit %d of the front, whose commits after %d could not be shipped", p.Front.No, max(p.Shared.No, p.Warehouse.No))
	if p.LostThrough > 0 {
		lost := exchange.Lost(p.Group, p.Warehouse.No+1, p.LostThrough)
		x.Log.Warn("history is given up as lost", "group", p.Group, "problem", lost.Problem)
		b.origin.Reason, x.result.Lost = b.origin.Reason+": "+lost.Problem, x.result.Lost+p.LostThrough-p.Warehouse.No
	}
	holds, err := side.Contents.Current(ctx, rules.HoldsKey(p.Group))
	if err != nil {
		return link.StoreError(err)
	}
	if err := cmp.Or(b.eraseLike(latests), b.writeLike(latests), b.holdLike(holds), x.Warehouse.ReleaseAll(ctx)); err != nil {
		return fmt.Errorf("group %s: %w", p.Group, err)
	}
	for _, c := range b.commits {
		if err := x.shipWhole(ctx, side, []*ledger.Commit{c}); err != nil {
			return err
		}
	}
	x.result.CarriedOver++
	return nil
}

func (x *restoration) readBranch(ctx context.Context, group ledger.Key) (*branch, error) {
	now, err := x.Warehouse.Now(ctx)
	if err != nil {
		return nil, err
	}
	never := now.AddDate(1000, 0, 0)
	last, err := x.Warehouse.LastBefore(ctx, []ledger.Key{group}, never, exchange.Shipment{Position: x.position, By: never})
	if err != nil {
		return nil, err
	}
	b := newBranch(rules.Stamp{LedgerID: x.identity.LedgerID, Now: now, NewID: ledger.NewID}, last[group])
	for page, err := range x.Warehouse.Base(ctx, exchange.Floors{group: {Head: b.head}}) {
		if err != nil {
			return nil, err
		}
		for _, base := range page {
			key := base.Record.Key
			b.records[key], b.counters[key.Siblings()] = base.Revision, base.Count(b.counters[key.Siblings()])
		}
	}
	return b, nil
}

// eraseLike repeats each erasure that the warehouse has lost.
func (b *branch) eraseLike(latests []*rules.Revision) error {
	for _, latest := range latests {
		key := latest.Record.Key
		own, again := b.records[key], rules.Erasing{Path: key, PastHolds: true, Origin: b.origin}
		var err error
		if own != nil && own.Erasure.Time.Before(latest.Erasure.Time) {
			err = b.apply(rules.PrepareErasure(again, []ledger.Key{key}))
		}
		if own != nil && own.Redaction.Time.Before(latest.Redaction.Time) && err == nil {
			// A redaction that the warehouse has is not made again, since its fields may have been given new values.
			again.Fields = rules.Fields{key.Kind(): slices.Sorted(slices.Values(latest.Redaction.Below.Paths(own.Redaction.Below[rules.Seed])))}
			err = b.apply(rules.PrepareErasure(again, []ledger.Key{key}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdLike places each hold that the warehouse has lost. One that was released stays, which loses nothing.
func (b *branch) holdLike(note *rules.Revision) error {
	held, err := rules.ReadHolds(note)
	for i := 0; i < len(held) && err == nil; i++ {
		var own []ledger.Key
		if own, err = rules.ReadHolds(b.records[note.Record.Key]); err == nil && !slices.Contains(own, held[i]) {
			err = b.apply(rules.PrepareHold(held[i], false, b.origin))
		}
	}
	return err
}

// writeLike gives each key the front's document, and deletes it if the front has.
func (b *branch) writeLike(latests []*rules.Revision) error {
	var ops []ledger.Op
	size := 0
	for i, latest := range latests {
		record, own := latest.Record, b.records[latest.Record.Key]
		puts := record.Live() || own == nil
		if puts {
			ops = append(ops, ledger.Op{Op: ledger.Put, Key: record.Key, Doc: []byte(cmp.Or(string(record.Doc), "{}"))})
		}
		if !record.Live() && (puts || own.Record.Live()) {
			ops = append(ops, ledger.Op{Op: ledger.Delete, Key: record.Key, Rev: ledger.AnyLive()})
		}
		if size += len(record.Doc); own != nil {
			size += len(own.Record.Doc)
		}
		if len(ops) > 0 && (len(ops) >= opsPerCarry || size > bytesPerCarry || i == len(latests)-1) {
			if err := b.apply(rules.Prepare(ledger.Transaction{Ops: ops, Origin: b.origin}, b.stamp.LedgerID, ledger.NewID())); err != nil {
				return err
			}
			ops, size = nil, 0
		}
	}
	return nil
}

// shipWhole gives the warehouse commits that no front has, and fails unless it takes them all.
func (x *restoration) shipWhole(ctx context.Context, side *Side, commits []*ledger.Commit) error {
	cursors, err := side.Shipper.Warehouse.Ship(ctx, x.identity, commits)
	for i := 0; i < len(commits) && err == nil; i++ {
		if c := commits[i]; cursors[c.Group].No < c.No || cursors[c.Group].Problem != "" {
			err = fmt.Errorf("the warehouse does not take commit %d of %s: %s", c.No, c.Group, cursors[c.Group].Problem)
		}
	}
	return err
}
