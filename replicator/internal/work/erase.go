package work

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

func (w *Workers) takeErasures(ctx context.Context, identity exchange.Identity) (claimResult, error) {
	erasures, err := w.Warehouse.TakeErasures(ctx, identity)
	if err != nil || len(erasures) == 0 {
		return claimResult{}, err
	}
	return claimResult{taken: len(erasures)}, w.FinishErasures(ctx, identity, erasures)
}

// FinishErasures repeats all of the front's part, since whoever began an erasure may have died at any point of it.
func (w *Workers) FinishErasures(ctx context.Context, identity exchange.Identity, erasures []exchange.Erasure) error {
	var failures []error
	fail := func(e exchange.Erasure, failure error) {
		failures = append(failures, failure, w.Warehouse.NoteFailure(ctx, []exchange.Ticket{e.Ticket}, failure, false))
	}
	var scrubbed []exchange.Erasure
	var purged []exchange.Ticket
	cached := false
	for _, e := range erasures {
		if err := w.Front.Scrub(ctx, e.Keys); err != nil {
			fail(e, link.StoreError(err))
			continue
		}
		scrubbed, purged = append(scrubbed, e), append(purged, e.Ticket)
		cached = cached || len(e.Keys) > 0 && !e.Keys[0].IsNote()
	}
	shared := w.purge(ctx, purged)
	if shared == nil && cached {
		shared = link.StoreError(w.Front.DropCaches(ctx))
	}
	for _, e := range scrubbed {
		if shared != nil {
			fail(e, shared)
		} else if err := w.finishErasure(ctx, identity, e, purged); err != nil {
			fail(e, err)
		}
	}
	return errors.Join(slices.Compact(slices.DeleteFunc(failures, func(err error) bool { return err == nil }))...)
}

func (w *Workers) purge(ctx context.Context, erasures []exchange.Ticket) error {
	groups := make([]ledger.Key, len(erasures))
	for i, t := range erasures {
		groups[i] = t.Group
	}
	return link.StoreError(w.Front.Purge(ctx, groups))
}

func (w *Workers) finishErasure(ctx context.Context, identity exchange.Identity, e exchange.Erasure, purged []exchange.Ticket) error {
	if err := w.Warehouse.FinishRedaction(ctx, identity, e); err != nil {
		return err
	}
	for erased := []ledger.Key(nil); ; {
		left, err := w.Warehouse.FinishErasure(ctx, identity, e, purged)
		switch {
		case err != nil || len(left.Notes)+len(left.Unpurged) == 0:
			return err
		case len(left.Notes) == 0:
			purged, err = slices.Concat(purged, left.Unpurged), w.purge(ctx, left.Unpurged)
		case slices.Contains(erased, left.Notes[0]):
			err = fmt.Errorf("a follow-up of the group %s quotes what was erased, and its erasure has not been shipped; see daifuku status", left.Notes[0].Group())
		default:
			erased, err = left.Notes, w.eraseNotes(ctx, identity, left.Notes, e.Origin)
		}
		if err != nil {
			return err
		}
	}
}

// eraseNotes makes a commit in the group of each, since a document may be missing only where its own chain says why.
func (w *Workers) eraseNotes(ctx context.Context, identity exchange.Identity, notes []ledger.Key, origin ledger.Origin) error {
	results := make([]ledger.Result, len(notes))
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(workAtOnce)
	for i, note := range notes {
		workers.Go(func() (err error) {
			results[i], err = w.Front.EraseNote(working, note, origin)
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return link.StoreError(err)
	}
	heads := map[ledger.Key]int64{}
	for _, result := range results {
		heads[result.Group] = max(heads[result.Group], result.Commit)
	}
	_, err := w.Shipper.CatchUp(ctx, identity, heads)
	return err
}
