package schema

import (
	"bytes"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// A field that was renamed is read under a former name wherever the new one is missing. A record takes the new name with its next revision.

func (l *line) formerName(f *Field) *Error {
	name, _, fault := l.name()
	f.Was = append(f.Was, name)
	return fault
}

func (k *Kind) checkFormerNames(path []*Field) *Error {
	f, siblings := path[len(path)-1], k.Fields
	if len(path) > 1 {
		siblings = path[len(path)-2].Fields
	}
	for i, name := range f.Was {
		k.hasRenames = true
		for _, other := range siblings {
			if other.Name == name {
				return f.Position.fault("remove that line, whose values this field takes over", "%q was %q, which is still declared on line %d", f.Name, name, other.Position.Line)
			} else if other != f && slices.Contains(other.Was, name) || slices.Contains(f.Was[:i], name) {
				return f.Position.fault("remove one", "%q is given twice as a former name", name)
			}
		}
	}
	return nil
}

// ValueAt returns the value that fields lead to in a canonical document, under any of their names, or nil.
func ValueAt(doc []byte, path []*Field) []byte {
	for _, f := range path {
		value := canon.Member(doc, f.Name)
		for i := 0; i < len(f.Was) && isMissing(value); i++ {
			value = canon.Member(doc, f.Was[i])
		}
		doc = value
	}
	return doc
}

// PresentName returns a field's name, or names joined by dots, with no former one among them. The kind may be nil.
func (k *Kind) PresentName(path string) string {
	if k == nil || !k.hasRenames {
		return path
	}
	return presentName(k.Fields, path)
}

func presentName(fields []*Field, path string) string {
	for _, f := range fields {
		for _, name := range append([]string{f.Name}, f.Was...) {
			if path == name {
				return f.Name
			} else if rest, inside := strings.CutPrefix(path, name+"."); inside && f.Type == Object {
				return f.Name + "." + presentName(f.Fields, rest)
			}
		}
	}
	return path
}

// Renamed returns a stored document, a merge patch or a guard with each field under its present name. The kind may be nil.
func (k *Kind) Renamed(doc []byte) []byte { return k.renamed(doc, doc) }

// renamed leaves a former name beside the present one if it brings a value that is new since before. Validation then refuses that.
func (k *Kind) renamed(doc, before []byte) []byte {
	if k == nil || !k.hasRenames {
		return doc
	}
	return rename(k.Fields, doc, before)
}

func rename(fields []*Field, object, before []byte) []byte {
	if !canon.IsObject(object) {
		return object
	}
	members, had := canon.Members(object), canon.Members(before)
	for _, f := range fields {
		for _, name := range f.Was {
			if former := members[name]; former != nil && isMissing(members[f.Name]) {
				members[f.Name] = former
			} else if !isMissing(former) && !bytes.Equal(former, had[name]) && !f.equal(former, members[f.Name]) {
				continue
			}
			delete(members, name)
		}
		if f.Type == Object && members[f.Name] != nil {
			members[f.Name] = renameWithin(f, members[f.Name], ValueAt(before, []*Field{f}))
		}
	}
	return members.Bytes()
}

func renameWithin(f *Field, value, before []byte) []byte {
	if !f.List {
		return rename(f.Fields, value, before)
	}
	var had [][]byte
	if canon.IsArray(before) {
		had = canon.Items(before)
	}
	return eachItem(f, value, func(item []byte) []byte {
		var inPlace []byte
		if len(had) > 0 {
			inPlace, had = had[0], had[1:]
		}
		return rename(f.Fields, item, inPlace)
	})
}
