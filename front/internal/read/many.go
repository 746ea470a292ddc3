package read

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// GetMany is Front.GetMany.
func (rd *Reader) GetMany(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error) {
	return rd.getMany(ctx, keys, rd.latestOf)
}

// Snapshot is Front.Snapshot.
func (rd *Reader) Snapshot(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error) {
	groups := map[ledger.Key]bool{}
	for _, key := range keys {
		if groups[key.Group()] = true; len(groups) > ledger.MaxGroups {
			return nil, rules.TooManyGroups("a snapshot")
		}
	}
	if rd.Alone() {
		return rd.GetMany(ctx, keys) // each of its lookups is a snapshot
	}
	return rd.getMany(ctx, keys, rd.atOneMoment)
}

func (rd *Reader) getMany(ctx context.Context, keys []ledger.Key, read func(context.Context, []ledger.Key) ([]*rules.Revision, error)) ([]*ledger.Record, error) {
	if err := ledger.ValidateKeys(keys); err != nil {
		return nil, err
	}
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) ([]*ledger.Record, error) {
		revisions, err := read(ctx, keys)
		if err != nil {
			return nil, err
		}
		records := make([]*ledger.Record, len(keys))
		for i, revision := range revisions {
			if revision != nil && !isGone(revision.Record) {
				records[i] = &revision.Record
			}
		}
		return records, checkReadSize(records)
	})
}

func tooMuchToRead() error {
	return ledger.ErrTooLarge.Errorf("the documents are over the limit of %d bytes together; ask for fewer keys", ledger.MaxReadBytes)
}

// checkReadSize is needed since a store may read a repeated key once.
func checkReadSize(records []*ledger.Record) error {
	room := ledger.MaxReadBytes
	for _, record := range records {
		if record == nil {
			continue
		} else if room -= len(record.Doc); room < 0 {
			return tooMuchToRead()
		}
	}
	return nil
}

// latestOf returns each key's latest revision, or nil.
func (rd *Reader) latestOf(ctx context.Context, keys []ledger.Key) ([]*rules.Revision, error) {
	found, err := rd.Store.LookupAtMost(ctx, entity.RecordKeys(keys), ledger.MaxReadBytes)
	if errors.Is(err, store.ErrTooMuch) {
		return nil, tooMuchToRead()
	}
	revisions := make([]*rules.Revision, len(keys))
	for i := 0; i < len(found) && err == nil; i++ {
		revisions[i], err = entity.DecodeRevision(found[i])
	}
	return revisions, err
}

// freshTries is how often a snapshot starts again from a later moment, before it keeps to one.
const freshTries = 2

// atOneMoment is latestOf for a store whose lookups can be torn. The moment is the latest change that a lookup shows. That view
// is whole if the next lookup, wound back to the moment, agrees: then no transaction up to the moment landed during the first.
// Only those that were already on their way can land at all, so keeping to one moment ends however busy the groups are.
func (rd *Reader) atOneMoment(ctx context.Context, keys []ledger.Key) ([]*rules.Revision, error) {
	view, err := rd.latestOf(ctx, keys)
	for moment, tries := lastChange(view), 0; err == nil; tries++ {
		var latest, wound []*rules.Revision
		if latest, err = rd.latestOf(ctx, keys); err == nil {
			wound, err = rd.allAsOf(ctx, latest, cutAt(moment))
		}
		if err != nil || slices.EqualFunc(wound, view, sameState) {
			return wound, err
		} else if view = wound; tries < freshTries {
			view, moment = latest, lastChange(latest)
		}
	}
	return nil, err
}

func sameState(a, b *rules.Revision) bool {
	return a == b || a != nil && b != nil && a.Record.Match() == b.Record.Match()
}

// lastChange is before every commit if there is none.
func lastChange(latest []*rules.Revision) time.Time {
	last := time.Unix(0, 0)
	for _, revision := range latest {
		if revision != nil {
			last = slices.MaxFunc([]time.Time{last, revision.Record.CreatedAt, revision.Record.EndedAt}, time.Time.Compare)
		}
	}
	return last
}
