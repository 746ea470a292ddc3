package importer

import (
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

// table turns one file's rows of cells into records.
type table struct {
	header
	keys   *keyMaker
	schema *schema.Schema
	cells  cell.Reader
	// inKey and ignored have an entry a column.
	inKey, ignored []bool
	// exported means that the file is one of ours, whose text is guarded against spreadsheets.
	exported bool
	// textPaths has, for each column, the names under which it goes if there is no schema. Only in one of our own files is address.city a path.
	textPaths [][]string
	bindings  map[*schema.Kind]binding
	// history is nil unless the rows are changes. stampColumns then maps its names to their columns.
	history      *Columns
	stampColumns map[string]int
}

func (im *Importer) newTable(h header, style cell.Style) (*table, error) {
	t := &table{
		header: h, schema: im.Schema, exported: slices.Contains(h.names, sheet.KeyColumn), cells: cell.Reader{Locale: im.Locale, Style: style},
		bindings: map[*schema.Kind]binding{}, inKey: make([]bool, len(h.names)), ignored: make([]bool, len(h.names)),
	}
	t.keys = im.Template.maker(im.Schema, &t.cells)
	for _, i := range h.keyColumns {
		t.inKey[i] = true
	}
	for i, name := range h.names {
		t.ignored[i] = name == sheet.KeyColumn || slices.ContainsFunc(im.Ignore, func(other string) bool { return cell.Loosely(other) == cell.Loosely(name) })
		path := []string{name}
		if t.exported {
			path = sheet.Path(t.text(name))
		}
		t.textPaths = append(t.textPaths, path)
	}
	return t, t.findStamps(im.History)
}

// refuseIfNoRowFits tries the first rows, to name once what would be wrong with them all.
func (t *table) refuseIfNoRowFits(all records) error {
	if t.schema == nil || t.keys == nil || !t.keys.hasFixedKinds() || t.history != nil && t.history.Doc != "" {
		return nil
	}
	room := headBytes
	for r, err := range all {
		if room -= len(r.text) + 1; err != nil || room < 0 {
			break
		}
		b, err := t.bindingOf(r)
		if b == nil {
			continue
		}
		for i := 0; i < min(len(r.cells), len(b.paths)) && err == nil; i++ {
			if b.paths[i] == nil && t.holdsValue(i, r.cells[i]) && !t.cells.IsNull(r.cells[i]) {
				err = b.unknown(t.names[i])
			}
		}
		if err := errors.Join(err, b.lacking); err != nil {
			return err
		}
	}
	return nil
}

// bindingOf returns nil for a row with a fault of its own, which is named when the row is read.
func (t *table) bindingOf(r record) (*binding, error) {
	if r.fault == nil && t.schema != nil && t.check(r.cells) == nil {
		if key, unmade := t.key(r, t.keys.asTyped()); unmade == nil {
			b, err := t.bind(key)
			return &b, err
		}
	}
	return nil, nil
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
	if i, named := t.stampColumns[name]; named && i < len(cells) && cells[i] != `\N` && !t.cells.IsNull(cells[i]) {
		return t.text(cells[i])
	}
	return ""
}

// learn takes what a row shows of the way that the file spells numbers and dates.
func (t *table) learn(r record) {
	if t.history != nil {
		if t.cells.Learn(timeField, t.stampCell(r.cells, t.history.At)); t.history.Doc != "" {
			return
		}
	}
	if b, err := t.bindingOf(r); b != nil && err == nil {
		for i, path := range b.paths[:min(len(r.cells), len(b.paths))] {
			if path != nil {
				t.cells.Learn(path[len(path)-1], t.text(r.cells[i]))
			}
		}
	}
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

func (t *table) key(r record, keys *keyMaker) (ledger.Key, error) {
	if keys == nil {
		key := ledger.Key(r.cells[t.keyColumns[sheet.KeyColumn]])
		return key, key.Validate()
	}
	return keys.key(r.number, func(field string) string {
		if i, found := t.keyColumns[field]; found && !t.isMissing(r, i) {
			return strings.TrimSpace(t.text(r.cells[i]))
		}
		return ""
	})
}

// isMissing reports whether a cell of text holds no value. Quotes make text of what --null names, as they do for R and PostgreSQL.
func (t *table) isMissing(r record, i int) bool {
	if r.cells[i] == "" {
		return !t.keepsEmpty || !r.isQuoted(i)
	}
	return !r.isQuoted(i) && t.cells.IsNull(r.cells[i])
}

func (t *table) text(written string) string {
	if t.exported {
		return sheet.Unguard(written)
	}
	return written
}

func (t *table) parse(r *row, from record) (err error) {
	cells := from.cells
	if err := t.check(cells); err != nil {
		return err
	} else if r.key, err = t.key(from, t.keys); err != nil {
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
		r.doc, err = t.doc(r.key, from)
	}
	return err
}

// doc leaves out the cells that hold no value.
func (t *table) doc(key ledger.Key, r record) (_ []byte, err error) {
	fields := canon.Object{}
	if r.cells = r.cells[:min(len(r.cells), len(t.names))]; t.schema != nil {
		err = t.fillTyped(fields, key, r)
	} else {
		err = t.fillText(fields, r)
	}
	if err != nil {
		return nil, err
	}
	return ledger.Canonical(fields.Bytes())
}

// fillText leaves out the cells that are in the key.
func (t *table) fillText(fields canon.Object, r record) error {
	for i, text := range r.cells {
		if t.isMissing(r, i) || t.inKey[i] || t.ignored[i] || t.names[i] == "" {
			continue
		}
		if path := t.textPaths[i]; !put(fields, path, canon.Quote(t.text(text))) {
			return fmt.Errorf("the column %q and another both give %q a value", t.names[i], path[0])
		}
	}
	return nil
}

func (t *table) fillTyped(fields canon.Object, key ledger.Key, r record) error {
	b, err := t.bind(key)
	if err != nil {
		return err
	}
	var faults []error
	for i, text := range r.cells {
		path := b.paths[i]
		if t.isMissing(r, i) || path == nil && !t.holdsValue(i, text) {
			continue
		} else if path == nil {
			faults = append(faults, b.unknown(t.names[i]))
		} else if value, err := t.cells.Read(path[len(path)-1], t.text(text)); err != nil {
			faults = append(faults, fmt.Errorf("%s %w", t.names[i], err))
		} else if value != nil {
			put(fields, b.members[i], value)
		}
	}
	return errors.Join(faults...)
}

// put reports whether the place was free.
func put(object canon.Object, path []string, value []byte) (free bool) {
	held := object[path[0]]
	if free = held == nil; len(path) > 1 {
		inner := canon.Members(held)
		free = (free || canon.IsObject(held)) && put(inner, path[1:], value)
		value = inner.Bytes()
	}
	object[path[0]] = value
	return free
}
