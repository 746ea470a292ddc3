package replicator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

const (
	// warehousePatience is how long a caller of the front is kept waiting for a fact from the warehouse.
	warehousePatience = time.Second
	// A status looks for a cause once the oldest commit has waited so many seconds, and warns even without one after the last.
	lagOfALock, lagOfNoReplicator, lagOfConcern = 1, 5, 30
)

// health is what a status needs of the warehouse.
type health interface {
	LockHolders(ctx context.Context) (string, error)
	Holdings(ctx context.Context, front exchange.Identity, saved exchange.Receipt, refs []exchange.CommitRef) (exchange.Holdings, error)
	Hashes(ctx context.Context, refs []exchange.CommitRef) (map[exchange.CommitRef]ledger.Hash, error)
	Quarantined(ctx context.Context) ([]ledger.Quarantine, error)
	Backfilling(ctx context.Context) ([]string, error)
	Queued(ctx context.Context) (ledger.Queued, error)
	Warnings(ctx context.Context) ([]ledger.Warning, error)
	Replicated(ctx context.Context) (bool, error)
}

// Status reads the backlog from the front's outbox, so it works while the warehouse is down.
func (r *Replicator) Status(ctx context.Context) (ledger.Status, error) {
	// A loss is looked for before the backlog is read: by the time it no longer shows, the outbox does.
	seen, warehouseErr := r.warehouseStatus(ctx)
	status, err := r.front.BacklogOf(ctx, func(markers []exchange.Marker) []exchange.Marker {
		if warehouseErr != nil {
			return markers
		}
		return r.unshipped(ctx, markers)
	})
	status.Quarantined, status.Backfilling, status.Queued, status.Subscriptions = seen.Quarantined, seen.Backfilling, seen.Queued, seen.Subscriptions
	if seen.lost {
		status.Backlog, status.Partial = max(status.Backlog, 1), true
	}
	if status.Warehouse = cmp.Or(status.Warehouse, "ok"); warehouseErr != nil {
		status.Warehouse = "unavailable"
	}
	if cause, found := causeOfLag(status, seen, warehouseErr); found {
		status.Warnings = append(status.Warnings, cause)
	}
	status.Warnings = append(status.Warnings, seen.Warnings...)
	return status, err
}

// unshipped leaves out the markers that only wait to be deleted.
func (r *Replicator) unshipped(ctx context.Context, markers []exchange.Marker) []exchange.Marker {
	ctx, cancel := context.WithTimeout(ctx, warehousePatience)
	defer cancel()
	refs := make([]exchange.CommitRef, len(markers))
	for i, m := range markers {
		refs[i] = m.Ref()
	}
	held, _ := r.health.Hashes(ctx, refs) // then all count
	return slices.DeleteFunc(markers, func(m exchange.Marker) bool { return !m.Unreadable && held[m.Ref()] == m.Hash })
}

// causeOfLag explains why commits wait, unless the status already does.
func causeOfLag(status ledger.Status, seen warehouseStatus, warehouseErr error) (_ ledger.Warning, found bool) {
	explained := slices.ContainsFunc(status.Warnings, func(w ledger.Warning) bool {
		return w.Kind == ledger.WarnStalled || w.Kind == ledger.WarnNoReplicator
	})
	switch lag := status.LagSeconds; {
	case seen.lockHolders != "" && (lag >= lagOfALock || warehouseErr != nil):
		return ledger.WarnLocked.Because("commits wait, and %s", seen.lockHolders), true
	case explained:
	case warehouseErr != nil:
		return ledger.WarnStalled.Because("%v", warehouseErr), true
	case !seen.replicated && (lag >= lagOfNoReplicator || status.Queued.FollowUps+status.Queued.Requests+status.Queued.Erasures > 0):
		return ledger.WarnNoReplicator.Because("work waits, and no replicator is running; start daifuku replicate"), true
	case lag >= lagOfConcern && len(status.Quarantined) == 0:
		return ledger.WarnBehind.Because("the oldest commit has waited %.0f s: commits have come faster than the warehouse takes them", lag), true
	}
	return ledger.Warning{}, false
}

type warehouseStatus struct {
	ledger.Status
	lockHolders string
	// replicated means that a replicator is running, and lost that the warehouse has lost commits.
	replicated, lost bool
}

func (r *Replicator) warehouseStatus(ctx context.Context) (s warehouseStatus, err error) {
	ctx, cancel := context.WithTimeout(ctx, warehousePatience)
	defer cancel()
	identity, err := r.front.Identity(ctx)
	if err != nil {
		return s, link.StoreError(err)
	}
	saved, err := r.front.Receipt(ctx)
	if err != nil {
		return s, link.StoreError(err)
	}
	// This reads no table, so it answers even if a lock keeps the rest from doing so.
	if s.lockHolders, err = r.health.LockHolders(ctx); err != nil {
		return s, err
	}
	holdings, err := r.health.Holdings(ctx, identity, saved, nil)
	if err != nil {
		return s, err
	}
	s.lost = !holdings.HasReceipt
	if s.Quarantined, err = r.health.Quarantined(ctx); err == nil {
		s.Backfilling, err = r.health.Backfilling(ctx)
	}
	if err == nil {
		s.Queued, err = r.health.Queued(ctx)
	}
	if err == nil {
		s.Warnings, err = r.health.Warnings(ctx)
	}
	if err == nil {
		var more []ledger.Warning
		s.Subscriptions, more, err = r.board.Deliveries(ctx)
		s.Warnings = append(s.Warnings, more...)
	}
	if err == nil {
		s.replicated, err = r.health.Replicated(ctx)
	}
	return s, err
}
