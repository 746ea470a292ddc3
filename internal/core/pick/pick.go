// Package pick keeps documents to the fields that a reader has asked for.
package pick

import (
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const maxFields = 100

// Fields are names, or names joined by dots. Nil keeps all.
type Fields []string

// Parse refuses a field that the schema, which may be nil, does not give to the kind or, if beneath is set, to any kind beneath it either.
func Parse(text string, s *schema.Schema, kind string, beneath bool) (Fields, error) {
	if text == "" {
		return nil, nil
	} else if strings.Count(text, ",") >= maxFields {
		return nil, ledger.ErrInvalid.Errorf("fields takes at most %d names", maxFields)
	}
	fields := strings.Split(text, ",")
	if slices.Contains(fields, "") {
		return nil, ledger.ErrInvalid.Errorf("fields takes names with commas between them, such as total,address.city")
	} else if s == nil || s.Kind(kind) == nil {
		return fields, nil
	}
	var declared []*schema.Field
	for _, k := range s.Kinds() {
		if k.Name == kind || beneath && slices.Contains(k.Path(), s.Kind(kind)) {
			declared = append(declared, k.Fields...)
		}
	}
	var all Fields
	for _, path := range fields {
		spellings := spellingsOf(declared, path)
		if all = append(all, spellings...); spellings == nil {
			names := make([]string, len(declared))
			for i, f := range declared {
				names[i] = f.Name
			}
			return nil, ledger.ErrInvalid.Errorf("fields names %.80q, which is not in the schema here; %s", path, suggest.Hint(path, names, "see /v1/schema"))
		}
	}
	return all, nil
}

// spellingsOf returns a path under each name that its fields have had. It is nil if there is no such field.
func spellingsOf(declared []*schema.Field, path string) (spellings []string) {
	for _, f := range declared {
		var endings []string
		switch rest, inside := strings.CutPrefix(path, f.Name+"."); {
		case path == f.Name:
			endings = []string{""}
		case inside && f.Type == schema.JSON:
			endings = []string{"." + rest}
		case inside:
			for _, inner := range spellingsOf(f.Fields, rest) {
				endings = append(endings, "."+inner)
			}
		}
		for _, name := range append([]string{f.Name}, f.Was...) {
			for _, ending := range endings[:min(len(endings), maxFields)] {
				spellings = append(spellings, name+ending)
			}
		}
	}
	return spellings
}

// Keep cuts the records in place.
func (fields Fields) Keep(records []ledger.Record) {
	for i := range records {
		if r := &records[i]; fields != nil && r.Doc != nil {
			r.Doc, r.Partial = fields.of(r.Doc), true
		}
	}
}

// of looks into each item of a list. It is nil for a value that has no members.
func (fields Fields) of(value []byte) []byte {
	if canon.IsArray(value) {
		items := canon.Items(value)
		for i := range items {
			if items[i] = fields.of(items[i]); items[i] == nil {
				items[i] = []byte(canon.Null)
			}
		}
		return canon.Array(items)
	} else if !canon.IsObject(value) {
		return nil
	}
	kept := canon.Object{}
	for name, member := range canon.Members(value) {
		if inner := fields.within(name); slices.Contains(fields, name) {
			kept[name] = member
		} else if inner != nil && (canon.IsObject(member) || canon.IsArray(member)) {
			kept[name] = inner.of(member)
		}
	}
	return kept.Bytes()
}

func (fields Fields) within(name string) (inner Fields) {
	for _, path := range fields {
		if rest, ok := strings.CutPrefix(path, name); ok && strings.HasPrefix(rest, ".") {
			inner = append(inner, rest[1:])
		}
	}
	return inner
}
