package read

import (
	"bytes"
	"context"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// PastRef names a revision that is older than its key's latest.
type PastRef struct {
	Latest *rules.Revision
	Rev    int64
}

// EachPast visits, in no order, those of the revisions that the front holds, as Revision entities. in is the Commit entity that holds one, or nil.
func (rd *Reader) EachPast(ctx context.Context, refs []PastRef, visit func(i int, past, in *store.Entity) error) error {
	holders, err := rd.holdersOf(ctx, refs)
	if err != nil {
		return err
	}
	names, seen := make([]store.Key, len(refs)), make([]bool, len(refs))
	var commits distinctKeys
	for i, ref := range refs {
		if names[i] = entity.RevisionKey(ref.Latest.Record.Key, ref.Rev); holders[i] > 0 {
			commits.add(entity.CommitKey(ref.Latest.Record.Key.Group(), holders[i]), i)
		}
	}
	err = commits.each(ctx, rd.Store, func(e *store.Entity, wantedBy []int) error {
		stored, _ := entity.DecodeCommit(e) // one that is unreadable holds nothing
		for _, i := range wantedBy {
			if at := slices.IndexFunc(stored.Replaced, func(past store.Entity) bool { return past.Key == names[i] && past.Value != nil }); at >= 0 {
				seen[i] = true
				if err := visit(i, &stored.Replaced[at], e); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var apart distinctKeys
	for i, name := range names {
		if !seen[i] {
			apart.add(name, i)
		}
	}
	return apart.each(ctx, rd.Store, func(e *store.Entity, wantedBy []int) (err error) {
		for j := 0; j < len(wantedBy) && e != nil && err == nil; j++ {
			err = visit(wantedBy[j], e, nil)
		}
		return err
	})
}

// holdersOf follows the trails. It gives 0 where one does not reach.
func (rd *Reader) holdersOf(ctx context.Context, refs []PastRef) ([]int64, error) {
	holders := make([]int64, len(refs))
	var runs distinctKeys
	for i, ref := range refs {
		if run, apart := entity.TrailFor(ref.Latest, ref.Rev); apart {
			runs.add(run, i)
		} else {
			holders[i] = entity.Holder(ref.Latest, ref.Rev, nil)
		}
	}
	return holders, runs.each(ctx, rd.Store, func(run *store.Entity, wantedBy []int) error {
		for _, i := range wantedBy {
			holders[i] = entity.Holder(refs[i].Latest, refs[i].Rev, run)
		}
		return nil
	})
}

// distinctKeys has each key once, with the places of all that want it.
type distinctKeys struct {
	keys     []store.Key
	wantedBy map[store.Key][]int
}

func (d *distinctKeys) add(key store.Key, place int) {
	if d.wantedBy == nil {
		d.wantedBy = map[store.Key][]int{}
	}
	if d.wantedBy[key] = append(d.wantedBy[key], place); len(d.wantedBy[key]) == 1 {
		d.keys = append(d.keys, key)
	}
}

func (d *distinctKeys) each(ctx context.Context, s store.Store, visit func(e *store.Entity, wantedBy []int) error) error {
	return store.Each(ctx, s, d.keys, ledger.MaxReadBytes, func(i int, e *store.Entity) error { return visit(e, d.wantedBy[d.keys[i]]) })
}

// heldPast returns what the front holds of a key's past revisions with from <= rev < to, with nil for each that it lacks.
func (rd *Reader) heldPast(ctx context.Context, latest *rules.Revision, from, to int64) ([]*rules.Revision, error) {
	refs, found := make([]PastRef, to-from), make([]*rules.Revision, to-from)
	for i := range refs {
		refs[i] = PastRef{latest, from + int64(i)}
	}
	return found, rd.EachPast(ctx, refs, func(i int, past, _ *store.Entity) error {
		revision, err := entity.DecodeRevision(past)
		if found[i] = latest.Conceal(revision); err == nil {
			found[i].Record.Doc = bytes.Clone(found[i].Record.Doc) // or it would keep all of its Commit in memory
		}
		return err
	})
}

// HeldPast returns a revision that is known to be older than latest, or nil if the front lacks it.
func (rd *Reader) HeldPast(ctx context.Context, latest *rules.Revision, rev int64) (*rules.Revision, error) {
	found, err := rd.heldPast(ctx, latest, rev, rev+1)
	return found[0], err
}

// Past is HeldPast, but asks the archive for one that has been trimmed.
func (rd *Reader) Past(ctx context.Context, latest *rules.Revision, rev int64) (*rules.Revision, error) {
	if revision, err := rd.HeldPast(ctx, latest, rev); revision != nil || err != nil {
		return revision, err
	}
	trimmed, err := rd.trimmedRevisions(ctx, latest, rev, rev+1)
	if err != nil {
		return nil, err
	}
	return trimmed[0], nil
}

// PastPage returns the first of the past revisions with from <= rev < to, wherever they are, up to about a page's bytes.
func (rd *Reader) PastPage(ctx context.Context, latest *rules.Revision, from, to int64) (page []*rules.Revision, _ error) {
	var pace store.Pacer
	for room := ledger.MaxReadBytes; from < to && room > 0; {
		end := min(to, from+int64(pace.Round(room)))
		found, err := rd.heldPast(ctx, latest, from, end)
		if err == nil && found[0] == nil {
			found, err = rd.trimmedRevisions(ctx, latest, from, end)
		}
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(found) && found[i] != nil && room > 0; i++ {
			page, from, room = append(page, found[i]), from+1, room-pace.Saw(&store.Entity{Doc: found[i].Record.Doc})
		}
	}
	return page, nil
}
