// Package schema reads the schema language, and validates documents against it.
//
// One file is the source of validation, Go types, JSON Schema, the warehouse's
// typed tables and a mind map. docs/schema.md describes the language. Give a
// [Schema] to front.Options to enforce it, and to replicator.Options for the tables.
package schema

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Schema is a file that has passed every check. Treat it, and all that it holds, as read-only.
type Schema struct {
	// Roots are the kinds that start a key.
	Roots  []*Kind
	byName map[string]*Kind
}

// Kind describes the records of one kind.
type Kind struct {
	Declaration
	// Parent is nil for a root kind.
	Parent   *Kind
	Children []*Kind
	Fields   []*Field
	// Indexes are its sorted and unique lines.
	Indexes []*Index
	// Rules are its check, frozen, keep and needs parent lines.
	Rules []*Rule
	// References has an index for each field that is marked exists.
	References []*Index
	// NeededBy has those of any kind that lead to this one.
	NeededBy []*Index
	// Serial is its field of that sort, or nil.
	Serial *Field
	// StoredHistory means that the warehouse keeps typed rows of every revision, and not only of the live ones.
	StoredHistory           bool
	hasDefaults, hasRenames bool
	storedHistoryComment    string
	rank                    int
	tables                  []*Table
}

// Declaration is what a kind and a field have in common.
type Declaration struct {
	Name string
	// As replaces the name in SQL, if it is set.
	As string
	// Comment joins the comments on the line and directly above it.
	Comment  string
	Position Position
}

// Field describes one member of a document.
type Field struct {
	Declaration
	// Type is that of the value or, in a list, of each item.
	Type                    Type
	Required, Indexed, List bool
	// Items bounds a list's length.
	Items Bounds
	// Bounds limit the length of a string or of bytes, and the value of a number, date or time.
	Bounds  Bounds
	Pattern *regexp.Regexp
	// Values are an enum's.
	Values []string
	// Ref is the kind of a ref's key.
	Ref *Kind
	// Fields are an object's.
	Fields []*Field
	// Serial is the number of a collection's first record, or 0 if the ledger does not number by this field.
	Serial int64
	// Default is canonical JSON, or nil.
	Default []byte
	// Scale, if set, is the most decimal places.
	Scale *int
	// Exists means that a ref's record must be live, and in the same group.
	Exists bool
	// Personal means that an erasure of personal fields removes it, with all inside it, and that the SQL schema masked hides it.
	Personal bool
	// NoColumn keeps it out of the typed tables, whose rows hold only so many values.
	NoColumn bool
	// Was has the names that older documents may have for it.
	Was []string
	// defaultText is the default as the line has it.
	defaultText literal
}

// Type is a field's type, as the language spells it.
type Type string

// The types. Object has no spelling: it is a name with fields beneath it.
const (
	String  Type = "string"
	Int     Type = "int"
	Decimal Type = "decimal"
	Float   Type = "float"
	Bool    Type = "bool"
	Date    Type = "date"
	Time    Type = "time"
	Bytes   Type = "bytes"
	JSON    Type = "json"
	Enum    Type = "enum"
	Ref     Type = "ref"
	Object  Type = "object"
)

// Bounds are inclusive. An empty end is open.
type Bounds struct{ Min, Max string }

// Load reads a file in UTF-8, or in UTF-16 with a byte order mark.
func Load(path string) (*Schema, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSourceBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(source))
}

// Kind returns nil for a kind that the schema lacks.
func (s *Schema) Kind(name string) *Kind { return s.byName[name] }

// Kinds lists every kind, each before its children.
func (s *Schema) Kinds() (kinds []*Kind) {
	var add func([]*Kind)
	add = func(siblings []*Kind) {
		for _, k := range siblings {
			kinds = append(kinds, k)
			add(k.Children)
		}
	}
	add(s.Roots)
	return kinds
}

// Binds reports whether the schema has a line that every server of a ledger must obey: an index, a business rule, or a field that is personal or was renamed.
func (s *Schema) Binds() bool {
	return slices.ContainsFunc(s.Kinds(), func(k *Kind) bool {
		binds := len(k.Indexes)+len(k.Rules) > 0 || k.hasRenames
		eachField(nil, k.Fields, func(path []*Field) {
			f := path[len(path)-1]
			binds = binds || f.Serial != 0 || f.Default != nil || f.Scale != nil || f.Exists || f.Personal
		})
		return binds
	})
}

// eachField visits the path to each field, at any depth.
func eachField(above, fields []*Field, visit func(path []*Field)) {
	for _, f := range fields {
		path := append(slices.Clone(above), f)
		visit(path)
		eachField(path, f.Fields, visit)
	}
}

// MustBeGiven reports whether a writer must send the field: it is required, and the ledger does not fill it in.
func (f *Field) MustBeGiven() bool { return f.Required && f.Default == nil && f.Serial == 0 }

// IsAlwaysThere is MustBeGiven for a reader, who may find a personal field erased.
func (f *Field) IsAlwaysThere() bool { return f.MustBeGiven() && !f.Personal }

// Path returns the kinds in a key of k, the root first.
func (k *Kind) Path() []*Kind {
	if k == nil {
		return nil
	}
	return append(k.Parent.Path(), k)
}

// KeyShape returns a sketch of k's keys, such as Customer/ID/Order/ID.
func (k *Kind) KeyShape() string {
	var shape []string
	for _, step := range k.Path() {
		shape = append(shape, step.Name, "ID")
	}
	return strings.Join(shape, "/")
}

// Lookup follows a field's name, or names joined by dots, and returns the fields on the way. It is nil if there is no such field.
func (k *Kind) Lookup(path string) []*Field { return lookup(k.Fields, path) }

func lookup(fields []*Field, path string) []*Field {
	if f := named(fields, path); f != nil {
		return []*Field{f}
	}
	for _, f := range fields {
		if rest, ok := strings.CutPrefix(path, f.Name+"."); ok {
			if found := lookup(f.Fields, rest); found != nil {
				return append([]*Field{f}, found...)
			}
		}
	}
	return nil
}

func named(fields []*Field, name string) *Field {
	if i := slices.IndexFunc(fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return fields[i]
	}
	return nil
}

func (d Declaration) name() string { return d.Name }

func namesOf[T interface{ name() string }](declared []T) []string {
	names := make([]string, len(declared))
	for i, d := range declared {
		names[i] = d.name()
	}
	return names
}
