package ledger

import (
	"encoding/json"
	"time"
)

// Step is a follow-up: operations on any one group, run after those before it have been.
type Step struct {
	Ops []Op `json:"ops"`
	// Compensate runs if a later step is refused.
	Compensate []Op `json:"compensate,omitzero"`
	// After or At makes the step a timer. It runs no sooner than that long after the commit
	// before it, or than that time. A chain that has a timer takes no Compensate.
	After time.Duration `json:"-"`
	At    time.Time     `json:"at,omitzero"`
}

// IsTimer reports whether the step has an After or an At.
func (s Step) IsTimer() bool { return s.After != 0 || !s.At.IsZero() }

// MarshalJSON spells After as text, such as "15m0s".
func (s Step) MarshalJSON() ([]byte, error) {
	type fields Step
	spelled := struct {
		fields
		After string `json:"after,omitzero"`
	}{fields: fields(s)}
	if s.After != 0 {
		spelled.After = s.After.String()
	}
	return json.Marshal(spelled)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (s *Step) UnmarshalJSON(text []byte) error {
	type fields Step
	spelled := struct {
		*fields
		After string `json:"after"`
	}{fields: (*fields)(s)}
	err := json.Unmarshal(text, &spelled)
	if err == nil && spelled.After != "" {
		s.After, err = time.ParseDuration(spelled.After)
	}
	return err
}

// ChainState says how far a chain of follow-ups has come.
type ChainState string

// The states of a chain. One without a timer ends as ChainDone or ChainCompensated.
const (
	ChainPending      ChainState = "pending"
	ChainDone         ChainState = "done"
	ChainCompensating ChainState = "compensating"
	ChainCompensated  ChainState = "compensated"
	// ChainStuck means that a compensation was refused. It waits for a person.
	ChainStuck ChainState = "stuck"
	// ChainStopped means that the chain has a timer, and that a step was refused, as when its guard no longer held. Nothing was taken back.
	ChainStopped ChainState = "stopped"
	// ChainCancelled means that its timer was.
	ChainCancelled ChainState = "cancelled"
)

// FollowUps is where a transaction's follow-ups stand.
type FollowUps struct {
	ID    ID         `json:"id"`
	State ChainState `json:"state"`
	// DueAt is set while the next step is a timer.
	DueAt time.Time `json:"due_at,omitzero"`
	// Refusal is the last that a step or a compensation met.
	Refusal *Error `json:"refusal,omitzero"`
	// Warning is set if the front has seen that no replicator is there to run them.
	Warning string `json:"warning,omitzero"`
}

// Ended reports whether nothing of the chain is left to run.
func (f FollowUps) Ended() bool {
	return f.State == ChainDone || f.State == ChainCompensated || f.State == ChainStopped || f.State == ChainCancelled
}

// Timer is a chain whose next step is one. Group and Commit are those of the transaction that set it.
type Timer struct {
	Group  Key       `json:"group"`
	Commit int64     `json:"commit"`
	DueAt  time.Time `json:"due_at"`
	// Chain is the id of the follow-ups, and Step counts from 1.
	Chain         ID     `json:"chain"`
	Step          int    `json:"step"`
	Actor         string `json:"actor,omitzero"`
	Reason        string `json:"reason,omitzero"`
	CorrelationID string `json:"correlation_id,omitzero"`
}

// TimerOptions chooses a page of the timers that wait, soonest first.
type TimerOptions struct {
	// Under, if set, is the group whose transactions set them.
	Under Key
	After Cursor
	// Limit defaults to [DefaultPageSize].
	Limit int
}

// TimerPage is part of that list. Next is empty on the last.
type TimerPage struct {
	Timers []Timer `json:"timers"`
	Next   Cursor  `json:"next"`
}
