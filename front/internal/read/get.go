// Package read is everything that reads a front's records and commits. It takes no lock and no
// store transaction: history never changes, so a read winds back whatever is newer than its snapshot.
package read

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/cache"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Reader answers one server's reads.
type Reader struct {
	*server.Server
	gaps    gapMemory
	archive atomic.Pointer[Archive]
}

// Get is Front.Get.
func (rd *Reader) Get(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error) {
	if err := key.Validate(); err != nil {
		return ledger.Record{}, err
	}
	if err := options.Validate(); err != nil {
		return ledger.Record{}, err
	}
	if options.MaxAge > 0 && !rd.Alone() {
		rd.Meta.CatchUp(ctx)
	}
	meta, now := rd.Meta.Last(), time.Now()
	scope := meta.Scope
	if options.MaxAge > 0 && meta.State == exchange.Open {
		if record, ok := rd.Cache.Get(scope, key, now.Add(-options.MaxAge)); ok {
			return unlessGone(record.Clone())
		}
	}
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (ledger.Record, error) {
		latest, err := rd.Current(ctx, key)
		switch {
		case err != nil:
			return ledger.Record{}, err
		case latest == nil:
			return ledger.Record{}, ledger.NotFound(key)
		case options.Rev != nil:
			return rd.getRev(ctx, latest, *options.Rev)
		case !options.At.IsZero():
			return rd.getAt(ctx, latest, options.At)
		}
		if options.MaxAge > 0 || !rd.Cache.OnlyIfAsked {
			rd.Cache.Saw(scope, cache.Entry{Record: latest.Record.Clone(), TrueAt: now})
		}
		return unlessGone(latest.Record)
	})
}

func unlessGone(record ledger.Record) (ledger.Record, error) {
	if err := record.Gone(); err != nil {
		return ledger.Record{}, err
	}
	return record, nil
}

func unlessErased(record ledger.Record) (ledger.Record, error) {
	if record.Erased {
		return unlessGone(record)
	}
	return record, nil
}

func (rd *Reader) getRev(ctx context.Context, revision *rules.Revision, rev int64) (_ ledger.Record, err error) {
	key, last := revision.Record.Key, revision.Record.Rev
	if rev > last {
		return ledger.Record{}, ledger.ErrNotFound.Errorf("%s has no revision %d; its latest is %d", key, rev, last).For(key)
	}
	if rev < last {
		if revision, err = rd.Past(ctx, revision, rev); err != nil {
			return ledger.Record{}, err
		}
	}
	return unlessErased(revision.Record)
}

func (rd *Reader) getAt(ctx context.Context, latest *rules.Revision, at time.Time) (ledger.Record, error) {
	key := latest.Record.Key
	revision, err := rd.lastBegun(ctx, latest, cutAt(at).hasBegun)
	switch {
	case err != nil:
		return ledger.Record{}, err
	case revision == nil:
		return ledger.Record{}, ledger.ErrNotFound.Errorf("%s had no record yet at %s", key, at.UTC().Format(time.RFC3339Nano)).For(key)
	case revision.Record.EndedAt.After(at):
		return unlessErased(revision.Record)
	}
	return unlessGone(revision.Record)
}
