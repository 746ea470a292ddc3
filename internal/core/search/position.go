package search

import (
	"crypto/sha256"
	"strings"
	"unicode"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Position returns bytes that sort as an index does: by the scope, each value and the key. It is nil if the index has no place for the key.
func Position(x *schema.Index, key ledger.Key, doc []byte) []byte {
	scope, ok := x.Scope(key.Parent())
	if !ok || key.Kind() != x.Kind.Name {
		return nil
	}
	position := scopeStart(scope)
	for _, t := range x.Terms {
		position = append(position, directed(t, encode(t.Type(), schema.ValueAt(doc, t.Path)))...)
	}
	return appendKey(position, x, key)
}

// Positions returns a document's one position or, for a field marked exists, one for each key of its own group that it refers to.
func Positions(x *schema.Index, key ledger.Key, doc []byte) (positions [][]byte) {
	if !x.Exists {
		if position := Position(x, key, doc); position != nil {
			positions = append(positions, position)
		}
		return positions
	}
	for _, target := range x.Targets(doc) {
		if target.Group() == key.Group() && len(positions) < schema.MaxTargets {
			positions = append(positions, appendKey(scopeStart(target), x, key))
		}
	}
	return positions
}

// Referring returns the positions, from <= p < to, of the records that refer to a key. No key starts with the byte 0xff.
func Referring(target ledger.Key) (from, to []byte) {
	return scopeStart(target), append(scopeStart(target), 0xff)
}

// scopeStart has a fixed length, so that a long key leaves room for the values.
func scopeStart(scope ledger.Key) []byte {
	if scope == "" {
		return []byte{0}
	}
	sum := sha256.Sum256([]byte(scope))
	return append([]byte{0}, sum[:16]...)
}

func appendKey(position []byte, x *schema.Index, key ledger.Key) []byte {
	return append(position, directed(x.Terms[len(x.Terms)-1], terminated(string(key)))...)
}

func directed(t schema.Term, value []byte) []byte {
	if t.Descending {
		return inverted(value)
	}
	return value
}

// UniqueValue returns bytes that two records have in common exactly if they break a unique line. It is nil if a value is missing.
func UniqueValue(x *schema.Index, key ledger.Key, doc []byte) []byte {
	scope, ok := x.Scope(key.Parent())
	if !ok || !x.Unique || key.Kind() != x.Kind.Name {
		return nil
	}
	unique := terminated(string(scope))
	for _, t := range x.Terms {
		value := schema.ValueAt(doc, t.Path)
		if t.NoCase && canon.IsString(value) {
			value = canon.Quote(strings.Map(folded, canon.Text(value)))
		}
		encoded := encode(t.Type(), value)
		if encoded[0] == missing {
			return nil
		}
		unique = append(unique, encoded...)
	}
	return unique
}

// folded returns the least of a letter's cases, so that texts fold alike exactly if [strings.EqualFold] says so.
func folded(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}
