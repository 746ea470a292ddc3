package ship

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

const (
	// MarkersPerPage is how many are read at once.
	MarkersPerPage = 1000
	// pagesAtOnce lets the front be read while the warehouse loads, and the warehouse use several cores.
	pagesAtOnce = 3
	// receiptCheckInterval is how soon an idle replicator notices that the warehouse has lost commits.
	receiptCheckInterval = 5 * time.Second
)

// pass is one walk through the outbox.
type pass struct {
	*Shipper
	identity exchange.Identity
	// sweeps is false in a pass that ships only the groups that it is given, the slow lane's too.
	sweeps bool
	// thrifty is explained in thrift.go. Any other pass has the zero reach, which is all of the outbox.
	thrifty bool
	reach   exchange.Reach
	// offered counts the commits that it found the warehouse to lack.
	offered atomic.Int64
	// unfinished means that it left markers that another pass could delete.
	unfinished atomic.Bool
	// mu admits one worker at a time to the receipt, and guards what follows and Shipper.reported.
	mu sync.Mutex
	// receiptChecked means that it found the front's receipt in the warehouse.
	receiptChecked bool
	// horizon is the time before which it ships every commit. It is zero in a pass that does not seal.
	horizon time.Time
	// untangling admits one worker at a time to a tangle of more than a batch, since all would come to the same commits.
	untangling sync.Mutex
}

func (s *Shipper) sweep(ctx context.Context, thrifty bool) (*pass, error) {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	if s.Tied() == nil {
		s.receiptCheckedAt, s.sealedAt, s.round.began = time.Time{}, time.Time{}, time.Time{}
	}
	p := &pass{Shipper: s, sweeps: true, thrifty: thrifty}
	var err error
	if p.identity, err = s.Prepare(ctx); err == nil {
		err = p.walk(ctx)
	}
	if err == nil {
		err = p.seal(ctx)
	}
	if err == nil && thrifty {
		err = link.StoreError(p.Front.TurnOver(ctx, max(p.reach.Of, 1)))
	}
	s.round.conclude(p, err)
	if err != nil {
		s.Untie()
	} else if p.receiptChecked {
		s.receiptCheckedAt = time.Now()
	}
	return p, err
}

func (p *pass) walk(ctx context.Context) error {
	if time.Since(p.sealedAt) > p.sealInterval() {
		p.horizon = p.Front.Horizon(ctx)
	}
	if time.Since(p.receiptCheckedAt) > receiptCheckInterval || !p.horizon.IsZero() {
		if err := p.deleteShipped(ctx, nil); err != nil {
			return err
		}
	}
	if err := p.chooseReach(ctx); err != nil {
		return err
	}
	ranges, err := p.Front.Ranges(ctx, p.reach)
	if err != nil {
		return link.StoreError(err)
	}
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(pagesAtOnce + 1)
	workers.Go(func() (err error) {
		for i := 0; i < len(ranges) && err == nil && (!p.thrifty || p.reach.Share == p.round.share); i++ {
			err = p.deal(working, ranges[i], workers)
		}
		return err
	})
	if err := workers.Wait(); err != nil {
		return err
	}
	return p.deleteDue(ctx)
}

// deal gives a range of the outbox to workers a page at a time, and no group to two at once.
// It keeps its place, since a query from the start walks over deleted entries.
func (p *pass) deal(ctx context.Context, rest exchange.MarkerRange, workers *errgroup.Group) error {
	// lastGroup holds the markers of a group that may go on in the next page.
	var lastGroup []exchange.Marker
	for {
		if err := p.deleteDue(ctx); err != nil {
			return err
		}
		if kept, err := p.keepsShare(ctx); !kept || err != nil {
			p.unfinished.Store(true)
			return err
		}
		page, err := p.Front.MarkersIn(ctx, rest, MarkersPerPage)
		if err != nil {
			return link.StoreError(err)
		}
		markers := append(lastGroup, page...) //nolint:gocritic // lastGroup is set again below
		if len(page) < MarkersPerPage {
			_, err := p.clear(ctx, markers)
			return err
		}
		last := page[len(page)-1]
		rest.After = last.Name
		if cut := slices.IndexFunc(markers, func(m exchange.Marker) bool { return m.Group == last.Group }); cut > 0 {
			lastGroup = slices.Clone(markers[cut:])
			workers.Go(func() error {
				_, err := p.clear(ctx, markers[:cut])
				return err
			})
			continue
		}
		lastGroup = nil
		if cursors, err := p.clear(ctx, markers); err != nil {
			return err
		} else if !last.Unreadable && (cursors[last.Group].Stopped() || p.slow.holds(last.Group)) {
			p.holdBack(last)
			rest.After = last.GroupEnd()
		}
	}
}

