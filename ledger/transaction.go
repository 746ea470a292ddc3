package ledger

import "cmp"

// Transaction is a list of operations, all or nothing.
type Transaction struct {
	Ops []Op
	// AcrossGroups lets Ops be in up to [MaxGroups] entity groups. Without it they must be in one.
	AcrossGroups bool
	// IfCommit, if set, requires the group's last commit to have this number; 0 for a new group.
	IfCommit *int64
	// IfCommits is IfCommit for a transaction across groups, and may name any of the groups of Ops.
	IfCommits map[Key]int64
	// Reads narrows either: later commits of a group are then allowed, unless they changed one of its spans.
	Reads []Span
	Origin
	// IdempotencyKey makes a repeat return the first result. Its scope is the
	// actor and the group, or the least of those that are written. It lasts for ever, unless the operator has keys expire.
	IdempotencyKey string
	// Then is a chain of follow-ups, stored with the commit. Each runs once, in order. If one is
	// refused, the Compensate lists of those before it run in reverse, and this transaction's last.
	Then       []Step
	Compensate []Op
}

// Result is the answer to a transaction.
type Result struct {
	// Group is the transaction's or, if it has several, the least that it asks to write.
	Group Key `json:"group"`
	// Commit and Hash name that group's new commit or, if nothing was written, its last.
	Commit int64 `json:"commit"`
	Hash   Hash  `json:"hash"`
	// Commits is nil without AcrossGroups. It has the new commit of each group that was written, in key order.
	Commits []Part `json:"commits,omitzero"`
	// TransactionID is what they have in SQL and in the feed. It is empty if there was only one group.
	TransactionID string `json:"transaction_id,omitzero"`
	// Records has one entry an operation: the record as that operation left it,
	// or nil for a check that a key is absent.
	Records []*Record `json:"records"`
	// FollowUps is nil unless the transaction had any.
	FollowUps *FollowUps `json:"followups,omitzero"`
	// Replayed means that an earlier request under the idempotency key made the commit. Over HTTP it
	// is a header, so that a repeat's body is the same as the first.
	Replayed bool `json:"-"`
}

// Outcome is what came of one transaction of a batch: what Commit would have returned for it.
type Outcome struct {
	Result
	Err error
}

// Part is the commit that a transaction made in one of its groups.
type Part struct {
	Group  Key   `json:"group"`
	Commit int64 `json:"commit"`
	Hash   Hash  `json:"hash"`
}

// ValidateOrigin returns [ErrInvalid] for text that is too long, or that the warehouse could not hold.
func (o Origin) ValidateOrigin() error {
	return cmp.Or(
		checkText("the actor", o.Actor, MaxNameBytes),
		checkText("on-behalf-of", o.OnBehalfOf, MaxNameBytes),
		checkText("the reason", o.Reason, MaxReasonBytes),
		checkText("the correlation id", o.CorrelationID, MaxNameBytes),
	)
}
