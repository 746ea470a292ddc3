package ledger

import (
	"encoding/json"
	"strings"
	"time"
)

// FeedOptions chooses a page of every group's commits, in the order in which the warehouse got them.
type FeedOptions struct {
	// After is the Next of the page before, the Cursor of a commit, a position in decimal, or [Now].
	After Cursor
	// Limit defaults to [DefaultPageSize].
	Limit int
	// Under, if set, keeps to the changes at and beneath a key or a collection.
	Under Key
	// Kind, if set, keeps to those of a kind, or of several with commas between them.
	Kind string
}

// Kinds returns each that Kind names.
func (o FeedOptions) Kinds() []string {
	if o.Kind == "" {
		return nil
	}
	return strings.Split(o.Kind, ",")
}

// Now is the present end of the feed.
const Now Cursor = "now"

// maxFeedKinds bounds what a filter costs for each change.
const maxFeedKinds = 100

// Validate returns [ErrInvalid] for a filter that is misspelled.
func (o FeedOptions) Validate() error { return validateFilter(o.Under, o.Kinds()) }

func validateFilter(under Key, kinds []string) error {
	if len(kinds) > maxFeedKinds {
		return ErrTooLarge.Errorf("there are more than the limit of %d kinds", maxFeedKinds)
	}
	for _, kind := range kinds {
		if err := validateKind(kind); err != nil {
			return err
		}
	}
	return validateUnder(under)
}

// FeedPage is part of the feed. The feed has no end, so Next is never empty. A page may be short, or empty.
type FeedPage struct {
	Commits []FeedCommit `json:"commits"`
	Next    Cursor       `json:"next"`
}

// FeedCommit is a commit with its documents.
type FeedCommit struct {
	// Cursor resumes the feed after this commit.
	Cursor        Cursor    `json:"cursor"`
	Position      int64     `json:"position"`
	Group         Key       `json:"group"`
	Commit        int64     `json:"commit"`
	Hash          Hash      `json:"hash"`
	CommittedAt   time.Time `json:"committed_at"`
	Actor         string    `json:"actor,omitzero"`
	OnBehalfOf    string    `json:"on_behalf_of,omitzero"`
	Reason        string    `json:"reason,omitzero"`
	CorrelationID string    `json:"correlation_id,omitzero"`
	// TransactionID is shared by the commits of a transaction across groups, which all have one Position.
	TransactionID string `json:"transaction_id,omitzero"`
	// ImportedAt is when a commit of an old history was loaded.
	ImportedAt time.Time    `json:"imported_at,omitzero"`
	Changes    []FeedChange `json:"changes"`
}

// FeedChange is what one operation did. It has no Doc if it wrote none, or if that was erased.
type FeedChange struct {
	Op     OpKind          `json:"op"`
	Key    Key             `json:"key"`
	Rev    int64           `json:"rev"`
	Seq    int64           `json:"seq,omitzero"`
	Doc    json.RawMessage `json:"doc,omitzero"`
	Erased bool            `json:"erased,omitzero"`
	// Fields are the paths, such as address.street, that a [Redact] takes out of the key's earlier revisions.
	Fields []string `json:"fields,omitzero"`
}

// ChangesOptions chooses a page of one group's commits.
type ChangesOptions struct {
	// Since is the number of the last commit that the caller has.
	Since int64
	// Limit defaults to [DefaultPageSize].
	Limit int
	// State asks for the group's records in place of its commits, so that a new copy need not read its history.
	// They are as of the last commit or, if At is set, of one that is no later. After is the Next of the state's page before.
	State bool
	At    time.Time
	After Cursor
}

// GroupState is a page of the last revision of each of a group's keys as of one commit, deleted ones too.
type GroupState struct {
	Commit      int64     `json:"commit"`
	Hash        Hash      `json:"hash"`
	CommittedAt time.Time `json:"committed_at,omitzero"`
	Records     []Record  `json:"records"`
	// Next is empty on the last page. The copy then goes on with the changes since Commit.
	Next Cursor `json:"next"`
}

// ChangesPage is what a copy of a group has missed, oldest first.
type ChangesPage struct {
	LedgerID ID    `json:"ledger_id"`
	Epoch    int64 `json:"epoch"`
	// SinceHash is that of the commit Since: zero for 0, and nil if there is no such commit. If the caller
	// holds another, the ledger has been restored without that commit, and the caller must start again from 0.
	SinceHash *Hash         `json:"since_hash"`
	Commits   []GroupCommit `json:"commits"`
	// Next is the Since of the next page, or nil if this one reaches the group's last commit.
	Next *int64 `json:"next"`
	// State is set if it was asked for. The page then has no commits.
	State *GroupState `json:"state,omitzero"`
}

// GroupCommit is a commit with its documents, as a copy of its group needs it.
type GroupCommit struct {
	Commit        int64     `json:"commit"`
	Hash          Hash      `json:"hash"`
	CommittedAt   time.Time `json:"committed_at"`
	Actor         string    `json:"actor,omitzero"`
	OnBehalfOf    string    `json:"on_behalf_of,omitzero"`
	Reason        string    `json:"reason,omitzero"`
	CorrelationID string    `json:"correlation_id,omitzero"`
	// TransactionID marks this group's part of a transaction across groups.
	TransactionID string `json:"transaction_id,omitzero"`
	// ImportedAt is when a commit of an old history was loaded.
	ImportedAt time.Time `json:"imported_at,omitzero"`
	// IdempotencyKey lets a writer know its own commit.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	// Erases is the key that an erasure was asked for. With Subtree it covers all beneath it.
	Erases  Key          `json:"erases,omitzero"`
	Subtree bool         `json:"subtree,omitzero"`
	Changes []FeedChange `json:"changes"`
}
