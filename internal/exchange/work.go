package exchange

import (
	"context"
	"encoding/json"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Queue is a kind of work that waits in the warehouse.
type Queue string

// The queues.
const (
	FollowUps Queue = "followup"
	Timers    Queue = "timer"
	Requests  Queue = "request"
	Erasures  Queue = "erasure"
)

// Ticket names a row of the queue.
type Ticket struct {
	ID    string
	Group ledger.Key
}

// Item is a transaction that has been claimed.
type Item struct {
	Ticket
	Work rules.Work
	// Checked means that the schema applies to it.
	Checked bool
	// Followers are to be applied in order, each only once the one before has its outcome.
	Followers []Item
}

// Erasure is an erasing commit that has been claimed, so that its scrub is finished.
type Erasure struct {
	Ticket
	Commit int64
	Origin ledger.Origin
	Keys   []ledger.Key
	// Fields is nil if whole documents go.
	Fields rules.Fields
}

// Leftovers is what keeps an erasure from being done.
type Leftovers struct {
	// Notes quote what it covers, and must be erased.
	Notes []ledger.Key
	// Unpurged are erasures of notes, perhaps for its sake, whose groups must be purged.
	Unpurged []Ticket
}

// ErasedBelow returns how far a key's erasing commits reach.
type ErasedBelow func(ctx context.Context, key ledger.Key) (rules.Reach, error)

// Job is a SQL transaction that asked for changes, with the number of its requests in each state.
type Job struct {
	ID          string    `json:"job"`
	RequestedAt time.Time `json:"requested_at"`
	Actor       string    `json:"actor"`
	Reason      string    `json:"reason"`
	Requests    int64     `json:"requests"`
	Pending     int64     `json:"pending"`
	Applied     int64     `json:"applied"`
	Conflicts   int64     `json:"conflicts"`
	Refused     int64     `json:"refused"`
	State       JobState  `json:"state"`
	// DecidedBy approved or rejected it, and Rejection is why.
	DecidedBy string `json:"decided_by,omitzero"`
	Rejection string `json:"rejection,omitzero"`
	// Undoes is the job that it takes back, and UndoneBy the latest that takes it back.
	Undoes   string `json:"undoes,omitzero"`
	UndoneBy string `json:"undone_by,omitzero"`
	// Undone counts its applied requests that have been taken back, and Undoing those that are about to be.
	Undone  int64 `json:"undone,omitzero"`
	Undoing int64 `json:"undoing,omitzero"`
}

// JobQuery chooses jobs. Each field that is set narrows it.
type JobQuery struct {
	// Prefix is the start of an id, and Before the id of the job after the last that is wanted.
	Prefix, Before string
	// Awaiting keeps to those that await approval, and Unapplied to those with a conflict or a refusal.
	Awaiting, Unapplied bool
	Limit               int
}

// IsUndone reports whether all that the job applied has been taken back.
func (j Job) IsUndone() bool { return j.Applied > 0 && j.Undone == j.Applied }

// CanUndo reports whether it has ended, and left something to take back.
func (j Job) CanUndo() bool { return j.Pending == 0 && j.Applied > j.Undone+j.Undoing }

// Hold is a legal hold that is in force.
type Hold struct {
	Key           ledger.Key
	HeldAt        time.Time
	Actor, Reason string
}

// JobState is running, done, or one of these.
type JobState string

// The states of a job that has needed approval, and has not had it.
const (
	AwaitingApproval JobState = "awaiting_approval"
	Rejected         JobState = "rejected"
)

// JobChange is a field that a job asks to change. A value is nil where the field is absent.
type JobChange struct {
	Key  ledger.Key      `json:"key"`
	Op   ledger.OpKind   `json:"op"`
	Path string          `json:"path"`
	Old  json.RawMessage `json:"old_value,omitzero"`
	New  json.RawMessage `json:"new_value,omitzero"`
}

// Limit is the keys and collections that a SQL role is kept to. Exists is false once the role has been dropped or renamed.
type Limit struct {
	Role   string   `json:"role"`
	Under  []string `json:"under"`
	Exists bool     `json:"exists"`
}

// Finished counts the requests that have an outcome.
func (j Job) Finished() int64 { return j.Requests - j.Pending }

// Unapplied is a request that met a conflict, or was refused.
type Unapplied struct {
	Key   ledger.Key `json:"key"`
	State string     `json:"state"`
	Error string     `json:"error"`
}

// Chain is a row of daifuku.followups.
type Chain struct {
	ID            string            `json:"chain"`
	Group         ledger.Key        `json:"group"`
	Commit        int64             `json:"commit"`
	AskedAt       time.Time         `json:"asked_at"`
	State         ledger.ChainState `json:"state"`
	Step          string            `json:"step"`
	Attempts      int               `json:"attempts"`
	Error         string            `json:"error"`
	CorrelationID string            `json:"correlation_id"`
}

// NoRecord stands in for the revision of a key that has none.
const NoRecord = -1

// Counted is a collection with its number of live records, which a root collection lacks.
type Counted struct {
	Collection ledger.Collection
	Live       *int64
}
