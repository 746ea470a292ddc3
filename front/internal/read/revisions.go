package read

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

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

// cut is the place in history at which a read stands: after a commit, at a time, or at whichever of the two is earlier.
type cut struct {
	commit int64
	// at is zero for none.
	at time.Time
}

func cutAt(at time.Time) cut { return cut{math.MaxInt64, at} }

func (c cut) has(commit int64, at time.Time) bool {
	return commit <= c.commit && (c.at.IsZero() || !at.After(c.at))
}

func (c cut) hasBegun(r ledger.Record) bool { return c.has(r.Commit, r.CreatedAt) }

// hasAll reports whether nothing has happened to a revision since.
func (c cut) hasAll(r ledger.Record) bool { return c.hasBegun(r) && c.has(r.EndedCommit, r.EndedAt) }

// asOf winds a key back, or returns nil if it had no record then. History never changes, so this makes a snapshot with no retry.
func (rd *Reader) asOf(ctx context.Context, latest *rules.Revision, c cut) (*rules.Revision, error) {
	revision, err := rd.lastBegun(ctx, latest, c.hasBegun)
	if revision != nil && !c.hasAll(revision.Record) {
		revision = new(*revision)
		revision.Record = revision.Record.BeforeEnding()
	}
	return revision, err
}

// woundAtOnce bounds the keys that are wound back together, each by a few round trips of its own.
const woundAtOnce = 32

// allAsOf is asOf for each.
func (rd *Reader) allAsOf(ctx context.Context, latest []*rules.Revision, c cut) ([]*rules.Revision, error) {
	wound := slices.Clone(latest)
	var reads errgroup.Group
	reads.SetLimit(woundAtOnce)
	for i, revision := range latest {
		if revision != nil && !c.hasAll(revision.Record) {
			reads.Go(func() (err error) {
				wound[i], err = rd.asOf(ctx, revision, c)
				return err
			})
		}
	}
	return wound, reads.Wait()
}

// decodeAsOf is asOf for a Record entity.
func (rd *Reader) decodeAsOf(ctx context.Context, record *store.Entity, commit int64) (*rules.Revision, error) {
	latest, err := entity.DecodeRevision(record)
	if err != nil {
		return nil, err
	}
	return rd.asOf(ctx, latest, cut{commit: commit})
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
	return h.asOf(h.ctx, latest, cut{commit: commit})
}
