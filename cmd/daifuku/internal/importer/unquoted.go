package importer

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// unquoted yields the rows of the dialects that encoding/csv does not read.
func (d dialect) unquoted(in io.Reader) records {
	return func(yield func(record, error) bool) {
		buffered := bufio.NewReader(in)
		var line []byte
		for n := 1; ; {
			s := splitter{dialect: d, record: record{line: n}}
			for open := true; open; n++ {
				var err error
				if line, err = readLine(buffered, line[:0]); errors.Is(err, io.EOF) && n > s.line {
					s.fault = takesLines(errors.New("the file ends inside a cell"), n-1)
					break
				} else if errors.Is(err, io.EOF) {
					return
				} else if err != nil {
					yield(record{}, err)
					return
				}
				open = s.take(line)
			}
			if s.text = s.written.String(); s.fault == nil && s.written.Len() > maxRowBytes {
				s.text, s.fault = startOf([]byte(s.text)), errRowTooLong
			}
			if (d.quoting != PostgresText || s.text != `\.`) && !yield(s.record, nil) {
				return
			}
		}
	}
}

// splitter makes one record of one line, or of several where a quote or a backslash holds a line break.
type splitter struct {
	dialect
	record
	written strings.Builder
	// cell is the one in hand.
	cell                        []byte
	inQuotes, wasQuoted, isNull bool
}

// unescaped has the letters that stand for another byte. After a backslash, any other stands for itself.
var unescaped = map[byte]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '0': 0}

// take reports whether the record goes on in the next line.
func (s *splitter) take(line []byte) (open bool) {
	if s.written.Len() > maxRowBytes { // only its end is still of use
		s.cell, s.cells, s.quoted = s.cell[:0], nil, nil
	} else {
		s.written.Write(line)
	}
	for i := 0; i < len(line); i++ {
		switch c, atStart := line[i], len(s.cell) == 0 && !s.wasQuoted; {
		case c == '\\' && s.quoting != NoQuoting && i == len(line)-1:
			open = true
		case c == '\\' && s.quoting != NoQuoting:
			i++
			decoded, known := unescaped[line[i]]
			if !known {
				decoded = line[i]
			}
			s.cell, s.isNull = append(s.cell, decoded), atStart && decoded == 'N'
		case c == '"' && s.inQuotes && i+1 < len(line) && line[i+1] == '"':
			s.cell, i = append(s.cell, c), i+1
		case c == '"' && s.quoting == Backslashes && (s.inQuotes || atStart):
			s.inQuotes, s.wasQuoted = !s.inQuotes, true
		case rune(c) == s.separator && !s.inQuotes:
			s.endCell()
		case c == ' ' && s.spaced && atStart:
		case s.wasQuoted && !s.inQuotes:
			s.fault = errors.New("text follows the quote that ends a cell")
		default:
			s.cell = append(s.cell, c)
		}
	}
	if open || s.inQuotes {
		s.cell = append(s.cell, '\n')
		s.written.WriteByte('\n')
		return true
	}
	s.endCell()
	return false
}

// endCell counts PostgreSQL's empty cell as quoted, since that is empty text, where \N is no value.
func (s *splitter) endCell() {
	quoted := s.wasQuoted || s.quoting == PostgresText && len(s.cell) == 0
	if s.isNull && len(s.cell) == 1 {
		s.cell = s.cell[:0]
	}
	s.cells, s.quoted = append(s.cells, string(s.cell)), append(s.quoted, quoted)
	s.cell, s.wasQuoted, s.isNull = s.cell[:0], false, false
}
