package write

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// The horizon is a time before which no commit can still appear. A sweep that begins after reading it
// finds a marker for every earlier commit that is unshipped, so the warehouse may then call that time complete.
//
// Why it is right: a commit is dated when its batch is built, and is in the store, or never will be, once its round ends.
// With one owner, horizon reads the clock and then starts a new generation of rounds. A round that is counted in the new
// generation reads the clock later, so its commits are dated no earlier. Only the old generation can hold earlier ones, and horizon
// waits until that is empty. With several servers nobody can count the rounds. But no attempt begins later than the
// timeout after its batch was built, so the horizon is that long ago, less the last attempt and what clocks may differ by.

// sendingSlack is added to the timeout, past which no write is sent, for the last attempt to end and for clocks that differ.
const sendingSlack = firstAttemptTimeout + server.ClockTolerance

// rounds tells when the rounds that were in progress at some moment have all ended, without holding any up.
type rounds struct {
	current atomic.Pointer[generation]
	mu      sync.Mutex
	// closing is the generation that was current until closedAt, while it may have rounds left.
	closing  *generation
	closedAt time.Time
}

type generation struct{ running atomic.Int64 }

func newRounds() *rounds {
	r := new(rounds)
	r.current.Store(new(generation))
	return r
}

// begin comes before the round reads the clock.
func (r *rounds) begin() *generation {
	for {
		g := r.current.Load()
		if g.running.Add(1); r.current.Load() == g {
			return g
		}
		g.end()
	}
}

func (g *generation) end() { g.running.Add(-1) }

// horizon returns a time before which no round that is running, or yet to, can have read the clock. It is zero if one takes long.
func (r *rounds) horizon(ctx context.Context, clock func() time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing == nil {
		r.closedAt = clock()
		r.closing = r.current.Swap(new(generation))
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	for r.closing.running.Load() > 0 {
		if pause.For(ctx, time.Millisecond) != nil {
			return time.Time{}
		}
	}
	r.closing = nil
	return r.closedAt
}

// Horizon returns a time before which no commit will be dated that is not yet in the store, or zero.
// It is exact for a store that has one owner, and otherwise rests on the servers' clocks and timeouts.
func (w *Writer) Horizon(ctx context.Context) time.Time {
	if !w.Alone() {
		return w.Clock.Now().Add(-w.Timeout - sendingSlack)
	}
	if at := w.rounds.horizon(ctx, w.Clock.Now); !w.writeFailed.Load() {
		return at
	}
	// A write that was given up on may still land, until a later one has.
	_ = w.Ready(ctx)
	return time.Time{}
}

// CheckSettled refuses a time at which a commit could still be dated.
func (w *Writer) CheckSettled(ctx context.Context, at time.Time) error {
	if at.Sub(w.Clock.Now()) > server.ClockTolerance {
		return ledger.ErrInvalid.Errorf("%s is in the future", at.UTC().Format(time.RFC3339))
	} else if !at.Before(w.Horizon(ctx)) {
		return ledger.ErrUnavailable.Errorf("writes that are dated before %s may still be under way; ask again in a moment", at.UTC().Format(time.RFC3339))
	}
	return nil
}

// readyPatience is shorter than a write's, since a probe that hangs tells its caller nothing.
const readyPatience = 2 * time.Second

// Ready is Front.Ready.
func (w *Writer) Ready(ctx context.Context) error {
	if w.Life.Err() != nil {
		return errClosed
	}
	ctx, cancel := context.WithTimeout(ctx, min(readyPatience, w.Timeout))
	defer cancel()
	_, err := w.Meta.Open(ctx)
	if err == nil && w.writeFailed.Load() {
		err = w.probeWrite(ctx)
	}
	return server.AsLedgerError(err)
}

// probeWrite writes a Turn that no group has. A store that is stuck may not heed ctx, so it waits apart.
func (w *Writer) probeWrite(ctx context.Context) error {
	done := make(chan error, 1)
	go func() {
		done <- w.Store.Commit(ctx, []store.Mutation{{Entity: entity.EncodeCommitNo(entity.TurnKey("ready"), 0)}})
	}()
	select {
	case err := <-done:
		if err == nil {
			w.writeFailed.Store(false)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
