package generate

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/schema"
)

// rule is the part of JSON Schema 2020-12 that is needed here.
type rule struct {
	Dialect     string           `json:"$schema,omitzero"`
	Ref         string           `json:"$ref,omitzero"`
	AnyOf       []*rule          `json:"anyOf,omitzero"`
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Type        jsonTypes        `json:"type,omitzero"`
	Not         *rule            `json:"not,omitzero"`
	Enum        []jsontext.Value `json:"enum,omitzero"`
	Default     jsontext.Value   `json:"default,omitzero"`
	Format      string           `json:"format,omitzero"`
	Encoding    string           `json:"contentEncoding,omitzero"`
	Pattern     string           `json:"pattern,omitzero"`
	MinLength   jsontext.Value   `json:"minLength,omitzero"`
	MaxLength   jsontext.Value   `json:"maxLength,omitzero"`
	Minimum     jsontext.Value   `json:"minimum,omitzero"`
	Maximum     jsontext.Value   `json:"maximum,omitzero"`
	Items       *rule            `json:"items,omitzero"`
	MinItems    jsontext.Value   `json:"minItems,omitzero"`
	MaxItems    jsontext.Value   `json:"maxItems,omitzero"`
	Properties  map[string]*rule `json:"properties,omitzero"`
	Required    []string         `json:"required,omitzero"`
	Additional  *bool            `json:"additionalProperties,omitzero"`
	Definitions map[string]*rule `json:"$defs,omitzero"`
}

type jsonTypes []string

// MarshalJSON writes a lone type without its list.
func (t jsonTypes) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// JSONSchema defines each kind's document under $defs. The whole matches a document of only, or if that is nil, of any kind.
func JSONSchema(s *schema.Schema, only *schema.Kind) ([]byte, error) {
	root := &rule{Definitions: map[string]*rule{}}
	for _, k := range s.Kinds() {
		root.Definitions[k.Name], root.AnyOf = kindRule(k), append(root.AnyOf, &rule{Ref: "#/$defs/" + k.Name})
	}
	if only != nil {
		root = kindRule(only)
	}
	root.Dialect = "https://json-schema.org/draft/2020-12/schema"
	out, err := json.Marshal(root, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(out, '\n'), err
}

// DocumentSchemas returns that of a kind's documents, and that of a merge patch to one.
func DocumentSchemas(k *schema.Kind) (doc, patch []byte, err error) {
	r := kindRule(k)
	r.dropDefaults()
	if doc, err = json.Marshal(r, json.Deterministic(true)); err != nil {
		return nil, nil, err
	}
	r.requireNothing()
	patch, err = json.Marshal(r, json.Deterministic(true))
	return doc, patch, err
}

// dropDefaults is for generated clients, which would make a field that has one required.
func (r *rule) dropDefaults() {
	if r.Default = nil; r.Items != nil {
		r.Items.dropDefaults()
	}
	for _, member := range r.Properties {
		member.dropDefaults()
	}
}

// requireNothing leaves lists as they are, since a patch replaces one whole.
func (r *rule) requireNothing() {
	r.Required = nil
	for _, member := range r.Properties {
		member.requireNothing()
	}
}

func kindRule(k *schema.Kind) *rule {
	r := objectRule(k.Fields)
	r.Title, r.Description = k.Name, k.Comment
	return r
}

func objectRule(fields []*schema.Field) *rule {
	r := &rule{Type: jsonTypes{"object"}, Properties: map[string]*rule{}, Additional: new(false)}
	for _, f := range fields {
		member := valueRule(f)
		if f.List {
			member = &rule{Type: jsonTypes{"array"}, Items: member, MinItems: bound(f.Items.Min), MaxItems: bound(f.Items.Max)}
		}
		switch member.Description, member.Default, r.Properties[f.Name] = f.Comment, f.Default, member; {
		case f.IsAlwaysThere() && member.Type == nil:
			member.Not = &rule{Type: jsonTypes{"null"}}
			fallthrough
		case f.IsAlwaysThere():
			r.Required = append(r.Required, f.Name)
		case member.Enum != nil:
			member.Enum = append(member.Enum, jsontext.Value(canon.Null))
			fallthrough
		case member.Type != nil:
			member.Type = append(member.Type, "null")
		}
	}
	return r
}

func valueRule(f *schema.Field) *rule {
	r := &rule{Type: jsonTypes{"string"}}
	least, most := bound(f.Bounds.Min), bound(f.Bounds.Max)
	switch f.Type {
	case schema.String:
		if r.MinLength, r.MaxLength = least, most; f.Pattern != nil {
			r.Pattern = f.Pattern.String()
		}
	case schema.Int:
		return &rule{Type: jsonTypes{"integer", "string"}, Pattern: `^-?(0|[1-9][0-9]*)(\.0+)?$`, Minimum: least, Maximum: most}
	case schema.Decimal:
		return &rule{Type: jsonTypes{"number", "string"}, Pattern: canon.NumberPattern, Minimum: least, Maximum: most}
	case schema.Float:
		return &rule{Type: jsonTypes{"number"}, Minimum: least, Maximum: most}
	case schema.Bool:
		r.Type[0] = "boolean"
	case schema.Date:
		r.Format = "date"
	case schema.Time:
		r.Format = "date-time"
	case schema.Bytes:
		r.Encoding = "base64"
	case schema.Enum:
		for _, value := range f.Values {
			r.Enum = append(r.Enum, canon.Quote(value))
		}
	case schema.Ref:
		for _, k := range f.Ref.Path() {
			r.Pattern += "/" + k.Name + "/[^/]+"
		}
		r.Pattern = "^" + r.Pattern[1:] + "$"
	case schema.Object:
		return objectRule(f.Fields)
	case schema.JSON:
		return &rule{}
	}
	return r
}

// bound is nil for an open end.
func bound(number string) jsontext.Value { return append(jsontext.Value(nil), number...) }
