package entity

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Two lists grow by an item at a time: the ids of a collection, and the trail of a key, which says in which Commit each of its past
// revisions lies. Each rides in the entity that is written anyway, the Counter or the Record, and moves out to one of its own when it
// has a whole run. A list is aligned by its end, so it may begin anywhere. What it lacks is an entity of its own, as all were in format 1.

const (
	runLength = 64
	// maxIDInRun keeps a Counter small. A longer id leaves its place in the run empty.
	maxIDInRun = 128
	idEnd      = "\x00"
)

// RunEnd returns the first multiple of a run's length from n on.
func RunEnd(n int64) int64 { return (n + runLength - 1) / runLength * runLength }

// EncodeSlot returns the Slot of an id, or of a run that ends with this seq. Ids are not escaped.
func EncodeSlot(c ledger.Collection, seq int64, ids string) store.Entity {
	return store.Entity{Key: SlotKey(c, seq), Value: []byte(ids)}
}

// AddToRun returns a Counter's recent ids with one more, and puts any Slot that this takes.
func AddToRun(recent string, key ledger.Key, seq int64, put func(store.Entity)) string {
	id := key.ID()
	switch {
	case seq == RunEnd(seq):
		put(EncodeSlot(key.Siblings(), seq, recent+id))
		return ""
	case len(id) > maxIDInRun:
		put(EncodeSlot(key.Siblings(), seq, id))
		return recent + idEnd
	}
	return recent + id + idEnd
}

// EachRecentID visits those in a Counter.
func EachRecentID(counter rules.Counter, visit func(seq int64, id string)) {
	eachID(strings.TrimSuffix(counter.Recent, idEnd), counter.Last, visit)
}

// EachID visits those in a Slot, which may be nil.
func EachID(slot *store.Entity, visit func(seq int64, id string)) {
	if slot != nil {
		eachID(string(slot.Value), numberIn(slot.Key.Name), visit)
	}
}

func eachID(run string, last int64, visit func(seq int64, id string)) {
	seq := last - int64(strings.Count(run, idEnd))
	for id := range strings.SplitSeq(run, idEnd) {
		if id != "" {
			visit(seq, id)
		}
		seq++
	}
}

// TrailKey holds the run of a key's trail that ends just below a revision.
func TrailKey(key ledger.Key, below int64) store.Key { return inGroup(Trail, key, number(below)) }

// TrailsEndedBy returns the keys of the runs that a commit completed. They lead to no later commit.
func TrailsEndedBy(c *ledger.Commit) (keys []store.Key) {
	for _, change := range c.Changes {
		if change.Writes() && change.Rev > 0 && change.Rev == RunEnd(change.Rev) {
			keys = append(keys, TrailKey(change.Key, change.Rev))
		}
	}
	return keys
}

// ExtendTrails adds an effect's past revisions to the trails of its latest ones, and puts each run that is complete.
// An item is the number of commits from the one that wrote a revision to the one that holds it, which wrote the next.
func ExtendTrails(effect *rules.Effect, put func(store.Entity)) {
	for _, past := range slices.Backward(effect.Past) {
		effect.Current[past.Record.Key].Trail = past.Trail // only the first of a key's has one
	}
	for _, past := range effect.Past {
		latest, next := effect.Current[past.Record.Key], past.Record.Rev+1
		trail := wire.Writer(latest.Trail)
		if trail.Int(effect.Commit.No - past.Record.Commit); next == RunEnd(next) {
			put(store.Entity{Key: TrailKey(past.Record.Key, next), Value: binary.BigEndian.AppendUint64(trail, uint64(effect.Commit.No))})
			trail = nil
		}
		latest.Trail = string(trail)
	}
}

// TrailFor returns the Trail entity that has a past revision, or false if the latest one's own trail does.
func TrailFor(latest *rules.Revision, rev int64) (_ store.Key, apart bool) {
	end := RunEnd(rev + 1)
	return TrailKey(latest.Record.Key, end), end <= latest.Record.Rev
}

// Holder returns the number of the commit that holds a past revision, or 0 if the trail does not say. run is what [TrailFor] names, if it exists.
func Holder(latest *rules.Revision, rev int64, run *store.Entity) int64 {
	const commitBytes = 8
	trail, end, holder := []byte(latest.Trail), latest.Record.Rev, latest.Record.Commit
	if RunEnd(rev+1) <= end {
		if run == nil || len(run.Value) < commitBytes {
			return 0
		}
		cut := len(run.Value) - commitBytes
		trail, end, holder = run.Value[:cut], RunEnd(rev+1), int64(binary.BigEndian.Uint64(run.Value[cut:]))
	}
	steps := make([]int64, 0, runLength)
	for r := wire.NewReader(trail); r.More(); {
		steps = append(steps, r.Int())
	}
	if end-rev > int64(len(steps)) {
		return 0
	}
	for _, step := range steps[int64(len(steps))-(end-rev)+1:] {
		holder -= step
	}
	return holder
}
