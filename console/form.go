package console

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// This file turns a document into a form's controls, and what was typed into those back into a document.
// Whatever the visitor left alone keeps its bytes, whether or not a control could show it.

const (
	// maxControls bounds a form. A larger document is edited as JSON.
	maxControls = 2000
	// documentInput starts the name of every input. Under a list's name the form sends where each of its items stood.
	documentInput = "doc"
	newItem       = "new"
)

// widget is how a control is drawn.
type widget string

const (
	objectWidget widget = "object"
	listWidget   widget = "list"
	lineWidget   widget = "text"
	dateWidget   widget = "date"
	textWidget   widget = "textarea"
	jsonWidget   widget = "json"
	selectWidget widget = "select"
	// These two have no input.
	hiddenWidget widget = "hidden"
	serialWidget widget = "serial"
)

// control is a field, an item of a list, or the whole document.
type control struct {
	Field  *schema.Field
	Widget widget
	// Path is as a violation has it.
	Path, Label, Text string
	Options           []string
	// Parts are an object's fields, or a list's items.
	Parts []*control
	// Stood is an item's place in the stored list, or newItem. It is empty for all else.
	Stood    string
	Problems []string
	Focus    bool
	// stored is its value in the revision that the form was made from, and value what a save would write. They are nil if it is missing.
	stored, value []byte
}

// Input is its name in the form.
func (c *control) Input() string { return strings.TrimSuffix(documentInput+"."+c.Path, ".") }

func (c *control) changed() bool { return !bytes.Equal(c.stored, c.value) }

// each visits a control and its parts. It skips the parts of one for which visit returns false.
func (c *control) each(visit func(*control) bool) {
	if visit(c) {
		for _, part := range c.Parts {
			part.each(visit)
		}
	}
}

// at returns the control that has a path, or else the nearest that holds it.
func (c *control) at(path string) *control {
	for _, part := range c.Parts {
		if rest, ok := strings.CutPrefix(path, part.Path); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return part.at(path)
		}
	}
	return c
}

// formBuilder makes one form.
type formBuilder struct {
	// typed is nil for a form that is new.
	typed url.Values
	hides func(path string) bool
	// saving drops the items that are empty, which would otherwise wait to be filled in.
	saving   bool
	controls int
}

// document takes nil for a kind that the schema lacks.
func (b *formBuilder) document(k *schema.Kind, stored []byte) *control {
	if k != nil && !b.typed.Has(documentInput) {
		root := b.build(&control{Field: &schema.Field{Type: schema.Object, Fields: k.Fields}, stored: stored}, documentInput)
		if b.controls <= maxControls {
			return root
		}
		b.controls = 0
	}
	return b.build(&control{Field: &schema.Field{Type: schema.JSON}, Label: "Document", stored: stored}, documentInput)
}

// build fills a control in. sentAs is the name that it had in the form that was sent, and is empty if it was not in that.
func (b *formBuilder) build(c *control, sentAs string) *control {
	isMissing := c.stored == nil || string(c.stored) == canon.Null
	switch isList := c.Field.List && c.Stood == ""; {
	case b.controls > maxControls:
	case isList && (isMissing || canon.IsArray(c.stored)):
		b.list(c, sentAs)
	case !isList && c.Field.Type == schema.Object && (isMissing || canon.IsObject(c.stored)):
		b.object(c, sentAs)
	case isList || c.Field.Type == schema.Object: // an older value, of another shape
		b.leaf(c, sentAs, &schema.Field{Type: schema.JSON})
	default:
		b.leaf(c, sentAs, c.Field)
	}
	b.controls++
	return c
}

func (b *formBuilder) object(c *control, sentAs string) {
	members := canon.Members(c.stored)
	for _, f := range c.Field.Fields {
		step := "." + schema.PathName(f.Name)
		part := b.build(&control{Field: f, Path: strings.TrimPrefix(c.Path+step, "."), Label: f.Name, stored: members[f.Name]}, within(sentAs, step))
		if c.Parts, members[f.Name] = append(c.Parts, part), part.value; part.value == nil {
			delete(members, f.Name)
		}
	}
	switch c.Widget = objectWidget; {
	case !slices.ContainsFunc(c.Parts, (*control).changed) && (c.stored != nil || c.Path != ""):
		c.value = c.stored
	case len(members) > 0 || c.Path == "":
		// One that is required may still be empty, and otherwise its own fields should say what it lacks.
		for _, part := range c.Parts {
			if empty := emptyValues[part.Widget]; part.value == nil && part.Field.IsAlwaysThere() && empty != "" {
				members[part.Field.Name] = []byte(empty)
			}
		}
		c.value = members.Bytes()
	}
}

var emptyValues = map[widget]string{objectWidget: "{}", listWidget: "[]"}

func within(sentAs, step string) string {
	if sentAs == "" {
		return ""
	}
	return sentAs + step
}

