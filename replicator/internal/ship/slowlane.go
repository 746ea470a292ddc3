package ship

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxBatchItems bounds the list items in a batch. Each may become a typed row, and these take a fraction of a second.
	maxBatchItems = 40_000
	slowWorkers   = 3
	// A group that is locked is tried again after a quarter of the time that it has waited, within these bounds.
	shortestRetry, longestRetry = 50 * time.Millisecond, 2 * time.Second
)

// slowLane holds the groups that would keep a batch waiting: those whose commits are heavy, and those whose rows
// another session has locked. The fast lane and the sweep pass them over, and its own workers ship them. Like the
// fast lane it may forget any of them, since their markers stay in the outbox.
type slowLane struct {
	mu     sync.Mutex
	groups map[ledger.Key]*slowGroup
}

// slowGroup is a group's commits up to head.
type slowGroup struct {
	key        ledger.Key
	head       int64
	items      int
	since, due time.Time
	taken      bool
}

// weigh returns the groups of these commits, lightest first.
func weigh(commits []*ledger.Commit) []*slowGroup {
	groups := map[ledger.Key]*slowGroup{}
	for _, c := range commits {
		g := groups[c.Group]
		if g == nil {
			g = &slowGroup{key: c.Group}
			groups[c.Group] = g
		}
		g.head = max(g.head, c.No)
		for _, change := range c.Changes {
			// Commas overstate the items, but need no parsing.
			_, lists, _ := bytes.Cut(change.Doc, []byte("["))
			g.items += bytes.Count(lists, []byte(","))
		}
	}
	return slices.SortedFunc(maps.Values(groups), lighter)
}

func lighter(a, b *slowGroup) int { return cmp.Compare(a.items, b.items) }

// fitting returns how many of the first groups fit in a batch.
func fitting(groups []*slowGroup) (n int) {
	for items := 0; n < len(groups) && items+groups[n].items <= maxBatchItems; n++ {
		items += groups[n].items
	}
	return n
}

func (l *slowLane) holds(group ledger.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.groups[group] != nil
}

func (l *slowLane) add(g *slowGroup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.groups[g.key] == nil {
		g.since, l.groups[g.key] = time.Now(), g
	}
}

// take returns a batch of the groups that are due, or else the lightest alone.
func (l *slowLane) take() []*slowGroup {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	due := slices.DeleteFunc(slices.Collect(maps.Values(l.groups)), func(g *slowGroup) bool { return g.taken || g.due.After(now) })
	slices.SortFunc(due, lighter)
	due = due[:min(len(due), max(fitting(due), 1))]
	for _, g := range due {
		g.taken = true
	}
	return due
}

// giveBack keeps the groups that must be tried again.
func (l *slowLane) giveBack(groups []*slowGroup, again func(ledger.Key) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, g := range groups {
		if g.taken, g.due = false, time.Now().Add(min(max(time.Since(g.since)/4, shortestRetry), longestRetry)); !again(g.key) {
			delete(l.groups, g.key)
		}
	}
}

func (l *slowLane) takeAll() []*slowGroup {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer clear(l.groups)
	return slices.Collect(maps.Values(l.groups))
}

func headsOf(groups []*slowGroup) map[ledger.Key]int64 {
	heads := make(map[ledger.Key]int64, len(groups))
	for _, g := range groups {
		heads[g.key] = g.head
	}
	return heads
}

// shipPromptly is a [loadFunc] that leaves to the slow lane whatever would keep the rest waiting.
func (s *Shipper) shipPromptly(ctx context.Context, identity exchange.Identity, commits []*ledger.Commit) (exchange.Cursors, error) {
	groups := weigh(commits)
	light := slices.DeleteFunc(slices.Clone(groups), func(g *slowGroup) bool { return s.slow.holds(g.key) })
	goes := headsOf(light[:fitting(light)])
	cursors, err := s.noted(s.Warehouse.ShipUnlocked)(ctx, identity, slices.DeleteFunc(slices.Clone(commits), func(c *ledger.Commit) bool { return goes[c.Group] == 0 }))
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		if goes[g.key] == 0 || cursors[g.key].Waiting {
			cursors[g.key] = exchange.Cursor{Waiting: true}
			s.slow.add(g)
		}
	}
	return cursors, nil
}

func (s *Shipper) runSlowLane(ctx context.Context) {
	outage := s.NewOutage(ledger.WarnStalled, "heavy or locked groups cannot be shipped", "heavy or locked groups are being shipped again")
	defer outage.Forget()
	for pause.For(ctx, shortestRetry) == nil {
		// Without an identity the sweep is preparing the warehouse, and reports any outage. An older one of ours would hide its cause.
		identity := s.Tied()
		if identity == nil {
			outage.Forget()
			continue
		}
		groups := s.slow.take()
		if len(groups) == 0 {
			outage.Forget()
			continue
		}
		p := &pass{Shipper: s, identity: *identity}
		cursors, err := p.advance(ctx, headsOf(groups), s.noted(s.Warehouse.ShipUnlocked))
		if ctx.Err() == nil {
			outage.Note(err)
		}
		if err != nil {
			_ = pause.For(ctx, longestRetry) // with the groups in hand, so that the outage stays this worker's to report
		}
		s.slow.giveBack(groups, func(group ledger.Key) bool { return err != nil || cursors[group].Waiting })
		if slices.ContainsFunc(groups, func(g *slowGroup) bool { return !s.slow.holds(g.key) }) {
			pause.Signal(s.lane.gaps)
		}
	}
}
