// Package httpwire is what the HTTP server and its client must agree on.
package httpwire

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/text/age"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// The headers of a write. All but IdempotencyKey are percent-encoded UTF-8.
const (
	IdempotencyKey = "Idempotency-Key"
	Actor          = "Daifuku-Actor"
	Reason         = "Daifuku-Reason"
	CorrelationID  = "Daifuku-Correlation-Id"
)

// Replayed is "true" in the reply to a repeat under an idempotency key.
const Replayed = "Idempotent-Replayed"

// The values of ?wait=.
const (
	WaitWarehouse = "warehouse"
	WaitFollowUps = "followups"
)

// EscapePath spells a key or a collection for a URL: each id is one segment, percent-encoded once.
func EscapePath(key ledger.Key) string {
	segments := strings.Split(string(key), "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(ledger.UnescapeID(segment))
	}
	return strings.Join(segments, "/")
}

// UnescapePath is the inverse of EscapePath. It does not validate the key.
func UnescapePath(escaped string) (ledger.Key, error) {
	segments := strings.Split(escaped, "/")
	for i, segment := range segments {
		id, err := url.PathUnescape(segment)
		if err != nil {
			return "", ledger.ErrInvalid.Errorf("the path has bad percent-encoding: %v", err)
		}
		segments[i] = ledger.EscapeID(id)
	}
	return ledger.Key(strings.Join(segments, "/")), nil
}

// JSONLines is the media type of a stream of events.
const JSONLines = "application/jsonl"

// VerifyEvent is one line from /v1/verify. The last has Result, and Error too if the check could not finish.
type VerifyEvent struct {
	Progress *ledger.Progress     `json:"progress,omitzero"`
	Fault    *ledger.Fault        `json:"fault,omitzero"`
	Result   *ledger.Verification `json:"result,omitzero"`
	Error    string               `json:"error,omitzero"`
}

// Trim is the body of POST /v1/trim.
type Trim struct {
	Before   time.Time `json:"before"`
	KeepKeys age.Age   `json:"keep_keys,omitzero"`
	Force    bool      `json:"force,omitzero"`
	DryRun   bool      `json:"dry_run,omitzero"`
}

// TrimEvent is one line from /v1/trim, for a caller who accepts [JSONLines]. The last has Result, and Error too if the trim could not finish.
type TrimEvent struct {
	Progress *ledger.Progress `json:"progress,omitzero"`
	Result   *ledger.Trimmed  `json:"result,omitzero"`
	Error    *ledger.Error    `json:"error,omitzero"`
}

// Backup is the body of POST /v1/backups, and the reply.
type Backup struct {
	At time.Time `json:"at"`
}

// Gotten is the reply from POST /v1/get.
type Gotten struct {
	Records []*ledger.Record `json:"records"`
}

// Schema is the body of PUT /v1/schema, and the reply from a GET.
type Schema struct {
	Source string `json:"source"`
}

// Tasks is the reply from GET /v1/tasks.
type Tasks struct {
	Tasks []ledger.TaskStatus `json:"tasks"`
}

// Subscriptions is the reply from GET /v1/subscriptions.
type Subscriptions struct {
	Subscriptions []ledger.Subscription `json:"subscriptions"`
}

// StatusOf has the HTTP status of each code.
var StatusOf = map[ledger.Code]int{
	ledger.ErrInvalid: 400, ledger.ErrCrossGroup: 400,
	ledger.ErrUnauthenticated: 401, ledger.ErrForbidden: 403,
	ledger.ErrNotFound: 404, ledger.ErrDeleted: 410, ledger.ErrErased: 410,
	ledger.ErrExists: 409, ledger.ErrHeld: 409, ledger.ErrNotUnique: 409, ledger.ErrGuardFailed: 409, ledger.ErrIdempotencyMismatch: 409,
	ledger.ErrRevisionMismatch: 412, ledger.ErrRevisionRequired: 428, ledger.ErrTooLarge: 413, ledger.ErrSchemaViolation: 422,
	ledger.ErrUnavailable: 503, ledger.ErrOutcomeUnknown: 503,
}

// WithoutDetails is for a caller who reaches only some keys, since a warning may name any.
func WithoutDetails(warnings []ledger.Warning) (bare []ledger.Warning) {
	for _, w := range warnings {
		bare = append(bare, w.Kind.Because("a token that reaches every key sees the cause"))
	}
	return bare
}

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	*ledger.Error
}

// NewProblem words a refusal under an HTTP status.
func NewProblem(status int, refusal *ledger.Error) *Problem {
	return &Problem{"about:blank", http.StatusText(status), status, refusal}
}
