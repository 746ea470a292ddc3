package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Columns names the columns of a history that say when, by whom and why. All but At may be empty.
type Columns struct {
	At, Deleted, Actor, Reason string
	// Doc holds the whole document as JSON. Without it the other columns are the fields.
	Doc string
}

func (c *Columns) names() []string {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc([]string{c.At, c.Deleted, c.Actor, c.Reason, c.Doc}, func(name string) bool { return name == "" })
}

var errNoTimes = errors.New("name the column that holds each row's time, with --at-column")

// stamp is what a row of a history has besides its key and its document, as the file spells it.
type stamp struct {
	at, deleted string
	ledger.Origin
}

func (c *Columns) stamp(text func(column string) string) stamp {
	return stamp{text(c.At), text(c.Deleted), ledger.Origin{Actor: text(c.Actor), Reason: text(c.Reason)}}
}

var timeField, boolField = &schema.Field{Type: schema.Time}, &schema.Field{Type: schema.Bool}

// verbs are how audit tables and event logs name an operation, and whether that deletes.
var verbs = map[string]bool{
	"d": true, "delete": true, "deleted": true, "destroy": true, "-": true,
	"i": false, "insert": false, "c": false, "create": false, "created": false, "r": false, "+": false, "u": false, "update": false, "updated": false, "~": false,
}

func (s stamp) read(cells *cell.Reader) (change ledger.PastChange, _ error) {
	change = ledger.PastChange{Actor: s.Actor, OnBehalfOf: s.OnBehalfOf, Reason: s.Reason, CorrelationID: s.CorrelationID}
	at, err := cells.Read(timeField, s.at)
	if err != nil {
		return change, fmt.Errorf("its time %w", err)
	} else if at == nil {
		return change, errors.New("it has no time")
	} else if change.At, err = time.Parse(time.RFC3339, canon.Text(at)); err != nil {
		return change, fmt.Errorf("its time is %.60q, and not one such as 2026-01-31T09:00:00Z", s.at)
	}
	deleted, known := verbs[strings.ToLower(strings.TrimSpace(s.deleted))]
	if truth, _ := cells.Read(boolField, s.deleted); !known && canon.IsString(truth) {
		return change, fmt.Errorf("%.60q does not say whether the row is a delete; write true or false, or insert, update or delete", s.deleted)
	} else if change.Deleted = deleted; string(truth) == "true" {
		change.Deleted = true
	}
	return change, nil
}

// plainText is what a JSON value would be in a cell.
func plainText(value []byte) string {
	if canon.IsString(value) {
		return canon.Text(value)
	} else if string(value) == canon.Null {
		return ""
	}
	return string(value)
}

var pastMembers = []string{"key", "at", "doc", "deleted", "actor", "on_behalf_of", "reason", "correlation_id"}

// parsePastLine reads a line as export --history writes it.
func parsePastLine(fields canon.Object) (l line, err error) {
	for name := range maps.Keys(fields) {
		if !slices.Contains(pastMembers, name) {
			return l, fmt.Errorf("%.60q is none of %s; for bare documents, give --key", name, strings.Join(pastMembers, ", "))
		}
	}
	text := func(name string) string { return plainText(fields[name]) }
	l.key = ledger.Key(text("key"))
	l.stamp = stamp{text("at"), text("deleted"), ledger.Origin{Actor: text("actor"), OnBehalfOf: text("on_behalf_of"), Reason: text("reason"), CorrelationID: text("correlation_id")}}
	l.doc, err = wholeDoc(text("doc"))
	return l, cmp.Or(l.key.Validate(), err)
}

// Past yields the rows of a history, and rejects those that cannot be read. History must be set.
func (im *Importer) Past(name string, content io.Reader) iter.Seq2[ledger.PastChange, error] {
	return func(yield func(ledger.PastChange, error) bool) {
		for r, err := range im.readRows(File{name, content}) {
			if r.file = name; err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			} else if fault := im.unreadable(r); fault != nil {
				if err = im.reject(r, fault); err == nil {
					continue
				}
			}
			r.past.Key, r.past.Doc, r.past.Source, r.past.Line = r.key, r.doc, name, r.line
			if !yield(r.past, err) || err != nil {
				return
			}
		}
	}
}

// RejectPast rejects a row that could be read, but that the ledger cannot take.
func (im *Importer) RejectPast(change ledger.PastChange, fault error) error {
	text, _ := json.Marshal(change) // the line is named in any case
	return im.reject(row{place: place{change.Source, change.Line}, text: string(text)}, fault)
}

// wholeDoc reads the text of a column of documents. It is nil if that holds none.
func wholeDoc(text string) ([]byte, error) {
	if text = strings.TrimSpace(text); text == "" || text == `\N` || strings.EqualFold(text, canon.Null) {
		return nil, nil
	}
	return ledger.Canonical([]byte(text))
}
