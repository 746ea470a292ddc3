package schema

import (
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// literal is a value as a line has it: a JSON string, list or object, or a bare text such as draft, 0.5 or 2026-01-31.
type literal string

func (l *line) literal() (literal, *Error) {
	at := l.here()
	if !l.sees(`"`) && !l.sees("[") && !l.sees("{") {
		bare := l.take(func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(`#()!<=>"'`, r) })
		if bare == "" {
			return "", at.fault("write a text with spaces or signs in double quotes", "expected a value, found %s", l.found())
		}
		return literal(bare), nil
	}
	text, err := jsontext.NewDecoder(strings.NewReader(l.rest())).ReadValue()
	if err == nil {
		_, err = canon.Value(text, ledger.MaxDocBytes)
	}
	if err != nil {
		return "", at.fault("close it, and escape as in JSON", "this value is not valid JSON")
	}
	l.offset += len(text)
	return literal(text), nil
}

// valueOf returns the canonical JSON that it stands for in a field. It may not fit.
func (text literal) valueOf(f *Field) []byte {
	value, notJSON := canon.Value([]byte(text), ledger.MaxDocBytes)
	switch {
	case notJSON != nil:
	case f.Type == JSON || f.List || text == canon.Null || canon.IsArray(value) || canon.IsObject(value):
		return value
	case canon.IsString(value):
		return f.FromText(canon.Text(value))
	}
	return f.FromText(string(text))
}
