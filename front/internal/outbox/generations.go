package outbox

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
)

const (
	// markersPerLane is about how many deletions a query may have to read past.
	markersPerLane = 2000
	// laneRate is how many markers a second a lane is given, which is half of what Datastore allows a run of rising keys.
	laneRate = 250
	// notice is how long before its start a generation is announced, so that every server and replicator has read of it.
	notice = 7 * time.Second
	// A generation lasts at least shortestGeneration, and longestSurplus if its only fault is too many lanes.
	shortestGeneration, longestSurplus = 10 * time.Second, time.Minute
	generationsListed                  = 8
)

// wear counts the markers that this process has deleted since it first found a generation in use.
type wear struct {
	deleted atomic.Int64

	mu         sync.Mutex
	generation int64
	since      time.Time
}

// Now returns the time by which commits are dated.
func (o *Outbox) Now() time.Time { return o.Clock.Now() }

// Shards returns how many the outbox has.
func (o *Outbox) Shards() int { return o.Meta.Last().Shards }

// Ranges returns the parts of the outbox in which a sweep must look. Only a zero Since has them cover all markers whatever the clocks say.
func (o *Outbox) Ranges(ctx context.Context, reach exchange.Reach) (ranges []exchange.MarkerRange, _ error) {
	meta, err := o.Meta.Recent(ctx)
	if err != nil {
		return nil, err
	}
	from, to := reach.Shards(meta.Shards)
	listed := meta.Generations
	if len(listed) == 0 || listed[0].No == 1 {
		listed = slices.Concat([]entity.Generation{{}}, listed)
	}
	var trays []entity.Tray
	if reach.Refills {
		trays = append(trays, entity.FirstTray)
	}
	if len(meta.Generations) > 0 && (reach.Since.IsZero() || reach.Since.Before(listed[0].From)) {
		trays, err = o.TraysInUse(ctx)
		listed = nil
	}
	soon := o.Now().Add(server.ClockTolerance)
	for i, g := range listed {
		if g.From.Before(soon) && (i == len(listed)-1 || listed[i+1].From.After(reach.Since)) {
			for shard := from; shard < to; shard++ {
				trays = append(trays, g.TrayOf(shard, meta.Shards))
			}
		}
	}
	for _, tray := range slices.Compact(trays) {
		ranges = append(ranges, tray.Range(from, to, meta.Shards))
	}
	return ranges, err
}

// TurnOver announces the next generation if the present one is worn, or has lanes to spare. It takes this process for one of so many that delete.
func (o *Outbox) TurnOver(ctx context.Context, sweepers int) error {
	meta, now := o.Meta.Last(), o.Now()
	present := meta.GenerationAt(now)
	if n := len(meta.Generations); o.Alone() || n > 0 && meta.Generations[n-1].No > present.No {
		return nil
	}
	deleted, age := o.wear.of(present.No)
	lanes := nextLanes(present, deleted*int64(sweepers), age, meta.Shards)
	if lanes == 0 {
		return nil
	}
	return o.Meta.Update(ctx, func(m *entity.Meta) error {
		if n := len(m.Generations); n == 0 || m.Generations[n-1].No == present.No {
			next := entity.Generation{No: present.No + 1, Lanes: lanes, From: now.Add(notice).UTC().Round(time.Second)}
			m.Generations = slices.Concat(m.Generations[max(n-generationsListed+1, 0):], []entity.Generation{next})
		}
		return nil
	})
}

// nextLanes returns how many the next generation should have, or 0 if the present one will do.
func nextLanes(present entity.Generation, deleted int64, age time.Duration, shards int) int {
	lanes := min(1+int(float64(deleted)/max(age, time.Second).Seconds()/laneRate), shards)
	worn := age > shortestGeneration && deleted >= markersPerLane*int64(max(present.Lanes, 1))
	if worn || age > longestSurplus && lanes < present.Lanes {
		return lanes
	}
	return 0
}

func (w *wear) of(generation int64) (deleted int64, age time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		w.generation, w.since = generation, time.Now()
	} else if w.generation != generation {
		w.deleted.Store(0)
		w.generation, w.since = generation, time.Now()
	}
	return w.deleted.Load(), time.Since(w.since)
}
