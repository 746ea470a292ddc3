package importer

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func readCSV(in io.Reader, head []byte, template *Template) rows {
	h, err := findHeader(head, template)
	if err != nil {
		return failed(err)
	}
	return func(yield func(row, error) bool) {
		limited := &io.LimitedReader{R: in}
		reader := h.reader(limited)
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
	if totals.MatchString(strings.Join(cells, " ")) {
		return "", nil, errors.New("this looks like a row of totals, which SQL would count twice; remove it or, if it is a record, write it with put")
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

// totals is a label with nothing but figures beside it, in cells joined by spaces.
var totals = regexp.MustCompile(`(?i)^\s*((grand |sub-? ?)?totals?|合計|小計):?\s[\s\d.,()%\p{Sc}+-]*$`)
