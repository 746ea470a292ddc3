package exporter

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// maxColumns is the most that Excel opens.
const maxColumns = 16_384

// A Loss is one way in which some values would come back changed, with the place of the first.
type Loss struct {
	What   string
	Values int64
	Key    ledger.Key
	Column string
}

const (
	lostType  = "a number, a list, true or false that no schema declares comes back as text"
	lostEmpty = "null or an empty object comes back as missing"
)

// CSV writes a row a record, and a column a field. s may be nil. The columns are
// known only once every record has been seen, so the rows wait in a temporary file.
func CSV(w io.Writer, records Records, s *schema.Schema) (count Counts, err error) {
	spool, err := os.CreateTemp("", "daifuku-export-")
	if err != nil {
		return count, err
	}
	defer func() { err = errors.Join(err, spool.Close(), os.Remove(spool.Name())) }()
	t, spooled := &table{schema: s, numbers: map[string]int{}, kinds: map[string]bool{}}, bufio.NewWriterSize(spool, bufferBytes)
	t.column(sheet.KeyColumn, true)
	for record, err := range count.unerased(records) {
		if err == nil {
			err = t.spool(spooled, record)
		}
		if err != nil {
			return count, err
		}
	}
	if err := spooled.Flush(); err != nil {
		return count, err
	} else if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return count, err
	}
	count.Losses = t.losses
	return count, t.write(w, bufio.NewReaderSize(spool, bufferBytes))
}

type table struct {
	schema *schema.Schema
	// columns are in the order in which they were met, and numbers has their places in that.
	columns []column
	numbers map[string]int
	kinds   map[string]bool
	losses  []Loss
	// key is that of the record in hand. row has the number and the text of each of its cells.
	key ledger.Key
	row wire.Writer
}

type column struct {
	name     string
	declared bool
}

func (t *table) column(name string, declared bool) int {
	number, known := t.numbers[name]
	if !known {
		number, t.numbers[name] = len(t.columns), len(t.columns)
		t.columns = append(t.columns, column{name, declared})
	}
	return number
}

func (t *table) spool(out *bufio.Writer, record ledger.Record) error {
	var fields []*schema.Field
	if kind := record.Key.Kind(); t.schema != nil && t.schema.Kind(kind) != nil {
		fields, record.Doc = t.schema.Kind(kind).Fields, t.schema.Kind(kind).Renamed(record.Doc)
		t.declare(t.schema.Kind(kind))
	}
	t.key, t.row = record.Key, t.row[:0]
	t.cell(sheet.KeyColumn, string(record.Key))
	if t.flatten("", record.Doc, fields); len(t.columns) > maxColumns {
		return fmt.Errorf("%s: the file would have over %d columns; export it as JSON Lines", record.Key, maxColumns)
	}
	_, err := out.Write(append(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(t.row))), t.row...))
	return err
}

func (t *table) declare(k *schema.Kind) {
	if !t.kinds[k.Name] {
		t.kinds[k.Name] = true
		for _, c := range sheet.Columns(k) {
			t.column(c.Name, true)
		}
	}
}

// flatten gives an object's members the columns address.city and so on. Lists and json fields stay JSON.
func (t *table) flatten(above string, object []byte, fields []*schema.Field) {
	for quoted, value := range canon.EachMember(object) {
		name, f := canon.Text(quoted), &undeclared
		if i := slices.IndexFunc(fields, func(f *schema.Field) bool { return f.Name == name }); i >= 0 {
			f = fields[i]
		}
		switch column := sheet.ColumnName(above, name); {
		case string(value) == canon.Null || string(value) == "{}" && f.Type != schema.JSON:
			t.lose(lostEmpty, column)
		case f.Type == schema.JSON:
			t.cell(column, string(value))
		case canon.IsObject(value):
			t.flatten(column, value, f.Fields)
		case canon.IsString(value):
			t.cell(column, sheet.Guard(canon.Text(value)))
		default:
			if t.cell(column, string(value)); f == &undeclared {
				t.lose(lostType, column)
			}
		}
	}
}

var undeclared schema.Field

func (t *table) cell(column, text string) {
	t.row.Int(int64(t.column(column, false)))
	t.row.Text(sheet.Quote(text))
}

func (t *table) lose(what, column string) {
	i := slices.IndexFunc(t.losses, func(l Loss) bool { return l.What == what })
	if i < 0 {
		i, t.losses = len(t.losses), append(t.losses, Loss{What: what, Key: t.key, Column: column})
	}
	t.losses[i].Values++
}

// write puts the schema's columns first, as it has them, and then the others by name.
func (t *table) write(w io.Writer, spooled *bufio.Reader) error {
	sorted := slices.SortedStableFunc(slices.Values(t.columns), func(a, b column) int { return cmp.Compare(a.sortKey(), b.sortKey()) })
	out, cells, places := bufio.NewWriterSize(w, bufferBytes), make([][]byte, len(sorted)), make([]int, len(sorted))
	for place, c := range sorted {
		places[t.numbers[c.name]], cells[place] = place, []byte(sheet.Quote(sheet.Guard(c.name)))
	}
	for {
		line := out.AvailableBuffer()
		for _, cell := range cells {
			line = append(append(line, cell...), ',')
		}
		if _, err := out.Write(append(line[:len(line)-1], '\n')); err != nil {
			return err
		}
		size, err := binary.ReadUvarint(spooled)
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		t.row = slices.Grow(t.row[:0], int(size))[:size]
		if _, unread := io.ReadFull(spooled, t.row); err != nil || unread != nil {
			return cmp.Or(err, unread)
		}
		clear(cells)
		for r := wire.NewReader(t.row); r.More(); {
			number := r.Int()
			cells[places[number]] = r.Bytes()
		}
	}
}

func (c column) sortKey() string {
	if c.declared {
		return ""
	}
	return c.name
}
