package ledger

import (
	"encoding/json"
	"strconv"
	"strings"
)

// OpKind names an operation.
type OpKind string

// The operations.
const (
	// Add writes revision 0. With Force it also revives a deleted key.
	Add OpKind = "add"
	// Update replaces a live record's document.
	Update OpKind = "update"
	// Put adds a record, revives it or replaces its document, and writes nothing if it is live with that document.
	// History shows it as an add or an update.
	Put OpKind = "put"
	// Patch is an update whose Doc is a JSON Merge Patch.
	Patch OpKind = "patch"
	// Delete ends a live revision, and adds none.
	Delete OpKind = "delete"
	// Undo writes the content of ToRev as a new revision, or takes back the last change.
	Undo OpKind = "undo"
	// Increment adds By to Field, exactly, unless that would pass Min or Max.
	Increment OpKind = "increment"
	// Check writes nothing. It needs a live record, or with Absent the lack of one.
	Check OpKind = "check"
	// Erase is how history shows an erasure. No transaction may ask for it.
	Erase OpKind = "erase"
	// Redact is how it shows an erasure of personal fields. It writes the record without them, and takes them out of every earlier revision.
	Redact OpKind = "redact"
)

// Op is one operation of a transaction.
type Op struct {
	Op OpKind `json:"op"`
	// Key may be a collection in an add, which then generates the id.
	Key Key `json:"key"`
	// Rev is required by update, patch, delete and undo.
	Rev   Match           `json:"rev,omitzero"`
	Doc   json.RawMessage `json:"doc,omitzero"`
	Force bool            `json:"force,omitzero"`
	ToRev *int64          `json:"to_rev,omitzero"`
	// OfRev makes an undo take back just what that revision changed, and keep later changes to other fields.
	OfRev *int64 `json:"of_rev,omitzero"`

	// Field is a name, or names joined by dots. A missing field counts as 0.
	Field string  `json:"field,omitzero"`
	By    Decimal `json:"by,omitzero"`
	Min   Decimal `json:"min,omitzero"`
	Max   Decimal `json:"max,omitzero"`

	// If is a guard: an object of fields that the live document must equal.
	// A null also matches a missing field.
	If json.RawMessage `json:"if,omitzero"`
	// Absent is a guard: the key must have no live record.
	Absent bool `json:"absent,omitzero"`
}

// Decimal is an exact number in JSON's syntax, such as "-1" or "0.10".
type Decimal string

// UnmarshalJSON takes a number, or a number in a string for JavaScript's sake.
// It is validated with its transaction.
func (d *Decimal) UnmarshalJSON(text []byte) error {
	if string(text) == "null" || strings.HasPrefix(string(text), `"`) {
		return json.Unmarshal(text, (*string)(d))
	}
	*d = Decimal(text)
	return nil
}

// Match says which revision an operation expects. The zero Match names none.
type Match struct {
	mode matchMode
	rev  int64
}

type matchMode uint8

const (
	matchNone matchMode = iota
	matchAnyLive
	matchNumber
	matchLive
	matchDeleted
)

const deletedSuffix = "-deleted"

// Rev matches revision n.
func Rev(n int64) Match { return Match{matchNumber, n} }

// AnyLive matches whichever revision is live.
func AnyLive() Match { return Match{mode: matchAnyLive} }

// Match matches this revision in this state, live or deleted. That matters to
// undo and check, the two operations that can apply to a deleted key.
func (r Record) Match() Match {
	if r.End == Deleted {
		return Match{matchDeleted, r.Rev}
	}
	return Match{matchLive, r.Rev}
}

// ParseMatch reads * or the text of an entity tag: 2, or 2-deleted.
func ParseMatch(tag string) (Match, error) {
	if tag == "*" {
		return AnyLive(), nil
	}
	number, deleted := strings.CutSuffix(tag, deletedSuffix)
	rev, err := strconv.ParseUint(number, 10, 63)
	switch {
	case err != nil:
		return Match{}, ErrInvalid.Errorf("%.40q is not a revision; expected 2, 2-deleted or *", tag)
	case deleted:
		return Match{matchDeleted, int64(rev)}, nil
	}
	return Match{matchLive, int64(rev)}, nil
}

// IsZero reports whether m names no revision.
func (m Match) IsZero() bool { return m.mode == matchNone }

func (m Match) String() string {
	switch m.mode {
	case matchNone:
		return ""
	case matchAnyLive:
		return "*"
	case matchDeleted:
		return strconv.FormatInt(m.rev, 10) + deletedSuffix
	default:
		return strconv.FormatInt(m.rev, 10)
	}
}

// Deleted reports whether m asks for a revision that stands deleted.
func (m Match) Deleted() bool { return m.mode == matchDeleted }

// Validate returns [ErrInvalid] for a negative revision.
func (m Match) Validate() error {
	if m.rev < 0 {
		return ErrInvalid.Errorf("a revision may not be negative")
	}
	return nil
}

// Matches reports whether r is a revision that m expects.
func (m Match) Matches(r Record) bool {
	switch m.mode {
	case matchNone:
		return true
	case matchAnyLive:
		return r.Live()
	case matchNumber:
		return r.Rev == m.rev
	default:
		return m == r.Match()
	}
}

// MarshalJSON writes a number for [Rev], and otherwise a string that [ParseMatch] reads.
func (m Match) MarshalJSON() ([]byte, error) {
	switch m.mode {
	case matchNone:
		return []byte("null"), nil
	case matchNumber:
		return []byte(m.String()), nil
	default:
		return json.Marshal(m.String())
	}
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (m *Match) UnmarshalJSON(text []byte) (err error) {
	if string(text) == "null" {
		*m = Match{}
		return nil
	}
	tag, quoted := strings.CutPrefix(string(text), `"`)
	*m, err = ParseMatch(strings.TrimSuffix(tag, `"`))
	if err == nil && !quoted {
		*m = Rev(m.rev)
	}
	return err
}
