package canon

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Everything in this file takes canonical JSON, so it cannot meet a syntax error.

// Null is the canonical null.
const Null = "null"

// Object is one level of a JSON object: each name with its canonical value.
type Object map[string][]byte

// IsObject reports whether a canonical value is an object.
func IsObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// IsArray reports whether a canonical value is an array.
func IsArray(value []byte) bool { return len(value) > 0 && value[0] == '[' }

// IsString reports whether a canonical value is a string.
func IsString(value []byte) bool { return len(value) > 0 && value[0] == '"' }

// Quote returns valid UTF-8 as a canonical string.
func Quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// Items splits an array into its items, or an object into names and values in turn.
func Items(value []byte) [][]byte {
	items := make([][]byte, 0, 16)
	value = bytes.TrimSpace(value)
	for from := 1; from < len(value)-1; {
		to := ItemEnd(value, from)
		if item := bytes.TrimSpace(value[from:to]); len(item) > 0 {
			items = append(items, slices.Clip(item))
		}
		from = to + 1
	}
	return items
}

// ItemEnd returns the place of the comma, colon or bracket after the item that starts at i.
// Canonical text needs no validation, which makes this several times faster than a decoder.
func ItemEnd(value []byte, i int) int {
	for depth := 0; i < len(value); i++ {
		switch value[i] {
		case '"':
			i = closingQuote(value, i+1)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
	return len(value)
}

// closingQuote returns the place of the first quote from i on that is not escaped, or else the end.
func closingQuote(value []byte, i int) int {
	for {
		n := bytes.IndexByte(value[i:], '"')
		if n < 0 {
			return len(value)
		} else if before := value[i : i+n]; n == 0 || before[n-1] != '\\' || (n-len(bytes.TrimRight(before, `\`)))%2 == 0 {
			return i + n
		}
		i += n + 1
	}
}

// EachMember yields an object's names, still quoted, with their values. Any other value has no members.
func EachMember(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for at := 1; IsObject(object) && at < len(object)-1; {
			colon := ItemEnd(object, at)
			end := ItemEnd(object, colon+1)
			if colon >= end || !yield(object[at:colon:colon], object[colon+1:end:end]) {
				return
			}
			at = end + 1
		}
	}
}

// Array joins canonical values into an array.
func Array(items [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// Members splits an object. Any other value has no members.
func Members(value []byte) Object {
	object := Object{}
	if IsObject(value) {
		for items := Items(value); len(items) >= 2; items = items[2:] {
			object[Text(items[0])] = items[1]
		}
	}
	return object
}

// Text returns the content of a JSON string.
func Text(quoted []byte) string {
	if len(quoted) >= 2 && quoted[0] == '"' && bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return string(text)
}

// Bytes returns the object's canonical form.
func (o Object) Bytes() []byte {
	out := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name)
		out = append(append(out, ':'), o[name]...)
	}
	return append(out, '}')
}

// MergePatch applies a JSON Merge Patch (RFC 7396).
func MergePatch(target, patch []byte) []byte {
	if !IsObject(patch) {
		return patch
	}
	merged := Members(target)
	for name, value := range Members(patch) {
		if string(value) == Null {
			delete(merged, name)
		} else {
			merged[name] = MergePatch(merged[name], value)
		}
	}
	return merged.Bytes()
}

// Equal compares as jsonb does: 1.0 equals 1.
func Equal(a, b []byte) bool {
	switch {
	case bytes.Equal(a, b):
		return true
	case IsNumber(a) && IsNumber(b):
		return Compare(a, b) == 0
	case IsObject(a) && IsObject(b), IsArray(a) && IsArray(b):
		return slices.EqualFunc(Items(a), Items(b), Equal)
	}
	return false
}

// Edit replaces the value at path, which is a member's name or, failing that,
// names joined by dots. change gets nil if the last name is missing.
func Edit(object []byte, path string, change func(old []byte) ([]byte, error)) ([]byte, error) {
	if from, to, found := memberAt(object, path); found {
		value, err := change(object[from:to:to])
		if err != nil {
			return nil, err
		}
		return slices.Concat(object[:from], value, object[to:]), nil
	}
	members := Members(object)
	name, rest, dotted := strings.Cut(path, ".")
	var err error
	switch {
	case !dotted:
		members[path], err = change(nil)
	case IsObject(members[name]):
		members[name], err = Edit(members[name], rest, change)
	default:
		err = fmt.Errorf("%q is not an object, so it has no field %q", name, rest)
	}
	if err != nil {
		return nil, err
	}
	return members.Bytes(), nil
}

// Member returns the value of an object's member, or nil. Any other value has no members.
func Member(object []byte, name string) []byte {
	if !IsObject(object) {
		return nil
	}
	if from, to, found := memberAt(object, name); found {
		return object[from:to:to]
	}
	return nil
}

// memberAt returns where a member's value lies. A name has one canonical spelling, so bytes can be compared.
func memberAt(object []byte, name string) (from, to int, found bool) {
	var room [64]byte
	quoted, _ := jsontext.AppendQuote(room[:0], name)
	for at := 1; at < len(object)-1; at = to + 1 {
		colon := ItemEnd(object, at)
		if to = ItemEnd(object, colon+1); bytes.Equal(object[at:colon], quoted) && colon < to {
			return colon + 1, to, true
		}
	}
	return 0, 0, false
}
