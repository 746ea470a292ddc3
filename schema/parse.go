package schema

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/internal/text/suggest"
)

const (
	maxSourceBytes = 1 << 20
	// MaxTables bounds a schema's kinds and lists together. One transaction must lock all their tables.
	MaxTables = 500
	// MaxFields bounds a kind's fields, at all depths together.
	MaxFields = 1000
	// MaxDepth bounds the levels of indentation.
	MaxDepth  = 16
	maxErrors = 50
)

// parser turns lines into a tree, by their indentation.
type parser struct {
	schema *Schema
	faults Errors
	// open holds the file, and then each line that encloses the next.
	open []*block
	// comments are those directly above the next line.
	comments []string
	refs     []reference
	fields   map[*Kind]int
	tables   int
}

// block is a line with those indented beneath it.
type block struct {
	// inner is the indentation of the lines beneath, once there is one.
	inner *string
	kind  *Kind
	// field is nil on a kind's line.
	field *Field
	// isLeaf marks the line of an index or of a rule, which has nothing beneath it.
	isLeaf bool
	// broken hides the faults that would follow from this line's own.
	broken bool
}

type reference struct {
	field *Field
	kind  string
	at    Position
}

// Parse reads a schema, and checks that it also gives valid SQL names. Any error is [Errors], with file in their positions.
func Parse(file, source string) (*Schema, error) {
	start := Position{file, 1, 1}
	if len(source) > maxSourceBytes {
		return nil, Errors{start.fault("is this the right file?", "the schema is over the limit of %d bytes", maxSourceBytes)}
	}
	p := &parser{schema: &Schema{byName: map[string]*Kind{}}, open: []*block{{}}, fields: map[*Kind]int{}}
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(source, "\ufeff"))
	lines := strings.Split(source, "\n")
	for i, text := range lines {
		if p.readLine(&line{text: text, start: Position{file, i + 1, 1}, hasLinesBeneath: encloses(text, lines[i+1:])}); len(p.faults) >= maxErrors {
			return nil, p.faults
		}
	}
	p.closeTo(1)
	if p.resolveRefs(); len(p.faults) == 0 {
		p.resolveIndexes()
		p.resolveRules()
	}
	if len(p.faults) == 0 && len(p.schema.Roots) == 0 {
		p.note(start.fault("start with one, such as Customer, and indent its fields beneath it", "the schema has no kind"))
	}
	if len(p.faults) == 0 {
		p.faults = p.schema.layOut()
	}
	if len(p.faults) > 0 {
		slices.SortStableFunc(p.faults, func(a, b *Error) int { return cmp.Compare(a.Position.Line, b.Position.Line) })
		return nil, p.faults[:min(len(p.faults), maxErrors)]
	}
	return p.schema, nil
}

// encloses reports whether the next line that says anything is indented further than this one.
func encloses(text string, following []string) bool {
	own := line{text: text}
	if own.atEnd() {
		return false
	}
	for _, text := range following {
		if next := (line{text: text}); !next.atEnd() {
			return next.offset > own.offset
		}
	}
	return false
}

func (p *parser) note(fault *Error) {
	if fault != nil {
		p.faults = append(p.faults, fault)
	}
}

func (p *parser) readLine(l *line) {
	// Ranging gives U+FFFD for a byte that is not UTF-8.
	for i, r := range l.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(l.text[i:], "\ufffd") {
			l.offset = i
			p.note(l.here().fault("save the file as UTF-8", "this is not UTF-8 text, or holds a NUL"))
			return
		}
	}
	indent := l.take(unicode.IsSpace)
	if l.atEnd() {
		if p.comments = append(p.comments, l.comment()); l.rest() == "" {
			p.comments = nil
		}
		return
	}
	above := p.comments
	p.comments = nil
	parent, fault := p.enclosing(indent, l.here())
	if fault != nil {
		p.note(fault)
		return
	}
	next := &block{kind: parent.kind, broken: true}
	p.open = append(p.open, next)
	switch {
	case parent.isLeaf:
		p.note(l.here().fault("line the two up", "this line is indented beneath a sorted or unique line, or a rule"))
		return
	case parent.broken:
		return
	case l.startsIndex() || l.startsRule() || l.startsStoredHistory():
		next.isLeaf = true
		p.note(addLeaf(parent, l, above))
		return
	}
	d, fault := l.declaration()
	if fault == nil && (d.isKind || d.field.List) {
		if p.tables++; p.tables > MaxTables {
			fault = d.field.Position.fault("give some lists the type json", "the schema is over the limit of %d kinds and lists", MaxTables)
		}
	}
	if fault == nil {
		d.field.Comment = l.commentWith(above)
		if d.isKind {
			next.kind, fault = p.addKind(parent, d.field.Declaration)
		} else {
			next.field, fault = d.field, p.addField(parent, d)
		}
	}
	next.broken = fault != nil
	p.note(fault)
}

