package replicator

import (
	"context"
	"io"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/restore"
)

// ErrForked means that a front holds commits that the warehouse cannot take, and that [RestoreOptions.SetAside] is empty.
var ErrForked = restore.ErrForked

// ErrLost means that the warehouse lacks commits which have been trimmed from the front, and that [RestoreOptions.AcceptLoss] is not set.
var ErrLost = restore.ErrLost

// ErrFrontAlive means that a restore would retire a front that is in use, and that [RestoreOptions.Force] is not set.
var ErrFrontAlive = restore.ErrFrontAlive

// RestoreOptions steers a restore. The zero value is ready to use.
type RestoreOptions struct {
	// From is the front that the ledger is moving from. It is retired, and drained into the warehouse.
	From *front.Front
	// SetAside is the file to which commits that cannot join the warehouse's history are appended,
	// as [Replicator.Unshipped] writes them. Giving it is the decision to keep the warehouse's branch.
	SetAside string
	// Force retires the warehouse's present front even if it is alive. Its unshipped commits are left behind.
	Force bool
	// Rehearse builds and verifies a front that can only be read, in an empty store, and changes nothing in the warehouse.
	Rehearse bool
	// KeepHistory, if set, rebuilds only the latest revisions and the commits that are younger, as if the front had been trimmed.
	// KeepKeys then also leaves out the idempotency keys that are older than both.
	KeepHistory, KeepKeys time.Duration
	// AcceptLoss goes on though trimmed commits are lost. Each group that cannot be shipped then keeps
	// the front's records, by new commits on the warehouse's branch. It needs SetAside.
	AcceptLoss bool
	// Progress is called every few thousand commits.
	Progress func(ledger.Progress)
}

// Restoration is what a restore did.
type Restoration struct {
	// Epoch is 0 after a rehearsal.
	Epoch int64
	// Shipped counts the commits that only a front had, and Restored those written to the front.
	Shipped, Restored int64
	// Rebuilt counts the groups that were forked or damaged, and SetAside their commits that went to the file.
	Rebuilt, SetAside int64
	// Verified counts the commits in the front that a rehearsal built.
	Verified int64
	// BrokenIndexes counts the unique lines that records break. A status lists those records.
	BrokenIndexes int64
	// Trimmed counts the commits that were left in the warehouse alone.
	Trimmed int64
	// Lost counts the commits that were given up, and CarriedOver the groups whose records were kept all the same.
	Lost, CarriedOver int64
}

// Restore makes the front, which must be empty or hold the same ledger, equal to the warehouse, and starts
// a new epoch. What only the front has is shipped first. No server should be using it. Until Restore
// returns nil the front serves nothing; after a stop or an error, calling it again carries on.
//
// It returns [ErrFrontAlive] if that would retire a front in use. If one was killed, it takes some seconds to be sure.
func (r *Replicator) Restore(ctx context.Context, options RestoreOptions) (Restoration, error) {
	inner := restore.Options{
		SetAside: options.SetAside, Force: options.Force, Rehearse: options.Rehearse, AcceptLoss: options.AcceptLoss,
		KeepHistory: options.KeepHistory, KeepKeys: options.KeepKeys, Progress: options.Progress,
	}
	if options.From != nil {
		inner.From = New(options.From, r.link.Migrator, Options{NoMigrate: r.link.NoMigrate, Logger: r.link.Log}).restorer
	}
	result, err := r.restorer.Restore(ctx, inner)
	return Restoration(result), err
}

// Unshipped writes, as JSON Lines, every commit that the front holds and the warehouse does not: the front's
// side of a fork, and what a retired front has left behind. It changes nothing, and works on a front in any state.
func (r *Replicator) Unshipped(ctx context.Context, out io.Writer) (commits int64, _ error) {
	return r.restorer.Unshipped(ctx, out)
}
