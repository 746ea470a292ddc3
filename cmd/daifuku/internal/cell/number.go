package cell

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/schema"
)

// spelling matches a number's whole part, its fraction and its exponent. Groups are of three, or in India of two and then three.
func spelling(mark, groupers string) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`^(\d*|[1-9]\d{0,2}(?:[%[2]s]\d{3})+|[1-9]\d?(?:[%[2]s]\d\d)+[%[2]s]\d{3})(?:[%[1]s](\d*))?([eE][+-]?\d{1,4})?$`,
		mark, groupers))
}

var (
	withPoint, withComma = spelling(".", ", '"), spelling(",", ". '")
	ungroup              = strings.NewReplacer(",", "", ".", "", " ", "", "'", "")
)

const digits = "0123456789"

// wholeCurrencies have no fractions, and are written with commas between groups. Shift JIS has the yen sign where ASCII has the backslash.
const wholeCurrencies = `円¥₩\`

// usuallyPointed is a number with no comma, and no currency that is written with a decimal comma. bare has nothing but a sign, digits and a point.
var usuallyPointed, bare = regexp.MustCompile(`^(?:[^,\p{Sc}]|[$£¥])*$`), regexp.MustCompile(`^-?\d+\.\d+(?:E[+-]?\d+)?$`)

// readings returns the number that text is if the decimal mark is a point, and if it is a comma. Either may be nil.
func readings(text string) (point, comma []byte) {
	if text != "" && strings.Trim(text, digits) == "" && text[0] != '0' {
		return []byte(text), []byte(text)
	}
	written := text
	sign, text := splitSign(text)
	read := func(pattern *regexp.Regexp) []byte {
		parts := pattern.FindStringSubmatch(text)
		if parts == nil || parts[1]+parts[2] == "" {
			return nil
		}
		literal := sign + cmp.Or(strings.TrimLeft(ungroup.Replace(parts[1]), "0"), "0") + strings.TrimSuffix("."+parts[2], ".") + parts[3]
		number, _ := canon.NumberIn(canon.Quote(literal)) // one with too many digits is left for validation to name
		return number
	}
	if point = read(withPoint); point != nil && strings.Contains(text, ",") && strings.ContainsAny(written, wholeCurrencies) {
		return point, nil
	}
	return point, read(withComma)
}

// splitSign takes off a currency symbol, and a sign: before, after, or as an accountant's brackets.
func splitSign(text string) (sign, rest string) {
	trim := func(text string) string {
		return strings.TrimFunc(text, func(r rune) bool {
			return r == ' ' || strings.ContainsRune(wholeCurrencies, r) || unicode.Is(unicode.Sc, r)
		})
	}
	text = trim(text)
	for _, minus := range [][2]string{{"(", ")"}, {"-", ""}, {"", "-"}, {"▲", ""}, {"△", ""}} {
		if len(text) > len(minus[0]+minus[1]) && strings.HasPrefix(text, minus[0]) && strings.HasSuffix(text, minus[1]) {
			return "-", trim(text[len(minus[0]) : len(text)-len(minus[1])])
		}
	}
	return "", trim(strings.TrimPrefix(text, "+"))
}

// mayBeOwn reports whether a cell could be one of a workbook's own numbers, and not text.
func (r *Reader) mayBeOwn(text string) bool { return r.HasOwnNumbers && bare.MatchString(text) }

func (r *Reader) learnMark(t schema.Type, text string) {
	point, comma := readings(text)
	_, commaIsWhole := canon.Int(comma)
	switch {
	case r.mayBeOwn(text):
	case point != nil && (comma == nil || t == schema.Int && !commaIsWhole && strings.Contains(text, ",")):
		r.marks.add(Point)
	case comma != nil && point == nil:
		r.marks.add(Comma)
	}
}

// markOf returns the decimal mark of a cell that has these readings, or "" if that is in doubt.
func (r *Reader) markOf(t schema.Type, text string, point, comma []byte) (mark string) {
	mayBeOwn := r.mayBeOwn(text)
	switch {
	case r.DecimalMark != "" && !mayBeOwn:
		return r.DecimalMark
	case comma == nil || bytes.Equal(point, comma):
		return Point
	case point == nil:
		return Comma
	}
	if mark = r.DecimalMark; mark == "" {
		r.survey()
		// Nobody writes three decimals of a whole number, so there 12.000 is no likelier to be 12.
		if mark = r.marks.verdict(); r.marks == nil && r.PointIsUsual && t != schema.Int && usuallyPointed.MatchString(text) {
			mark = Point
		}
	}
	if mayBeOwn && mark == Comma {
		return ""
	}
	return mark
}

func (r *Reader) markAdvice(text string) string {
	if r.mayBeOwn(text) {
		return "make numbers of the workbook's cells that are text, or give --decimal-mark point"
	}
	return "give --decimal-mark point or comma"
}

func (r *Reader) number(t schema.Type, text string) ([]byte, error) {
	folded := plain(text)
	if strings.HasSuffix(folded, "%") {
		return nil, fmt.Errorf("is %.40q, which could mean that number or a hundredth of it; format the column as a plain number", text)
	}
	point, comma := readings(folded)
	mark := r.markOf(t, folded, point, comma)
	if mark == "" {
		return nil, fmt.Errorf("is %.40q, which could mean %s or %s; %s", text, point, comma, r.markAdvice(folded))
	}
	number := point
	if mark == Comma {
		number = comma
	}
	if whole, ok := canon.Int(number); ok && t == schema.Int {
		return strconv.AppendInt(nil, whole, 10), nil
	} else if number == nil && (point != nil || comma != nil) {
		return nil, fmt.Errorf("is %.40q, which is no number with a decimal %s", text, mark)
	} else if number == nil {
		return canon.Quote(text), nil
	}
	return number, nil
}
