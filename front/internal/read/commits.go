package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func refsIn(r exchange.CommitRange) []exchange.CommitRef {
	refs := make([]exchange.CommitRef, r.Through-r.After)
	for i := range refs {
		refs[i] = exchange.CommitRef{Group: r.Group, No: r.After + int64(i) + 1}
	}
	return refs
}

func writesOf(commits []*ledger.Commit) (writes []*ledger.Change) {
	for _, c := range commits {
		for i := range c.Changes {
			if c.Changes[i].Writes() {
				writes = append(writes, &c.Changes[i])
			}
		}
	}
	return writes
}

// Commits reads from the front, with their documents, as many of the first refs as fit in
// about maxBytes, and at least one. It does not verify them: a commit or a
// document that is missing or unreadable comes back blank, and one that was erased is marked.
func (rd *Reader) Commits(ctx context.Context, refs []exchange.CommitRef, maxBytes int) ([]*ledger.Commit, error) {
	found, err := store.LookupWithin(ctx, rd.Store, entity.CommitKeys(refs), maxBytes)
	if err != nil {
		return nil, err
	}
	var commits []*ledger.Commit
	atHand := map[store.Key]*store.Entity{}
	for i := 0; i < len(found) && maxBytes > 0; i++ {
		stored, _ := entity.DecodeCommit(found[i])
		if stored.Commit == nil || stored.No != refs[i].No {
			commits = append(commits, &ledger.Commit{Group: refs[i].Group, No: refs[i].No})
			continue
		}
		commits = append(commits, stored.Commit)
		maxBytes -= stored.DocBytes + len(found[i].Value)
		for j, past := range stored.Replaced {
			if past.Value != nil {
				atHand[past.Key] = &stored.Replaced[j]
			}
		}
	}
	// In a busy group, most documents lie in one of the next commits.
	bare := slices.DeleteFunc(writesOf(commits), func(change *ledger.Change) bool {
		revision, _ := entity.DecodeRevision(atHand[entity.RevisionKey(change.Key, change.Rev)])
		return fill(change, revision)
	})
	if bare, err = rd.FillDocs(ctx, bare); err != nil {
		return nil, err
	}
	return commits, rd.explainErased(ctx, bare)
}

// fill gives a change the document of a revision, if that is the one which it wrote.
func fill(change *ledger.Change, revision *rules.Revision) (filled bool) {
	if revision != nil && revision.Record.Rev == change.Rev {
		change.Doc, change.Salt, change.Salts = revision.Record.Doc, revision.Salt, revision.Salts
	}
	return change.Doc != nil
}

