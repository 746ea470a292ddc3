// Package trim takes old commits and idempotency keys out of a front, and gives a restored front its groups without them.
package trim

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Trimmer is told what to remove. It checks that against the front, but knows nothing of times or backups.
type Trimmer struct{ *index.Keeper }

// Cut moves one mark of some groups' floors over commits, which are the warehouse's copies, and removes what that covers.
// Each group's must be together and in order. It passes over those that the mark has passed, and refuses a group whose commits
// are not provably the front's own. Each step is one store transaction, so a floor is always exact. After each it rests for as long.
func (t *Trimmer) Cut(ctx context.Context, mark exchange.Mark, commits []*ledger.Commit) (exchange.Cut, error) {
	const attempts = 20
	c := &cutting{Trimmer: t, mark: mark}
	for len(commits) > 0 {
		runs, taken := firstRuns(commits)
		began := time.Now()
		err := pause.Retry(ctx, pause.Backoff{Min: 5 * time.Millisecond, Max: time.Second}, attempts, func() (bool, error) {
			err := c.step(ctx, runs)
			return errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrAborted) || errors.Is(err, store.ErrUnknown), err
		})
		if err == nil {
			err = pause.For(ctx, min(time.Since(began), time.Second))
		}
		if commits = commits[taken:]; err != nil {
			return c.done, err
		}
	}
	return c.done, nil
}

// firstRuns returns, by group, as many of the first commits as fit in a step.
func firstRuns(commits []*ledger.Commit) (runs [][]*ledger.Commit, taken int) {
	const floorAndAnchors = 3
	for mutations := 0; taken < len(commits) && mutations < store.BatchSize; taken++ {
		c := commits[taken]
		if taken == 0 || c.Group != commits[taken-1].Group {
			runs, mutations = append(runs, nil), mutations+floorAndAnchors
		}
		runs[len(runs)-1], mutations = append(runs[len(runs)-1], c), mutations+len(goesWith(c))
	}
	return runs, taken
}

// goesWith names a commit's entities. Most of the Revisions are not there, but deleting one costs less than looking.
func goesWith(c *ledger.Commit) []store.Key {
	return slices.Concat([]store.Key{entity.CommitKey(c.Group, c.No)}, entity.ReplacedBy(c), entity.TrailsEndedBy(c))
}

type cutting struct {
	*Trimmer
	mark exchange.Mark
	done exchange.Cut
	// mutations are to be sent, and then add pending to what is done.
	mutations []store.Mutation
	pending   exchange.Cut
	size      int
}

// standing is what a step reads of a group.
type standing struct{ floor, head, root, last *store.Entity }

func (c *cutting) step(ctx context.Context, runs [][]*ledger.Commit) error {
	meta, err := c.Meta.Recent(ctx)
	if err != nil {
		return err
	} else if err := meta.WriteRefusal(); err != nil {
		return err
	}
	c.mutations, c.pending, c.size = nil, exchange.Cut{}, 0
	var keys []store.Key
	for _, run := range runs {
		last := run[len(run)-1]
		keys = append(keys, entity.FloorKey(last.Group), entity.HeadKey(last.Group), entity.RecordKey(last.Group), entity.CommitKey(last.Group, last.No))
	}
	var found [4]*store.Entity
	err = store.Each(ctx, c.Store, keys, ledger.MaxReadBytes, func(i int, e *store.Entity) error {
		if found[i%len(found)] = e; (i+1)%len(found) > 0 {
			return nil
		} else if err := c.take(ctx, runs[i/len(found)], standing{found[0], found[1], found[2], found[3]}); err != nil || c.size < ledger.MaxDocBytes {
			return err
		}
		return c.flush(ctx)
	})
	if err != nil {
		return err
	}
	return c.flush(ctx)
}

func (c *cutting) flush(ctx context.Context) error {
	if len(c.mutations) > 0 {
		if err := c.Store.Commit(ctx, c.mutations); err != nil {
			return err
		}
	}
	c.done.Add(c.pending)
	c.mutations, c.pending, c.size = nil, exchange.Cut{}, 0
	return nil
}

