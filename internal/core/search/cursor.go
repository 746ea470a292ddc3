package search

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// maxCursorValues keeps a cursor short enough for a URL.
const maxCursorValues = 1 << 10

// Mark is where a page ended. It is the same on both sides, so either can go on from the other's page.
type Mark struct {
	Key ledger.Key `json:"key"`
	// Values has one for each field of the order. If they are long, a cursor has Rev, the revision that holds them, instead.
	Values []jsontext.Value `json:"values,omitzero"`
	Rev    *int64           `json:"rev,omitzero"`
}

// MarkOf returns a record's place in an order.
func MarkOf(order []SortField, r ledger.Record) Mark {
	m := Mark{Key: r.Key}
	for _, f := range order {
		value := schema.ValueAt(r.Doc, f.Path)
		if value == nil {
			value = []byte(canon.Null)
		}
		m.Values = append(m.Values, value)
	}
	return m
}

// CursorAfter returns the Next of a page that ends with a record.
func CursorAfter(order []SortField, r ledger.Record) ledger.Cursor {
	if len(order) == 0 {
		return ledger.Cursor(wire.Cursor(r.Key))
	}
	m := MarkOf(order, r)
	if len(slices.Concat(m.Values...)) > maxCursorValues {
		m.Values, m.Rev = nil, &r.Rev
	}
	text, _ := json.Marshal(m) // a stored key and document are valid
	return ledger.Cursor(wire.Cursor(text))
}

// Revisions returns the document of a revision, or nil if it has none.
type Revisions func(key ledger.Key, rev int64) ([]byte, error)

// Resume returns the mark that a search's cursor stands for, which has no Key if there is no cursor.
// It reads only a revision that the search itself could show.
func Resume(order []SortField, o ledger.FindOptions, within []string, read Revisions) (m Mark, _ error) {
	text, err := wire.ReadCursor(o.After)
	if o.After == "" {
		return m, nil
	} else if m.Key = ledger.Key(text); err == nil && len(order) > 0 {
		if text, err = canon.Value(text, len(text)); err == nil {
			err = json.Unmarshal(text, &m)
		}
	}
	switch {
	case err != nil || m.Key.Validate() != nil:
	case m.Rev == nil && len(m.Values) == len(order) && !slices.ContainsFunc(m.Values, func(v jsontext.Value) bool { return len(v) == 0 }):
		return m, nil
	case m.Rev != nil && *m.Rev >= 0 && Reaches(o.Under, within, m.Key):
		doc, err := read(m.Key, *m.Rev)
		if err == nil && doc == nil {
			err = ledger.ErrInvalid.Errorf("the page before ended with %s, which has been erased or has not reached the warehouse; start the search again", m.Key)
		}
		return MarkOf(order, ledger.Record{Key: m.Key, Doc: doc}), err
	}
	return m, ledger.BadCursor(o.After)
}

// Reaches reports whether a key is under a path and, unless within is nil, under one of those too.
func Reaches(under ledger.Key, within []string, key ledger.Key) bool {
	return key.Within(under) && (within == nil || slices.ContainsFunc(within, func(path string) bool { return key.Within(ledger.Key(path)) }))
}
