package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Archive is the warehouse, as the keeper of what has been trimmed from a front. It refuses a front that is not its own.
type Archive interface {
	// Archived yields the commits that it has of these ranges, in order and page by page. It has not checked them.
	Archived(ctx context.Context, front exchange.Identity, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error]
	// ArchivedRevisions returns those that it has of a key with from <= rev < to, up to any that is damaged.
	ArchivedRevisions(ctx context.Context, front exchange.Identity, key ledger.Key, from, to int64) ([]*rules.Revision, error)
	// ArchivedOutcome returns the number of the commit of a chain that used an idempotency key, or 0.
	ArchivedOutcome(ctx context.Context, front exchange.Identity, chain, key string) (int64, error)
}

// ErrNotHeld means that the front lacks a commit or a revision. If that is because of a trim, the archive has it.
var ErrNotHeld = errors.New("missing from the store")

// UseArchive says where trimmed history is.
func (rd *Reader) UseArchive(a Archive) { rd.archive.Store(&a) }

var errNoArchive = ledger.ErrUnavailable.Errorf("this has been trimmed from the front, and only a server that was started with --warehouse can read it").ForGood()

func archiveError(err error) error {
	return ledger.ErrUnavailable.Errorf("this has been trimmed from the front, and the warehouse, which holds it, is unavailable").Because(err)
}

func notArchived(what string) error {
	return ledger.ErrUnavailable.Errorf("%s has been trimmed from the front, and the warehouse does not hold it intact; run daifuku verify", what).ForGood()
}

// Floors says how far these groups have been trimmed. A floor moves in the store transaction that deletes, so it explains whatever was found missing before it was read.
func (rd *Reader) Floors(ctx context.Context, groups []ledger.Key) (exchange.Floors, error) {
	keys, floors := make([]store.Key, len(groups)), exchange.Floors{}
	for i, group := range groups {
		keys[i] = entity.FloorKey(group)
	}
	found, err := rd.Store.Lookup(ctx, keys)
	for i, e := range found {
		if e != nil {
			floors[groups[i]], _ = entity.DecodeFloor(e) // Inspect reports it
		}
	}
	return floors, err
}

// Floor is Floors for one group.
func (rd *Reader) Floor(ctx context.Context, group ledger.Key) (exchange.Floor, error) {
	return server.Load(ctx, rd.Server, entity.FloorKey(group), entity.DecodeFloor)
}

// Archived is [Archive.Archived] for this front.
func (rd *Reader) Archived(ctx context.Context, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error] {
	return func(yield func([]*ledger.Commit, error) bool) {
		archive := rd.archive.Load()
		if len(ranges) == 0 {
			return
		} else if archive == nil {
			yield(nil, errNoArchive)
			return
		}
		for page, err := range (*archive).Archived(ctx, rd.Meta.Last().Standing().Identity, ranges) {
			if err != nil {
				err = archiveError(err)
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

// trimmedCommits returns the first of a range that have been trimmed, up to about maxBytes. It returns none if the very first has not been.
func (rd *Reader) trimmedCommits(ctx context.Context, r exchange.CommitRange, maxBytes int) (commits []*ledger.Commit, _ error) {
	floor, err := rd.Floor(ctx, r.Group)
	if r.Through = min(r.Through, floor.No); err != nil || r.Through <= r.After {
		return nil, err
	}
	lacks := func() error { return notArchived(fmt.Sprintf("commit %d of %s", r.After+1, r.Group)) }
	for page, err := range rd.Archived(ctx, []exchange.CommitRange{r}) {
		if err != nil {
			return nil, err
		}
		for _, c := range page {
			if c.No != r.After+1 || c.Verify(rd.Meta.Last().LedgerID) != nil || c.No == floor.No && c.Hash != floor.Hash {
				return nil, lacks()
			}
			commits, r.After = append(commits, c), c.No
			if maxBytes -= c.DocBytes() + len(c.Reason) + 200*len(c.Changes); maxBytes <= 0 || c.No == r.Through {
				return commits, nil
			}
		}
	}
	return nil, lacks()
}

// eachTrimmed is EachCommit for commits that the front was found to lack.
func (rd *Reader) eachTrimmed(ctx context.Context, group ledger.Key, numbers []int64, visit func(*ledger.Commit)) error {
	floor, err := rd.Floor(ctx, group)
	if last := numbers[len(numbers)-1]; err != nil || last > floor.No {
		return cmp.Or(err, fmt.Errorf("commit %d of %s is %w", last, group, ErrNotHeld))
	}
	ranges := make([]exchange.CommitRange, len(numbers))
	for i, no := range numbers {
		ranges[i] = exchange.CommitRange{Group: group, After: no - 1, Through: no}
	}
	for page, err := range rd.Archived(ctx, ranges) {
		if err != nil {
			return err
		}
		for _, c := range page {
			if len(numbers) > 0 && c.No == numbers[0] && c.Sum(rd.Meta.Last().LedgerID) == c.Hash {
				visit(c)
				numbers = numbers[1:]
			}
		}
	}
	if len(numbers) > 0 {
		return notArchived(fmt.Sprintf("commit %d of %s", numbers[0], group))
	}
	return nil
}

// ExplainsErased reports whether the front knows of an erasure for each document or field that the archive's commits lack.
func (rd *Reader) ExplainsErased(ctx context.Context, commits []*ledger.Commit) (explained bool, _ error) {
	explained = true
	lacking := slices.DeleteFunc(writesOf(commits), func(change *ledger.Change) bool { return rules.Lacks(*change) == nil })
	err := rd.eachLatest(ctx, lacking, func(change *ledger.Change, latest *rules.Revision) error {
		explained = explained && latest != nil && latest.Reach().Explains(*change)
		return nil
	})
	return explained, err
}

// trimmedRevisions returns the first of a key's past revisions with from <= rev < to, and at least one. The front was found to lack that one.
func (rd *Reader) trimmedRevisions(ctx context.Context, latest *rules.Revision, from, to int64) ([]*rules.Revision, error) {
	key, archive := latest.Record.Key, rd.archive.Load()
	what := fmt.Sprintf("revision %d of %s", from, key)
	floor, err := rd.Floor(ctx, key.Group())
	switch {
	case err != nil:
		return nil, err
	case floor.No == 0:
		return nil, fmt.Errorf("%s is %w", what, ErrNotHeld)
	case archive == nil:
		return nil, errNoArchive
	}
	found, err := (*archive).ArchivedRevisions(ctx, rd.Meta.Last().Standing().Identity, key, from, to)
	if err != nil {
		return nil, archiveError(err)
	}
	var sound []*rules.Revision
	for i, revision := range found {
		// The warehouse may not have heard of a later ending, or of the latest erasure.
		record := revision.Record
		if record.Rev != from+int64(i) || record.Live() || record.EndedCommit > floor.No || !latest.Reach().Explains(revision.Change(ledger.Hash{})) {
			break
		}
		sound = append(sound, latest.Conceal(revision))
	}
	if len(sound) == 0 {
		return nil, notArchived(what)
	}
	return sound, nil
}