func (b *formBuilder) list(c *control, sentAs string) {
	var stored, values [][]byte
	if canon.IsArray(c.stored) {
		stored = canon.Items(c.stored)
	}
	places, wasSent := b.typed[sentAs]
	if wasSent {
		places = places[1:] // the first is there so that an empty list is sent too
	} else {
		for i := range min(len(stored), maxControls+1) {
			places = append(places, strconv.Itoa(i))
		}
		sentAs = ""
	}
	adds := wasSent && b.typed.Get("add") == sentAs
	if adds {
		places = append(slices.Clip(places), newItem)
	}
	for i, place := range places {
		n, itemSentAs := len(c.Parts), within(sentAs, fmt.Sprintf("[%d]", i))
		if b.controls > maxControls || wasSent && b.typed.Get("remove") == itemSentAs {
			continue
		}
		item := &control{Field: c.Field, Path: fmt.Sprintf("%s[%d]", c.Path, n), Label: fmt.Sprintf("%s %d", c.Label, n+1), Stood: newItem}
		if stood, err := strconv.Atoi(place); err == nil && stood >= 0 && stood < len(stored) {
			item.Stood, item.stored = place, stored[stood]
		}
		if b.build(item, itemSentAs); item.value != nil {
			values = append(values, item.value)
		}
		if item.value != nil || !b.saving {
			c.Parts = append(c.Parts, item)
		}
	}
	if adds && len(c.Parts) > 0 {
		focusFirst(c.Parts[len(c.Parts)-1], func(*control) bool { return true })
	}
	if c.Widget = listWidget; len(values) > 0 {
		c.value = canon.Array(values)
	} else if len(stored) == 0 {
		c.value = c.stored
	}
}

// focusFirst gives the focus to the first input that is wanted.
func focusFirst(c *control, wanted func(*control) bool) {
	found := false
	c.each(func(c *control) bool {
		if !found && emptyValues[c.Widget] == "" && wanted(c) {
			c.Focus, found = true, true
		}
		return !found
	})
}

// A browser sends every line break as CR LF.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (b *formBuilder) leaf(c *control, sentAs string, f *schema.Field) {
	c.Text, c.value = lineBreaks.Replace(textOf(f, c.stored)), c.stored
	switch sent, wasSent := b.typed[sentAs]; {
	case f.Serial != 0:
		c.Widget = serialWidget
		return
	case !wasSent && c.stored != nil && b.hides(c.Path):
		c.Widget, c.Text = hiddenWidget, ""
		return
	case wasSent && lineBreaks.Replace(sent[0]) != c.Text:
		c.Text = lineBreaks.Replace(sent[0])
		if value, problem := valueOf(f, c.Text); problem != "" {
			c.Problems = append(c.Problems, problem)
		} else {
			c.value = value
		}
	}
	c.Widget, c.Options = widgetFor(f, c.Text)
}

func textOf(f *schema.Field, value []byte) string {
	switch {
	case value == nil || string(value) == canon.Null:
		return ""
	case f.Type == schema.JSON:
		indented := jsontext.Value(slices.Clone(value))
		_ = indented.Indent(jsontext.WithIndent("  ")) // it is canonical
		return string(indented)
	case canon.IsString(value):
		return canon.Text(value)
	}
	return string(value)
}

// valueOf leaves it to the schema to judge the value. Nothing typed is a missing value.
func valueOf(f *schema.Field, text string) (_ []byte, problem string) {
	if f.Type != schema.String {
		text = strings.TrimSpace(text)
	}
	switch fault := canon.TextFault(text, maxEditBytes); {
	case text == "" || fault != "":
		return nil, fault
	case f.Type == schema.JSON:
		value, err := canon.Value([]byte(text), ledger.MaxDocBytes)
		if err != nil {
			return nil, "is not JSON that can be stored: " + err.Error()
		}
		return value, ""
	}
	return f.FromText(spell(f, text, false)), ""
}

// widgetFor chooses one that can hold the text unchanged, even if the schema would not take that.
func widgetFor(f *schema.Field, text string) (_ widget, options []string) {
	_, notDate := time.Parse(time.DateOnly, cmp.Or(text, "2000-01-01"))
	switch {
	case f.Type == schema.JSON:
		return jsonWidget, nil
	case strings.Contains(text, "\n") || len(text) > 100:
		return textWidget, nil
	case f.Type == schema.Date && notDate == nil && !strings.HasPrefix(text, "0000"):
		return dateWidget, nil
	case f.Type == schema.Bool:
		options = []string{"", "true", "false"}
	case f.Type == schema.Enum:
		options = append([]string{""}, f.Values...)
	default:
		return lineWidget, nil
	}
	if !slices.Contains(options, text) {
		options = append(options, text)
	}
	return selectWidget, options
}
