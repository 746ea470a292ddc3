// Package exporter writes records as the files that package importer reads.
package exporter

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/typed"
)

// maxColumns is the most that Excel opens.
const maxColumns = 16_384

// Records ends at its first error.
type Records = iter.Seq2[typed.Item[json.RawMessage], error]

// Counts says how many rows were written, and how many revisions could not be, since they have been erased.
type Counts struct{ Written, Erased int64 }

// unerased counts the records as they pass.
func (c *Counts) unerased(records Records) Records {
	return func(yield func(typed.Item[json.RawMessage], error) bool) {
		for record, err := range records {
			switch {
			case err == nil && record.Erased:
				c.Erased++
			case yield(record, err):
				c.Written++
			default:
				return
			}
		}
	}
}

// JSONLines writes {"key", "doc"} lines, with each document byte for byte as it is stored.
func JSONLines(w io.Writer, records Records) (count Counts, _ error) {
	out := bufio.NewWriter(w)
	for record, err := range count.unerased(records) {
		if err == nil {
			_, err = fmt.Fprintf(out, `{"key":%s,"doc":%s}`+"\n", canon.Quote(string(record.Key)), record.Doc)
		}
		if err != nil {
			return count, err
		}
	}
	return count, out.Flush()
}

// CSV writes a row a record, and a column a field. s may be nil. The columns are
// known only once every record has been seen, so the rows wait in a temporary file.
func CSV(w io.Writer, records Records, s *schema.Schema) (count Counts, err error) {
	spool, err := os.CreateTemp("", "daifuku-export-")
	if err != nil {
		return count, err
	}
	defer func() { err = errors.Join(err, spool.Close(), os.Remove(spool.Name())) }()
	t, spooled := &table{schema: s, ranks: map[string]int{sheet.KeyColumn: 0}, kinds: map[string]bool{}}, bufio.NewWriter(spool)
	encoder := json.NewEncoder(spooled)
	for record, err := range count.unerased(records) {
		var row map[string]string
		if err == nil {
			row, err = t.row(record.Record)
		}
		if err == nil {
			err = encoder.Encode(row)
		}
		if err != nil {
			return count, err
		}
	}
	if err := spooled.Flush(); err != nil {
		return count, err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return count, err
	}
	return count, t.write(w, json.NewDecoder(spool))
}

type table struct {
	schema *schema.Schema
	// ranks orders the columns: the schema's as it has them, and then the others by name.
	ranks map[string]int
	kinds map[string]bool
}

func (t *table) row(record ledger.Record) (map[string]string, error) {
	var fields []*schema.Field
	if kind := record.Key.Kind(); t.schema != nil && t.schema.Kind(kind) != nil {
		fields, record.Doc = t.schema.Kind(kind).Fields, t.schema.Kind(kind).Renamed(record.Doc)
		t.declare(t.schema.Kind(kind))
	}
	row := map[string]string{sheet.KeyColumn: string(record.Key)}
	if err := t.flatten(row, "", record.Doc, fields); err != nil {
		return nil, fmt.Errorf("%s: %w; export it as JSON Lines", record.Key, err)
	}
	return row, nil
}

func (t *table) declare(k *schema.Kind) {
	if t.kinds[k.Name] {
		return
	}
	t.kinds[k.Name] = true
	for _, c := range sheet.Columns(k) {
		if _, known := t.ranks[c.Name]; !known {
			t.ranks[c.Name] = len(t.ranks)
		}
	}
}

// flatten gives an object's members the columns address.city and so on. Lists and json fields stay JSON.
func (t *table) flatten(row map[string]string, prefix string, object []byte, fields []*schema.Field) error {
	for name, value := range canon.Members(object) {
		column, f := prefix+name, new(schema.Field)
		if i := slices.IndexFunc(fields, func(f *schema.Field) bool { return f.Name == name }); i >= 0 {
			f = fields[i]
		}
		_, taken := row[column]
		switch {
		case canon.IsObject(value) && f.Type != schema.JSON:
			if err := t.flatten(row, column+".", value, f.Fields); err != nil {
				return err
			}
			continue
		case string(value) == canon.Null:
			continue
		case taken:
			return fmt.Errorf("two of its values would share the column %q", column)
		case canon.IsString(value) && f.Type != schema.JSON:
			row[column] = sheet.Guard(canon.Text(value))
		default:
			row[column] = string(value)
		}
		if _, known := t.ranks[column]; !known {
			t.ranks[column] = maxColumns
		}
		if len(t.ranks) > maxColumns {
			return fmt.Errorf("the file would have over %d columns", maxColumns)
		}
	}
	return nil
}

func (t *table) write(w io.Writer, rows *json.Decoder) error {
	columns := slices.SortedFunc(maps.Keys(t.ranks), func(a, b string) int { return cmp.Or(t.ranks[a]-t.ranks[b], cmp.Compare(a, b)) })
	out, cells := csv.NewWriter(w), make([]string, len(columns))
	for i, column := range columns {
		cells[i] = sheet.Guard(column)
	}
	for {
		if err := out.Write(cells); err != nil {
			return err
		}
		var row map[string]string
		if err := rows.Decode(&row); errors.Is(err, io.EOF) {
			out.Flush()
			return out.Error()
		} else if err != nil {
			return err
		}
		for i, column := range columns {
			cells[i] = row[column]
		}
	}
}
