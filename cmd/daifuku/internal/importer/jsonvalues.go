package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// newDecoder leaves what is wrong with just one object for that row's own check.
func newDecoder(in io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// spansLines reports whether a file is an array, or starts with an indented object. Any other is read by the line, so that a bad one costs only itself.
func spansLines(head []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if first = bytes.TrimSpace(first); bytes.HasPrefix(first, []byte("[")) || string(first) == "{" {
		return true
	}
	value, err := newDecoder(bytes.NewReader(head)).ReadValue()
	return err == nil && len(rest) > 0 && len(value) > len(first)
}

// jsonValues yields the values that follow each other in a file, or the items of those that are arrays. No row can be found after a fault of syntax.
func jsonValues(in io.Reader) rows {
	return func(yield func(row, error) bool) {
		// uncounted starts at the offset counted, before which there are line-1 line breaks.
		var uncounted bytes.Buffer
		var counted int64
		line := 1
		lineAt := func(offset int64) int {
			line += bytes.Count(uncounted.Next(int(max(offset-counted, 0))), []byte("\n"))
			counted = max(counted, offset)
			return line
		}
		limited := &io.LimitedReader{R: io.TeeReader(in, &uncounted)}
		for values := newDecoder(smallReads{limited}); ; {
			limited.N = maxRowBytes + readAhead
			var value jsontext.Value
			var err error
			if next := values.PeekKind(); next == ']' || next == '[' && values.StackDepth() == 0 {
				_, err = values.ReadToken()
			} else {
				value, err = values.ReadValue()
			}
			switch syntax, malformed := errors.AsType[*jsontext.SyntacticError](err); {
			case limited.N == 0 || len(value) > maxRowBytes:
				err = fmt.Errorf("a value after line %d is over the limit of %d bytes for a row; the rest of the file was not read", line, maxRowBytes)
			case malformed:
				err = fmt.Errorf("line %d: %w; the rest of the file was not read", lineAt(syntax.ByteOffset), canon.Explain(err))
			case errors.Is(err, io.EOF):
				return
			case err == nil && value == nil:
				continue
			}
			r := row{place: place{line: lineAt(values.InputOffset() - int64(len(value)))}, text: string(value)}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// smallReads keeps a decoder whose buffer has grown from reading further ahead than the limit on a row allows for.
type smallReads struct{ io.Reader }

func (s smallReads) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 32<<10)]) }
