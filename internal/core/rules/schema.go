package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const violationsInDetail = 10

// NoKind is the kind of the collection that typed.Transact lists, and checks a key of, when it wants no record.
const NoKind = "None"

// Schema says which documents may be written. A *schema.Schema is one.
type Schema interface {
	// Kind returns nil for a kind that the schema lacks.
	Kind(name string) *schema.Kind
	// KindOf returns nil for a key that the schema has no place for.
	KindOf(key ledger.Key) (_ *schema.Kind, problem string)
	// Violations returns all that is wrong with a canonical document as a key's first.
	Violations(key ledger.Key, doc []byte) []ledger.Violation
	// Complete returns the document that a write is to store, and Judge all that is wrong with the write then.
	Complete(w schema.Write) []byte
	Judge(w schema.Write) []ledger.Violation
	// HoldsNumber reports whether a string in this field stands for a number.
	HoldsNumber(key ledger.Key, field string) bool
	// Equal compares two values of a document's member by its type.
	Equal(key ledger.Key, member string, a, b []byte) bool
	// CheckGuard returns why no new revision of a key could have this member.
	CheckGuard(key ledger.Key, member string) (problem string)
	// CheckCollection returns why no new record could be in a collection.
	CheckCollection(collection ledger.Collection) (problem string)
}

// CheckCollection is the refusal of a list of a collection that has never had a record, and never can.
// It allows [NoKind], which released clients list.
func CheckCollection(schema Schema, collection ledger.Collection) error {
	if problem := schema.CheckCollection(collection); problem != "" && collection.Kind() != NoKind {
		return ledger.ErrInvalid.Errorf("%s cannot be listed: %s", collection, problem)
	}
	return nil
}

// Enforce makes Apply complete each new revision by the schema, refuse any write that breaks it, and compare guards by type.
func (p *Plan) Enforce(schema Schema) { p.schema = schema }

// Foresee is Enforce for a trial, which leaves the judging to the ledger.
func (p *Plan) Foresee(schema Schema) { p.schema, p.foresees = schema, true }

// Violated returns the [ledger.ErrSchemaViolation] for one or more violations.
func Violated(violations []ledger.Violation) *ledger.Error {
	first := violations[0]
	var parts []string
	for i, v := range violations[:min(len(violations), violationsInDetail)] {
		if parts = append(parts, v.String()); i == 0 || v.Key != violations[i-1].Key {
			parts[i] = string(v.Key) + ": " + parts[i]
		}
	}
	if more := len(violations) - violationsInDetail; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return &ledger.Error{Code: ledger.ErrSchemaViolation, Detail: strings.Join(parts, "; "), Key: first.Key, OpIndex: &first.OpIndex, Violations: violations}
}

// NotUnique is the refusal of a plan that gives a key a value that another record has. The caller may not be allowed to know which.
func (p *Plan) NotUnique(x *schema.Index, key ledger.Key) *ledger.Error {
	refusal := ledger.ErrNotUnique.Errorf("%s: another %s has the same value in %s", key, x.Kind.Name, x).For(key)
	for _, t := range x.Terms {
		refusal.Fields = append(refusal.Fields, t.Name)
	}
	for i := range p.keys {
		if p.keys[i] == key && p.tx.Ops[i].Op != ledger.Check {
			refusal.OpIndex = &i
		}
	}
	return refusal
}

// PrepareVersion plans the commit that records a version of the schema. It is refused with [ledger.ErrGuardFailed] unless that is the next.
func PrepareVersion(version int64, source string, origin ledger.Origin) (*Plan, error) {
	if len(source) > ledger.MaxSchemaBytes {
		return nil, ledger.ErrTooLarge.Errorf("the schema is over the limit of %d bytes for one that a ledger holds", ledger.MaxSchemaBytes)
	}
	doc, err := canonicalObject("the schema", canon.Object{"source": canon.Quote(source)}.Bytes())
	return &Plan{
		tx: ledger.Transaction{Origin: origin, IfCommit: new(version - 1)}, group: commitfield.SchemaGroup, extra: map[string]string{}, version: doc, bytes: len(doc),
	}, cmp.Or(err, origin.ValidateOrigin())
}

// VersionKey returns the key of the note that holds a version of the schema.
func VersionKey(version int64) ledger.Key {
	return NoteKey(commitfield.SchemaGroup, version, commitfield.SchemaNote)
}

