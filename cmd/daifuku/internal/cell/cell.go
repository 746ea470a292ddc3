// Package cell reads a spreadsheet's cell as a value of a schema's type. It takes
// any spelling that has one meaning, and says why if a cell could have two.
package cell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Locale is what the user says about a file. Any part may be left out.
type Locale struct {
	// DecimalMark is Point or Comma, and DateOrder is DayFirst or MonthFirst.
	DecimalMark, DateOrder string
	// Zone is that of times that name none.
	Zone *time.Location
	// Nulls are the texts that stand for no value.
	Nulls []string
}

// IsNull reports whether a cell is one of the Nulls.
func (l Locale) IsNull(text string) bool {
	return l.Nulls != nil && slices.Contains(l.Nulls, strings.TrimSpace(text))
}

// Style is what a file's format says about its numbers.
type Style struct {
	// PointIsUsual settles 1.234 when no cell speaks for either mark.
	PointIsUsual bool
	// HasOwnNumbers means that most numbers have no spelling, and come with a point whatever the mark of those that are text.
	HasOwnNumbers bool
}

// The choices in a Locale.
const (
	Point      = "point"
	Comma      = "comma"
	DayFirst   = "dmy"
	MonthFirst = "mdy"
)

// Reader reads the cells of one file.
type Reader struct {
	Locale
	Style
	// Survey, if set, has all the file's cells learnt. It is called once, when the first is in doubt.
	Survey   func()
	idFields map[*schema.Kind]*schema.Field
	// marks and orders hold the choices that some cell has left no doubt about.
	marks, orders evidence
}

func (r *Reader) survey() {
	if survey := r.Survey; survey != nil {
		r.Survey = nil
		survey()
	}
}

type evidence []string

func (e *evidence) add(choice string) {
	if !slices.Contains(*e, choice) {
		*e = append(*e, choice)
	}
}

// verdict is empty unless all the evidence agrees.
func (e evidence) verdict() string {
	if len(e) == 1 {
		return e[0]
	}
	return ""
}

// Learn takes what a cell shows about the file's way of writing numbers and dates.
func (r *Reader) Learn(f *schema.Field, text string) {
	switch text = plain(text); {
	case f.List || r.IsNull(text):
	case isNumber(f.Type):
		r.learnMark(f.Type, text)
	case f.Type == schema.Date || f.Type == schema.Time:
		r.learnOrder(text)
	}
}

func isNumber(t schema.Type) bool { return t == schema.Int || t == schema.Decimal || t == schema.Float }

var signs = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")

// plain makes full-width digits and typographic signs ASCII.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.TrimSpace(text)
	}
	return strings.TrimSpace(signs.Replace(width.Fold.String(text)))
}

// Read returns a cell's JSON, or nil if it holds no value. What it cannot make sense of stays a string, for validation to name.
func (r *Reader) Read(f *schema.Field, text string) ([]byte, error) {
	if f.Type == schema.String && !f.List {
		return canon.Quote(text), nil
	}
	if f.Type == schema.Enum && !f.List && slices.Contains(f.Values, text) {
		return canon.Quote(text), nil
	}
	text = strings.TrimSpace(text)
	switch {
	case text == "" || text == `\N` || strings.EqualFold(text, "null") || r.IsNull(text):
		return nil, nil
	case f.List && strings.HasPrefix(text, "{"):
		return r.postgresArray(f, text)
	case f.Type == schema.Bytes && !f.List && strings.HasPrefix(text, `\x`):
		return postgresBytes(text)
	case f.List || f.Type == schema.JSON:
		return readJSON(f, text)
	case isNumber(f.Type):
		return r.number(f.Type, text)
	case f.Type == schema.Date || f.Type == schema.Time:
		return r.moment(f.Type, text)
	case f.Type == schema.Bool:
		if truth, ok := truths[strings.ToLower(plain(text))]; ok {
			return fmt.Append(nil, truth), nil
		}
	case f.Type == schema.Enum:
		alike := slices.DeleteFunc(slices.Clone(f.Values), func(value string) bool { return !strings.EqualFold(plain(value), plain(text)) })
		if len(alike) == 1 {
			text = alike[0]
		}
	case f.Type == schema.Ref && f.Ref.Parent == nil && !strings.Contains(text, "/"):
		return r.ref(f.Ref, text)
	}
	return canon.Quote(text), nil
}

var truths = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "1": true, "はい": true,
	"false": false, "f": false, "no": false, "n": false, "0": false, "いいえ": false,
}

func readJSON(f *schema.Field, text string) ([]byte, error) {
	value, err := canon.Value([]byte(text), ledger.MaxDocBytes)
	switch {
	case err == nil || errors.Is(err, canon.ErrTooLarge):
		return value, err
	case f.List:
		return nil, fmt.Errorf(`must be a list in JSON, such as ["a", "b"]: %w`, err)
	}
	return nil, fmt.Errorf("must be JSON: %w", err)
}
