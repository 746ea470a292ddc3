package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// headBytes is how much of a file is searched for its format and its header.
const headBytes = 256 << 10

// row is a record to write or, if fault is set, a line that gives none.
type row struct {
	place
	// text is the row as the file has it.
	text string
	key  ledger.Key
	doc  []byte
	// past has the rest of a history's row.
	past  ledger.PastChange
	fault error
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
	decoder := unicode.BOMOverride(cmp.Or(im.Encoding, encoding.Nop).NewDecoder())
	buffered := bufio.NewReaderSize(transform.NewReader(file.Content, decoder), headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return failed(err)
	}
	var in io.Reader = buffered
	if !bytes.ContainsRune(head, '\n') && bytes.ContainsRune(head, '\r') {
		in, head = lineFeeds{in}, bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	text := bytes.TrimSpace(head)
	extension := strings.ToLower(filepath.Ext(file.Name))
	switch {
	case len(text) == 0 && len(head) < headBytes:
		return failed(errors.New("the file is empty"))
	case bytes.IndexByte(head[:min(len(head), 8)], 0) >= 0:
		return failed(errors.New("this is not UTF-8 text; save it as CSV or JSON Lines, in UTF-8, or name its --encoding"))
	case extension == ".csv" || extension == ".tsv":
	case bytes.HasPrefix(text, []byte("[")):
		return failed(errors.New("this is a JSON array; import reads one object a line, as `jq -c '.[]'` writes"))
	case bytes.HasPrefix(text, []byte("{")) || extension == ".jsonl" || extension == ".ndjson":
		return im.readJSONLines(in, head)
	}
	return im.readCSV(in, head)
}

func failed(err error) rows {
	return func(yield func(row, error) bool) { yield(row{}, err) }
}

// lineFeeds reads each carriage return as a line feed.
type lineFeeds struct{ io.Reader }

func (l lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

const (
	// maxRowBytes bounds one line, or one CSV row, as it stands in the file.
	maxRowBytes = 8 << 20
	// keptBytes is how much of a longer row is listed among the rejects.
	keptBytes = 1 << 10
)

var errRowTooLong = fmt.Errorf("the row is over the limit of %d bytes, as when a line break or a closing quote is missing", maxRowBytes)

func startOf(row []byte) string {
	return strings.ToValidUTF8(string(row[:min(len(row), keptBytes)]), "")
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
