package importer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 50

// header is the first row that has a column for each of the template's fields.
type header struct {
	line  int
	names []string
	// keyColumns maps the template's fields to their columns.
	keyColumns map[string]int
	// keepsEmpty means that the file tells empty text, which is quoted, from a missing value.
	keepsEmpty bool
}

// findDialect tries each separator, and takes the one that gives the header most columns.
func findDialect(head []byte, template *Template, quoting string) (best dialect, h header, _ error) {
	for _, separator := range ",;\t|" {
		d := dialect{separator, separator != '\t', quoting} // trimming would swallow a tab
		if found := findHeader(d.records(bytes.NewReader(head)), template); len(found.names) > len(h.names) {
			best, h = dialect{separator, isSpaced(head, found.line, separator), quoting}, found
		}
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	return best, h, h.check(template, string(first))
}

// findHeader returns one with no names if there is none.
func findHeader(all records, template *Template) header {
	var top []record
	for r, err := range all {
		if err != nil || len(top) > maxTitleRows {
			break
		} else if r.fault == nil && !isBlank(r.cells) {
			top = append(top, r)
		}
	}
	fields, mayBe := []string{sheet.KeyColumn}, func(record) bool { return true }
	if template != nil {
		fields = template.columns()
	}
	if len(fields) == 0 {
		mayBe = spansTheTable(top)
	}
	for _, r := range top {
		if columns := findColumns(r.cells, fields); columns != nil && mayBe(r) {
			if i := slices.Index(r.cells, rowNumber); i >= 0 && template != nil && slices.Contains(template.fields, rowNumber) {
				columns[rowNumber] = i
			}
			// A program that quotes every cell, our column of keys too, has quoted the missing values.
			keys := slices.Index(r.cells, sheet.KeyColumn)
			return header{r.line, trimAll(r.cells), columns, keys >= 0 && !r.isQuoted(keys)}
		}
	}
	return header{}
}

// spansTheTable tells a header from a title, where no name gives it away: it has as many cells as most rows, and most of them are filled.
func spansTheTable(top []record) func(record) bool {
	filled := func(r record) int {
		return len(slices.DeleteFunc(trimAll(r.cells), func(cell string) bool { return cell == "" }))
	}
	widths, usual, fullest := map[int]int{}, 0, 0
	for _, r := range top {
		if widths[len(r.cells)]++; widths[len(r.cells)] >= widths[usual] {
			usual = len(r.cells)
		}
		fullest = max(fullest, filled(r))
	}
	return func(r record) bool {
		return 2*filled(r) > min(fullest, usual) && (len(r.cells) >= usual || filled(r) == fullest)
	}
}

func isSpaced(head []byte, line int, separator rune) bool {
	text, comma := string(bytes.SplitN(head, []byte("\n"), line+1)[line-1]), string(separator)
	return separator != '\t' && strings.Contains(text, comma) && strings.Count(text, comma) == strings.Count(text, comma+" ")
}

// check is given the file's first line.
func (h header) check(template *Template, first string) error {
	switch {
	case h.names == nil && template == nil:
		return errors.New("a table needs --key, such as --key 'Customer/{customer_id}' or, to number its rows, --key 'Customer/{" + rowNumber + "}'; or else a column of keys called " + sheet.KeyColumn)
	case h.names == nil && !utf8.ValidString(first):
		return fmt.Errorf("the first line %w", errNotUTF8)
	case h.names == nil:
		return fmt.Errorf("no header row has the column %s that --key names; the first line is %.120q. If the rows have no id, {%s} numbers them",
			strings.Join(template.columns(), " and "), strings.TrimSpace(first), rowNumber)
	}
	seen := map[string]bool{}
	for _, name := range h.names {
		// Such a header has swallowed the rows below it.
		if strings.Contains(name, "\r") {
			return errors.New("some of its lines end in a bare carriage return; save it with LF or CRLF line ends")
		}
		if seen[name] && name != "" {
			return fmt.Errorf("the header at line %d has two columns called %q", h.line, name)
		}
		if !utf8.ValidString(name) {
			return fmt.Errorf("the header at line %d %w", h.line, errNotUTF8)
		}
		seen[name] = true
	}
	return nil
}

// findColumns returns nil unless every field has a column. An exact name beats one that differs in case or spacing.
func findColumns(cells, fields []string) map[string]int {
	columns := map[string]int{}
	for _, field := range fields {
		i := slices.Index(cells, field)
		if i < 0 && field != sheet.KeyColumn {
			i = slices.IndexFunc(cells, func(name string) bool { return cell.Loosely(name) == cell.Loosely(field) })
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
