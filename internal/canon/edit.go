package canon

import (
	"bytes"
	"fmt"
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
	dec := newDecoder(value)
	defer decoders.Put(dec)
	var items [][]byte
	for _, err := dec.ReadToken(); err == nil; {
		var item jsontext.Value
		if kind := dec.PeekKind(); kind == ']' || kind == '}' {
			break
		}
		if item, err = dec.ReadValue(); err == nil {
			end := int(dec.InputOffset())
			items = append(items, value[end-len(item):end:end])
		}
	}
	return items
}

// Array joins canonical values into an array.
func Array(items [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// Members splits an object. Any other value has no members.
func Members(value []byte) Object {
	object := Object{}
	if IsObject(value) {
		for pair := range slices.Chunk(Items(value), 2) {
			object[Text(pair[0])] = pair[1]
		}
	}
	return object
}

// Text returns the content of a JSON string.
func Text(quoted []byte) string {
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
	members := Members(object)
	name, rest, dotted := strings.Cut(path, ".")
	var err error
	switch {
	case members[path] != nil || !dotted:
		members[path], err = change(members[path])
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
