package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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

// MarshalJSON writes null for a root record's seq and for a live revision's ending.
// It spells the members out, and so spares reflection, since every reply and export is made of records.
func (r Record) MarshalJSON() ([]byte, error) {
	out := make([]byte, 0, 192+len(r.Key)+len(r.Doc))
	out, badKey := jsontext.AppendQuote(append(out, `{"key":`...), r.Key)
	out = strconv.AppendInt(append(out, `,"rev":`...), r.Rev, 10)
	out, badDoc := appendDoc(append(out, `,"doc":`...), r.Doc)
	out = appendOrNull(append(out, `,"seq":`...), r.Seq)
	out = strconv.AppendInt(append(out, `,"commit":`...), r.Commit, 10)
	out = appendTime(append(out, `,"created_at":`...), r.CreatedAt)
	var badEnd error
	if r.Live() {
		out = append(appendOrNull(append(out, `,"ended_at":null,"ended_commit":`...), r.EndedCommit), `,"end":null`...)
	} else {
		out = appendTime(append(out, `,"ended_at":`...), r.EndedAt)
		out = appendOrNull(append(out, `,"ended_commit":`...), r.EndedCommit)
		out, badEnd = jsontext.AppendQuote(append(out, `,"end":`...), r.End)
	}
	if err := cmp.Or(badKey, badDoc, badEnd); err != nil {
		return nil, err
	} else if rare := (rareMembers{r.Erased, r.Partial, r.Attribution, r.DeletedBy}); rare != (rareMembers{}) {
		rest, err := jsonv2.Marshal(rare)
		return append(append(out, ','), bytes.TrimPrefix(rest, []byte("{"))...), err
	}
	return append(out, '}'), nil
}

// rareMembers are left out unless they are set.
type rareMembers struct {
	Erased  bool `json:"erased,omitzero"`
	Partial bool `json:"partial,omitzero"`
	Attribution
	DeletedBy *Attribution `json:"deleted_by,omitzero"`
}

func appendDoc(out, doc []byte) ([]byte, error) {
	if doc == nil {
		return append(out, "null"...), nil
	}
	return jsontext.AppendFormat(out, doc)
}

func appendOrNull(out []byte, n int64) []byte {
	if n == 0 {
		return append(out, "null"...)
	}
	return strconv.AppendInt(out, n, 10)
}

// appendTime always gives six decimals, so that times sort as text. Only a layout of the standard library's own is formatted without being parsed.
func appendTime(out []byte, t time.Time) []byte {
	out = t.UTC().AppendFormat(append(out, '"'), time.RFC3339)
	point := len(out) - len("Z")
	out = strconv.AppendInt(out[:point], 1e6+int64(t.Nanosecond()/1e3), 10)
	out[point] = '.'
	return append(out, `Z"`...)
}
