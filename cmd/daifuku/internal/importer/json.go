package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// jsonFile turns one file's objects into records.
type jsonFile struct {
	*Importer
	cells cell.Reader
	keys  *keyMaker
}

func (im *Importer) readJSON(in *input) rows {
	if im.History != nil && im.Template != nil && im.History.At == "" {
		return failed(errNoTimes)
	} else if im.Template == nil && len(im.History.names()) > 0 {
		return failed(errors.New("the flags that name columns go with --key; without it a line has the members key, at, doc or deleted, actor and reason"))
	}
	objects := lines
	if spansLines(in.head) {
		objects = jsonValues
	}
	f := &jsonFile{Importer: im, cells: cell.Reader{Locale: im.Locale, Style: cell.Style{PointIsUsual: true}}}
	f.keys, f.cells.Survey = im.Template.maker(im.Schema, &f.cells), func() { f.learn(objects(in.text(looking))) }
	return func(yield func(row, error) bool) {
		number := 0
		for r, err := range objects(in.text(importing)) {
			if number++; err == nil && r.fault == nil {
				r.fault = f.fill(&r, number)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// learn passes over bad rows, which are named when they are read.
func (f *jsonFile) learn(objects rows) {
	for r, unread := range objects {
		if unread != nil {
			return
		} else if l, err := f.parseLine([]byte(r.text), 1, f.keys.asTyped()); err == nil {
			f.cells.Learn(timeField, l.at)
			_, _ = f.retype(l.key, l.doc, func(field *schema.Field, text string) ([]byte, error) {
				f.cells.Learn(field, text)
				return nil, nil
			})
		}
	}
}

// line is an object of JSON taken apart, with its values still as the file spells them.
type line struct {
	key ledger.Key
	doc []byte
	stamp
}

func (f *jsonFile) fill(r *row, number int) error {
	l, err := f.parseLine([]byte(r.text), number, f.keys)
	if r.key, r.fromCells = l.key, f.keys != nil; err == nil && f.History != nil {
		r.past, err = l.read(&f.cells)
	}
	// An audit table often has the last document beside a delete.
	if err == nil && !r.past.Deleted {
		r.doc, err = f.retype(l.key, l.doc, f.cells.Read)
	}
	return err
}

func (im *Importer) parseLine(text []byte, number int, keys *keyMaker) (l line, err error) {
	if !utf8.Valid(text) {
		return l, fmt.Errorf("the line %w", errNotUTF8)
	} else if im.Template != nil {
		return im.parseBareDoc(text, number, keys)
	}
	fields, err := canon.Split(text)
	switch {
	case err != nil:
		return l, fmt.Errorf("not one JSON object: %w", err)
	case im.History != nil:
		return parsePastLine(fields)
	case fields["at"] != nil && canon.IsString(fields["key"]):
		return l, errors.New(`expected {"key": "…", "doc": {…}} and nothing more; for a history, give --history, and for bare documents, --key`)
	case len(fields) != 2 || !canon.IsString(fields["key"]) || fields["doc"] == nil:
		return l, errors.New(`expected {"key": "…", "doc": {…}} and nothing more; for bare documents, give --key`)
	}
	l.key = ledger.Key(canon.Text(fields["key"]))
	if err := l.key.Validate(); err != nil {
		return l, err
	}
	l.doc, err = ledger.Canonical(fields["doc"])
	return l, err
}

// parseBareDoc moves the template's fields from the document to the key. One that the schema has stays as well.
func (im *Importer) parseBareDoc(text []byte, number int, keys *keyMaker) (l line, _ error) {
	doc, err := ledger.Canonical(text)
	if err != nil {
		return l, err
	}
	fields := canon.Members(withoutMongoWrappers(doc))
	key, err := keys.key(number, func(field string) string {
		switch value := fields[field]; {
		case canon.IsString(value):
			return canon.Text(value)
		case canon.IsNumber(value):
			return strings.TrimSuffix(string(value), ".0") // as a column of floats writes whole ids
		}
		return ""
	})
	var whole []byte
	if l.key = key; im.History != nil {
		l.stamp, whole = im.History.stamp(func(name string) string { return plainText(fields[name]) }), fields[im.History.Doc]
	}
	for _, field := range im.Template.fields {
		if im.Schema == nil || im.Schema.Kind(key.Kind()) == nil || im.Schema.Kind(key.Kind()).Lookup(field) == nil {
			delete(fields, field)
		}
	}
	for _, field := range slices.Concat(im.Ignore, im.History.names()) {
		delete(fields, field)
	}
	if l.doc = fields.Bytes(); im.History != nil && im.History.Doc != "" && err == nil {
		l.doc, err = wholeDoc(plainText(whole))
	}
	return l, err
}
