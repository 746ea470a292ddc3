package ledger

import (
	"cmp"
	"errors"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/wire"
)

// GetOptions chooses which revision a read returns. The zero value is a strong
// read of the live one. At most one field may be set.
type GetOptions struct {
	// Rev asks for that revision, however it ended.
	Rev *int64
	// At asks for the revision that held at that time.
	At time.Time
	// MaxAge allows a cached answer that was true no longer ago than this.
	MaxAge time.Duration
	// Tentative is for a read whose revision a write is about to insist on. The answer is what the server would begin that
	// write from, which another server may have overtaken at any time. On Datastore the two then take one round trip less.
	Tentative bool
}

// Validate returns [ErrInvalid] for options that contradict each other or are negative.
func (o GetOptions) Validate() error {
	switch {
	case o.Rev != nil && !o.At.IsZero(), o.MaxAge != 0 && (o.Rev != nil || !o.At.IsZero()):
		return ErrInvalid.Errorf("give only one of rev, at and max_age")
	case o.Tentative && o != GetOptions{Tentative: true}:
		return ErrInvalid.Errorf("a tentative read takes none of rev, at and max_age")
	case o.Rev != nil && *o.Rev < 0, o.MaxAge < 0:
		return ErrInvalid.Errorf("rev and max_age may not be negative")
	}
	return nil
}

// ValidateKeys returns the refusal of a read of several keys, if it is bound to be refused.
func ValidateKeys(keys []Key) error {
	if len(keys) > MaxGetKeys {
		return ErrTooLarge.Errorf("a read takes at most %d keys", MaxGetKeys)
	}
	for i, key := range keys {
		if refusal, refused := errors.AsType[*Error](key.Validate()); refused {
			return ErrInvalid.Errorf("keys[%d]: %s", i, refusal.Detail)
		}
	}
	return nil
}

// ListOptions chooses a page of a collection.
type ListOptions struct {
	// Limit is the most records that the page holds. The default is [DefaultPageSize].
	Limit int
	// After is the Next of the page before.
	After Cursor
	// FromSeq starts a child collection's page at this number. It then covers Limit numbers, deleted or not.
	FromSeq int64
	// Descending lists from the last record to the first.
	Descending bool
	// At lists the records as they stood at that time, with no Count or Commit. One that has since been erased comes without its document.
	At time.Time
	// Fields, if set, keeps each document to these: names with commas between them, such as total,address.city.
	Fields string
}

// TreeOptions narrows a tree. The fields are those of [ListOptions].
type TreeOptions struct {
	At     time.Time
	Fields string
}

// HistoryOptions chooses a page of a key's revisions.
type HistoryOptions struct {
	// Limit defaults to [DefaultPageSize].
	Limit int
	// After is the Next of the page before.
	After Cursor
}

// Cursor says where the next page starts. It is empty, and null in JSON, on the last page.
type Cursor string

// MarshalJSON writes null for the empty cursor. A cursor never needs escaping.
func (c Cursor) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return []byte(`"` + c + `"`), nil
}

// CursorAfter returns the cursor of a root collection's page that ends with key.
func CursorAfter(key Key) Cursor {
	return Cursor(wire.Cursor(key.ID()))
}

// PageLimit returns the limit in force for one that a caller gave, where 0 is the default.
func PageLimit(limit int) (int, error) {
	if limit < 0 || limit > MaxPageSize {
		return 0, ErrInvalid.Errorf("a page's limit is 1 to %d, not %d", MaxPageSize, limit)
	}
	return cmp.Or(limit, DefaultPageSize), nil
}

// BadCursor is the error for an After that no page gave.
func BadCursor(cursor Cursor) *Error {
	return ErrInvalid.Errorf(`after=%.40q is not the "next" of an earlier page`, string(cursor))
}

// Page is part of a collection. It leaves out deleted records, so it may be
// short, or empty, and still have a Next.
type Page struct {
	Records []Record `json:"records"`
	// Count is the number of live records in the whole collection. For a root
	// collection it comes from the warehouse, or is nil.
	Count *int64 `json:"count"`
	Next  Cursor `json:"next"`
	// Commit is the group's commit of which a child collection's page is a snapshot.
	Commit *int64 `json:"commit,omitzero"`
}

// RecordPage is part of a run of records. In a search or an export it may be short, or empty, and still have a Next.
type RecordPage struct {
	Records []Record `json:"records"`
	Next    Cursor   `json:"next"`
	// Source is set in a search.
	Source Source `json:"source,omitzero"`
	// Commit is set in a strong search within one group. It is the group's last from before the search, for [Transaction.IfCommit].
	Commit *int64 `json:"commit,omitzero"`
}

// HistoryPage is part of a key's revisions, oldest first.
type HistoryPage = RecordPage

// Tree is the live records at and beneath a key, in key order, as of one commit. At a past time, that is the last which had changed any of them.
type Tree struct {
	Group   Key      `json:"group"`
	Commit  int64    `json:"commit"`
	Records []Record `json:"records"`
}

// MaxSpans bounds the Reads of a transaction.
const MaxSpans = 500

// Span is a part of a group that a caller has read.
type Span struct {
	// Path is a key, for it and all beneath it, or a child collection, for its own records.
	Path Key `json:"path"`
	// FromSeq and ThroughSeq keep a collection to those numbers. 0 leaves an end open.
	FromSeq    int64 `json:"from_seq,omitzero"`
	ThroughSeq int64 `json:"through_seq,omitzero"`
	// Count keeps a collection to its count, which only adding, deleting or reviving a record changes.
	Count bool `json:"count,omitzero"`
	// Find keeps the path to what a strong search under it matches. It is the search as it follows /v1/find/, such as Booking?gt.ends=…&sort=ends.
	Find string `json:"find,omitzero"`
	// Through is the last record that was read of that search, or empty if it was read to its end.
	Through Key `json:"through,omitzero"`
}
