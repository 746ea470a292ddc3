package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 50

// header is the first row that has a column for each of the template's fields.
type header struct {
	separator rune
	line      int
	names     []string
	// keyColumns maps the template's fields to their columns.
	keyColumns map[string]int
}

func newCSVReader(in io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord = separator, -1
	return r
}

// findHeader tries each separator, and takes the one that gives the header most columns.
func findHeader(head []byte, template *Template) (best header, _ error) {
	for _, separator := range ",;\t|" {
		r := newCSVReader(bytes.NewReader(head), separator)
		for range maxTitleRows + 1 {
			cells, err := r.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if columns := findColumns(cells, template.fields); err == nil && columns != nil {
				if line, _ := r.FieldPos(0); len(cells) > len(best.names) {
					best = header{separator, line, trimAll(cells), columns}
				}
				break
			}
		}
	}
	if best.names == nil {
		first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
		return best, fmt.Errorf("no header row has the column %s that --key names; the first line is %.120q",
			strings.Join(template.fields, " and "), bytes.TrimSpace(first))
	}
	return best, best.check()
}

func (h header) check() error {
	seen := map[string]bool{}
	for _, name := range h.names {
		switch {
		case strings.Contains(name, "\r"):
			return errors.New("its lines end in a bare carriage return; save it with LF or CRLF line ends")
		case seen[name] && name != "":
			return fmt.Errorf("the header at line %d has two columns called %q", h.line, name)
		}
		if _, err := jsontext.AppendQuote(nil, name); err != nil {
			return fmt.Errorf("the header at line %d is not UTF-8; save the file as UTF-8", h.line)
		}
		seen[name] = true
	}
	return nil
}

// findColumns returns nil unless every field has a column. An exact name beats one that differs in case or spacing.
func findColumns(cells, fields []string) map[string]int {
	loosely := strings.NewReplacer(" ", "", "_", "", "-", "")
	columns := map[string]int{}
	for _, field := range fields {
		i := slices.Index(cells, field)
		if i < 0 {
			i = slices.IndexFunc(cells, func(cell string) bool {
				return strings.EqualFold(loosely.Replace(strings.TrimSpace(cell)), loosely.Replace(field))
			})
		}
		if i < 0 {
			return nil
		}
		columns[field] = i
	}
	return columns
}

func trimAll(cells []string) []string {
	trimmed := make([]string, len(cells))
	for i, cell := range cells {
		trimmed[i] = strings.TrimSpace(cell)
	}
	return trimmed
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func readCSV(in io.Reader, head []byte, template *Template) rows {
	h, err := findHeader(head, template)
	if err != nil {
		return failed(err)
	}
	return func(yield func(row, error) bool) {
		limited := &io.LimitedReader{R: in}
		reader := newCSVReader(limited, h.separator)
		for line := 0; ; {
			limited.N = maxRowBytes
			cells, err := reader.Read()
			syntax, malformed := errors.AsType[*csv.ParseError](err)
			var r row
			switch {
			case limited.N == 0:
				yield(r, errRowTooLong(line+1))
				return
			case errors.Is(err, io.EOF):
				return
			case malformed:
				line, r.fault = syntax.StartLine, fmt.Errorf("%w, at line %d, column %d", syntax.Err, syntax.Line, syntax.Column)
			case err != nil:
				yield(r, err)
				return
			default:
				if line, _ = reader.FieldPos(0); isBlank(cells) || slices.Equal(trimAll(cells), h.names) {
					continue
				}
				r.key, r.doc, r.fault = h.parse(cells, template)
			}
			if r.line = line; line > h.line && !yield(r, nil) {
				return
			}
		}
	}
}

// parse keeps every cell as text. It leaves out empty cells, and the columns that are in the key.
func (h header) parse(cells []string, template *Template) (ledger.Key, []byte, error) {
	if len(cells) < len(h.names) && !isBlank(h.names[len(cells):]) || len(cells) > len(h.names) && !isBlank(cells[len(h.names):]) {
		return "", nil, fmt.Errorf("the row has %d cells and the header %d", len(cells), len(h.names))
	}
	fields := canon.Object{}
	for i, cell := range cells[:min(len(cells), len(h.names))] {
		if cell == "" {
			continue
		} else if h.names[i] == "" {
			return "", nil, fmt.Errorf("column %d has a value but no name in the header", i+1)
		}
		quoted, err := jsontext.AppendQuote(nil, cell)
		if err != nil {
			return "", nil, fmt.Errorf("the column %q is not UTF-8; save the file as UTF-8", h.names[i])
		}
		fields[h.names[i]] = quoted
	}
	for _, i := range h.keyColumns {
		delete(fields, h.names[i])
	}
	key, err := template.key(func(field string) string { return strings.TrimSpace(cells[h.keyColumns[field]]) })
	if err != nil {
		return "", nil, err
	}
	doc, err := ledger.Canonical(fields.Bytes())
	return key, doc, err
}
