// Package digest commits to a document field by field, so that a field can be erased and the others still be proved. docs/format.md has the bytes.
//
// A value's salt gives those of all values inside it. So a whole document needs only its seed, and one that has lost fields needs its
// salts: JSON in the document's shape, with a salt for each part that is whole and a hash for each field that is gone.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

type (
	salt = [16]byte
	hash = [sha256.Size]byte
)

// mark starts each digest of this sort. Since a commit's hash covers it, no revision can be passed off as one of format 1, whose values an erasure leaves unproved.
const mark = "dfk2"

// Unproved stands for the salts of a revision of format 1 that has lost fields.
const Unproved = canon.Null

// Of returns a canonical document's digest.
func Of(seed salt, doc []byte) [sha256.Size]byte {
	var scratch [1024]byte
	return marked(hashOf(scratch[:0], outermost(seed), doc))
}

// IsByField is false for a digest of format 1, which covers its document as a whole.
func IsByField(digest hash) bool { return string(digest[:len(mark)]) == mark }

// Salts returns those of a document that is whole. They do not give its seed away.
func Salts(seed salt) []byte { return spellSalt(outermost(seed)) }

// Matches reports whether a document is all that some salts leave of the one with this digest.
func Matches(digest hash, salts, doc []byte) bool {
	if canonical, err := canon.Value(doc, len(doc)); err != nil || !canon.IsObject(doc) || !bytes.Equal(canonical, doc) {
		return false
	} else if string(salts) == Unproved {
		return !IsByField(digest)
	}
	sum, fits := rehash(salts, doc)
	return fits && marked(sum) == digest
}

func marked(sum hash) (digest hash) {
	copy(digest[copy(digest[:], mark):], sum[:])
	return digest
}

func outermost(seed salt) salt {
	sum := sha256.Sum256(seed[:])
	return salt(sum[:])
}

// saltSource gives the salts of a value's parts in order, two for each hash.
type saltSource struct {
	outer salt
	given uint32
	pair  hash
}

func (s *saltSource) next() salt {
	if s.given++; s.given%2 == 0 {
		return salt(s.pair[len(salt{}):])
	}
	var message [len(salt{}) + 4]byte
	s.pair = sha256.Sum256(binary.BigEndian.AppendUint32(append(message[:0], s.outer[:]...), s.given/2))
	return salt(s.pair[:])
}

// opens reports whether a value is hashed by its parts: an object that has members, or a list that has an object.
func opens(value []byte) bool {
	for at := 1; canon.IsArray(value) && at < len(value)-1; at = canon.ItemEnd(value, at) + 1 {
		if value[at] == '{' {
			return true
		}
	}
	return canon.IsObject(value) && len(value) > len("{}")
}

// hashOf builds its message in the room that scratch has to spare. A value whose punctuation is damaged is hashed whole, and so matches nothing.
func hashOf(scratch []byte, s salt, value []byte) hash {
	const toCloser = ']' - '[' // and from { to }
	isObject, at := canon.IsObject(value), 0
	next := func() (item []byte, after byte) {
		from := at + 1
		if at = canon.ItemEnd(value, from); at < len(value) {
			after = value[at]
		}
		return value[from:at], after
	}
	if opens(value) {
		message := append(scratch, value[0]) //nolint:gocritic // scratch is empty
		inner := saltSource{outer: s}
		for more := true; more; {
			item, after := next()
			if isObject && after != ':' {
				break
			} else if isObject {
				message = append(message, item...)
				item, after = next()
			}
			sum := hashOf(message[len(message):], inner.next(), item)
			if message, more = append(message, sum[:]...), after == ','; at == len(value)-1 && after == value[0]+toCloser {
				return sha256.Sum256(message)
			}
		}
	}
	return sha256.Sum256(append(append(append(scratch, 0), s[:]...), value...))
}

// rehash takes nil for a value that is gone.
func rehash(salts, value []byte) (sum hash, fits bool) {
	if canon.IsString(salts) {
		raw := unspell(salts)
		if value == nil && len(raw) == len(sum) {
			return hash(raw), true
		} else if value != nil && len(raw) == len(salt{}) {
			return hashOf(nil, salt(raw), value), true
		}
		return sum, false
	}
	inner, values := canon.Items(salts), canon.Items(value)
	var message []byte
	add := func(name, salts, value []byte) {
		sum, ok := rehash(salts, value)
		message, fits = append(append(message, name...), sum[:]...), fits && ok
	}
	switch {
	case canon.IsArray(salts) && canon.IsArray(value) && len(inner) == len(values):
		message, fits = []byte{'['}, true
		for i := range inner {
			add(nil, inner[i], values[i])
		}
	case canon.IsObject(salts) && canon.IsObject(value):
		for message, fits = []byte{'{'}, true; len(inner) >= 2; inner = inner[2:] {
			var member []byte
			if len(values) >= 2 && bytes.Equal(values[0], inner[0]) {
				member, values = values[1], values[2:]
			}
			add(inner[0], inner[1], member)
		}
		fits = fits && len(values) == 0
	}
	return sha256.Sum256(message), fits
}

var spelling = base64.RawURLEncoding.Strict()

func spellSalt(s salt) []byte { return canon.Quote(spelling.EncodeToString(s[:])) }
func spellHash(h hash) []byte { return canon.Quote(spelling.EncodeToString(h[:])) }

// unspell returns nil for any value but a salt or a hash.
func unspell(quoted []byte) []byte {
	if !canon.IsString(quoted) {
		return nil
	}
	raw, err := spelling.DecodeString(canon.Text(quoted))
	if err != nil {
		return nil
	}
	return raw
}
