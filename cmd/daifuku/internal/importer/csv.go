package importer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// doubleQuoted yields the rows of RFC 4180. A line that breaks it only with quotes inside cells is taken as typed.
func (d dialect) doubleQuoted(in io.Reader) records {
	return func(yield func(record, error) bool) {
		rows := &rowReader{dialect: d}
		for rows.start(in); ; {
			if r, err := rows.next(); errors.Is(err, io.EOF) || !yield(r, err) || err != nil {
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
	r.reader = csv.NewReader(&r.limited)
	r.reader.Comma, r.reader.TrimLeadingSpace, r.reader.FieldsPerRecord = r.separator, r.spaced, -1
}

func (r *rowReader) next() (record, error) {
	r.limited.N = maxRowBytes + readAhead
	start := r.reader.InputOffset()
	cells, err := r.reader.Read()
	taken := r.unread.Bytes()[:r.reader.InputOffset()-start]
	text := bytes.Trim(taken, "\r\n")
	if r.limited.N == 0 || len(text) > maxRowBytes {
		return r.passOver()
	}
	found, endsInReturn := record{cells: cells, text: string(text)}, bytes.HasSuffix(taken, []byte("\r\n"))
	r.discard(len(taken))
	switch syntax, malformed := errors.AsType[*csv.ParseError](err); {
	case malformed && syntax.Line > syntax.StartLine:
		fault := fmt.Errorf("%w; if quotes are only text in this file, give --quoting none, or if backslashes escape them, --quoting backslash", syntax.Err)
		found.line, found.fault = r.linesBefore+syntax.StartLine, takesLines(fault, r.linesBefore+syntax.Line)
	case malformed:
		found.line = r.linesBefore + syntax.StartLine
		found.fault = r.asTyped(&found)
	case err != nil:
		return found, err
	default:
		line, _ := r.reader.FieldPos(0)
		found.line = r.linesBefore + line
		found.fault = r.lookAtQuotes(&found, endsInReturn)
	}
	return found, nil
}

// lookAtQuotes adds what encoding/csv drops: which cells were quoted, and any CRLF inside one, unless that is how the file ends its lines.
func (r *rowReader) lookAtQuotes(found *record, endsInReturn bool) error {
	if !strings.Contains(found.text, `"`) {
		return nil
	}
	lines := strings.Split(found.text, "\n")
	first, _ := r.reader.FieldPos(0)
	found.quoted = make([]bool, len(found.cells))
	for i, cell := range found.cells {
		line, column := r.reader.FieldPos(i)
		written := lines[line-first]
		if found.quoted[i] = column <= len(written) && written[column-1] == '"'; len(lines) == 1 || !strings.Contains(cell, "\n") {
			continue
		} else if r.swallowsRows(cell, lines, len(found.cells)) {
			return takesLines(errors.New("a quote seems to take in other rows; give --quoting none if quotes are only text in this file, or else --quoting double"), found.line+len(lines)-1)
		}
		pieces := strings.Split(cell, "\n")
		for j := range len(pieces) - 1 {
			if !endsInReturn && strings.HasSuffix(lines[line-first+j], "\r") {
				pieces[j] += "\r"
			}
		}
		found.cells[i] = strings.Join(pieces, "\n")
	}
	return nil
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

// skipRow reads to where encoding/csv would end the row, in constant memory, and returns how many lines it spans.
func (d dialect) skipRow(in io.ByteReader) (lines int, _ error) {
	const (
		beforeCell = iota
		unquoted
		quoted
		afterQuote
		// A quote that is out of place ends the row with its line.
		malformed
	)
	for state, last := beforeCell, byte('\n'); ; {
		c, err := in.ReadByte()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return lines, err
		}
		if last == '\n' {
			lines++
		}
		switch last = c; {
		case state == quoted:
			if c == '"' {
				state = afterQuote
			}
		case c == '\n':
			return lines, nil
		case state == malformed, state == beforeCell && d.spaced && (c == ' ' || c == '\t'):
		case rune(c) == d.separator:
			state = beforeCell
		case c == '"' && state != unquoted:
			state = quoted
		case c == '"', state == afterQuote:
			state = malformed
		default:
			state = unquoted
		}
	}
}