// ReadVersion returns the source in that note's document.
func ReadVersion(doc []byte) string { return canon.Text(canon.Member(doc, "source")) }

// lastDoc is nil unless there is a revision that was not erased.
func lastDoc(latest *Revision) []byte {
	if latest == nil {
		return nil
	}
	return latest.Record.Doc
}

// LiveDoc is nil unless there is a revision, and it is live.
func LiveDoc(latest *Revision) []byte {
	if latest == nil || !latest.Record.Live() {
		return nil
	}
	return latest.Record.Doc
}

// complete returns a key's next document as the schema, which may be nil, would have it stored.
func (d *draft) complete(s Schema, key ledger.Key, old *Revision, doc []byte) ([]byte, error) {
	if s == nil || doc == nil {
		return doc, nil
	}
	w := schema.Write{Key: key, Before: lastDoc(old), After: doc}
	switch k := s.Kind(key.Kind()); {
	case k == nil || k.Serial == nil || !isWhole(d.base) || key.Parent() == "":
	case old != nil:
		w.Seq = old.Record.Seq
	default:
		counter, err := d.counter(key.Siblings())
		if w.Seq = counter.Last + 1; err != nil {
			return nil, err
		}
	}
	return s.Complete(w), nil
}

// kindIn returns nil if there is no schema, or it has no place for the key.
func kindIn(s Schema, key ledger.Key) (k *schema.Kind) {
	if s != nil {
		k, _ = s.KindOf(key)
	}
	return k
}

func withDefaults(s Schema, record ledger.Record) []byte {
	if s == nil {
		return record.Doc
	}
	return s.Complete(schema.Write{Key: record.Key, After: record.Doc})
}

// judge returns what is wrong with an operation's step from one revision to another.
func (p *Plan) judge(state State, op ledger.Op, old, outcome *Revision) []ledger.Violation {
	if p.schema == nil || p.foresees || p.erasing != nil || outcome == nil || outcome == old {
		return nil
	}
	w := schema.Write{Key: op.Key, Before: lastDoc(old), After: LiveDoc(outcome)}
	if isWhole(state) {
		w.Seq = outcome.Record.Seq
	}
	return p.schema.Judge(w)
}

// violations are a transaction's, up to the limit.
type violations []ledger.Violation

func (found *violations) add(opIndex int, more ...ledger.Violation) {
	for _, v := range more[:min(len(more), ledger.MaxViolations-len(*found))] {
		v.OpIndex = opIndex
		*found = append(*found, v)
	}
}

// CheckFields returns [ledger.ErrGuardFailed] unless a record has the values of a canonical guard "if". The schema may be nil.
func CheckFields(schema Schema, guard []byte, record ledger.Record) error {
	if guard == nil {
		return nil
	}
	k := kindIn(schema, record.Key)
	fields, pairs := canon.Members(k.Renamed(record.Doc)), canon.Items(k.Renamed(guard))
	for i := 0; i < len(pairs); i += 2 {
		name, want := canon.Text(pairs[i]), pairs[i+1]
		got, ok := fields[name]
		if !ok {
			got = []byte(canon.Null)
		}
		if canon.Equal(got, want) || schema != nil && schema.Equal(record.Key, name, got, want) {
			continue
		}
		refusal := ledger.ErrGuardFailed.Errorf("%s: the field %.80q is %.80s, not %.80s", record.Key, name, got, want).About(record)
		if schema != nil && !ok {
			if problem := schema.CheckGuard(record.Key, name); problem != "" {
				refusal.Detail += "; it " + problem
			}
		}
		return refusal
	}
	return nil
}

// checkGuardNames refuses a guard that would pass only because it misnames a field. One that
// wants a value can pass only on an older record that has the field, and migrations need that.
// Work is let through: its guards were judged when its chain began.
func (p *Plan) checkGuardNames(op ledger.Op) error {
	if op.If == nil || p.schema == nil || p.work != nil {
		return nil
	}
	for pairs := canon.Items(kindIn(p.schema, op.Key).Renamed(op.If)); len(pairs) >= 2; pairs = pairs[2:] {
		if string(pairs[1]) != canon.Null {
			continue
		}
		name := canon.Text(pairs[0])
		if problem := p.schema.CheckGuard(op.Key, name); problem != "" {
			return ledger.ErrInvalid.Errorf("%s: the guard's field %.80q %s", op.Key, name, problem)
		}
	}
	return nil
}
