package importer

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// withoutMongoWrappers gives a canonical document the plain values of those that mongoexport wraps, such as {"$oid":"65a1…"}.
// A wrapper that has no plain form, such as a regular expression's, stays an object.
func withoutMongoWrappers(value []byte) []byte {
	if !bytes.Contains(value, []byte(`{"$`)) || canon.IsString(value) {
		return value
	} else if canon.IsArray(value) {
		items := canon.Items(value)
		for i := range items {
			items[i] = withoutMongoWrappers(items[i])
		}
		return canon.Array(items)
	}
	members := canon.Members(value)
	for name := range members {
		members[name] = withoutMongoWrappers(members[name])
	}
	if plain := unwrapped(members); plain != nil {
		return plain
	}
	return members.Bytes()
}

// unwrapped returns nil for an object that is no wrapper.
func unwrapped(members canon.Object) []byte {
	if len(members) == 2 && canon.IsString(members["$type"]) { // the first version of the format
		return mongoBinary(members["$binary"], members["$type"])
	} else if len(members) != 1 {
		return nil
	}
	for name, inner := range members {
		switch name {
		case "$oid", "$uuid", "$symbol":
			return inner
		case "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal":
			if number, isFinite := canon.NumberIn(inner); isFinite {
				return number
			}
			return inner
		case "$date":
			if milliseconds, isNumber := canon.Int(inner); isNumber {
				return canon.Quote(time.UnixMilli(milliseconds).UTC().Format(time.RFC3339Nano))
			}
			return inner
		case "$binary":
			return mongoBinary(canon.Member(inner, "base64"), canon.Member(inner, "subType"))
		case "$undefined":
			return []byte(canon.Null)
		}
	}
	return nil
}

// mongoBinary keeps the base64, except that a UUID gets its usual spelling.
func mongoBinary(encoded, subtype []byte) []byte {
	b, _ := base64.StdEncoding.DecodeString(canon.Text(encoded)) // what is not base64 stays as it is
	if string(subtype) == `"04"` && len(b) == 16 {
		return fmt.Appendf(nil, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}
	return encoded
}
