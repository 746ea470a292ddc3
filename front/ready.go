package front

import (
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
)

// readyPatience is shorter than a write's, since a probe that hangs tells its caller nothing.
const readyPatience = 2 * time.Second

// Ready returns nil if the front is open and its store answered in the last few seconds.
// After a write has failed, it also returns an error until the store takes one again.
func (f *Front) Ready(ctx context.Context) error {
	if f.life.Err() != nil {
		return errClosed
	}
	ctx, cancel := context.WithTimeout(ctx, min(readyPatience, f.options.Timeout))
	defer cancel()
	_, err := f.meta.open(ctx)
	if err == nil && f.writeFailed.Load() {
		err = f.probeWrite(ctx)
	}
	return asLedgerError(err)
}

// probeWrite writes a Turn that no group has. A store that is stuck may not heed ctx, so it waits apart.
func (f *Front) probeWrite(ctx context.Context) error {
	done := make(chan error, 1)
	go func() {
		done <- f.store.Commit(ctx, []store.Mutation{{Entity: entity.EncodeCommitNo(entity.TurnKey("ready"), 0)}})
	}()
	select {
	case err := <-done:
		if err == nil {
			f.writeFailed.Store(false)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
