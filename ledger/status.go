package ledger

import (
	"fmt"
	"strings"
	"time"
)

// Status says how far the warehouse is behind the front.
type Status struct {
	// Backlog counts the commits still in the outbox. 0 means that all is shipped.
	Backlog int64 `json:"backlog"`
	// LagSeconds is the age of the oldest of them.
	LagSeconds float64 `json:"lag_seconds"`
	// Partial means that the outbox was too long to read whole, so both figures are floors.
	Partial     bool         `json:"partial,omitzero"`
	Quarantined []Quarantine `json:"quarantined"`
	// Warehouse is "ok", "unavailable" if it does not answer or refuses the commits that wait, or "none"
	// on a server that was given none. Quarantined is known only when it is "ok".
	Warehouse string `json:"warehouse"`
	// Backfilling lists the kinds whose typed tables are still being filled after a schema change.
	Backfilling []string `json:"backfilling,omitempty"`
	// Indexes lists the sorted and unique lines that are still being built, or that records break.
	Indexes []IndexStatus `json:"indexes,omitempty"`
	// Queued is the work that waits in the warehouse to flow back to the front.
	Queued Queued `json:"queued,omitzero"`
	// Subscriptions is left out while none is paused or behind.
	Subscriptions Deliveries `json:"subscriptions,omitzero"`
	// Warnings say what needs a person, and why.
	Warnings []Warning `json:"warnings,omitempty"`
}

// Deliveries sums up the subscriptions.
type Deliveries struct {
	// Failing counts those whose last attempt failed, and Paused those that wait for an operator.
	Failing int64 `json:"failing"`
	Paused  int64 `json:"paused"`
	// LagSeconds is the longest of those that are not paused.
	LagSeconds float64 `json:"lag_seconds"`
}

// WarningKind sorts warnings by their remedy.
type WarningKind string

// The kinds of warning.
const (
	// WarnStalled means that shipping fails, as when the warehouse is down, read-only or full.
	WarnStalled WarningKind = "stalled"
	// WarnLocked means that commits wait while another session holds a lock in the warehouse.
	WarnLocked WarningKind = "locked"
	// WarnNoReplicator means that commits or queued work wait, and that nobody is there to take them.
	WarnNoReplicator WarningKind = "no_replicator"
	// WarnHeldBack means that groups wait for transactions that they share with a quarantined group.
	WarnHeldBack WarningKind = "held_back"
	// WarnBehind means that the backlog is old, though nothing fails.
	WarnBehind WarningKind = "behind"
	// WarnTypedRows means that history has records which the typed tables lack.
	WarnTypedRows WarningKind = "typed_rows"
	// WarnQueue means that follow-ups, changes asked in SQL or erasures fail.
	WarnQueue WarningKind = "queue"
	// WarnTrim means that the trims which a server was asked to run fail.
	WarnTrim WarningKind = "trim"
	// WarnSubscription means that a webhook or a consumer fails, or is far behind.
	WarnSubscription WarningKind = "subscription"
	// WarnLate means that a commit has joined daifuku.late_commits in the last day.
	WarnLate WarningKind = "late_commits"
	// WarnClock means that this server's clock is far from the store's or the warehouse's.
	WarnClock WarningKind = "clock"
	// WarnFuture means that a group is dated in the future.
	WarnFuture WarningKind = "future"
	// WarnNotUnique means that records break a unique line.
	WarnNotUnique WarningKind = "not_unique"
)

// WarningKinds lists them all.
func WarningKinds() []WarningKind {
	return []WarningKind{WarnStalled, WarnLocked, WarnNoReplicator, WarnBehind, WarnTypedRows, WarnQueue, WarnLate, WarnClock, WarnFuture, WarnNotUnique, WarnHeldBack, WarnTrim, WarnSubscription}
}

// Warning is something that keeps rows from SQL, or makes its answers wrong.
type Warning struct {
	Kind    WarningKind `json:"kind"`
	Problem string      `json:"problem"`
}

// Because makes a warning of this kind.
func (k WarningKind) Because(format string, args ...any) Warning {
	return Warning{Kind: k, Problem: strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")}
}

// Queued counts work that has no outcome in the warehouse yet.
type Queued struct {
	// FollowUps leaves out timers that are not due.
	FollowUps int64 `json:"followups"`
	// StuckFollowUps counts the chains that need a person: a compensation was refused, or five attempts have come to nothing.
	StuckFollowUps int64 `json:"stuck_followups"`
	// Requests counts the changes asked in SQL.
	Requests int64 `json:"change_requests"`
	Erasures int64 `json:"erasures"`
}

// Quarantine is a group that is not being shipped, because its history cannot be trusted or stored.
type Quarantine struct {
	Group   Key       `json:"group"`
	Commit  int64     `json:"commit"`
	Problem string    `json:"problem"`
	Since   time.Time `json:"since"`
}