func (c *cutting) remove(keys ...store.Key) {
	for _, key := range keys {
		c.mutations = append(c.mutations, store.Mutation{Entity: store.Entity{Key: key}, Delete: true})
	}
}

// take adds one group's part of a step. All of it hangs on the floor's being unchanged, a refusal too: another trim may be why it finds fault.
func (c *cutting) take(ctx context.Context, run []*ledger.Commit, s standing) error {
	group, last := run[0].Group, run[len(run)-1]
	floor, floorDamage := entity.DecodeFloor(s.floor)
	if run = run[min(max(floor.At(c.mark)-run[0].No+1, 0), int64(len(run))):]; len(run) == 0 {
		return nil
	}
	anchors, damage := entity.DecodeAnchors(s.head, s.root)
	next := floor.Past(c.mark, last.Head())
	sound := floorDamage == nil && damage == nil && last.No <= anchors.Last().No && next.Aged <= next.No &&
		last.No-floor.At(c.mark) == int64(len(run))
	var err error
	if sound && c.mark == exchange.MarkHistory {
		sound, err = c.proves(ctx, run, floor.Head, s.last)
	}
	if err != nil || !sound {
		c.mutations, c.pending.Refused = append(c.mutations, store.Unchanged(entity.FloorKey(group), s.floor)), append(c.pending.Refused, group)
		return err
	}
	c.mutations = append(c.mutations, store.Mutation{Entity: entity.EncodeFloor(group, next)}.Expecting(s.floor))
	if c.mark != exchange.MarkHistory {
		return c.expire(ctx, run, floor, next)
	}
	raised, err := anchors.Raise(group, next.Head)
	for i := range raised {
		c.size += raised[i].Size()
	}
	for _, commit := range run {
		c.remove(goesWith(commit)...)
		c.pending.Bytes += int64(commit.DocBytes() + (1+len(commit.Changes))*bytesBesideDocs)
	}
	c.mutations, c.pending.Commits = append(c.mutations, raised...), c.pending.Commits+int64(len(run))
	return err
}

// proves reports whether the copies are whole, and are the chain from the floor to the front's own last commit.
func (c *cutting) proves(ctx context.Context, run []*ledger.Commit, reached ledger.Head, last *store.Entity) (bool, error) {
	for _, commit := range run {
		if commit.Prev != reached.Hash || commit.Verify(c.Meta.Last().LedgerID) != nil {
			return false, nil //nolint:nilerr // that is the answer
		}
		reached = commit.Head()
	}
	if own, _ := entity.DecodeCommit(last); own.Commit == nil || own.Hash != reached.Hash {
		return false, nil
	}
	return c.ExplainsErased(ctx, run)
}

// expire removes the idempotency keys that only the next floor forgets, unless a later commit has used one again.
func (c *cutting) expire(ctx context.Context, run []*ledger.Commit, floor, next exchange.Floor) error {
	var keys []store.Key
	var usedIn []int64
	for _, commit := range run {
		if key := commit.IdempotencyKey(); floor.Loses(next, commit) {
			keys, usedIn = append(keys, entity.RequestKey(commit.Group, commit.Actor, key)), append(usedIn, commit.No)
		}
	}
	found, err := c.Store.Lookup(ctx, keys)
	for i, e := range found {
		if no, _ := entity.DecodeCommitNo(e); no == usedIn[i] {
			c.remove(keys[i])
			c.pending.Keys++
		}
	}
	return err
}

// bytesBesideDocs is about what a commit, each of its changes, or an idempotency key takes.
const bytesBesideDocs = 100

// Shrink ends a trim. A store in files keeps what was deleted until it rewrites them.
func (t *Trimmer) Shrink(ctx context.Context, done exchange.Cut) error {
	if t.Files == nil {
		return nil
	}
	return t.Files.Shrink(ctx, done.Bytes+done.Keys*bytesBesideDocs)
}
