package read

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// A server remembers, for so many collections, their longest gaps of at least minGap numbers.
	gapCollections, gapsEach, minGap = 1024, 32, 16
	// maxGapAge is the most commits that are read to bring gaps up to date.
	maxGapAge = 5000
)

// gap is a run of numbers whose records are all deleted. It includes both ends.
type gap struct{ low, high int64 }

func (g gap) size() int64 { return g.high - g.low + 1 }

// gaps is some of what was deleted in a child collection as of one commit. The runs are in order, and do not touch.
type gaps struct {
	commit int64
	runs   []gap
}

// find returns the place of the run that holds seq, or of the first one beyond it.
func (g *gaps) find(seq int64) (i int, holds bool) {
	i, _ = slices.BinarySearchFunc(g.runs, seq, func(run gap, seq int64) int { return cmp.Compare(run.high, seq) })
	return i, i < len(g.runs) && g.runs[i].low <= seq
}

// skip returns the first number from seq on that is in no gap.
func (g *gaps) skip(seq, step int64) int64 {
	switch i, holds := g.find(seq); {
	case !holds:
		return seq
	case step > 0:
		return g.runs[i].high + 1
	default:
		return g.runs[i].low - 1
	}
}

func (g *gaps) add(seq int64) {
	from, _ := g.find(seq - 1)
	joined, to := gap{seq, seq}, from
	for ; to < len(g.runs) && g.runs[to].low <= seq+1; to++ {
		joined = gap{min(joined.low, g.runs[to].low), max(joined.high, g.runs[to].high)}
	}
	g.runs = slices.Replace(g.runs, from, to, joined)
}

func (g *gaps) remove(seq int64) {
	if i, holds := g.find(seq); holds {
		sides := []gap{{g.runs[i].low, seq - 1}, {seq + 1, g.runs[i].high}}
		g.runs = slices.Replace(g.runs, i, i+1, slices.DeleteFunc(sides, func(side gap) bool { return side.size() == 0 })...)
	}
}

// gapsAt moves gaps on to a snapshot. Any server may have revived a record since, which only the commits between can tell.
// It starts afresh if those would be more to read than the gaps themselves.
func (rd *Reader) gapsAt(ctx context.Context, known gaps, n numbering) (gaps, error) {
	var saved int64
	for _, run := range known.runs {
		saved += run.size()
	}
	// A revival changes the counter, so none is later than that.
	if known.commit > n.snapshot || n.Commit-known.commit > min(saved, maxGapAge) {
		return gaps{commit: n.snapshot}, nil
	}
	unread := refsIn(exchange.CommitRange{Group: n.collection.Parent().Group(), After: known.commit, Through: max(n.Commit, known.commit)})
	commits, _, err := rd.HeldCommits(ctx, unread, ledger.MaxReadBytes)
	if err != nil && !errors.Is(err, ErrNotHeld) {
		return gaps{}, err
	} else if len(commits) < len(unread) {
		return gaps{commit: n.snapshot}, nil
	}
	for _, c := range commits {
		for _, change := range c.Changes {
			if change.Writes() && change.Key.Siblings() == n.collection {
				known.remove(change.Seq)
			}
		}
	}
	known.commit = n.snapshot
	return known, nil
}

// gapMemory keeps gaps from one page to the next. Its zero value is empty.
type gapMemory struct {
	mu    sync.Mutex
	known map[gapKey]gaps
}

type gapKey struct {
	scope      string
	collection ledger.Collection
}

// recall returns a copy.
func (m *gapMemory) recall(key gapKey) gaps {
	m.mu.Lock()
	defer m.mu.Unlock()
	return gaps{m.known[key].commit, slices.Clone(m.known[key].runs)}
}

func (m *gapMemory) keep(key gapKey, g gaps) {
	runs := slices.DeleteFunc(g.runs, func(run gap) bool { return run.size() < minGap })
	slices.SortFunc(runs, func(a, b gap) int { return cmp.Compare(b.size(), a.size()) })
	g.runs = slices.SortedFunc(slices.Values(runs[:min(len(runs), gapsEach)]), func(a, b gap) int { return cmp.Compare(a.low, b.low) })

	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.known, key); len(g.runs) == 0 {
		return
	} else if m.known == nil {
		m.known = map[gapKey]gaps{}
	}
	for other := range m.known {
		if len(m.known) < gapCollections {
			break
		}
		delete(m.known, other)
	}
	m.known[key] = g
}
