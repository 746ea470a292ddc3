package ledgertest

import (
	"context"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// runner stands in for a replicator: it empties the outbox, and runs each chain that it finds there.
type runner struct {
	front *front.Front

	mu sync.Mutex
	// chains have not ended. They are in the order of their first commits, at least within a group.
	chains []chain
}

type chain struct {
	began exchange.CommitRef
	// due is that of the timer at which it stands.
	due time.Time
}

// run returns when the next timer is due, or zero.
func (r *runner) run(ctx context.Context, now time.Time) (next time.Time, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for found := true; found && err == nil; {
		var waiting []chain
		found, err = r.collect(ctx)
		next = time.Time{}
		for _, c := range r.chains {
			if !c.due.After(now) && err == nil {
				c.due, err = r.follow(ctx, c.began, now)
				found = true
			}
			if !c.due.IsZero() {
				if waiting = append(waiting, c); next.IsZero() || c.due.Before(next) {
					next = c.due
				}
			}
		}
		r.chains = waiting
	}
	if err != nil {
		return time.Time{}, err
	}
	return next, nil
}

// collect reports whether the outbox held anything.
func (r *runner) collect(ctx context.Context) (found bool, _ error) {
	store := r.front.Port()
	markers, err := store.Markers(ctx, "", ledger.MaxPageSize)
	if err != nil || len(markers) == 0 {
		return false, err
	}
	for _, m := range markers {
		for no := m.First; no <= m.Last; no++ {
			began := exchange.CommitRef{Group: m.Group, No: no}
			if c, err := store.BareCommit(ctx, began); err != nil {
				return false, err
			} else if c.Extra[commitfield.Then] != "" {
				r.chains = append(r.chains, chain{began: began})
			}
		}
	}
	return true, store.Delete(ctx, markers)
}

// follow runs a chain until it ends or is stuck, or else returns the due time of the timer that it has come to.
func (r *runner) follow(ctx context.Context, began exchange.CommitRef, now time.Time) (due time.Time, _ error) {
	store := r.front.Port()
	c, err := store.ChainAt(ctx, began)
	for ; err == nil && !c.Standing.Ended() && c.Standing.State != ledger.ChainStuck; err = c.Look(ctx) {
		if c.Stage.Due.After(now) {
			return c.Stage.Due, nil
		}
		work, err := c.NextWork(ctx)
		if err == nil {
			_, err = store.ApplyWork(ctx, work, store.OwnSchema)
		}
		if err != nil {
			return due, err
		}
	}
	return due, err
}
