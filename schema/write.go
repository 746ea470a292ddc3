package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Write is a record's step from one revision to the next. Its documents are canonical.
type Write struct {
	Key ledger.Key
	// Seq is 0 if the record has none, or it is not known.
	Seq int64
	// Before is the latest revision's document, live or deleted. It is nil if there is none, or it was erased.
	Before []byte
	// After is nil for a delete.
	After []byte
}

// Judge returns every way in which a write breaks the schema, but for needs parent and exists, which depend on other records.
// It takes After as [Schema.Complete] leaves it. A value that Before has, and that the write leaves alone, breaks nothing.
func (s *Schema) Judge(w Write) []ledger.Violation {
	v := validation{key: w.Key}
	k, problem := s.KindOf(w.Key)
	if k == nil {
		if w.After != nil {
			v.add(problem)
		}
		return v.found
	}
	if w.Before = k.Renamed(w.Before); w.After != nil {
		// Most documents fit, and are then not compared.
		if v.object(k.Fields, w.After, nil); v.found != nil && w.Before != nil {
			v.found = nil
			v.object(k.Fields, w.After, w.Before)
		}
		v.serial(k, w)
	}
	if len(k.Rules) > 0 && w.Before != nil {
		// What the ledger would fill in is no change of the writer's.
		w.Before = k.complete(Write{Seq: w.Seq, Before: w.Before, After: w.Before})
	}
	for _, r := range k.Rules {
		v.rule(k, r, w)
	}
	return v.found
}

func (v *validation) serial(k *Kind, w Write) {
	if k.Serial == nil {
		return
	}
	given, due := canon.Member(w.After, k.Serial.Name), k.serialOf(w)
	if due != nil && !isMissing(given) && !k.Serial.equal(given, due) {
		v.breaks(lineOf([]*Field{k.Serial}), PathName(k.Serial.Name), fmt.Sprintf("is the ledger's to give, and is %s, not %s", excerpt(due), excerpt(given)))
	}
}

func (v *validation) rule(k *Kind, r *Rule, w Write) {
	switch {
	case r.Type == Check && w.After != nil:
		if holds, known := r.Condition.test(w.After); known && !holds && (w.Before == nil || !r.Condition.sameIn(w.Before, w.After)) {
			v.breaks(r.String(), r.Condition.Subject().name, "does not pass, since "+r.Condition.facts(w.After))
		}
	case r.Type != Frozen && r.Type != Keep, w.Before == nil, r.Condition.isMet(w.Before):
	case w.After == nil:
		if r.Type == Keep {
			v.breaks(r.String(), "", "the record cannot be deleted"+r.because(w.Before))
		}
	case r.Condition.isMet(w.After):
		v.breaks(r.String(), r.Condition.Subject().name, "cannot go back to meeting the condition"+r.because(w.Before))
	case r.Type == Frozen:
		for _, name := range r.changed(k, w) {
			v.breaks(r.String(), name, "cannot change"+r.because(w.Before))
		}
	}
}

func (r *Rule) because(before []byte) string {
	if r.Condition == nil {
		return ""
	}
	return ", since " + r.Condition.facts(before)
}

// changed names the frozen fields that a write changes.
func (r *Rule) changed(k *Kind, w Write) (names []string) {
	for _, t := range r.Fields {
		if !sameAt(t.Path, w.Before, w.After) {
			names = append(names, t.Name)
		}
	}
	if len(r.Fields) > 0 {
		return names
	}
	before, after := canon.Members(w.Before), canon.Members(w.After)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if a, b := before[name], after[name]; isMissing(a) != isMissing(b) || !isMissing(a) && !named(k.Fields, name).equal(a, b) {
			names = append(names, PathName(name))
		}
	}
	return names
}

func (v *validation) breaks(line, path, problem string) {
	if !v.full() {
		v.found = append(v.found, ledger.Violation{Key: v.key, Path: path, Problem: problem, Rule: line})
	}
}
