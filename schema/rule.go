package schema

import (
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
)

// MaxRules bounds a kind's check, frozen, keep and needs parent lines.
const MaxRules = 100

// RuleType is the word that a rule's line starts with.
type RuleType string

// The types of rule.
const (
	Check       RuleType = "check"
	Frozen      RuleType = "frozen"
	Keep        RuleType = "keep"
	NeedsParent RuleType = "needs parent"
)

// Rule is a line that says what may become of a kind's records.
type Rule struct {
	Type     RuleType
	Comment  string
	Position Position
	// Fields are those that are frozen, or none for all.
	Fields []Term
	// Condition is what a check insists on, or what follows unless. It may be nil.
	Condition *Comparison
}

// String spells the line, such as frozen(total) unless status = draft.
func (r *Rule) String() string {
	text := string(r.Type)
	if r.Type == Check {
		return text + "(" + r.Condition.String() + ")"
	}
	if len(r.Fields) > 0 {
		names := make([]string, len(r.Fields))
		for i, t := range r.Fields {
			names[i] = spellPath(t.Path)
		}
		text += "(" + strings.Join(names, ", ") + ")"
	}
	if r.Condition != nil {
		text += " unless " + r.Condition.String()
	}
	return text
}

// NeedsParent reports whether the kind has that line.
func (k *Kind) NeedsParent() bool {
	return slices.ContainsFunc(k.Rules, func(r *Rule) bool { return r.Type == NeedsParent })
}

// startsRule looks ahead only. A field or a kind may have any of these names, but is never followed so.
func (l line) startsRule() bool {
	word := l.word()
	isBare := l.atEnd() && !l.hasLinesBeneath && !startsWithCapital(word)
	switch strings.ToLower(word) {
	case string(Check):
		return l.sees("(")
	case string(Frozen), string(Keep):
		return isBare || l.sees("(") || strings.EqualFold(l.word(), "unless")
	case "needs":
		return strings.EqualFold(l.word(), "parent")
	}
	return false
}

const ruleExample = "write it as check(paid <= total), frozen(total, customer) unless status = draft, keep unless status = draft, or needs parent"

// rule reads a line whose fields are resolved later, since they may be declared beneath it.
func (l *line) rule() (r *Rule, fault *Error) {
	r = &Rule{Position: l.here()}
	switch r.Type = RuleType(strings.ToLower(l.word())); {
	case r.Type == "needs":
		r.Type, _ = NeedsParent, l.word()
	case r.Type == Check && l.accept("("):
		if r.Condition, fault = l.comparison(); fault == nil && !l.accept(")") {
			fault = l.here().fault(comparisonExample, "expected ) but found %s", l.found())
		}
	case r.Type == Frozen && l.accept("("):
		r.Fields, fault = l.frozenFields()
	}
	if ahead := *l; fault == nil && (r.Type == Frozen || r.Type == Keep) && strings.EqualFold(ahead.word(), "unless") {
		*l = ahead
		r.Condition, fault = l.comparison()
	}
	if fault == nil && !l.atEnd() {
		fault = l.here().fault(ruleExample, "%s has no meaning here", l.found())
	}
	return r, fault
}

func (l *line) frozenFields() (fields []Term, _ *Error) {
	for more := true; more; more = l.accept(",") {
		name, fault := l.dottedName()
		if fields = append(fields, Term{Name: name}); fault != nil {
			return nil, fault
		}
	}
	if !l.accept(")") {
		return nil, l.here().fault(ruleExample, "expected , or ) but found %s", l.found())
	}
	return fields, nil
}

func addRule(k *Kind, l *line, above []string) *Error {
	if len(k.Rules) == MaxRules {
		return l.here().fault("remove one", "%s is over the limit of %d rules", k.Name, MaxRules)
	}
	r, fault := l.rule()
	if fault == nil {
		r.Comment, k.Rules = l.commentWith(above), append(k.Rules, r)
	}
	return fault
}

func (p *parser) resolveRules() {
	for _, k := range p.schema.Kinds() {
		eachField(nil, k.Fields, func(path []*Field) { p.note(k.resolveField(path)) })
		for _, r := range k.Rules {
			p.note(r.resolve(k))
		}
	}
	for _, k := range p.schema.Kinds() {
		k.rank = k.countNeeders()
	}
}

func (r *Rule) resolve(k *Kind) *Error {
	if r.Type == NeedsParent && k.Parent == nil {
		return r.Position.fault("remove the line", "the root kind %s has no parent", k.Name)
	}
	for i := range r.Fields {
		t := &r.Fields[i]
		if t.Path = k.Lookup(t.Name); t.Path == nil {
			return r.Position.fault(suggest.Hint(t.Name, namesOf(k.Fields), "declare it"), "%s has no field %.80q", k.Name, t.Name)
		} else if slices.ContainsFunc(t.Path[:len(t.Path)-1], func(f *Field) bool { return f.List }) {
			return r.Position.fault("freeze the whole list", "%q is in a list", t.Name)
		}
	}
	if r.Condition == nil {
		return nil
	}
	return r.Condition.resolve(k, r.Position)
}
