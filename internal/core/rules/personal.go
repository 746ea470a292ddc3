package rules

import (
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/schema"
)

// PersonalFields takes a ledger's schemas, the latest first, and keeps to the kinds that are wanted.
// It goes by the last schema that had each field, since old revisions keep one that has been removed.
func PersonalFields(schemas []*schema.Schema, wanted func(*schema.Kind) bool) Fields {
	type place struct{ kind, path string }
	fields, judged := Fields{}, map[place]bool{}
	for _, s := range schemas {
		for _, k := range s.Kinds() {
			if !wanted(k) {
				continue
			}
			eachPath("", k.Fields, func(path string, f *schema.Field) {
				if f.Personal && !judged[place{k.Name, path}] {
					fields[k.Name] = append(fields[k.Name], path)
				}
				judged[place{k.Name, path}] = true
			})
		}
	}
	return fields
}

// eachPath visits each field under its present and its former names, but for those inside one that is personal.
func eachPath(above string, fields []*schema.Field, visit func(path string, f *schema.Field)) {
	for _, f := range fields {
		for _, name := range append([]string{f.Name}, f.Was...) {
			path := digest.Step(above, name)
			if visit(path, f); !f.Personal {
				eachPath(path, f.Fields, visit)
			}
		}
	}
}
