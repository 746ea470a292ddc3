package write

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
)

// A server with a group's state cached needs one round trip to commit, and its
// rival three, so under sustained load the rival would never win. The rival
// therefore leaves a Turn entity, and a busy winner looks for one now and then.
// This is only about fairness: a lost or stale Turn cannot harm a write.

const (
	lossesBeforeAsking = 2
	busyRoundsPerLook  = 16
	// A gap of this many round trips between commits lets a rival in unaided.
	roundTripsToGetIn = 8
)

// streak is a run of store transactions that this server has won.
type streak struct {
	// since is the head at which it began. A Turn from before that is stale.
	since      int64
	busyRounds int
	lastWonAt  time.Time
	roundTrip  time.Duration
	asked      atomic.Bool
}

// askForTurn asks in each of the round's groups, since it cannot tell in which it lost.
func (w *groupWriter) askForTurn(ctx context.Context) {
	if w.losses%lossesBeforeAsking != 0 {
		return
	}
	turns := make([]store.Mutation, len(w.lines))
	for i, l := range w.lines {
		turns[i].Entity = entity.EncodeCommitNo(entity.TurnKey(l.group), l.state.confirmed)
	}
	_ = w.Store.Commit(ctx, turns) // asked again after the next losses
}

// won notes a store transaction that wrote to the group, and reports whether it is time to look for a Turn.
func (s *streak) won(sentAt, wonAt time.Time) (look bool) {
	s.roundTrip = wonAt.Sub(sentAt)
	busy := sentAt.Sub(s.lastWonAt) < roundTripsToGetIn*max(s.roundTrip, time.Millisecond)
	if s.lastWonAt = wonAt; busy {
		s.busyRounds++
	}
	return busy && s.busyRounds%busyRoundsPerLook == 0
}

// watchForRivals looks beside the writes, so that a server with no rival never waits for it.
func (w *groupWriter) watchForRivals(b *batch, written []exchange.Marker, sentAt, wonAt time.Time) {
	var keys []store.Key
	var streaks []*streak
	var since []int64
	for _, m := range written {
		if s := &b.states.of(m.Group).streak; s.won(sentAt, wonAt) {
			keys, streaks, since = append(keys, entity.TurnKey(m.Group)), append(streaks, s), append(since, s.since)
		}
	}
	if keys == nil {
		return
	}
	w.workers.Go(func() {
		turns, _ := w.Store.Lookup(w.Life, keys) // it looks again later
		for i, turn := range turns {
			if no, err := entity.DecodeCommitNo(turn); turn != nil && err == nil && no >= since[i] {
				streaks[i].asked.Store(true)
			}
		}
	})
}

// giveWay waits, if a rival has asked for any of the round's groups, until it has written or seems to be gone.
func (w *groupWriter) giveWay(ctx context.Context) {
	var asked []*line
	var roundTrip time.Duration
	for _, l := range w.lines {
		if l.state != nil && l.state.streak.asked.Swap(false) {
			l.state.streak.since = l.state.confirmed + 1
			asked, roundTrip = append(asked, l), max(roundTrip, l.state.streak.roundTrip)
		}
	}
	if asked == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, min(max(3*roundTripsToGetIn*roundTrip, 100*time.Millisecond), time.Second))
	defer cancel()
	for moved := false; !moved && pause.For(ctx, max(2*roundTrip, time.Millisecond)) == nil; {
		_ = w.eachAnchors(ctx, asked, func(l *line, a entity.Anchors) error { // it looks again
			if a.Last().No != l.state.confirmed {
				l.state, moved = nil, true
			}
			return nil
		})
	}
}
