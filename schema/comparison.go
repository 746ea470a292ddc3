package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
)

// Comparison is A OP B, where one side at least is a field.
type Comparison struct {
	Left, Right Operand
	// Operator is =, !=, <, <=, > or >=.
	Operator string
}

// Operand is a field, or else a value.
type Operand struct {
	// Path leads to the field. If it is nil, Value is canonical JSON.
	Path  []*Field
	Value []byte
	// text is as the line has it. name is what it would be as a field's, if it could be one.
	text literal
	name string
}

// operators has each before any that it starts with.
var operators = []string{"<=", ">=", "!=", "<>", "==", "<", ">", "="}

const comparisonExample = "compare two fields, or a field and a value, with =, !=, <, <=, > or >=; for several, use several lines"

func (l *line) comparison() (c *Comparison, fault *Error) {
	c = new(Comparison)
	if c.Left, fault = l.operand(); fault != nil {
		return nil, fault
	}
	i := slices.IndexFunc(operators, l.accept)
	if i < 0 {
		return nil, l.here().fault(comparisonExample, "expected a comparison, found %s", l.found())
	}
	c.Operator = strings.NewReplacer("<>", "!=", "==", "=").Replace(operators[i])
	c.Right, fault = l.operand()
	return c, fault
}

// operand reads the text both ways, and keeps the longer reading.
func (l *line) operand() (o Operand, _ *Error) {
	asName := *l
	name, notName := asName.dottedName()
	rest := strings.TrimSpace(l.rest())
	text, fault := l.literal()
	if o.text = text; notName != nil || fault == nil && asName.offset < l.offset {
		return o, fault
	}
	*l = asName
	o.name, o.text = name, literal(strings.TrimSpace(strings.TrimSuffix(rest, strings.TrimSpace(l.rest()))))
	return o, nil
}

func (o Operand) field() *Field { return o.Path[len(o.Path)-1] }

// lookUp takes a quoted name for a text, unless a field's name needs those quotes.
func (o *Operand) lookUp(k *Kind) {
	if o.name != "" && (string(o.text) != quote(o.name) || spell(o.name) != o.name) {
		o.Path = k.Lookup(o.name)
	}
}

func (c *Comparison) resolve(k *Kind, at Position) *Error {
	c.Left.lookUp(k)
	c.Right.lookUp(k)
	first, other := &c.Left, &c.Right
	if first.Path == nil {
		first, other = other, first
	}
	if first.Path == nil {
		return at.fault(suggest.Hint(c.Left.name, namesOf(k.Fields), comparisonExample), "%s has no field %.80s", k.Name, c.Left.text)
	}
	f := first.field()
	// An enum's own value goes before a field of that name.
	if f.Type == Enum && slices.Contains(f.Values, other.name) {
		other.Path = nil
	}
	for _, o := range []*Operand{first, other} {
		if o.Path != nil && Unsortable(o.Path) != "" {
			return at.fault("use a field with one plain value", "%q %s", o.name, Unsortable(o.Path))
		}
	}
	switch {
	case c.Operator != "=" && c.Operator != "!=" && slices.Contains([]Type{Enum, Bool, Ref, Bytes}, f.Type):
		return at.fault("use = or !=", "%q has the type %s, which has no order here", first.name, f.Type)
	case other.Path != nil && family(other.field().Type) != family(f.Type):
		return at.fault(comparisonExample, "%q has the type %s, and %q the type %s", first.name, f.Type, other.name, other.field().Type)
	case other.Path != nil:
		return nil
	case other.text == canon.Null:
		return at.fault("to insist on a value, mark the field with !", "null is a missing value, which cannot be compared")
	}
	other.Value = other.text.valueOf(f.plain())
	if problem := f.plain().Check(other.Value); problem != "" {
		return at.fault(suggest.Hint(other.name, slices.Concat(f.Values, namesOf(k.Fields)), "name a field, or change the value"), "a value of %q %s", first.name, problem)
	}
	return nil
}

// family is the same for types that can be compared.
func family(t Type) Type {
	switch t {
	case Int, Float:
		return Decimal
	case Enum:
		return String
	default:
		return t
	}
}

// plain returns a field of the same type that has no bounds and no rules.
func (f *Field) plain() *Field { return &Field{Type: f.Type, Values: f.Values, Ref: f.Ref} }

func (c *Comparison) String() string {
	return fmt.Sprint(c.Left.text, " ", c.Operator, " ", c.Right.text)
}

// in returns the operand's value for a document. It is nil if that is missing, or does not fit its type.
func (o Operand) in(doc []byte) []byte {
	if o.Path == nil {
		return o.Value
	}
	value := ValueAt(doc, o.Path)
	if _, fits := (&Field{Type: storedAs(o.field().Type)}).measure(value); isMissing(value) || !fits {
		return nil
	}
	return value
}

// storedAs lets a value that an enum no longer lists be compared still.
func storedAs(t Type) Type {
	if t == Enum || t == Ref {
		return String
	}
	return t
}

// Subject returns the first side that is a field.
func (c *Comparison) Subject() Operand {
	if c.Left.Path != nil {
		return c.Left
	}
	return c.Right
}

// test is not known if a value is missing.
func (c *Comparison) test(doc []byte) (holds, known bool) {
	a, b := c.Left.in(doc), c.Right.in(doc)
	if a == nil || b == nil {
		return false, false
	}
	var order int
	switch t := family(c.Subject().field().Type); t {
	case Decimal:
		x, _ := canon.NumberIn(a)
		y, _ := canon.NumberIn(b)
		order = canon.Compare(x, y)
	case Date, Time:
		order = compare(t, canon.Text(a), canon.Text(b))
	case Bool:
		order = cmp.Compare(string(a), string(b))
	default:
		order = cmp.Compare(canon.Text(a), canon.Text(b))
	}
	if c.Operator == "!=" {
		return order != 0, true
	}
	return strings.Contains(c.Operator, [...]string{"<", "=", ">"}[order+1]), true
}

// isMet is false if a value is missing, or there is no condition.
func (c *Comparison) isMet(doc []byte) bool {
	if c == nil {
		return false
	}
	holds, _ := c.test(doc)
	return holds
}

// sameIn reports whether two documents have the same values of its fields.
func (c *Comparison) sameIn(a, b []byte) bool {
	return !slices.ContainsFunc([]Operand{c.Left, c.Right}, func(o Operand) bool { return o.Path != nil && !sameAt(o.Path, a, b) })
}

func sameAt(path []*Field, a, b []byte) bool {
	x, y := ValueAt(a, path), ValueAt(b, path)
	if isMissing(x) || isMissing(y) {
		return isMissing(x) == isMissing(y)
	}
	return path[len(path)-1].equal(x, y)
}

// facts says what a document has in its fields, such as: paid is 120 and total is 100.
func (c *Comparison) facts(doc []byte) string {
	var facts []string
	for _, o := range []Operand{c.Left, c.Right} {
		if value := ValueAt(doc, o.Path); o.Path != nil && isMissing(value) {
			facts = append(facts, o.name+" is missing")
		} else if o.Path != nil {
			facts = append(facts, o.name+" is "+excerpt(value))
		}
	}
	return strings.Join(facts, " and ")
}
