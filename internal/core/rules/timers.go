package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	maxTimerYears = 100
	maxDelay      = maxTimerYears * 365 * 24 * time.Hour
)

// spellTimers returns a transaction's [commitfield.Timers], or "" if it has none.
func spellTimers(tx ledger.Transaction) (string, error) {
	if !slices.ContainsFunc(tx.Then, ledger.Step.IsTimer) {
		return "", nil
	}
	timers := canon.Object{}
	for i, step := range tx.Then {
		switch name := ListName(i+1, false); {
		case len(step.Compensate)+len(tx.Compensate) > 0:
			return "", ledger.ErrInvalid.Errorf(`a chain that has a timer takes no "compensate": a step that is refused just ends it`)
		case step.After != 0 && !step.At.IsZero():
			return "", ledger.ErrInvalid.Errorf(`then[%d] has both "after" and "at"`, i)
		case step.After < 0 || step.After > maxDelay:
			return "", ledger.ErrInvalid.Errorf(`then[%d]: "after" must be above zero, and at most %d years`, i, maxTimerYears)
		case step.After > 0:
			timers[name] = canon.Quote(step.After.String())
		case step.At.IsZero():
		case step.At.Unix() < 0 || step.At.UTC().Year() >= 9999:
			return "", ledger.ErrInvalid.Errorf(`then[%d]: "at" must be from 1970 on, and before 9999`, i)
		default:
			timers[name] = canon.Quote(step.At.UTC().Format(time.RFC3339Nano))
		}
	}
	return string(timers.Bytes()), nil
}

// Timers has the steps of a chain that wait, by their lists' names. It is nil for a chain that has none.
type Timers map[string]ledger.Step

// TimersOf reads those of the chain that a commit began.
func TimersOf(first *ledger.Commit) (Timers, error) {
	field, has := first.Extra[commitfield.Timers]
	if !has {
		return nil, nil
	}
	var spelled map[string]string
	err := json.Unmarshal([]byte(field), &spelled)
	timers := Timers{}
	for name, text := range spelled {
		if after, notAfter := time.ParseDuration(text); notAfter == nil {
			timers[name] = ledger.Step{After: after}
		} else if at, notAt := time.Parse(time.RFC3339Nano, text); notAt == nil {
			timers[name] = ledger.Step{At: at}
		} else {
			err = notAt
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the timers of commit %d of %s are unreadable: %w", first.No, first.Group, err)
	}
	return timers, nil
}

// Due returns when a list may run, given the time of the commit before it. It is zero for one that is no timer.
func (t Timers) Due(list string, last time.Time) time.Time {
	step := t[list]
	if step.After > 0 {
		step.At = last.Add(step.After)
	}
	return step.At.Add(time.Microsecond - 1).Truncate(time.Microsecond).UTC() // up, since stored times have no more
}
