// Package search is what both sides need to answer a search alike: its conditions, its order and its cursors.
// For the front it also turns a record into a position, bytes that sort as the record does, and a search into a range of them.
package search

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// A value's bytes sort as its column does in the warehouse, and are never the start of another value's. What
// the warehouse's functions daifuku.as_… turn into NULL is missing here, so an older record that does not fit is in the same place on both sides.

const missing, present = 0, 1

// encode takes canonical JSON, or nil.
func encode(t schema.Type, value []byte) []byte {
	if payload, fits := payloadOf(t, value); fits {
		return append([]byte{present}, payload...)
	}
	return []byte{missing}
}

func payloadOf(t schema.Type, value []byte) (_ []byte, fits bool) {
	switch t {
	case schema.Bool:
		return value[:min(len(value), 1)], string(value) == "true" || string(value) == "false"
	case schema.Int, schema.Decimal, schema.Float:
		return numberPayload(t, value)
	}
	if !canon.IsString(value) {
		return nil, false
	}
	switch text := canon.Text(value); t {
	case schema.Date, schema.Time:
		layout := time.DateOnly
		if t == schema.Time {
			layout = time.RFC3339
		}
		at, _ := time.Parse(layout, text)
		return binary.BigEndian.AppendUint64(nil, uint64(at.UnixMicro())^1<<63), isOfType(t, value)
	case schema.Bytes:
		decoded, _ := base64.StdEncoding.DecodeString(text)
		return terminated(hex.EncodeToString(decoded)), isOfType(t, value)
	default:
		return terminated(text), t == schema.String || len(text) <= ledger.MaxKeyBytes
	}
}

func isOfType(t schema.Type, value []byte) bool { return (&schema.Field{Type: t}).Check(value) == "" }

// terminated relies on no document or key holding a NUL.
func terminated(text string) []byte { return append([]byte(text), 0) }

// numberText is daifuku.parse_decimal's, which allows leading zeros.
var numberText = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?$`)

func numberPayload(t schema.Type, value []byte) (_ []byte, fits bool) {
	text := string(value)
	if canon.IsString(value) {
		if text = canon.Text(value); len(text) > 2*canon.MaxDigits || !numberText.MatchString(text) {
			return nil, false
		}
	} else if !canon.IsNumber(value) {
		return nil, false
	}
	if t == schema.Float {
		x, err := strconv.ParseFloat(text, 64)
		text, fits = strconv.FormatFloat(x, 'e', -1, 64), err == nil && !math.IsInf(x, 0)
		return parseDecimal(text).payload(), fits
	}
	d := parseDecimal(text)
	return d.payload(), t == schema.Decimal || d.isInt()
}

// decimal is 0.digits times ten to the exponent. Its digits have no zero at either end, so zero has none.
type decimal struct {
	negative bool
	digits   string
	exponent int
}

func parseDecimal(text string) (d decimal) {
	text, d.negative = strings.CutPrefix(text, "-")
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		d.exponent, _ = strconv.Atoi(text[e+1:])
		text = text[:e]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	d.digits, d.exponent = strings.TrimRight(significant, "0"), d.exponent+len(significant)-len(fraction)
	return d
}

func (d decimal) isInt() bool {
	const mostDigits = 19
	if d.digits == "" || d.exponent < len(d.digits) || d.exponent > mostDigits {
		return d.digits == ""
	}
	whole := d.digits + strings.Repeat("0", d.exponent-len(d.digits))
	if d.negative {
		whole = "-" + whole
	}
	_, err := strconv.ParseInt(whole, 10, 64)
	return err == nil
}

func (d decimal) payload() []byte {
	const negative, zero, positive = 1, 2, 3
	if d.digits == "" {
		return []byte{zero}
	}
	size := append(binary.BigEndian.AppendUint16(nil, uint16(d.exponent+1<<15)), terminated(d.digits)...)
	if d.negative {
		return append([]byte{negative}, inverted(size)...)
	}
	return append([]byte{positive}, size...)
}

// inverted sorts the other way.
func inverted(b []byte) []byte {
	out := make([]byte, len(b))
	for i := range b {
		out[i] = ^b[i]
	}
	return out
}

// beyond returns the least bytes that follow all that start with b. Every b here has a byte below 0xff.
func beyond(b []byte) []byte {
	for b = bytes.Clone(b); b[len(b)-1] == 0xff; {
		b = b[:len(b)-1]
	}
	b[len(b)-1]++
	return b
}
