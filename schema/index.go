package schema

import (
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// MaxIndexes bounds a kind's sorted and unique lines. Each adds to every write.
	MaxIndexes = 16
	// MaxTerms bounds the fields in one of them.
	MaxTerms = 8
)

// Index is a sorted or a unique line, by which the front keeps a kind's live records in order, or else a field marked exists.
type Index struct {
	Kind *Kind
	// Unique means that no two records may have the same values, unless one of those is missing.
	Unique bool
	// Exists means that its one term is a ref, perhaps in a list. It finds the records that refer to a key, and serves no search.
	Exists bool
	Terms  []Term
	// In is the kind above within whose records it holds, or nil for the whole ledger.
	In       *Kind
	Comment  string
	Position Position
}

// Term is one field of an [Index].
type Term struct {
	// Name is the field's, or names joined by dots. Path has the fields on the way.
	Name               string
	Path               []*Field
	Descending, NoCase bool
}

// Type returns that of the term's field.
func (t Term) Type() Type { return t.Path[len(t.Path)-1].Type }

// Indexes lists every kind's, and its References.
func (s *Schema) Indexes() (indexes []*Index) {
	for _, k := range s.Kinds() {
		indexes = append(append(indexes, k.Indexes...), k.References...)
	}
	return indexes
}

// String spells the line, such as sorted(status, placed desc) in Customer.
func (x *Index) String() string {
	if x.Exists {
		return spellPath(x.Terms[0].Path) + ": ref(" + x.Ref().Name + ") exists"
	}
	terms := make([]string, len(x.Terms))
	for i, t := range x.Terms {
		if terms[i] = spellPath(t.Path); t.NoCase {
			terms[i] += " nocase"
		}
		if t.Descending {
			terms[i] += " desc"
		}
	}
	text := "sorted"
	if x.Unique {
		text = "unique"
	}
	if text += "(" + strings.Join(terms, ", ") + ")"; x.In != nil {
		text += " in " + x.In.Name
	}
	return text
}

// Scope returns the record within which the index holds for a key or a path beneath that record.
// It is "" for the whole ledger. ok is false if there is no such record on the path.
func (x *Index) Scope(path ledger.Key) (scope ledger.Key, ok bool) {
	if x.In == nil {
		return "", true
	}
	if path.IsCollection() {
		path = ledger.Collection(path).Parent()
	}
	for ; path != ""; path = path.Parent() {
		if x.In.owns(path) {
			return path, true
		}
	}
	return "", false
}

// Unsortable says why a path that [Kind.Lookup] gave has no one value to sort by, or is "".
func Unsortable(path []*Field) (problem string) {
	switch last := path[len(path)-1]; {
	case slices.ContainsFunc(path, func(f *Field) bool { return f.List }):
		return "is a list, or is in one, so a record has no one value of it"
	case last.Type == Object:
		return "is an object; name a field in it"
	case last.Type == JSON:
		return "has the type json, which has no order"
	}
	return ""
}

// startsIndex looks ahead only. A field may be named sorted, but no field's name is followed by a bracket.
func (l line) startsIndex() bool {
	word := strings.ToLower(l.word())
	return (word == "sorted" || word == "unique") && l.sees("(")
}

const indexExample = "write it as sorted(status, placed desc) in Customer, or unique(email nocase)"

// index reads a line whose fields are resolved later, since they may be declared beneath it.
func (l *line) index(k *Kind) (*Index, *Error) {
	x := &Index{Kind: k, Position: l.here()}
	x.Unique = strings.EqualFold(l.word(), "unique")
	for more := l.accept("("); more; more = l.accept(",") {
		t, fault := l.term(x)
		if x.Terms = append(x.Terms, t); fault != nil {
			return nil, fault
		} else if len(x.Terms) > MaxTerms {
			return nil, x.Position.fault("leave some out", "this line is over the limit of %d fields", MaxTerms)
		}
	}
	if !l.accept(")") {
		return nil, l.here().fault(indexExample, "expected , or ) but found %s", l.found())
	}
	if before := *l; !l.atEnd() && !strings.EqualFold(l.word(), "in") {
		return nil, before.here().fault(indexExample, "%s has no meaning here", before.found())
	} else if !before.atEnd() {
		at, name, above := l.here(), l.word(), k.Parent.Path()
		i := slices.Index(namesOf(above), name)
		if i < 0 {
			return nil, at.fault(suggest.Hint(name, namesOf(above), "name a kind that it is indented beneath, or leave out in for the whole ledger"),
				"%.80q is not a kind above %s", name, k.Name)
		}
		x.In = above[i]
	}
	if !l.atEnd() {
		return nil, l.here().fault(indexExample, "%s has no meaning here", l.found())
	}
	return x, nil
}

func (l *line) term(x *Index) (t Term, fault *Error) {
	if t.Name, fault = l.dottedName(); fault != nil {
		return t, fault
	}
	for {
		switch at, word := l.here(), strings.ToLower(l.word()); {
		case word == "":
			return t, nil
		case word == "asc" || word == "desc":
			t.Descending = word == "desc"
		case word == "nocase" && x.Unique:
			t.NoCase = true
		case word == "nocase":
			return t, at.fault("remove it", "only a unique line takes nocase")
		default:
			return t, at.fault(suggest.Hint(word, []string{"desc", "nocase"}, "put a comma between fields"), "%.80q has no meaning here", word)
		}
	}
}

func addIndex(k *Kind, l *line, above []string) *Error {
	if len(k.Indexes) == MaxIndexes {
		return l.here().fault("remove one", "%s is over the limit of %d sorted and unique lines", k.Name, MaxIndexes)
	}
	x, fault := l.index(k)
	if fault == nil {
		x.Comment, k.Indexes = l.commentWith(above), append(k.Indexes, x)
	}
	return fault
}

func (p *parser) resolveIndexes() {
	for _, k := range p.schema.Kinds() {
		seen := map[string]*Index{}
		for _, x := range k.Indexes {
			fault := x.resolve()
			if first := seen[x.String()]; fault == nil && first != nil {
				fault = x.Position.fault("remove one of them", "line %d says the same", first.Position.Line)
			}
			p.note(fault)
			seen[x.String()] = x
		}
	}
}

func (x *Index) resolve() *Error {
	for i := range x.Terms {
		t := &x.Terms[i]
		switch t.Path = x.Kind.Lookup(t.Name); {
		case t.Path == nil:
			return x.Position.fault(suggest.Hint(t.Name, namesOf(x.Kind.Fields), "declare it"), "%s has no field %.80q", x.Kind.Name, t.Name)
		case Unsortable(t.Path) != "":
			return x.Position.fault("use a field with one plain value", "%q %s", t.Name, Unsortable(t.Path))
		case t.NoCase && t.Type() != String:
			return x.Position.fault("remove nocase", "%q has the type %s, and only a string has a case", t.Name, t.Type())
		case slices.ContainsFunc(x.Terms[:i], func(earlier Term) bool { return earlier.Name == t.Name }):
			return x.Position.fault("remove one", "this line has %q twice", t.Name)
		}
	}
	return nil
}
