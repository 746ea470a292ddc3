package canon

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
)

// MaxDigits is the most digits that a number may have when written out.
const MaxDigits = 1000

var errTooManyDigits = fmt.Errorf("a number has more than %d digits when written out", MaxDigits)

// appendNumber writes a valid JSON number without an exponent. It counts the
// digits first, so that 1e999999999 costs nothing.
func appendNumber(dst, literal []byte) ([]byte, error) {
	mantissa, negative := bytes.CutPrefix(literal, []byte("-"))
	var exponent int64
	if e := bytes.IndexAny(mantissa, "eE"); e >= 0 {
		// Out of range, ParseInt gives the nearest value, which is refused below.
		exponent, _ = strconv.ParseInt(string(mantissa[e+1:]), 10, 32)
		mantissa = mantissa[:e]
	}
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	var scratch [32]byte
	digits := bytes.TrimLeft(append(append(scratch[:0], whole...), fraction...), "0")
	scale := int64(len(fraction)) - exponent
	if len(digits) == 0 {
		negative, scale = false, max(scale, 0)
	}
	wholeDigits := int64(len(digits)) - scale
	if max(wholeDigits, 1)+max(scale, 0) > MaxDigits {
		return dst, errTooManyDigits
	}

	if negative {
		dst = append(dst, '-')
	}
	switch {
	case len(digits) == 0 && scale == 0:
		return append(dst, '0'), nil
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale), nil
	case wholeDigits > 0:
		dst = append(append(dst, digits[:wholeDigits]...), '.')
		return append(dst, digits[wholeDigits:]...), nil
	default:
		return append(appendZeros(append(dst, "0."...), -wholeDigits), digits...), nil
	}
}

func appendZeros(dst []byte, n int64) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// IsNumber reports whether a canonical value is a number.
func IsNumber(value []byte) bool {
	return len(value) > 0 && (value[0] == '-' || '0' <= value[0] && value[0] <= '9')
}

// NumberPattern matches a number that is written as a string.
const NumberPattern = `^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?$`

var numberText = regexp.MustCompile(NumberPattern)

// NumberIn returns the canonical number that a canonical value is, or that it holds as a string.
func NumberIn(value []byte) (number []byte, ok bool) {
	if !IsString(value) {
		return value, IsNumber(value)
	}
	text := value[1 : len(value)-1]
	if len(text) > 2*MaxDigits || !numberText.Match(text) {
		return nil, false
	}
	number, err := appendNumber(nil, text)
	return number, err == nil
}

// HasQuotedNumber is a quick look for a string in canonical JSON that may be a canonical number.
func HasQuotedNumber(value []byte) bool {
	for {
		_, rest, found := bytes.Cut(value, []byte(`"`))
		if !found {
			return false
		} else if value = rest; !IsNumber(rest) {
			continue
		}
		if value = bytes.TrimLeft(rest[1:], "0123456789."); IsString(value) {
			return true
		}
	}
}

// Int returns a canonical number that is whole and fits 64 bits, such as 42 or 42.0.
func Int(number []byte) (_ int64, ok bool) {
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	n, err := strconv.ParseInt(string(whole), 10, 64)
	return n, err == nil && len(bytes.Trim(fraction, "0")) == 0
}

// Add sums two canonical numbers exactly, keeping the larger scale as numeric does.
func Add(a, b []byte) ([]byte, error) {
	if x, y, ok := smallInts(a, b); ok {
		return strconv.AppendInt(nil, x+y, 10), nil
	}
	sum := new(big.Rat).Add(exact(a), exact(b))
	return appendNumber(nil, []byte(sum.FloatString(max(scaleOf(a), scaleOf(b)))))
}

// Compare orders two canonical numbers by value.
func Compare(a, b []byte) int {
	if x, y, ok := smallInts(a, b); ok {
		return cmp.Compare(x, y)
	}
	return exact(a).Cmp(exact(b))
}

// smallInts reads two numbers that have no fraction, and whose sum cannot overflow.
func smallInts(a, b []byte) (x, y int64, ok bool) {
	x, errX := strconv.ParseInt(string(a), 10, 63)
	y, errY := strconv.ParseInt(string(b), 10, 63)
	return x, y, errX == nil && errY == nil
}

func exact(number []byte) *big.Rat {
	r, _ := new(big.Rat).SetString(string(number))
	return r
}

func scaleOf(number []byte) int {
	_, fraction, _ := bytes.Cut(number, []byte("."))
	return len(fraction)
}
