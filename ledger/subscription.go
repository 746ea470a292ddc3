package ledger

import (
	"regexp"
	"time"
)

// MaxSubscriptions bounds those of a ledger.
const MaxSubscriptions = 1000

var subscriptionName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// ValidateSubscriptionName returns [ErrInvalid] for one that is misspelled.
func ValidateSubscriptionName(name string) error {
	if !subscriptionName.MatchString(name) {
		return ErrInvalid.Errorf("the subscription's name %.80q must be up to 100 letters, digits, dots, - and _, and start with a letter or a digit", name)
	}
	return nil
}

// SubscriptionSpec says which commits go where.
type SubscriptionSpec struct {
	// URL makes it a webhook. Consumer is set instead if a program takes the commits.
	URL      string `json:"url,omitzero"`
	Consumer bool   `json:"consumer,omitzero"`
	// Under and Kinds, if set, keep to some changes, as in [FeedOptions].
	Under Key      `json:"under,omitzero"`
	Kinds []string `json:"kinds,omitempty"`
	// From is where a new subscription starts: [Now], which is the default, [Start], or a cursor or a position of the feed.
	From Cursor `json:"from,omitzero"`
}

// Validate returns [ErrInvalid] for a spec that is misspelled. It leaves the URL and From to the replicator.
func (s SubscriptionSpec) Validate() error {
	if s.Consumer == (s.URL != "") {
		return ErrInvalid.Errorf(`a subscription needs either "url", or "consumer": true`)
	}
	return validateFilter(s.Under, s.Kinds)
}

// Start is the beginning of the feed.
const Start Cursor = "start"

// SubscriptionState says whether commits are being delivered.
type SubscriptionState string

// The states.
const (
	SubscriptionActive  SubscriptionState = "active"
	SubscriptionFailing SubscriptionState = "failing"
	SubscriptionPaused  SubscriptionState = "paused"
)

// Subscription is a named place in the feed, from which commits are delivered at least once, and in order within a group.
type Subscription struct {
	Name string `json:"name"`
	// URL is empty for a consumer.
	URL   string   `json:"url,omitzero"`
	Under Key      `json:"under,omitzero"`
	Kinds []string `json:"kinds,omitempty"`
	// Secret signs a webhook's requests. Only subscribing returns it.
	Secret string            `json:"secret,omitzero"`
	State  SubscriptionState `json:"state"`
	// Cursor is how far everything has been delivered, and LagSeconds how long what follows has waited.
	Cursor     Cursor           `json:"cursor"`
	LagSeconds float64          `json:"lag_seconds"`
	Failure    *DeliveryFailure `json:"failure,omitzero"`
}

// DeliveryFailure is the commit that a subscription cannot get past.
type DeliveryFailure struct {
	Group    Key       `json:"group"`
	Commit   int64     `json:"commit"`
	Error    string    `json:"error"`
	Attempts int       `json:"attempts"`
	RetryAt  time.Time `json:"retry_at"`
}

// SubscriptionAction is what an operator can do to a subscription.
type SubscriptionAction string

// The actions.
const (
	// Pause keeps every commit until Resume, which also ends a wait for the next attempt.
	Pause  SubscriptionAction = "pause"
	Resume SubscriptionAction = "resume"
	// Skip gives up the commit at which it is failing.
	Skip SubscriptionAction = "skip"
	// Replay moves it to another place in the feed.
	Replay SubscriptionAction = "replay"
)

// Steering is an action with what it needs.
type Steering struct {
	Action SubscriptionAction `json:"-"`
	// From is for Replay, and as in [SubscriptionSpec].
	From Cursor `json:"from,omitzero"`
	// Group and Commit, if set, make a Skip fail unless it is at that commit. It is then safe to repeat.
	Group  Key   `json:"group,omitzero"`
	Commit int64 `json:"commit,omitzero"`
}

// DeliveryReport is what a consumer tells its subscription. Consume makes these by itself.
// With no Lease it asks for a turn. With one it renews that or, with an Outcome, ends it.
type DeliveryReport struct {
	Lease ID `json:"lease,omitzero"`
	// Next, in place of a renewal, asks whether this commit may still be delivered.
	Next    Cursor           `json:"next,omitzero"`
	Outcome *DeliveryOutcome `json:"outcome,omitzero"`
}

// DeliveryOutcome is what came of a turn. Commits that it does not name are offered again.
type DeliveryOutcome struct {
	Delivered []Cursor `json:"delivered"`
	// Failed is the first that was refused, for the reason Error. The next turn waits at least RetryAfterSeconds or, with Pause, for an operator.
	Failed            Cursor  `json:"failed,omitzero"`
	Error             string  `json:"error,omitzero"`
	RetryAfterSeconds float64 `json:"retry_after_seconds,omitzero"`
	Pause             bool    `json:"pause,omitzero"`
}

// DeliveryTurn is the answer to a report. Its Lease is zero if the consumer has no turn, or must stop.
type DeliveryTurn struct {
	Lease   ID           `json:"lease,omitzero"`
	Commits []FeedCommit `json:"commits,omitempty"`
	// Erased has the keys whose documents in the report's Next must now be left out.
	Erased []Key `json:"erased,omitempty"`
	// Redacted has the paths of the fields that must now be left out of others.
	Redacted map[Key][]string `json:"redacted,omitempty"`
}