// FillDocs gives changes the documents of the revisions that they name, and returns those whose document the front lacks. It reuses the slice.
func (rd *Reader) FillDocs(ctx context.Context, changes []*ledger.Change) (bare []*ledger.Change, _ error) {
	var replaced []*ledger.Change
	var refs []PastRef
	err := rd.eachLatest(ctx, changes, func(change *ledger.Change, latest *rules.Revision) error {
		if fill(change, latest); latest != nil && latest.Record.Rev > change.Rev {
			replaced, refs = append(replaced, change), append(refs, PastRef{latest.Blanked(), change.Rev}) // its document may be large
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = rd.EachPast(ctx, refs, func(i int, past, _ *store.Entity) error {
		if revision, _ := entity.DecodeRevision(past); fill(replaced[i], revision) {
			replaced[i].Doc = bytes.Clone(replaced[i].Doc) // or it would keep all of its Commit in memory
		}
		return nil
	})
	return slices.DeleteFunc(changes, func(c *ledger.Change) bool { return c.Doc != nil }), err
}

// eachLatest visits each change with its key's latest revision, which is nil if that is missing or unreadable.
func (rd *Reader) eachLatest(ctx context.Context, changes []*ledger.Change, visit func(*ledger.Change, *rules.Revision) error) error {
	var records distinctKeys
	for i, change := range changes {
		records.add(entity.RecordKey(change.Key), i)
	}
	return records.each(ctx, rd.Store, func(e *store.Entity, wantedBy []int) (err error) {
		latest, _ := entity.DecodeRevision(e)
		for j := 0; j < len(wantedBy) && err == nil; j++ {
			err = visit(changes[wantedBy[j]], latest)
		}
		return err
	})
}

// explainErased marks the changes whose document a later commit has erased.
func (rd *Reader) explainErased(ctx context.Context, bare []*ledger.Change) error {
	below := map[ledger.Key]rules.Reach{}
	for _, change := range bare {
		if _, known := below[change.Key]; !known {
			reach, err := rd.ErasedBelow(ctx, change.Key)
			if err != nil {
				return err
			}
			below[change.Key] = reach
		}
		change.Erased = change.Rev < below[change.Key][rules.Document]
	}
	return nil
}

// ErasedBelow is an [exchange.ErasedBelow] that goes by the commits which the front holds.
func (rd *Reader) ErasedBelow(ctx context.Context, key ledger.Key) (rules.Reach, error) {
	e, err := store.Get(ctx, rd.Store, entity.RecordKey(key))
	latest, _ := entity.DecodeRevision(e) // one that is unreadable proves nothing
	if latest == nil {
		return nil, err
	} else if latest.Erasure.Commit == 0 {
		return latest.Redaction.Below, nil
	}
	e, err = store.Get(ctx, rd.Store, entity.CommitKey(key.Group(), latest.Erasure.Commit))
	erasing, _ := entity.DecodeCommit(e)
	if erasing.Commit == nil || erasing.Sum(rd.Meta.Last().LedgerID) != erasing.Hash || !rules.Erases(erasing.Commit, key, latest.Erasure.Below-1) {
		return latest.Redaction.Below, err
	}
	return latest.Reach(), nil
}

// HeldCommits reads from the front as many of the first refs as fit, without their documents. If it lacks one, the error is [ErrNotHeld].
func (rd *Reader) HeldCommits(ctx context.Context, refs []exchange.CommitRef, maxBytes int) (commits []*ledger.Commit, size int, _ error) {
	found, err := store.LookupWithin(ctx, rd.Store, entity.CommitKeys(refs), maxBytes)
	for i, e := range found {
		stored, err := entity.DecodeCommit(e)
		if err != nil {
			return nil, 0, err
		} else if stored.Commit == nil {
			return nil, 0, fmt.Errorf("commit %d of %s is %w", refs[i].No, refs[i].Group, ErrNotHeld)
		}
		commits, size = append(commits, stored.Commit), size+e.Size()
	}
	return commits, size, err
}

// BareCommits is HeldCommits for a range, but asks the archive for those that have been trimmed.
func (rd *Reader) BareCommits(ctx context.Context, r exchange.CommitRange, maxBytes int) ([]*ledger.Commit, error) {
	commits, _, missing := rd.HeldCommits(ctx, refsIn(r), maxBytes)
	if !errors.Is(missing, ErrNotHeld) {
		return commits, missing
	}
	commits, err := rd.trimmedCommits(ctx, r, maxBytes)
	if len(commits) == 0 {
		return nil, cmp.Or(err, missing)
	}
	for _, change := range writesOf(commits) {
		change.Doc, change.Salts = nil, nil
	}
	return commits, nil
}

// EachCommit visits some of a group's commits, which must exist, in any order. It asks the archive for those that have been trimmed.
// Their numbers are in order, and what is visited may lack its documents.
func (rd *Reader) EachCommit(ctx context.Context, group ledger.Key, numbers []int64, visit func(*ledger.Commit)) error {
	keys := make([]store.Key, len(numbers))
	for i, no := range numbers {
		keys[i] = entity.CommitKey(group, no)
	}
	var lacked []int64
	err := store.Each(ctx, rd.Store, keys, ledger.MaxReadBytes, func(i int, e *store.Entity) error {
		stored, err := entity.DecodeCommit(e)
		if err == nil && stored.Commit != nil {
			visit(stored.Commit)
		} else {
			lacked = append(lacked, numbers[i])
		}
		return err
	})
	if err != nil || lacked == nil {
		return err
	}
	return rd.eachTrimmed(ctx, group, lacked, visit)
}

// StoredCommit reads a commit that must exist, without its documents.
func (rd *Reader) StoredCommit(ctx context.Context, group ledger.Key, no int64) (*ledger.Commit, error) {
	commits, err := rd.BareCommits(ctx, exchange.CommitRange{Group: group, After: no - 1, Through: no}, ledger.MaxReadBytes)
	if err != nil {
		return nil, err
	}
	return commits[0], nil
}
