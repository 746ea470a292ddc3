package schema

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// Complete returns a write's After as it is to be stored, with its present names, its defaults and its serial. A number
// that Before has, and that comes back as a string, is a number again.
func (s *Schema) Complete(w Write) []byte {
	k, _ := s.KindOf(w.Key)
	if k == nil || w.After == nil {
		return w.After
	}
	w.After, w.Before = k.renamed(w.After, w.Before), k.Renamed(w.Before)
	if w.Before != nil && canon.HasQuotedNumber(w.After) {
		w.After = k.unquoted(w)
	}
	return k.complete(w)
}

func (k *Kind) complete(w Write) []byte {
	if !k.hasDefaults && k.Serial == nil {
		return w.After
	}
	return rewrite(k.Fields, w.After, func(f *Field, value []byte) []byte {
		switch {
		// No serial is 0, which is what a Go struct sends for none.
		case f.Serial != 0 && (isMissing(value) || string(value) == "0"):
			return k.serialOf(w)
		case f.Default != nil && isMissing(value):
			return f.Default
		}
		return value
	})
}

// serialOf returns the number that a record has, or else is due. It is nil if that is not known.
func (k *Kind) serialOf(w Write) []byte {
	if had := canon.Member(w.Before, k.Serial.Name); !isMissing(had) {
		return had
	} else if w.Seq == 0 {
		return nil
	}
	return strconv.AppendInt(nil, k.Serial.Serial+w.Seq-1, 10)
}

// unquoted goes by the field and not by the place, since a list may have been rearranged.
func (k *Kind) unquoted(w Write) []byte {
	type spelling struct {
		field *Field
		json  string
	}
	had := map[spelling]bool{}
	rewriteExact(k.Fields, w.Before, func(f *Field, value []byte) []byte {
		had[spelling{f, string(value)}] = true
		return value
	})
	return rewriteExact(k.Fields, w.After, func(f *Field, value []byte) []byte {
		if number := bytes.Trim(value, `"`); canon.IsString(value) && canon.IsNumber(number) && had[spelling{f, string(number)}] && !had[spelling{f, string(value)}] {
			return number
		}
		return value
	})
}

// NumbersAsStrings returns a canonical document with the values of its int and decimal fields in quotes, where JavaScript cannot round them.
func (k *Kind) NumbersAsStrings(doc []byte) []byte {
	return rewriteExact(k.Fields, doc, func(_ *Field, value []byte) []byte {
		if canon.IsNumber(value) {
			return canon.Quote(string(value))
		}
		return value
	})
}

// rewriteExact is rewrite for each value of an int or a decimal field, and each item of a list of them.
func rewriteExact(fields []*Field, object []byte, change func(f *Field, value []byte) []byte) []byte {
	return rewrite(fields, object, func(f *Field, value []byte) []byte {
		if value == nil || f.Type != Int && f.Type != Decimal {
			return value
		}
		return eachItem(f, value, func(item []byte) []byte { return change(f, item) })
	})
}

// rewrite passes the value of each field, at any depth, through change. Nil stands for a missing one.
func rewrite(fields []*Field, object []byte, change func(f *Field, value []byte) []byte) []byte {
	if !canon.IsObject(object) {
		return object
	}
	members, changed := canon.Members(object), false
	for _, f := range fields {
		name := f.Name
		if i := slices.IndexFunc(f.Was, func(former string) bool { return !isMissing(members[former]) }); i >= 0 && isMissing(members[name]) {
			name = f.Was[i]
		}
		value := change(f, members[name])
		if f.Type == Object {
			value = eachItem(f, value, func(item []byte) []byte { return rewrite(f.Fields, item, change) })
		}
		if changed = changed || !bytes.Equal(value, members[name]); value == nil {
			delete(members, name)
		} else {
			members[name] = value
		}
	}
	if !changed {
		return object
	}
	return members.Bytes()
}

// eachItem passes a list's items through change, or else the one value.
func eachItem(f *Field, value []byte, change func(item []byte) []byte) []byte {
	if !f.List {
		return change(value)
	} else if !canon.IsArray(value) {
		return value
	}
	items := canon.Items(value)
	for i := range items {
		items[i] = change(items[i])
	}
	return canon.Array(items)
}
