package schema

import (
	"strconv"
	"strings"
)

// String writes the schema in a standard layout, which parses to the same schema.
func (s *Schema) String() string {
	var out strings.Builder
	for i, k := range s.Roots {
		if i > 0 {
			out.WriteByte('\n')
		}
		writeKind(&out, "", k)
	}
	return out.String()
}

func writeKind(out *strings.Builder, indent string, k *Kind) {
	text := k.Name
	if !startsWithCapital(text) {
		text = "kind " + text
	}
	writeLine(out, indent+text, k.Declaration)
	writeFields(out, indent+"  ", k.Fields)
	for _, x := range k.Indexes {
		writeLine(out, indent+"  "+x.String(), Declaration{Comment: x.Comment})
	}
	for _, r := range k.Rules {
		writeLine(out, indent+"  "+r.String(), Declaration{Comment: r.Comment})
	}
	if k.StoredHistory {
		writeLine(out, indent+"  "+storedHistory, Declaration{Comment: k.storedHistoryComment})
	}
	for _, child := range k.Children {
		writeKind(out, indent+"  ", child)
	}
}

func writeFields(out *strings.Builder, indent string, fields []*Field) {
	for _, f := range fields {
		text := spell(f.Name) + ": "
		if f.Type == Object {
			if text = spell(f.Name); startsWithCapital(text) {
				text = quote(f.Name)
			}
		}
		writeLine(out, indent+text+f.Signature(), f.Declaration)
		writeFields(out, indent+"  ", f.Fields)
	}
}

func writeLine(out *strings.Builder, text string, d Declaration) {
	if d.As != "" {
		text += " as " + spell(d.As)
	}
	if d.Comment != "" {
		text += "  # " + d.Comment
	}
	out.WriteString(text + "\n")
}

// Signature returns the field's type and modifiers as the language spells them, such as string(1..80)! index.
func (f *Field) Signature() string {
	text := string(f.Type)
	switch {
	case f.Type == Object:
		text = ""
	case f.Type == Ref:
		text += "(" + f.Ref.Name + ")"
	case f.Type == Enum:
		values := make([]string, len(f.Values))
		for i, value := range f.Values {
			values[i] = spell(value)
		}
		text += "(" + strings.Join(values, ", ") + ")"
	case f.Bounds != Bounds{}:
		text += "(" + f.Bounds.String() + ")"
	}
	if f.List {
		text += "[" + f.Items.String() + "]"
	}
	if f.Scale != nil {
		text += " scale(" + strconv.Itoa(*f.Scale) + ")"
	}
	if f.Required {
		text += "!"
	}
	if f.Pattern != nil {
		text += " /" + f.Pattern.String() + "/"
	}
	if f.Indexed {
		text += " index"
	} else if f.NoColumn {
		text += " " + noColumn
	}
	return text + f.ruleWords()
}

func (b Bounds) String() string {
	if b.Min == b.Max {
		return b.Min
	}
	return b.Min + ".." + b.Max
}

// spell quotes a name that is not a word.
func spell(name string) string {
	if name == "" || strings.TrimFunc(name, isWordRune) != "" {
		return quote(name)
	}
	return name
}
