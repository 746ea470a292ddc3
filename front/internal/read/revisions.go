package read

import (
	"context"
	"fmt"
	"strconv"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Current returns a key's latest revision, or nil.
func (rd *Reader) Current(ctx context.Context, key ledger.Key) (*rules.Revision, error) {
	return server.Load(ctx, rd.Server, entity.RecordKey(key), entity.DecodeRevision)
}

// lastBegun returns the last revision, up to latest, that had begun, or nil. It gallops back and then bisects,
// so a recent revision costs few reads. It asks the archive only if none that the front holds had begun.
func (rd *Reader) lastBegun(ctx context.Context, latest *rules.Revision, begun func(ledger.Record) bool) (found *rules.Revision, _ error) {
	if latest == nil || begun(latest.Record) {
		return latest, nil
	}
	high := latest.Record.Rev
	for _, past := range []func(context.Context, *rules.Revision, int64) (*rules.Revision, error){rd.HeldPast, rd.Past} {
		for low, step := int64(-1), int64(1); high-low > 1; step = min(2*step, high) {
			rev := max(high-step, (low+high)/2)
			switch probe, err := past(ctx, latest, rev); {
			case err != nil:
				return nil, err
			case probe == nil || begun(probe.Record):
				found, low = probe, rev
			default:
				high = rev
			}
		}
		if found != nil {
			break
		}
	}
	return found, nil
}

// asOf winds a key back to just after a commit, or returns nil if it had no
// record then. History never changes, so this makes a snapshot with no retry.
func (rd *Reader) asOf(ctx context.Context, latest *rules.Revision, commit int64) (*rules.Revision, error) {
	revision, err := rd.lastBegun(ctx, latest, func(r ledger.Record) bool { return r.Commit <= commit })
	if revision != nil && revision.Record.EndedCommit > commit {
		revision.Record = revision.Record.BeforeEnding()
	}
	return revision, err
}

// decodeAsOf is asOf for a Record entity.
func (rd *Reader) decodeAsOf(ctx context.Context, record *store.Entity, commit int64) (*rules.Revision, error) {
	latest, err := entity.DecodeRevision(record)
	if err != nil {
		return nil, err
	}
	return rd.asOf(ctx, latest, commit)
}

// Revisions returns the store as a [rules.History].
func (rd *Reader) Revisions(ctx context.Context) rules.History { return history{rd, ctx} }

type history struct {
	*Reader
	ctx context.Context
}

func (h history) Revision(key ledger.Key, rev int64) (*rules.Revision, error) {
	latest, err := h.Current(h.ctx, key)
	switch {
	case err != nil:
		return nil, err
	case latest == nil:
		return nil, fmt.Errorf("%s is missing from the store", key)
	case latest.Record.Rev == rev:
		return latest, nil
	}
	return h.Past(h.ctx, latest, rev)
}

func (h history) AsOf(key ledger.Key, commit int64) (*rules.Revision, error) {
	latest, err := h.Current(h.ctx, key)
	if err != nil {
		return nil, err
	}
	return h.asOf(h.ctx, latest, commit)
}

// History is Front.History.
func (rd *Reader) History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error) {
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (page ledger.HistoryPage, err error) {
		if err := key.Validate(); err != nil {
			return page, err
		}
		limit, err := ledger.PageLimit(options.Limit)
		if err != nil {
			return page, err
		}
		after, err := numberCursor(options.After, -1)
		if err != nil {
			return page, err
		}
		latest, err := rd.Current(ctx, key)
		if err != nil {
			return page, err
		} else if latest == nil {
			return page, ledger.NotFound(key)
		}
		return rd.historyPage(ctx, latest, after+1, limit)
	})
}

func (rd *Reader) historyPage(ctx context.Context, current *rules.Revision, from int64, limit int) (ledger.HistoryPage, error) {
	latest := current.Record
	found, err := rd.pastPage(ctx, current, from, min(latest.Rev, from+int64(limit)))
	if err != nil {
		return ledger.HistoryPage{}, err
	}
	page := ledger.HistoryPage{Records: make([]ledger.Record, 0, len(found)+1)}
	for _, revision := range found {
		page.Records = append(page.Records, revision.Record)
	}
	switch next := from + int64(len(found)); {
	case next == latest.Rev && len(found) < limit:
		page.Records = append(page.Records, latest)
	case next <= latest.Rev:
		page.Next = ledger.Cursor(strconv.FormatInt(next-1, 10))
	}
	return page, nil
}
