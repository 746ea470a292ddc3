package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// row is a record to write or, if fault is set, a line that gives none.
type row struct {
	place
	// text is the row as the file has it.
	text string
	key  ledger.Key
	doc  []byte
	// past has the rest of a history's row.
	past ledger.PastChange
	// fromCells means that its values were read by their types, and were not given as they are to be stored.
	fromCells bool
	fault     error
}

type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// rows yields a file's rows. An error ends the file.
type rows = iter.Seq2[row, error]

var errNotUTF8 = errors.New("is not UTF-8; save the file as UTF-8, or name its encoding, such as --encoding shift_jis or windows-1252")

func (im *Importer) readRows(file File) rows {
	return func(yield func(row, error) bool) {
		in, err := im.open(file)
		if err != nil {
			yield(row{}, err)
			return
		}
		defer in.close()
		im.readFormat(in)(yield)
	}
}

// readFormat goes by the content and, where that leaves it open, by the name.
func (im *Importer) readFormat(in *input) rows {
	switch {
	case in.startsWith("PK\x03\x04"):
		return im.readWorkbook(in)
	case in.startsWith("\xd0\xcf\x11\xe0"):
		return failed(errors.New("this is an .xls workbook, or one with a password; save it as .xlsx, without a password"))
	}
	err := in.readHead()
	switch text := bytes.TrimSpace(in.head); {
	case err != nil:
		return failed(err)
	case len(text) == 0 && len(in.head) < headBytes:
		return failed(errors.New("the file is empty"))
	case bytes.IndexByte(in.head[:min(len(in.head), 8)], 0) >= 0:
		return failed(errors.New("this is not UTF-8 text; save it as CSV or JSON Lines, in UTF-8, or name its --encoding"))
	case in.extension == ".csv" || in.extension == ".tsv":
	case bytes.IndexAny(text, "[{") == 0 || in.extension == ".jsonl" || in.extension == ".ndjson":
		return im.readJSON(in)
	}
	return im.readDelimited(in)
}

func failed(err error) rows {
	return func(yield func(row, error) bool) { yield(row{}, err) }
}

const (
	// maxRowBytes bounds one line, or one CSV row, as it stands in the file.
	maxRowBytes = 8 << 20
	// readAhead is how far past a row a parser may have read when it comes to that row's end.
	readAhead = 64 << 10
	// keptBytes is how much of a longer row is listed among the rejects.
	keptBytes = 1 << 10
)

var errRowTooLong = fmt.Errorf("the row is over the limit of %d bytes, as when a line break or a closing quote is missing", maxRowBytes)

func startOf(row []byte) string {
	return strings.ToValidUTF8(string(row[:min(len(row), keptBytes)]), "")
}

// lines yields a file's lines that are not blank, without their ends, as rows that are yet to be parsed.
func lines(in io.Reader) rows {
	return func(yield func(row, error) bool) {
		buffered := bufio.NewReader(in)
		var text []byte
		for n := 1; ; n++ {
			var err error
			text, err = readLine(buffered, text[:0])
			r := row{place: place{line: n}}
			switch {
			case errors.Is(err, io.EOF):
				return
			case len(text) > maxRowBytes:
				r.text, r.fault = startOf(text), errRowTooLong
			case err == nil && len(bytes.TrimSpace(text)) == 0:
				continue
			default:
				r.text = string(text)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// readLine appends the next line, without its end, to an empty buffer. It keeps just enough of one that is over the limit to show that.
func readLine(in *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= maxRowBytes+len("\r\n") {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if errors.Is(err, io.EOF) && len(line) > 0 {
			err = nil
		}
		return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
	}
}
