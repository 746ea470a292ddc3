package importer

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// table turns one CSV file's rows into records.
type table struct {
	header
	template *Template
	schema   *schema.Schema
	cells    cell.Reader
	// inKey and ignored have an entry a column.
	inKey, ignored []bool
	// exported means that the file is one of ours, whose text is guarded against spreadsheets.
	exported bool
	bindings map[*schema.Kind]binding
	// history is nil unless the rows are changes. stampColumns then maps its names to their columns.
	history      *Columns
	stampColumns map[string]int
}

// newTable reads the file's head, to learn how it spells numbers and dates, and to refuse it whole if no row could go in.
func (im *Importer) newTable(h header, head []byte) (*table, error) {
	t := &table{
		header: h, template: im.Template, schema: im.Schema, exported: slices.Contains(h.names, sheet.KeyColumn),
		cells:    cell.Reader{Locale: im.Locale, PointIsUsual: h.separator != ';'},
		bindings: map[*schema.Kind]binding{}, inKey: make([]bool, len(h.names)), ignored: make([]bool, len(h.names)),
	}
	for _, i := range h.keyColumns {
		t.inKey[i] = true
	}
	for i, name := range h.names {
		t.ignored[i] = name == sheet.KeyColumn || slices.ContainsFunc(im.Ignore, func(other string) bool { return loosely(other) == loosely(name) })
	}
	if err := t.findStamps(im.History); err != nil || t.schema == nil && t.history == nil {
		return t, err
	}
	if len(head) == headBytes {
		head = head[:bytes.LastIndexByte(head, '\n')+1] // half a number would mislead
	}
	for r, err := range h.records(bytes.NewReader(head)) {
		if err != nil || r.fault != nil || t.check(r.cells) != nil {
			continue
		}
		if err := t.learn(r.cells); err != nil && t.template != nil && t.template.hasFixedKinds() {
			return nil, err
		}
	}
	return t, nil
}

func (t *table) findStamps(history *Columns) error {
	if history == nil {
		return nil
	} else if history.At == "" {
		return errNoTimes
	}
	t.history, t.stampColumns = history, map[string]int{}
	for _, name := range history.names() {
		found := findColumns(t.names, []string{name})
		if found == nil {
			return fmt.Errorf("the header at line %d has no column %q; %s", t.line, name, suggest.Hint(name, t.names, "it has "+strings.Join(t.names, ", ")))
		}
		t.stampColumns[name], t.ignored[found[name]] = found[name], true
	}
	return nil
}

// stampCell is empty for a column that was not named.
func (t *table) stampCell(cells []string, name string) string {
	if i, named := t.stampColumns[name]; named && i < len(cells) && cells[i] != `\N` {
		return t.text(cells[i])
	}
	return ""
}

func (t *table) learn(cells []string) error {
	if t.history != nil {
		if t.cells.Learn(timeField, t.stampCell(cells, t.history.At)); t.schema == nil || t.history.Doc != "" {
			return nil
		}
	}
	key, err := t.key(cells)
	if err != nil {
		return nil //nolint:nilerr // the fault is this row's alone, and is named when the row is read
	}
	b, err := t.bind(key)
	for i := 0; i < min(len(cells), len(b.paths)) && err == nil; i++ {
		if path := b.paths[i]; path != nil {
			t.cells.Learn(path[len(path)-1], cells[i])
		} else if t.holdsValue(i, cells[i]) {
			err = b.unknown(t.names[i])
		}
	}
	return errors.Join(err, b.lacking)
}

// totals is a label with nothing but figures beside it, in cells joined by spaces.
var totals = regexp.MustCompile(`(?i)^\s*((grand |sub-? ?)?totals?|合計|小計):?\s[\s\d.,()%\p{Sc}+-]*$`)

func (t *table) check(cells []string) error {
	if len(cells) < len(t.names) && !isBlank(t.names[len(cells):]) || len(cells) > len(t.names) && !isBlank(cells[len(t.names):]) {
		return fmt.Errorf("the row has %d cells and the header %d", len(cells), len(t.names))
	}
	if totals.MatchString(strings.Join(cells, " ")) {
		return errors.New("this looks like a row of totals, which SQL would count twice; remove it or, if it is a record, write it with put")
	}
	for i, text := range cells[:min(len(cells), len(t.names))] {
		if t.names[i] == "" && t.holdsValue(i, text) {
			return fmt.Errorf("column %d has a value but no name in the header; name it, or leave it out with --ignore ''", i+1)
		} else if !utf8.ValidString(text) {
			return fmt.Errorf("the column %q %w", t.names[i], errNotUTF8)
		}
	}
	return nil
}

func (t *table) holdsValue(column int, text string) bool {
	return text != "" && !t.inKey[column] && !t.ignored[column]
}

func (t *table) key(cells []string) (ledger.Key, error) {
	if t.template == nil {
		key := ledger.Key(cells[t.keyColumns[sheet.KeyColumn]])
		return key, key.Validate()
	}
	return t.template.key(func(field string) string { return strings.TrimSpace(t.text(cells[t.keyColumns[field]])) })
}

func (t *table) text(written string) string {
	if t.exported {
		return sheet.Unguard(written)
	}
	return written
}

func (t *table) parse(r *row, cells []string) (err error) {
	if err := t.check(cells); err != nil {
		return err
	} else if r.key, err = t.key(cells); err != nil {
		return err
	}
	if t.history != nil {
		r.past, err = t.history.stamp(func(name string) string { return t.stampCell(cells, name) }).read(&t.cells)
	}
	switch {
	case err != nil || r.past.Deleted:
	case t.history != nil && t.history.Doc != "":
		r.doc, err = wholeDoc(t.stampCell(cells, t.history.Doc))
	default:
		r.doc, err = t.doc(r.key, cells)
	}
	return err
}

// doc leaves out empty cells. Without a schema it keeps the others as text, but for those that are in the key.
func (t *table) doc(key ledger.Key, cells []string) ([]byte, error) {
	cells, fields := cells[:min(len(cells), len(t.names))], canon.Object{}
	if t.schema != nil {
		if err := t.fillTyped(fields, key, cells); err != nil {
			return nil, err
		}
	} else {
		for i, text := range cells {
			if t.holdsValue(i, text) {
				fields[t.text(t.names[i])] = canon.Quote(t.text(text))
			}
		}
	}
	return ledger.Canonical(fields.Bytes())
}

func (t *table) fillTyped(fields canon.Object, key ledger.Key, cells []string) error {
	b, err := t.bind(key)
	if err != nil {
		return err
	}
	var faults []error
	for i, text := range cells {
		path := b.paths[i]
		if path == nil && t.holdsValue(i, text) {
			faults = append(faults, b.unknown(t.names[i]))
		} else if path == nil || text == "" {
			continue
		} else if value, err := t.cells.Read(path[len(path)-1], t.text(text)); err != nil {
			faults = append(faults, fmt.Errorf("%s %w", t.names[i], err))
		} else if value != nil {
			put(fields, path, value)
		}
	}
	return errors.Join(faults...)
}

func put(object canon.Object, path []*schema.Field, value []byte) {
	if name := path[0].Name; len(path) > 1 {
		inner := canon.Members(object[name])
		put(inner, path[1:], value)
		value = inner.Bytes()
	}
	object[path[0].Name] = value
}
