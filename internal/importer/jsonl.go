package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/daifuku-ledger/daifuku/internal/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func readJSONLines(in io.Reader, template *Template) rows {
	return func(yield func(row, error) bool) {
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, maxRowBytes)
		line := 1
		for ; lines.Scan(); line++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			r := row{place: place{line: line}}
			if r.key, r.doc, r.fault = parseLine(lines.Bytes(), template); !yield(r, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(row{}, errRowTooLong(line))
		} else if err != nil {
			yield(row{}, err)
		}
	}
}

func parseLine(line []byte, template *Template) (key ledger.Key, doc []byte, err error) {
	if template != nil {
		return parseBareDoc(line, template)
	}
	fields, err := canon.Split(line)
	if err != nil {
		return "", nil, fmt.Errorf("not one JSON object on one line: %w", err)
	}
	if len(fields) != 2 || !bytes.HasPrefix(fields["key"], []byte(`"`)) || fields["doc"] == nil {
		return "", nil, errors.New(`expected {"key": "…", "doc": {…}} and nothing more; for bare documents, give --key`)
	}
	key = ledger.Key(canon.Text(fields["key"]))
	if err := key.Validate(); err != nil {
		return "", nil, err
	}
	doc, err = ledger.Canonical(fields["doc"])
	return key, doc, err
}

// parseBareDoc moves the template's fields from the document to the key.
func parseBareDoc(line []byte, template *Template) (ledger.Key, []byte, error) {
	doc, err := ledger.Canonical(line)
	if err != nil {
		return "", nil, err
	}
	fields := canon.Members(doc)
	key, err := template.key(func(field string) string {
		if value := fields[field]; canon.IsNumber(value) {
			return string(value)
		} else if bytes.HasPrefix(value, []byte(`"`)) {
			return canon.Text(value)
		}
		return ""
	})
	for _, field := range template.fields {
		delete(fields, field)
	}
	return key, fields.Bytes(), err
}
