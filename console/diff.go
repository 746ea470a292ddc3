package console

import (
	"strings"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	maxValueLength = 300
	// leadIn is how many bytes of what two long values share are shown before they part.
	leadIn = 60
	// A document shows more fields than a timeline, and that more of each change than a search.
	maxDocumentFields, maxTimelineFields, maxSearchFields = 200, 50, 8
)

type diff struct {
	Fields []field
	// More is the number of fields that are left out.
	More int64
}

// field has no Old or New where it is absent.
type field struct {
	Path     string
	Old, New *value
}

// value is what a page shows of one.
type value struct {
	Text string
	// Ref is the key that it names, if the schema says that it is one and the visitor may open it.
	Ref    ledger.Key
	Hidden bool
}

func (v *visit) compare(kind string, before, after []byte, most int) (d diff) {
	for x := range canon.Diff(before, after) {
		if len(d.Fields) == most {
			d.More++
		} else {
			d.Fields = append(d.Fields, v.changedField(kind, x, maxValueLength))
		}
	}
	return d
}

// changedField has JSON for its values, so that "1" differs from 1. Long ones are shown from where they differ.
func (v *visit) changedField(kind string, x canon.Difference, length int) field {
	from := 0
	if max(utf8.RuneCount(x.Old), utf8.RuneCount(x.New)) > length {
		from = startOfDifference(x.Old, x.New)
	}
	hidden, declared := v.hides(kind, x.Path), v.declared(kind, strings.Join(names(x.Path), "."))
	show := func(json []byte) *value {
		switch {
		case json == nil:
			return nil
		case hidden:
			return &value{Hidden: true}
		case from > 0:
			return &value{Text: "…" + clip(string(json[from:]), length)}
		}
		return &value{Text: clip(string(json), length), Ref: v.refIn(declared, json)}
	}
	return field{clip(x.Path, maxValueLength), show(x.Old), show(x.New)}
}

func startOfDifference(a, b []byte) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	from := max(shared-leadIn, 0)
	for from > 0 && !utf8.RuneStart(a[from]) {
		from--
	}
	return from
}
