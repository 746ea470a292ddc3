package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

func (im *Importer) readJSONLines(in io.Reader, head []byte) rows {
	cells := cell.Reader{Locale: im.Locale, PointIsUsual: true}
	if im.History != nil && im.Template != nil && im.History.At == "" {
		return failed(errNoTimes)
	} else if im.Template == nil && len(im.History.names()) > 0 {
		return failed(errors.New("the flags that name columns go with --key; without it a line has the members key, at, doc or deleted, actor and reason"))
	}
	for text := range bytes.Lines(head) {
		// A bad line is named when it is read.
		if l, err := im.parseLine(text); err == nil {
			cells.Learn(timeField, l.at)
			_, _ = im.retype(l.key, l.doc, func(f *schema.Field, text string) ([]byte, error) {
				cells.Learn(f, text)
				return nil, nil
			})
		}
	}
	return func(yield func(row, error) bool) {
		lines := bufio.NewReader(in)
		var text []byte
		for n := 1; ; n++ {
			var err error
			if text, err = readLine(lines, text[:0]); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(row{}, err)
				return
			}
			r := row{place: place{line: n}}
			switch {
			case len(text) > maxRowBytes:
				r.text, r.fault = startOf(text), errRowTooLong
			case len(bytes.TrimSpace(text)) == 0:
				continue
			default:
				r.text = string(text)
				r.fault = im.fill(&r, text, &cells)
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

// line is a line of JSON taken apart, with its values still as the file spells them.
type line struct {
	key ledger.Key
	doc []byte
	stamp
}

func (im *Importer) fill(r *row, text []byte, cells *cell.Reader) error {
	l, err := im.parseLine(text)
	if r.key = l.key; err == nil && im.History != nil {
		r.past, err = l.read(cells)
	}
	// An audit table often has the last document beside a delete.
	if err == nil && !r.past.Deleted {
		r.doc, err = im.retype(l.key, l.doc, cells.Read)
	}
	return err
}

func (im *Importer) parseLine(text []byte) (l line, err error) {
	if !utf8.Valid(text) {
		return l, fmt.Errorf("the line %w", errNotUTF8)
	} else if im.Template != nil {
		return im.parseBareDoc(text)
	}
	fields, err := canon.Split(text)
	switch {
	case err != nil:
		return l, fmt.Errorf("not one JSON object on one line: %w", err)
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
func (im *Importer) parseBareDoc(text []byte) (l line, _ error) {
	doc, err := ledger.Canonical(text)
	if err != nil {
		return l, err
	}
	fields := canon.Members(doc)
	key, err := im.Template.key(func(field string) string {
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

// spelt holds the types that JSON has no one way to write, and which a string may therefore spell as a cell does.
var spelt = []schema.Type{schema.Int, schema.Decimal, schema.Float, schema.Bool, schema.Date, schema.Time, schema.Enum}

// retyper returns what a string stands for, or nil if it holds no value.
type retyper func(f *schema.Field, text string) ([]byte, error)

// retype passes a document's strings that stand for another type through read. In a
// line of {"key", "doc"} it leaves alone those that the schema accepts, so that an export comes back unchanged.
func (im *Importer) retype(key ledger.Key, doc []byte, read retyper) ([]byte, error) {
	if doc == nil || im.Schema == nil || im.Schema.Kind(key.Kind()) == nil {
		return doc, nil
	}
	return retypeObject(im.Schema.Kind(key.Kind()).Fields, doc, func(f *schema.Field, text string) ([]byte, error) {
		if value := canon.Quote(text); im.Template == nil && f.Check(value) == "" {
			return value, nil
		}
		item := *f
		item.List = false
		return read(&item, text)
	})
}

func retypeObject(fields []*schema.Field, object []byte, read retyper) (_ []byte, err error) {
	members := canon.Members(object)
	for _, f := range fields {
		value := members[f.Name]
		if f.List && canon.IsArray(value) {
			items := canon.Items(value)
			for i := 0; i < len(items) && err == nil; i++ {
				if items[i], err = retypeValue(f, items[i], read); items[i] == nil {
					items[i] = []byte(canon.Null)
				}
			}
			value = canon.Array(items)
		} else if !f.List {
			value, err = retypeValue(f, value, read)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %w", f.Name, err)
		} else if members[f.Name] = value; value == nil {
			delete(members, f.Name)
		}
	}
	return members.Bytes(), nil
}

func retypeValue(f *schema.Field, value []byte, read retyper) ([]byte, error) {
	switch {
	case f.Type == schema.Object && canon.IsObject(value):
		return retypeObject(f.Fields, value, read)
	case canon.IsString(value) && slices.Contains(spelt, f.Type):
		return read(f, canon.Text(value))
	}
	return value, nil
}
