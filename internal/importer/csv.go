package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

func (im *Importer) readCSV(in io.Reader, head []byte) rows {
	h, err := findHeader(head, im.Template)
	if err != nil {
		return failed(err)
	}
	t, err := im.newTable(h, head)
	if err != nil {
		return failed(err)
	}
	return func(yield func(row, error) bool) {
		for record, err := range h.records(in) {
			r := row{place: place{line: record.line}, text: record.text, fault: record.fault}
			if err == nil && r.fault == nil {
				r.key, r.doc, r.fault = t.parse(record.cells)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// record is a row of cells or, if fault is set, lines that make none.
type record struct {
	line  int
	cells []string
	text  string
	fault error
}

// records yields the rows below the header, without empty ones and repeats of the header.
func (h header) records(in io.Reader) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		// unread starts where the last row ended, so that a bad row can be given back as it was written.
		var unread bytes.Buffer
		limited := &io.LimitedReader{R: io.TeeReader(in, &unread)}
		reader := h.reader(limited)
		for line := 0; ; {
			limited.N = maxRowBytes
			start := reader.InputOffset()
			cells, err := reader.Read()
			r := record{cells: cells, text: string(bytes.Trim(unread.Next(int(reader.InputOffset()-start)), "\r\n"))}
			syntax, malformed := errors.AsType[*csv.ParseError](err)
			switch {
			case limited.N == 0:
				yield(r, errRowTooLong(line+1))
				return
			case errors.Is(err, io.EOF):
				return
			case malformed && syntax.Line > syntax.StartLine:
				line, r.fault = syntax.StartLine, fmt.Errorf("%w; the lines up to %d were read as part of this row, and are left out with it", syntax.Err, syntax.Line)
			case malformed:
				line, r.fault = syntax.StartLine, fmt.Errorf("%w, at column %d", syntax.Err, syntax.Column)
			case err != nil:
				yield(r, err)
				return
			default:
				if line, _ = reader.FieldPos(0); isBlank(cells) || slices.Equal(trimAll(cells), h.names) {
					continue
				}
			}
			if r.line = line; line > h.line && !yield(r, nil) {
				return
			}
		}
	}
}
