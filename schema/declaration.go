package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// declaration is what one line says. A kind uses only its field's Declaration.
type declaration struct {
	field  *Field
	isKind bool
	ref    reference
}

var (
	typeNames = []string{"string", "int", "decimal", "float", "bool", "date", "time", "bytes", "json", "enum", "ref"}
	// elsewhere holds what other languages call our types.
	elsewhere = map[string]Type{
		"text": String, "str": String, "varchar": String, "uuid": String, "integer": Int, "long": Int, "bigint": Int, "int64": Int,
		"number": Decimal, "numeric": Decimal, "money": Decimal, "double": Float, "float64": Float, "boolean": Bool,
		"datetime": Time, "timestamp": Time, "timestamptz": Time, "blob": Bytes, "bytea": Bytes, "object": JSON, "jsonb": JSON, "any": JSON,
	}
)

func startsWithCapital(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

func (l *line) declaration() (d declaration, _ *Error) {
	f := &Field{Type: Object}
	d.field, f.Position = f, l.here()
	name, quoted, fault := l.name()
	if f.Name = name; fault != nil {
		return d, fault
	}
	switch {
	case l.accept(":"):
		fault = l.fieldType(&d)
	case quoted:
	case name == "kind" && !l.atEnd() && !l.sees("[") && !l.sees("!") && !l.sees("as "):
		d.isKind, f.Name = true, l.word()
	default:
		d.isKind = startsWithCapital(name)
	}
	if d.isKind && ledger.Collection(f.Name).Validate() != nil {
		return d, f.Position.fault("a kind is a letter from A to Z, then such letters, digits or _", "%.80q cannot be a kind", f.Name)
	}
	for fault == nil && !l.atEnd() {
		fault = l.modifier(d)
	}
	return d, fault
}

func (l *line) fieldType(d *declaration) (fault *Error) {
	f, at := d.field, l.here()
	word := l.word()
	switch f.Type = Type(word); {
	case word == "" && l.atEnd():
		return at.fault("add one, such as string; a kind or an object takes no colon", "%q has no type after its colon", f.Name)
	case word == "":
		return at.fault("a list of strings is string[]", "expected a type, found %s", l.found())
	case l.sees(":"):
		return f.Position.fault("write it as "+quote(f.Name+":"+word), "a name with a colon needs quotes")
	case !slices.Contains(typeNames, word):
		hint := suggest.Hint(word, typeNames, "use "+strings.Join(typeNames, ", "))
		if ours, ok := elsewhere[strings.ToLower(word)]; ok {
			hint = "did you mean " + quote(string(ours)) + "?"
		} else if startsWithCapital(word) && !strings.HasPrefix(hint, "did") {
			hint = "for a key of that kind, write ref(" + word + ")"
		}
		return at.fault(hint, "%.80q is not a type", word)
	}
	switch hasArguments := l.accept("("); {
	case f.Type == Enum && hasArguments:
		return l.enumValues(f)
	case f.Type == Ref && hasArguments:
		d.ref = reference{field: f, at: l.here()}
		d.ref.kind, fault = l.until(")")
	case f.Type == Enum || f.Type == Ref:
		return at.fault("write it as enum(open, closed) or ref(Customer)", "%s needs its arguments", word)
	case hasArguments:
		f.Bounds, fault = l.bounds(f.Type, ")")
	}
	return fault
}

func (l *line) enumValues(f *Field) *Error {
	seen := map[string]bool{}
	for {
		at := l.here()
		value, _, fault := l.name()
		switch {
		case fault != nil:
			return fault
		case seen[value]:
			return at.fault("remove one", "the enum has %.80q twice", value)
		case len(value) > ledger.MaxKeyBytes:
			return at.fault("use the type string", "an enum's value is over the limit of %d bytes", ledger.MaxKeyBytes)
		}
		if f.Values, seen[value] = append(f.Values, value), true; l.accept(")") {
			return nil
		} else if !l.accept(",") {
			return l.here().fault("write a value with spaces or signs in double quotes", "expected , or ) but found %s", l.found())
		}
	}
}

// bounds reads 1..80, 1.., ..80 or 80, as limits of a value of type t, or of its length.
func (l *line) bounds(t Type, closer string) (b Bounds, _ *Error) {
	at := l.here()
	text, fault := l.until(closer)
	if fault != nil || text == "" {
		return b, fault
	}
	example, bounded := boundExamples[t]
	if !bounded {
		return b, at.fault("remove them", "%s takes no bounds", t)
	}
	low, high, isRange := strings.Cut(text, "..")
	if !isRange {
		high = low
	}
	b = Bounds{strings.TrimSpace(low), strings.TrimSpace(high)}
	for _, end := range []*string{&b.Min, &b.Max} {
		var ok bool
		if *end, ok = parseBound(t, *end); !ok {
			return b, at.fault("write them as "+example+", or leave out one end", "%.80q are not valid bounds here", text)
		}
	}
	if b.Min != "" && b.Max != "" && compare(t, b.Min, b.Max) > 0 {
		return b, at.fault("swap them", "the least, %s, is above the most, %s", b.Min, b.Max)
	}
	return b, nil
}

// modifier reads one of [], !, /pattern/, index, as NAME and the field's rules. They may come in any order.
func (l *line) modifier(d declaration) (fault *Error) {
	f, at := d.field, l.here()
	before := *l
	word := l.word()
	switch {
	case word == "as":
		if f.As, _, fault = l.name(); fault == nil && f.As == "" {
			return at.fault("give one", "as needs a name")
		}
	case f.Type == Object && slices.Contains(typeNames, word):
		return at.fault("write "+spell(f.Name)+": "+word, "a colon is missing before the type")
	case d.isKind:
		return at.fault("a name that starts with a capital is a kind; write a field's in quotes", "the kind %s cannot take %s", f.Name, before.found())
	case word == "index" && (f.Type == Object || f.Type == JSON || f.Type == Bytes):
		return at.fault("index a field of another type", "%q has the type %s, which cannot be indexed", f.Name, f.Type)
	case word == "index" && f.NoColumn, word == noColumn && f.Indexed:
		return at.fault("remove one", "index is on a column, and %s leaves %q without one", noColumn, f.Name)
	case word == noColumn:
		f.NoColumn = true
	case word == "index":
		f.Indexed = true
	case word == "personal":
		f.Personal = true
	case word == "was":
		return l.formerName(f)
	case word == "serial":
		return l.serial(f, at)
	case word == "scale":
		return l.scale(f, at)
	case word == "exists" && f.Type != Ref:
		return at.fault("remove it", "only a ref takes exists")
	case word == "exists":
		f.Exists = true
	case word == "frozen":
		return at.fault("put frozen("+spell(f.Name)+") on a line of its own", "%q has no meaning here", word)
	case word == "unique" || word == "sorted":
		return at.fault("put "+word+"("+spell(f.Name)+") on a line of its own", "%q has no meaning here", word)
	case word != "":
		return at.fault(suggest.Hint(word, []string{"index", "serial", "scale", "exists", "personal", noColumn}, modifierHelp), "%.80q has no meaning here", word)
	case l.accept("!"):
		f.Required = true
	case l.sees("[") && f.List:
		return at.fault("put the inner list in a list of objects, or use json", "a list cannot hold lists")
	case l.accept("["):
		f.List = true
		f.Items, fault = l.bounds(String, "]")
	case l.accept("="):
		return l.defaultValue(f, at)
	case l.accept("/"):
		return l.fieldPattern(f, at)
	default:
		return at.fault(modifierHelp, "%s has no meaning here", l.found())
	}
	return fault
}

const noColumn = "nocolumn"

const modifierHelp = "a field may take [], ! for required, /pattern/, index, nocolumn, serial, scale(2), exists, personal, = VALUE, was NAME and as NAME, and a name with spaces or signs needs double quotes"

func (l *line) fieldPattern(f *Field, at Position) *Error {
	source, closed := l.pattern()
	switch {
	case !closed:
		return at.fault("end it with /", "this pattern is not closed")
	case f.Type != String || f.Pattern != nil:
		return at.fault("remove it", "only a string takes a pattern, and only one")
	}
	var err error
	if f.Pattern, err = regexp.Compile(source); err != nil {
		return at.fault("patterns are RE2, which has no look-around or back-references", "%.200v", err)
	}
	return nil
}
