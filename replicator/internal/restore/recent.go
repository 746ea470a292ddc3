package restore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// floorsOf returns the floors that a trim would give these groups, if the restore is to leave out old history.
func (x *restoration) floorsOf(ctx context.Context, groups []ledger.Key) (exchange.Floors, error) {
	floors := exchange.Floors{}
	if x.KeepHistory == 0 {
		return floors, nil
	}
	groups = exchange.Trimmable(groups)
	ages := map[exchange.Mark]time.Duration{exchange.MarkHistory: x.KeepHistory, exchange.MarkAged: max(x.KeepHistory, exchange.KeyAge)}
	if x.KeepKeys > 0 {
		ages[exchange.MarkExpired] = max(x.KeepHistory, x.KeepKeys)
	}
	for mark, age := range ages {
		last, err := x.Warehouse.LastBefore(ctx, groups, x.began.Add(-age), exchange.Shipment{Position: x.position, By: x.began})
		if err != nil {
			return nil, err
		}
		for group, head := range last {
			floors[group] = floors[group].Past(mark, head)
		}
	}
	return floors, nil
}

// plant starts the groups that the front lacks from their floors, and moves their heads there.
func (x *restoration) plant(ctx context.Context, heads map[ledger.Key]int64) error {
	lacking := slices.DeleteFunc(slices.Collect(maps.Keys(heads)), func(group ledger.Key) bool { return heads[group] > 0 })
	floors, err := x.floorsOf(ctx, lacking)
	if err != nil || len(floors) == 0 {
		return err
	} else if err := x.Contents.Plant(ctx, floors, x.Warehouse.Base(ctx, floors), x.Warehouse.UsedKeys(ctx, floors)); err != nil {
		return err
	}
	for group, floor := range floors {
		heads[group], x.result.Trimmed = floor.No, x.result.Trimmed+floor.No
		x.meter.Add(floor.No)
	}
	return nil
}
