package ledger

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

// End says how a revision ended. It is empty while the revision is live.
type End string

// The two ways in which a revision ends.
const (
	Superseded End = "superseded"
	Deleted    End = "deleted"
)

// Record is one revision of a key. The same key and revision mean the same
// content everywhere, forever: it can only end, or be erased, whole or in its personal fields.
type Record struct {
	Key Key `json:"key"`
	// Rev counts from 0.
	Rev int64 `json:"rev"`
	// Doc is a canonical JSON object.
	Doc json.RawMessage `json:"doc"`
	// Seq is the key's number in its collection, from 1. A root record has 0.
	Seq int64 `json:"seq"`
	// Commit is the number, within the group, of the commit that wrote this revision.
	Commit int64 `json:"commit"`
	// The revision holds for CreatedAt <= t < EndedAt.
	CreatedAt   time.Time `json:"created_at"`
	EndedAt     time.Time `json:"ended_at"`
	EndedCommit int64     `json:"ended_commit"`
	End         End       `json:"end"`
	// Erased means that the document is gone for good.
	Erased bool `json:"erased"`
	// Partial means that Doc has only the fields that were asked for.
	Partial bool `json:"partial"`
	// Attribution is that of the commit which wrote the revision, and DeletedBy that of the one which deleted it. Only a history has them.
	Attribution
	DeletedBy *Attribution `json:"deleted_by"`
}

// Attribution is an [Origin] as a record shows it.
type Attribution struct {
	Actor         string `json:"actor,omitzero"`
	OnBehalfOf    string `json:"on_behalf_of,omitzero"`
	Reason        string `json:"reason,omitzero"`
	CorrelationID string `json:"correlation_id,omitzero"`
	// Imported means that all this, and the time, is the word of an old history.
	Imported bool `json:"imported,omitzero"`
}

// Live reports whether the revision has not ended.
func (r Record) Live() bool { return r.End == "" }

// Clone returns a copy that does not share the document's bytes.
func (r Record) Clone() Record {
	r.Doc = bytes.Clone(r.Doc)
	return r
}

// LastCommit returns the number of the last commit that touched this revision.
func (r Record) LastCommit() int64 { return max(r.Commit, r.EndedCommit) }

// Fresher reports whether r is a strictly later state of its key than other:
// a higher revision wins, and at one revision erased beats ended, which beats live.
func (r Record) Fresher(other Record) bool {
	if r.Rev != other.Rev {
		return r.Rev > other.Rev
	}
	if r.Erased != other.Erased {
		return r.Erased
	}
	return !r.Live() && other.Live()
}

// Tag returns the text of the record's entity tag: 2, or 2-deleted.
func (r Record) Tag() string {
	if r.End == Deleted {
		return strconv.FormatInt(r.Rev, 10) + deletedSuffix
	}
	return strconv.FormatInt(r.Rev, 10)
}

// Gone returns [ErrErased] or [ErrDeleted] if that is the revision's fate, or else nil.
func (r Record) Gone() error {
	switch {
	case r.Erased:
		return ErrErased.Errorf("%s was erased", r.Key).About(r)
	case r.End == Deleted:
		return ErrDeleted.Errorf("%s was deleted at revision %d", r.Key, r.Rev).About(r)
	}
	return nil
}

// BeforeEnding returns the revision as it stood while it was live.
func (r Record) BeforeEnding() Record {
	r.EndedAt, r.EndedCommit, r.End = time.Time{}, 0, ""
	return r
}

// timeLayout has a fixed width, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000000Z"

// MarshalJSON writes null for a root record's seq and for a live revision's ending.
func (r Record) MarshalJSON() ([]byte, error) {
	var endedAt string
	if !r.Live() {
		endedAt = r.EndedAt.UTC().Format(timeLayout)
	}
	return jsonv2.Marshal(struct {
		Key         Key             `json:"key"`
		Rev         int64           `json:"rev"`
		Doc         json.RawMessage `json:"doc"`
		Seq         *int64          `json:"seq"`
		Commit      int64           `json:"commit"`
		CreatedAt   string          `json:"created_at"`
		EndedAt     *string         `json:"ended_at"`
		EndedCommit *int64          `json:"ended_commit"`
		End         *End            `json:"end"`
		Erased      bool            `json:"erased,omitzero"`
		Partial     bool            `json:"partial,omitzero"`
		Attribution
		DeletedBy *Attribution `json:"deleted_by,omitzero"`
	}{
		r.Key, r.Rev, r.Doc, orNull(r.Seq), r.Commit, r.CreatedAt.UTC().Format(timeLayout),
		orNull(endedAt), orNull(r.EndedCommit), orNull(r.End), r.Erased, r.Partial, r.Attribution, r.DeletedBy,
	})
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
