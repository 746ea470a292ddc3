// Package fit tries a schema on a ledger's live records.
package fit

import (
	"cmp"
	"crypto/sha256"
	"regexp"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const maxExamples, maxMisfits = 3, 100

// Trial takes the records group by group. Its memory grows with the largest group, and with the unique values.
type Trial struct {
	schema  *schema.Schema
	result  ledger.SchemaTrial
	misfits map[class]*ledger.Misfit
	values  map[uniqueValue]bool

	group ledger.Key
	// live has the group's keys that another record could need, and waiting the records that need one which had not come yet.
	live    map[ledger.Key]bool
	waiting []verdict
}

// class is what the records of one misfit have in common.
type class struct {
	kind, path, rule string
	refuses          bool
}

type uniqueValue struct {
	line *schema.Index
	hash [16]byte
}

// verdict is all that is wrong with one record.
type verdict struct {
	refused, tolerated []ledger.Violation
	needs              []need
}

// need is a violation unless its key is live.
type need struct {
	key     ledger.Key
	ifUnmet ledger.Violation
}

// New begins one.
func New(s *schema.Schema) *Trial {
	return &Trial{schema: s, misfits: map[class]*ledger.Misfit{}, values: map[uniqueValue]bool{}, live: map[ledger.Key]bool{}}
}

// Add takes a live record with its key, seq and document.
func (t *Trial) Add(r ledger.Record) {
	if t.result.Records++; r.Key.Group() != t.group {
		t.endGroup()
		t.group = r.Key.Group()
	}
	asNew := schema.Write{Key: r.Key, Seq: r.Seq, After: r.Doc}
	asNew.After = t.schema.Complete(asNew)
	v := verdict{tolerated: t.schema.Judge(asNew)}
	if v.tolerated != nil {
		v.refused = t.schema.Judge(schema.Write{Key: r.Key, Seq: r.Seq, Before: r.Doc, After: asNew.After})
		v.tolerated = slices.DeleteFunc(v.tolerated, func(x ledger.Violation) bool { return slices.Contains(v.refused, x) })
	}
	if k, _ := t.schema.KindOf(r.Key); k != nil {
		if k.Rank() > 0 || k.NeededBy != nil {
			t.live[r.Key] = true
		}
		v.tolerated, v.needs = append(v.tolerated, t.repeats(k, r)...), t.unmetNeeds(k, r)
	}
	if v.needs != nil {
		t.waiting = append(t.waiting, v)
	} else {
		t.count(v)
	}
}

func (t *Trial) repeats(k *schema.Kind, r ledger.Record) (found []ledger.Violation) {
	for _, x := range k.Indexes {
		if value := search.UniqueValue(x, r.Key, r.Doc); value != nil {
			sum := sha256.Sum256(value)
			unique := uniqueValue{x, [16]byte(sum[:])}
			if t.values[unique] {
				found = append(found, ledger.Violation{Key: r.Key, Rule: x.String(), Problem: "another record has the same value"})
			}
			t.values[unique] = true
		}
	}
	return found
}

func (t *Trial) unmetNeeds(k *schema.Kind, r ledger.Record) (needs []need) {
	if parent := r.Key.Parent(); k.NeedsParent() && !t.live[parent] {
		needs = append(needs, need{parent, ledger.Violation{Key: r.Key, Rule: string(schema.NeedsParent), Problem: "its parent is not live"}})
	}
	for _, x := range k.References {
		for _, target := range x.Targets(r.Doc) {
			if !t.live[target] {
				problem := "is " + string(target) + ", which is not live in this group"
				needs = append(needs, need{target, ledger.Violation{Key: r.Key, Path: x.Terms[0].Name, Rule: x.String(), Problem: problem}})
			}
		}
	}
	return needs
}

func (t *Trial) endGroup() {
	for _, v := range t.waiting {
		for _, n := range v.needs {
			switch {
			case t.live[n.key]:
			case n.ifUnmet.Rule == string(schema.NeedsParent):
				v.refused = append(v.refused, n.ifUnmet)
			default:
				v.tolerated = append(v.tolerated, n.ifUnmet)
			}
		}
		t.count(v)
	}
	if t.waiting = nil; len(t.live) > 0 {
		t.live = map[ledger.Key]bool{}
	}
}

var listPlaces = regexp.MustCompile(`\[\d+]`)

func (t *Trial) count(v verdict) {
	if len(v.refused) > 0 {
		t.result.Refused++
	} else if len(v.tolerated) > 0 {
		t.result.Tolerated++
	}
	var counted []class
	for i, violation := range slices.Concat(v.refused, v.tolerated) {
		c := class{violation.Key.Kind(), listPlaces.ReplaceAllString(violation.Path, "[]"), violation.Rule, i < len(v.refused)}
		m := t.misfits[c]
		// Unknown fields have no end, but those that refuse are the schema's own.
		if m == nil && (c.refuses || len(t.misfits) < maxMisfits) {
			m = &ledger.Misfit{Kind: c.kind, Refuses: c.refuses}
			t.misfits[c] = m
		}
		if m == nil || slices.Contains(counted, c) {
			continue
		} else if m.Records, counted = m.Records+1, append(counted, c); len(m.Examples) < maxExamples {
			m.Examples = append(m.Examples, violation)
		}
	}
}

// Result ends the trial.
func (t *Trial) Result() ledger.SchemaTrial {
	t.endGroup()
	for _, m := range t.misfits {
		t.result.Misfits = append(t.result.Misfits, *m)
	}
	slices.SortFunc(t.result.Misfits, func(a, b ledger.Misfit) int {
		if a.Refuses && !b.Refuses {
			return -1
		} else if b.Refuses && !a.Refuses {
			return 1
		}
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Examples[0].String(), b.Examples[0].String()))
	})
	t.result.Misfits = t.result.Misfits[:min(len(t.result.Misfits), maxMisfits)]
	return t.result
}
