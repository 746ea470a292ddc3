package importer

import (
	"bufio"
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
				r.fault = t.parse(&r, record.cells)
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
		rows := &rowReader{dialect: h.dialect}
		for rows.start(in); ; {
			r, err := rows.next()
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(r, err)
				return
			case r.line <= h.line, r.fault == nil && (isBlank(r.cells) || slices.Equal(trimAll(r.cells), h.names)):
			case !yield(r, nil):
				return
			}
		}
	}
}

// rowReader is encoding/csv in bounded memory.
type rowReader struct {
	dialect
	in      io.Reader
	limited io.LimitedReader
	reader  *csv.Reader
	// unread starts where the last row ended, so that a bad row can be given back as it was written.
	unread *bytes.Buffer
	// lines counts those before unread, and linesBefore those before the reader's first.
	lines, linesBefore int
}

func (r *rowReader) start(in io.Reader) {
	r.in, r.unread, r.linesBefore = in, new(bytes.Buffer), r.lines
	r.limited.R = io.TeeReader(in, r.unread)
	r.reader = r.dialect.reader(&r.limited)
}

func (r *rowReader) next() (record, error) {
	const readAhead = 64 << 10
	r.limited.N = maxRowBytes + readAhead
	start := r.reader.InputOffset()
	cells, err := r.reader.Read()
	taken := r.unread.Bytes()[:r.reader.InputOffset()-start]
	text := bytes.Trim(taken, "\r\n")
	if r.limited.N == 0 || len(text) > maxRowBytes {
		return r.passOver()
	}
	found := record{cells: cells, text: string(text)}
	r.discard(len(taken))
	switch syntax, malformed := errors.AsType[*csv.ParseError](err); {
	case malformed && syntax.Line > syntax.StartLine:
		found.line, found.fault = r.linesBefore+syntax.StartLine, takesLines(syntax.Err, r.linesBefore+syntax.Line)
	case malformed:
		found.line, found.fault = r.linesBefore+syntax.StartLine, fmt.Errorf("%w, at column %d", syntax.Err, syntax.Column)
	case err != nil:
		return found, err
	default:
		line, _ := r.reader.FieldPos(0)
		found.line = r.linesBefore + line
	}
	return found, nil
}

func (r *rowReader) discard(n int) { r.lines += bytes.Count(r.unread.Next(n), []byte("\n")) }

// passOver goes back to the start of a row that is too long, finds its end, and starts a new reader there.
func (r *rowReader) passOver() (record, error) {
	rest := bufio.NewReader(io.MultiReader(r.unread, r.in))
	if empty := r.unread.Len() - len(bytes.TrimLeft(r.unread.Bytes(), "\r\n")); empty > 0 {
		// The empty lines before a row are no part of it.
		r.discard(empty)
		r.start(rest)
		return record{}, nil
	}
	long := record{line: r.lines + 1, text: startOf(r.unread.Bytes()), fault: errRowTooLong}
	lines, err := r.skipRow(rest)
	if r.lines += lines; lines > 1 {
		long.fault = takesLines(errRowTooLong, r.lines)
	}
	r.start(rest)
	return long, err
}

func takesLines(fault error, last int) error {
	return fmt.Errorf("%w; the lines up to %d were read as part of this row, and are left out with it", fault, last)
}
