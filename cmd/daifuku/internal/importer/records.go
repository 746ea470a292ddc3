package importer

import (
	"iter"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
)

// record is a table's row of cells or, if fault is set, lines that make none.
type record struct {
	line  int
	cells []string
	// quoted is nil, or has an entry a cell.
	quoted []bool
	text   string
	fault  error
	// number counts the rows below the header, from 1.
	number int
}

type records = iter.Seq2[record, error]

func (r record) isQuoted(cell int) bool { return r.quoted != nil && r.quoted[cell] }

// below yields the rows under the header, without empty ones and repeats of the header.
func (h header) below(all records) records {
	return func(yield func(record, error) bool) {
		number := 0
		for r, err := range all {
			if err == nil && (r.line <= h.line || r.fault == nil && (isBlank(r.cells) || h.isRepeatedBy(r.cells))) {
				continue
			}
			number++
			if r.number = number; !yield(r, err) {
				return
			}
		}
	}
}

func (h header) isRepeatedBy(cells []string) bool {
	return slices.EqualFunc(cells, h.names, func(cell, name string) bool { return strings.TrimSpace(cell) == name })
}

// readTable yields the rows of any file that has a header and cells. read starts at the file's top each time.
func (im *Importer) readTable(h header, read func(pass) records, style cell.Style) rows {
	t, err := im.newTable(h, style)
	if err == nil {
		err = t.refuseIfNoRowFits(h.below(read(looking)))
	}
	if err != nil {
		return failed(err)
	}
	t.cells.Survey = func() {
		for r, err := range h.below(read(looking)) {
			if err == nil && r.fault == nil {
				t.learn(r)
			}
		}
	}
	return func(yield func(row, error) bool) {
		for record, err := range h.below(read(importing)) {
			r := row{place: place{line: record.line}, text: record.text, fault: record.fault, fromCells: true}
			if err == nil && r.fault == nil {
				r.fault = t.parse(&r, record)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}