// clear ships what the markers name, and deletes them, except those that a lane has in hand.
func (p *pass) clear(ctx context.Context, markers []exchange.Marker) (exchange.Cursors, error) {
	if markers = p.lane.leftOver(ctx, markers, p.holdBack); len(markers) == 0 {
		return nil, nil
	}
	heads := map[ledger.Key]int64{}
	for _, m := range markers {
		if heads[m.Group] = max(heads[m.Group], m.Last); m.Unreadable {
			if err := p.QuarantineMarker(ctx, m); err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(heads, func(group ledger.Key, _ int64) bool { return p.slow.holds(group) })
	cursors, err := p.advance(ctx, heads, p.shipPromptly)
	if err != nil {
		return nil, err
	}
	for group, cursor := range cursors {
		if head := heads[group]; cursor.Waiting && head > 0 {
			p.slow.add(&slowGroup{key: group, head: head})
		}
	}
	markers = slices.DeleteFunc(markers, func(m exchange.Marker) bool {
		_, tried := heads[m.Group]
		held := !tried || m.Unreadable || cursors[m.Group].Stopped()
		if held {
			p.holdBack(m)
		}
		return held
	})
	p.reportQuarantines(cursors)
	if p.thrifty && len(markers) < markersWorthAReceipt {
		p.lane.keepShipped(markers)
		return cursors, nil
	} else if len(markers) == 0 {
		return cursors, nil
	}
	return cursors, p.deleteShipped(ctx, markers)
}

// reportQuarantines logs each group once, and again if it is released and falls back.
func (p *pass) reportQuarantines(cursors exchange.Cursors) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for group, cursor := range cursors {
		if !cursor.Quarantined() {
			delete(p.reported, group)
		} else if !p.reported[group] {
			p.reported[group] = true
			p.Log.Error("a group is quarantined; its commits wait in the front. See daifuku status",
				"group", group, "problem", cursor.Problem)
		}
	}
}

// QuarantineMarker holds back the group of a marker that cannot be read, since nothing vouches for its commits.
func (s *Shipper) QuarantineMarker(ctx context.Context, m exchange.Marker) error {
	return s.Warehouse.Quarantine(ctx, ledger.Quarantine{Group: m.Group, Commit: m.Last, Problem: m.Problem()})
}

// sealInterval is how often daifuku.complete_through() moves. On Datastore each move costs reads.
func (s *Shipper) sealInterval() time.Duration {
	if s.Front.Alone() {
		return 250 * time.Millisecond
	}
	return receiptCheckInterval
}

// holdBack notes a marker that the pass leaves unshipped.
func (p *pass) holdBack(m exchange.Marker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.Time.Before(p.horizon) {
		p.horizon = m.Time
	}
}

// seal follows a whole pass. Every commit dated before the horizon had its marker when the pass began, so it has been shipped.
func (p *pass) seal(ctx context.Context) error {
	if p.horizon.IsZero() || p.unfinished.Load() {
		return nil
	}
	saved, err := p.Front.Receipt(ctx)
	if err != nil || saved.Resync != (ledger.ID{}) {
		return link.StoreError(err)
	}
	p.sealedAt = time.Now()
	return p.Warehouse.Seal(ctx, p.identity, saved, p.reach.Share, p.Front.Shards(), p.horizon.Truncate(time.Microsecond).Add(-time.Microsecond))
}