func addLeaf(parent *block, l *line, above []string) *Error {
	switch {
	case parent.kind == nil || parent.field != nil:
		return l.here().fault("line it up with its kind's own fields, and name a field inside an object as address.city", "this line is not directly beneath a kind")
	case l.startsIndex():
		return addIndex(parent.kind, l, above)
	case l.startsStoredHistory():
		return storeHistory(parent.kind, l, above)
	}
	return addRule(parent.kind, l, above)
}

// enclosing ends the blocks that a line with this indentation is not in.
func (p *parser) enclosing(indent string, at Position) (*block, *Error) {
	last := len(p.open) - 1
	if last == 0 || len(indent) > len(*p.open[last-1].inner) && strings.HasPrefix(indent, *p.open[last-1].inner) {
		if last >= MaxDepth {
			return nil, at.fault("give the deepest part the type json", "this line is nested deeper than %d levels", MaxDepth)
		}
		p.open[last].inner = &indent
		return p.open[last], nil
	}
	for i, b := range slices.Backward(p.open[:last]) {
		if *b.inner == indent {
			p.closeTo(i + 1)
			return b, nil
		}
	}
	return nil, at.fault("line it up with one above, and do not mix tabs and spaces", "this line's indentation matches no level")
}

func (p *parser) closeTo(depth int) {
	for _, b := range p.open[depth:] {
		if f := b.field; !b.broken && f != nil && f.Type == Object && b.inner == nil {
			p.note(f.Position.fault("write "+spell(f.Name)+": string, or indent fields beneath it", "%q has no type and no fields", f.Name))
		}
	}
	p.open = p.open[:depth]
}

func (p *parser) addKind(parent *block, d Declaration) (*Kind, *Error) {
	k := &Kind{Declaration: d, Parent: parent.kind}
	switch first := p.schema.byName[d.Name]; {
	case parent.field != nil:
		return nil, d.Position.fault(`indent it beneath a kind or, if it is a field, write it in quotes`,
			"the kind %s is inside the field %q", d.Name, parent.field.Name)
	case first != nil:
		return nil, d.Position.fault("a kind has one place in a key and one table, so give one of them another name",
			"%s is declared twice: as %s here, and as %s on line %d", d.Name, k.KeyShape(), first.KeyShape(), first.Position.Line)
	case k.Parent == nil:
		p.schema.Roots = append(p.schema.Roots, k)
	default:
		k.Parent.Children = append(k.Parent.Children, k)
	}
	p.schema.byName[d.Name] = k
	return k, nil
}

func (p *parser) addField(parent *block, d declaration) *Error {
	f := d.field
	if parent.kind == nil {
		return f.Position.fault("a kind starts with a capital, such as Customer, and its fields are indented beneath it",
			"the field %q is outside any kind", f.Name)
	}
	siblings := &parent.kind.Fields
	if owner := parent.field; owner != nil && owner.Type != Object {
		return f.Position.fault("line the two up, or remove that type", "%q is indented beneath %q, which has the type %s", f.Name, owner.Name, owner.Type)
	} else if owner != nil {
		siblings = &owner.Fields
	}
	if first := named(*siblings, f.Name); first != nil {
		return f.Position.fault("remove one of them", "the field %q is already declared on line %d", f.Name, first.Position.Line)
	}
	if p.fields[parent.kind]++; p.fields[parent.kind] > MaxFields {
		return f.Position.fault("give a part of it the type json", "%s is over the limit of %d fields", parent.kind.Name, MaxFields)
	}
	if *siblings = append(*siblings, f); f.Type == Ref {
		p.refs = append(p.refs, d.ref)
	}
	return nil
}

func (p *parser) resolveRefs() {
	for _, ref := range p.refs {
		if ref.field.Ref = p.schema.byName[ref.kind]; ref.field.Ref == nil && len(p.faults) < maxErrors {
			p.note(ref.at.fault(suggest.Hint(ref.kind, namesOf(p.schema.Kinds()), "declare it"), "there is no kind %q", ref.kind))
		}
	}
}
