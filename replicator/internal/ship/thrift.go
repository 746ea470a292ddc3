package ship

import (
	"context"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Datastore bills each query and each receipt, and is slow to read past deletions. So a running replicator's passes there are
// thrifty: they keep to its share of the shards and to the latest trays, rest between passes, and delete markers many at a time.
//
// Why nothing rests on that: shares that overlap only repeat work, and one that nobody renews is soon divided among the rest.
// Clocks choose the trays, but a pass looks in all that there are after any failure or change of share, and each minute.

const (
	briefestRest, longestRest = 25 * time.Millisecond, 500 * time.Millisecond
	renewInterval             = 500 * time.Millisecond
	wholePassInterval         = time.Minute
	// A pass reaches this far behind the start of the last, and one that seals this far behind the last seal, for writes that were on their way.
	passOverlap, sealOverlap = 3 * time.Second, 15 * time.Second
	// Shipped markers are deleted at this interval, or once there are so many.
	deleteInterval, markersWorthAReceipt = 3 * time.Second, 200
)

// thriftyRest is the pause after a pass that found so many commits. Even a few a second then share a query, and each waits well under a second.
func thriftyRest(commits int64) time.Duration {
	return max(longestRest*3/time.Duration(3+commits*commits), briefestRest)
}

// round is what one thrifty pass leaves to the next.
type round struct {
	process   ledger.ID
	share     exchange.Share
	renewedAt time.Time
	// failing means that the last pass failed. A process that cannot do its share must not hold one.
	failing bool
	// began is when the last pass did, by the front's clock. It is zero if the next must be whole.
	began   time.Time
	wholeAt time.Time
}

// keepsShare renews the lease if that is due, and reports whether the share is still the one that it was.
func (p *pass) keepsShare(ctx context.Context) (bool, error) {
	r := &p.round
	if !p.thrifty || r.failing || time.Since(r.renewedAt) < renewInterval {
		return true, nil
	}
	share, err := p.Warehouse.RenewLease(ctx, r.process)
	if r.renewedAt = time.Now(); err != nil || share == r.share {
		return true, err
	}
	r.share, r.began = share, time.Time{}
	return false, nil
}

func (s *Shipper) endLease(ctx context.Context) {
	if !s.Front.Alone() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewInterval)
		defer cancel()
		_ = s.Warehouse.EndLease(last, s.round.process) // or else it runs out
	}
}

// chooseReach narrows a thrifty pass. One that seals goes back to where the last seal of its shards ended, so it finds whatever was left since.
func (p *pass) chooseReach(ctx context.Context) error {
	r := &p.round
	if _, err := p.keepsShare(ctx); err != nil || !p.thrifty {
		return err
	}
	last := r.began
	p.reach.Share, r.began = r.share, p.Front.Now()
	if last.IsZero() || time.Since(r.wholeAt) > wholePassInterval {
		r.wholeAt = time.Now()
		return nil
	}
	if p.reach.Since = last.Add(-passOverlap); p.horizon.IsZero() {
		return nil
	}
	sealed, err := p.Warehouse.SealedThrough(ctx, r.share, p.Front.Shards())
	if p.reach.Refills = true; sealed.Add(-sealOverlap).Before(p.reach.Since) {
		p.reach.Since = sealed.Add(-sealOverlap)
	}
	return err
}

// conclude notes how a thrifty pass has ended.
func (r *round) conclude(p *pass, err error) {
	if r.failing = err != nil; r.failing || p.unfinished.Load() {
		r.began = time.Time{}
	}
}

// deleteDue deletes the markers that are known to be shipped, unless a thrifty pass should wait for more.
func (p *pass) deleteDue(ctx context.Context) error {
	least := 1
	if p.thrifty && time.Since(p.deletedAt) < deleteInterval {
		least = markersWorthAReceipt
	}
	for markers := range slices.Chunk(p.lane.takeShipped(least), 4*MarkersPerPage) {
		p.deletedAt = time.Now()
		if err := p.deleteShipped(ctx, markers); err != nil {
			return err
		}
	}
	return nil
}
