// Package saga works out where a chain of follow-ups stands from its commits alone, so that
// the front and the warehouse agree, and a warehouse that is filled again resumes every chain.
package saga

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Move is one try at one list. Only a compensation has a second round.
type Move struct {
	List  string
	Group ledger.Key
	// Key is the idempotency key under which its outcome is recorded.
	Key string
}

// Stage is where a chain stands.
type Stage struct {
	State ledger.ChainState
	// Next is zero once the chain has ended.
	Next Move
	// Due is set if Next is a timer. Timer is the first that is still to be reached, or zero.
	Due   time.Time
	Timer Move
	// Ordered means that Next keeps its place among other chains' steps, which none does from a timer on.
	Ordered bool
	// Ahead lists the groups of the lists that may yet run after Next, short of any timer.
	Ahead []ledger.Key
	// Groups has that of each of its lists, by the list's name.
	Groups map[string]ledger.Key
	// Last is its latest commit, and Refused the latest that is a refusal, or nil.
	Last, Refused *ledger.Commit
}

// Outcomes finds the commit of a move, or nil if there is none yet.
type Outcomes func(Move) (*ledger.Commit, error)

type walk struct {
	Stage
	chain    string
	timers   rules.Timers
	outcomes Outcomes
}

// Walk follows the chain that first began: forward through its steps until one is refused, and then
// back through the compensations of those before it. A refused compensation gets another round. A chain with a timer has none.
//
// Why all who walk agree: each move has one idempotency key, made of the chain, the list and the round. Its outcome,
// a refusal too, is the one commit under that key, and never changes. The next move depends only on the outcomes before it.
// So a walker that knows fewer commits stops earlier on the same path, and what it would run next is at worst a repeat.
func Walk(first *ledger.Commit, outcomes Outcomes) (_ Stage, err error) {
	w := &walk{Stage: Stage{Last: first, Ordered: true}, chain: first.Extra[commitfield.Chain], outcomes: outcomes}
	if err := json.Unmarshal([]byte(first.Extra[commitfield.Then]), &w.Groups); err != nil {
		return w.Stage, fmt.Errorf("the follow-ups of commit %d of %s are unreadable: %w", first.No, first.Group, err)
	}
	if w.timers, err = rules.TimersOf(first); err != nil {
		return w.Stage, err
	}
	step := 0
	for w.State = ledger.ChainPending; w.Refused == nil; {
		if step++; w.Groups[rules.ListName(step, false)] == "" {
			w.State = ledger.ChainDone
			return w.Stage, nil
		}
		list := rules.ListName(step, false)
		w.Ordered = w.Ordered && !w.timers[list].IsTimer()
		if found, err := w.take(list, 0); !found {
			w.Due = w.timers.Due(list, w.Last.Time)
			w.expect(step+1, w.findTimer(step)-1, false)
			w.expect(0, len(w.Groups), true)
			return w.Stage, err
		}
	}
	if w.timers != nil {
		if w.State = ledger.ChainStopped; w.Refused.Extra[commitfield.Refusal] == commitfield.Cancelled {
			w.State = ledger.ChainCancelled
		}
		return w.Stage, nil
	}
	for step--; step >= 0; step-- {
		list := rules.ListName(step, true)
		w.State = ledger.ChainCompensating
		for round := 0; w.Groups[list] != "" && (round == 0 || w.Last == w.Refused); round++ {
			if found, err := w.take(list, round); !found {
				w.expect(0, step-1, true)
				return w.Stage, err
			}
			w.State = ledger.ChainStuck
		}
	}
	w.State = ledger.ChainCompensated
	return w.Stage, nil
}

// findTimer returns the first step from this on that is one, or else a number past them all.
func (w *walk) findTimer(step int) int {
	for ; step <= len(w.Groups); step++ {
		if list := rules.ListName(step, false); w.timers[list].IsTimer() {
			w.Timer = w.move(list, 0)
			break
		}
	}
	return step
}

func (w *walk) move(list string, round int) Move {
	return Move{list, w.Groups[list], fmt.Sprintf("%sthen/%s/%s/%d", commitfield.ReservedPrefix, w.chain, list, round)}
}

// expect adds the steps from first to last, or their compensations, to what lies ahead.
func (w *walk) expect(first, last int, compensations bool) {
	for step := first; step <= last; step++ {
		if group := w.Groups[rules.ListName(step, compensations)]; group != "" {
			w.Ahead = append(w.Ahead, group)
		}
	}
}

// take moves past a move that has an outcome, and otherwise makes it the next.
func (w *walk) take(list string, round int) (found bool, _ error) {
	move := w.move(list, round)
	outcome, err := w.outcomes(move)
	if outcome == nil {
		w.Next = move
		return false, err
	}
	if w.Last = outcome; outcome.Extra[commitfield.Refusal] != "" {
		w.Refused = outcome
	}
	return true, nil
}
