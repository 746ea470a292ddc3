package schema

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// What is accepted here, the functions daifuku.as_… of the warehouse must convert.

var expectations = map[Type]string{
	String: "a string", Int: "a whole number of 64 bits", Decimal: "a number", Float: "a number that fits a float64", Bool: "true or false",
	Date: "a date such as 2026-01-31", Time: "a time such as 2026-01-31T09:00:00Z", Bytes: "a string in base64", Object: "an object",
}

var lengthUnits = map[Type]string{String: "characters", Bytes: "bytes"}

// Check returns what is wrong with a value of f, or with one item if f is a list. The value is canonical JSON, and not an object's.
func (f *Field) Check(value []byte) (problem string) {
	measure, ok := f.measure(value)
	switch {
	case !ok && f.Type == Enum:
		return fmt.Sprintf("must be one of %.400s, not %s", strings.Join(f.Values, ", "), excerpt(value))
	case !ok && f.Type == Ref:
		return fmt.Sprintf("must be a key such as %s, not %s", f.Ref.KeyShape(), excerpt(value))
	case !ok:
		return fmt.Sprintf("must be %s, not %s", expectations[f.Type], excerpt(value))
	case f.exceedsScale(value):
		return fmt.Sprintf("must have at most %d decimal places, which %s does not", *f.Scale, excerpt(value))
	case !f.Bounds.admit(f.Type, measure):
		if unit, isLength := lengthUnits[f.Type]; isLength {
			return fmt.Sprintf("must have %s %s, not %s", f.Bounds.inWords(), unit, measure)
		}
		return fmt.Sprintf("must be %s, not %s", f.Bounds.inWords(), excerpt(value))
	case f.Pattern != nil && !f.Pattern.MatchString(canon.Text(value)):
		return fmt.Sprintf("must match /%s/, which %s does not", f.Pattern, excerpt(value))
	}
	return ""
}

// exceedsScale goes by the value, so zeros at the end are no places.
func (f *Field) exceedsScale(value []byte) bool {
	if f.Scale == nil {
		return false
	}
	number, isNumber := canon.NumberIn(value)
	_, fraction, _ := bytes.Cut(number, []byte("."))
	return isNumber && len(bytes.TrimRight(fraction, "0")) > *f.Scale
}

// FromText returns the JSON that text stands for as a value of f: a number or a
// boolean where the type and the text agree, and otherwise a string.
func (f *Field) FromText(text string) []byte {
	quoted := canon.Quote(text)
	if number, ok := canon.NumberIn(quoted); ok && (f.Type == Int || f.Type == Decimal || f.Type == Float) {
		return number
	} else if f.Type == Bool && (text == "true" || text == "false") {
		return []byte(text)
	}
	return quoted
}

// measure returns what bounds apply to, and whether the value has f's type at all.
func (f *Field) measure(value []byte) (measure string, ok bool) {
	switch f.Type {
	case JSON:
		return "", true
	case Bool:
		return "", string(value) == "true" || string(value) == "false"
	case Float:
		_, err := strconv.ParseFloat(string(value), 64)
		return string(value), err == nil
	case Int, Decimal:
		number, ok := canon.NumberIn(value)
		return string(number), ok && (f.Type == Decimal || isInt(number))
	}
	if !canon.IsString(value) {
		return "", false
	}
	switch text := canon.Text(value); f.Type {
	case String:
		return strconv.Itoa(utf8.RuneCountInString(text)), true
	case Bytes:
		decoded, err := base64.StdEncoding.DecodeString(text)
		return strconv.Itoa(len(decoded)), err == nil && !strings.ContainsAny(text, "\r\n")
	case Enum:
		return "", slices.Contains(f.Values, text)
	case Ref:
		return "", ledger.Key(text).Validate() == nil && f.Ref.owns(ledger.Key(text))
	case Date, Time:
		_, ok := instant(f.Type, text)
		return text, ok
	}
	return "", false
}

func isInt(number []byte) bool {
	_, ok := canon.Int(number)
	return ok
}

// rfc3339 is stricter than time.Parse, which takes a one-digit hour, a comma and the offset +24:60.
var rfc3339 = regexp.MustCompile(`^.{10}T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

func instant(t Type, text string) (time.Time, bool) {
	layout := time.DateOnly
	if t == Time {
		layout = time.RFC3339
	}
	at, err := time.Parse(layout, text)
	inRange := at.Year() >= 1 && at.UTC().Year() >= 1 && at.UTC().Year() <= 9999
	return at, err == nil && inRange && (t == Date || rfc3339.MatchString(text))
}

func excerpt(value []byte) string {
	const most = 60
	if len(value) <= most {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:most]), "") + "…"
}

// boundExamples has the types that take bounds. A list's are read like a string's.
var boundExamples = map[Type]string{
	String: "1..80", Bytes: "1..80", Int: "1..80", Decimal: "0..9.5", Float: "0..9.5",
	Date: "2026-01-01..2026-12-31", Time: "2026-01-01T00:00:00Z..2027-01-01T00:00:00Z",
}

func parseBound(t Type, text string) (_ string, ok bool) {
	switch {
	case text == "":
		return "", true
	case t == Date || t == Time:
		_, ok = instant(t, text)
		return text, ok
	case t == String || t == Bytes:
		n, err := strconv.ParseUint(text, 10, 31)
		return strconv.FormatUint(n, 10), err == nil
	}
	number, ok := canon.NumberIn(canon.Quote(text))
	return string(number), ok && (t != Int || isInt(number))
}

func compare(t Type, a, b string) int {
	if t == Date || t == Time {
		x, _ := instant(t, a)
		y, _ := instant(t, b)
		return x.Compare(y)
	}
	if x, err := strconv.ParseInt(a, 10, 64); err == nil {
		if y, err := strconv.ParseInt(b, 10, 64); err == nil {
			return cmp.Compare(x, y)
		}
	}
	return canon.Compare([]byte(a), []byte(b))
}

func (b Bounds) admit(t Type, measure string) bool {
	return (b.Min == "" || compare(t, measure, b.Min) >= 0) && (b.Max == "" || compare(t, measure, b.Max) <= 0)
}

func (b Bounds) inWords() string {
	switch {
	case b.Min == b.Max:
		return "exactly " + b.Min
	case b.Min == "":
		return "at most " + b.Max
	case b.Max == "":
		return "at least " + b.Min
	}
	return "from " + b.Min + " to " + b.Max
}
