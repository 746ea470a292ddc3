package outbox

import (
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// maxBacklogMarkers bounds what one status costs.
const maxBacklogMarkers = 10_000

// Backlog fills in a status's figures, and the warnings that the front knows of. It names the warehouse only if that is failing.
func (o *Outbox) Backlog(ctx context.Context) (ledger.Status, error) {
	return o.BacklogOf(ctx, func(markers []exchange.Marker) []exchange.Marker { return markers })
}

// BacklogOf is Backlog for a caller who can tell which markers are unshipped. On Datastore one may outlast its shipping by seconds.
func (o *Outbox) BacklogOf(ctx context.Context, unshipped func([]exchange.Marker) []exchange.Marker) (status ledger.Status, _ error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	// The receipt comes first: once it shows no resync, all of a resync's markers are written.
	found, err := o.Store.Lookup(ctx, []store.Key{entity.ReceiptKey, entity.TroublesKey})
	if err != nil {
		return status, server.AsLedgerError(err)
	}
	markers, err := o.Markers(ctx, "", maxBacklogMarkers)
	clock, cutShort := o.Clock.Read(), len(markers) == maxBacklogMarkers
	if !o.Alone() {
		markers = unshipped(markers)
	}
	for _, m := range markers {
		if m.Unreadable {
			status.Backlog++
			continue
		}
		status.Backlog += m.Last - m.First + 1
		status.LagSeconds = max(status.LagSeconds, clock.Now.Sub(m.Time).Round(time.Millisecond).Seconds())
	}
	if status.Partial = cutShort || entity.DecodeReceipt(found[0]).Resync != (ledger.ID{}); status.Partial {
		status.Backlog = max(status.Backlog, 1)
	}
	if published := entity.DecodeTroubles(found[1]); clock.Now.Sub(published.At).Abs() < exchange.TroubleLasts {
		for _, t := range published.List {
			if status.Warnings = append(status.Warnings, t.Warning); t.Kind == ledger.WarnStalled && !t.InStore && status.Backlog > 0 {
				status.Warehouse = "unavailable"
			}
		}
	}
	if err == nil {
		status.Indexes, err = o.IndexStatus(ctx)
	}
	for _, x := range status.Indexes {
		if x.State == ledger.IndexBroken {
			status.Warnings = append(status.Warnings, ledger.WarnNotUnique.Because("records of %s break %s; change or delete one of each pair", x.Kind, x.Line))
		}
	}
	if clock.Problem != "" {
		status.Warnings = append(status.Warnings, ledger.WarnClock.Because("%s", clock.Problem))
	}
	if status.Backlog > 0 && o.FollowUpsWait() {
		status.Warnings = append(status.Warnings, ledger.WarnNoReplicator.Because("%s", NoReplicator))
	}
	return status, server.AsLedgerError(err)
}

// PublishTroubles replaces what every status says of replication's failures.
func (o *Outbox) PublishTroubles(ctx context.Context, troubles []exchange.Trouble) error {
	if len(troubles) == 0 {
		return o.Store.Delete(ctx, []store.Key{entity.TroublesKey})
	}
	return o.Store.Commit(ctx, []store.Mutation{{Entity: entity.EncodeTroubles(entity.Troubles{At: o.Clock.Now(), List: troubles})}})
}

const (
	// NoReplicator is the warning that goes with [Outbox.FollowUpsWait].
	NoReplicator = "no replicator is shipping this front, so its follow-ups wait; run daifuku serve with --warehouse, daifuku replicate, or Replicator.Run"
	// pickupTime is how long a replicator in another process is given to ship a commit.
	pickupTime = 10 * time.Second
)

// WatchFollowUps is told of each commit that has follow-ups. A store that only this process can open tells at once.
// On Datastore one commit at a time is watched, at a read every ten seconds.
func (o *Outbox) WatchFollowUps(began ledger.Result) {
	switch {
	case o.lane.Load() != nil:
		o.unattended.Store(false)
	case o.Alone():
		o.noteUnattended()
	case o.watching.CompareAndSwap(false, true):
		go func() {
			defer o.watching.Store(false)
			for pause.For(o.Life, pickupTime) == nil {
				shipped, err := o.Shipped(o.Life, exchange.CommitRef{Group: began.Group, No: began.Commit})
				if shipped {
					o.unattended.Store(false)
					return
				} else if err == nil {
					o.noteUnattended()
				}
			}
		}()
	}
}

func (o *Outbox) noteUnattended() {
	if !o.unattended.Swap(true) {
		o.Log.Warn(NoReplicator)
	}
}

// FollowUpsWait reports whether follow-ups have been asked for that nobody seems to be running.
func (o *Outbox) FollowUpsWait() bool { return o.unattended.Load() && o.lane.Load() == nil }
