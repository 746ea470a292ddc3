package inspect

import (
	"cmp"
	"context"
	"errors"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// replayBelowFloors replays, from the archive, the commits that had been trimmed when the inspection began.
func (in *inspection) replayBelowFloors(ctx context.Context, span exchange.GroupRange) error {
	var ranges []exchange.CommitRange
	for e, err := range in.Scan(ctx, entitiesIn(entity.Floor, span)) {
		if err != nil {
			return err
		}
		group := ledger.Key(e.Key.Group)
		floor, err := entity.DecodeFloor(e)
		if in.broken[group] {
			continue
		} else if err != nil || e.Key.Name != entity.FloorKey(group).Name || floor.Aged > floor.No {
			in.breaks(group, 0, "its Floor entity is unreadable")
			continue
		}
		if last := max(floor.No, floor.Expired); last > in.heads[group].No {
			in.sawLater(e.Key, last)
		}
		if in.floors[group] = floor; floor.No > 0 {
			ranges = append(ranges, exchange.CommitRange{Group: group, Through: min(floor.No, in.heads[group].No)})
		}
	}
	return in.replayArchived(ctx, ranges)
}

func (in *inspection) rereadFloor(ctx context.Context, group ledger.Key) error {
	floors, err := in.Floors(ctx, []ledger.Key{group})
	in.floors[group] = floors[group]
	return err
}

// replayGap takes a group on through a commit, as far as a trim has taken its commits since the inspection began.
func (in *inspection) replayGap(ctx context.Context, group ledger.Key, through int64) error {
	reached := in.reached[group].No
	if reached >= through || in.broken[group] {
		return nil
	} else if err := in.rereadFloor(ctx, group); err != nil || in.floors[group].No <= reached {
		return err
	}
	return in.replayArchived(ctx, []exchange.CommitRange{{Group: group, After: reached, Through: min(through, in.floors[group].No)}})
}

func (in *inspection) replayArchived(ctx context.Context, ranges []exchange.CommitRange) error {
	// resumes has the first commit that the archive holds of a group, but that does not follow.
	resumes := map[ledger.Key]int64{}
	for page, err := range in.Archived(ctx, ranges) {
		for i := 0; i < len(page) && err == nil; i++ {
			for j := range page[i].Changes { // as the front's own commits are
				new(rules.Revision).Fill(&page[i].Changes[j])
			}
			var refusal *ledger.Error
			if refusal, err = in.replay(entity.StoredCommit{Commit: page[i]}, false); refusal != nil {
				resumes[page[i].Group] = cmp.Or(resumes[page[i].Group], page[i].No)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, r := range ranges {
		switch floor, reached := in.floors[r.Group], in.reached[r.Group]; {
		case reached.No < r.Through:
			in.broken[r.Group] = true
			in.faults.Add(exchange.Lost(r.Group, reached.No+1, max(cmp.Or(resumes[r.Group], floor.No+1)-1, reached.No+1)))
		case reached.No == floor.No && !same(reached, floor.Head):
			in.breaks(r.Group, floor.No, "the Floor entity does not match the warehouse's commit")
		}
	}
	return nil
}

func (in *inspection) replayCommits(ctx context.Context, span exchange.GroupRange, heads []exchange.GroupHead) error {
	for e, err := range in.Scan(ctx, entitiesIn(entity.Commit, span)) {
		if err == nil {
			err = in.replayStored(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	for _, h := range heads {
		if err := in.replayGap(ctx, h.Group, h.No); err != nil {
			return err
		} else if last := in.reached[h.Group]; !in.broken[h.Group] && last.No < h.No {
			in.breaks(h.Group, last.No+1, "the commit is missing")
		}
	}
	return nil
}

func (in *inspection) replayStored(ctx context.Context, e *store.Entity) error {
	group := ledger.Key(e.Key.Group)
	if err := in.replayGap(ctx, group, min(entity.CommitNo(e.Key)-1, in.heads[group].No)); err != nil || in.broken[group] {
		return err
	}
	stored, _ := entity.DecodeCommit(e)
	switch next := in.reached[group].No + 1; {
	case next > in.heads[group].No && stored.Commit != nil && stored.No >= next:
		in.sawLater(e.Key, stored.No)
	case stored.Commit != nil && e.Key == entity.CommitKey(group, stored.No) && stored.No < next:
		in.faultIn(e.Key, stored.No, "is still there, below the group's floor")
	case e.Key != entity.CommitKey(group, next) || stored.Commit == nil || (stored.Generation.No == 0) != (stored.Generation.Lanes == 0):
		in.breaks(group, next, "the commit is missing or unreadable")
	default:
		refusal, err := in.replay(stored, true)
		if refusal != nil {
			in.breaks(group, next, "%s", refusal.Detail)
			return nil //nolint:nilerr // it is a fault, and no failure of the check
		}
		for i := 0; i < len(stored.Replaced) && err == nil; i++ {
			if stored.Replaced[i].Value != nil {
				err = in.compare(&stored.Replaced[i])
			}
		}
		return err
	}
	return nil
}

// replay adds what a group's next commit should have left. held means that the front still has the commit.
func (in *inspection) replay(c entity.StoredCommit, held bool) (refusal *ledger.Error, _ error) {
	in.tick()
	effect, err := rules.Replay(replayState{in.expected, in.reached[c.Group]}, c.Commit, in.ledgerID)
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return refusal, nil
	} else if err != nil {
		return nil, err
	}
	in.reached[c.Group] = c.Head()
	for _, anchor := range []ledger.Head{in.heads[c.Group].Head, in.heads[c.Group].Earlier} {
		if anchor.No == c.No && !same(anchor, c.Head()) {
			in.faults.Add(ledger.FaultFront.At(c.Group, c.No, "the Head entity, or the head in the root's Record, does not match the commit"))
		}
	}
	in.gaps.Follow(c.Commit)
	return nil, in.expected.add(effect, held, c.Packs, in.floors[c.Group])
}

func same(a, b ledger.Head) bool { return a.No == b.No && a.Hash == b.Hash && a.Time.Equal(b.Time) }
