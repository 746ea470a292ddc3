package httpapi

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/generate"
	"github.com/daifuku-ledger/daifuku/schema"
)

// addKinds gives each kind the routes that take or return its documents, at paths that name it. History is left
// untyped, since old revisions need not fit the schema. A kind's types are its name with Doc, Patch, Record, Page and Records.
func (d *description) addKinds(s *schema.Schema) error {
	for _, k := range s.Kinds() {
		if err := d.addTypes(k); err != nil {
			return err
		}
		var path, ids []string
		for _, above := range k.Path() {
			id := above.SQLName() + "_id"
			path, ids = append(path, above.Name, "{"+id+"}"), append(ids, id)
		}
		own := ids[len(ids)-1]
		d.Components["parameters"][own] = fmt.Appendf(nil, `{"name":%q,"in":"path","required":true,"schema":{"type":"string","minLength":1}}`, own)
		for _, r := range routes {
			if r.target == nothing || r.id == "history" || !slices.Contains([]string{"Record", "Page", "Records"}, r.reply) {
				continue
			}
			// Some of a document's fields are not of its type.
			r.parameters = slices.DeleteFunc(slices.Clone(r.parameters), func(name string) bool { return name == "fields" })
			if r.reply = k.Name + r.reply; r.method == http.MethodPatch {
				r.body = k.Name + "Patch"
			} else if r.body == "Doc" {
				r.body = k.Name + "Doc"
			}
			switch suffix := "_" + k.Name; r.target {
			case aKind:
				d.add(r, k.Name, r.describe(suffix, nil))
			case aCollection:
				d.add(r, strings.Join(path[:len(path)-1], "/"), r.describe(suffix, ids[:len(ids)-1]))
			default:
				d.add(r, strings.Join(path, "/"), r.describe(suffix, ids))
			}
		}
	}
	return nil
}

func (d *description) addTypes(k *schema.Kind) (err error) {
	types := d.Components["schemas"]
	if types[k.Name+"Doc"], types[k.Name+"Patch"], err = generate.DocumentSchemas(k); err != nil {
		return err
	}
	for _, list := range []string{"Page", "Records"} {
		types[k.Name+list] = bytes.ReplaceAll(types[list], []byte(`/Record"`), []byte("/"+k.Name+`Record"`))
	}
	var record struct {
		Type       string                    `json:"type"`
		Required   []string                  `json:"required"`
		Properties map[string]jsontext.Value `json:"properties"`
	}
	if err := json.Unmarshal(types["Record"], &record); err != nil {
		return err
	}
	record.Properties["doc"] = fmt.Appendf(nil, `{"$ref":"#/components/schemas/%sDoc"}`, k.Name)
	types[k.Name+"Record"], err = json.Marshal(record, json.Deterministic(true))
	return err
}
