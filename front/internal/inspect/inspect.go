// Package inspect is the front's side of verify and restore: it lists what the store holds, and checks it against the commits.
package inspect

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// inspection replays a span's commits into the entities that they should have left, and then
// reads those that are there. It reads each entity once, by key range, so it also finds strays.
type inspection struct {
	*Inspector
	ledgerID ledger.ID
	// heads were read before any entity. The expected entities are as of them.
	heads map[ledger.Key]exchange.GroupHead
	// reached is how far each group has been replayed.
	reached map[ledger.Key]ledger.Head
	// floors were read after the heads, and again where something was missing.
	floors   exchange.Floors
	tick     func()
	expected *expectations
	faults   exchange.Faults
	// broken holds the groups whose commits did not replay, so that nothing can be expected of them.
	broken map[ledger.Key]bool
	// later holds, for a group, the entity that needs the latest commit beyond its head.
	later map[ledger.Key]laterEntity
	gaps  rules.Gaps
}

type laterEntity struct {
	key    store.Key
	commit int64
}

// Inspect replays a span's groups up to these heads, and compares every entity in the span with
// the result. Trimmed commits come from the archive. What was written or
// trimmed since the heads were read is no fault. It calls tick for each commit.
func (ins *Inspector) Inspect(ctx context.Context, span exchange.GroupRange, heads []exchange.GroupHead, tick func()) (_ []ledger.Fault, err error) {
	in := &inspection{
		Inspector: ins, ledgerID: ins.Meta.Last().LedgerID, expected: newExpectations(ctx),
		heads: map[ledger.Key]exchange.GroupHead{}, reached: map[ledger.Key]ledger.Head{}, floors: exchange.Floors{}, tick: tick,
		broken: map[ledger.Key]bool{}, later: map[ledger.Key]laterEntity{}, gaps: rules.Gaps{},
	}
	defer func() { err = errors.Join(err, in.expected.close()) }()
	for _, h := range heads {
		if in.heads[h.Group] = h; h.No == 0 {
			in.breaks(h.Group, 0, "its Head entity is unreadable")
		}
	}
	if err := in.replayBelowFloors(ctx, span); err != nil {
		return nil, err
	} else if err := in.replayCommits(ctx, span, heads); err != nil {
		return nil, err
	}
	for _, kind := range entity.DerivedKinds {
		if err := in.compareKind(ctx, span, kind); err != nil {
			return nil, err
		}
	}
	for key := range in.gaps {
		if !in.broken[key.Group()] {
			in.sawLater(entity.RevisionKey(key, in.gaps.Worst(key).Rev), 0)
		}
	}
	if err := in.explainLater(ctx); err != nil {
		return nil, err
	}
	return in.faults.List, nil
}

func entitiesIn(kind store.Kind, span exchange.GroupRange) store.Range {
	r := store.Range{Kind: kind, Group: store.Successor(string(span.After)), ToGroup: entity.AfterAllGroups}
	if span.Through != "" {
		r.ToGroup = store.Successor(string(span.Through))
	}
	return r
}

func (in *inspection) breaks(group ledger.Key, commit int64, format string, args ...any) {
	in.broken[group] = true
	in.faults.Add(ledger.FaultFront.At(group, commit, format, args...))
}

func (in *inspection) faultIn(key store.Key, commit int64, problem string) {
	in.faults.Add(ledger.FaultFront.At(ledger.Key(key.Group), commit, "%s %s", entity.Describe(key), problem))
}

// sawLater notes an entity that only a commit after its group's head, and no earlier than this one, can explain.
func (in *inspection) sawLater(key store.Key, commit int64) {
	group := ledger.Key(key.Group)
	if commit = max(commit, in.heads[group].No+1); commit > in.later[group].commit {
		in.later[group] = laterEntity{key, commit}
	}
}

// explainLater reads the heads again: by now they cover all that was seen.
func (in *inspection) explainLater(ctx context.Context) error {
	groups := slices.Sorted(maps.Keys(in.later))
	heads, err := in.HeadsOf(ctx, groups)
	for _, group := range groups {
		if later := in.later[group]; later.commit > heads[group].No {
			in.faultIn(later.key, later.commit, "is not covered by the group's Head")
		}
	}
	return err
}

func (in *inspection) compareKind(ctx context.Context, span exchange.GroupRange, kind store.Kind) error {
	for e, err := range in.Scan(ctx, entitiesIn(kind, span)) {
		if err == nil && !in.broken[ledger.Key(e.Key.Group)] {
			err = in.compare(e)
		}
		if err != nil {
			return err
		}
	}
	// A trim may have gone on meanwhile.
	reread := map[ledger.Key]bool{}
	return in.expected.eachUnseen(kind, func(key store.Key, want expectation) error {
		group := ledger.Key(key.Group)
		if in.broken[group] {
			return nil
		} else if want.trimmedWith > 0 && !reread[group] {
			if err := in.rereadFloor(ctx, group); err != nil {
				return err
			}
			reread[group] = true
		}
		if !want.isTrimmed(in.floors[group]) {
			in.faultIn(key, want.commit, "is missing")
		}
		return nil
	})
}

// Inspector reads the store itself, and goes by no marker and no cache.
type Inspector struct{ *read.Reader }

// Hashes has an entry for each of these refs that holds a readable commit.
func (ins *Inspector) Hashes(ctx context.Context, refs []exchange.CommitRef) (map[exchange.CommitRef]ledger.Hash, error) {
	hashes := map[exchange.CommitRef]ledger.Hash{}
	for len(refs) > 0 {
		found, err := store.LookupWithin(ctx, ins.Store, entity.CommitKeys(refs), ledger.MaxReadBytes)
		if err != nil {
			return nil, err
		}
		for i, e := range found {
			if stored, _ := entity.DecodeCommit(e); stored.Commit != nil {
				hashes[refs[i]] = stored.Hash
			}
		}
		refs = refs[len(found):]
	}
	return hashes, nil
}

// Stored lists the refs of a group's Commit entities, whatever its Head says.
func (ins *Inspector) Stored(ctx context.Context, group ledger.Key) iter.Seq2[exchange.CommitRef, error] {
	return func(yield func(exchange.CommitRef, error) bool) {
		for e, err := range ins.Scan(ctx, entity.WholeGroup(entity.Commit, group)) {
			place := exchange.CommitRef{Group: group}
			if err == nil {
				place.No = entity.CommitNo(e.Key)
			}
			if !yield(place, err) {
				return
			}
		}
	}
}
