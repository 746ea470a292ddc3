package console

import (
	"html/template"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/generate"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

type schemaPage struct {
	Schema *schema.Schema
	Map    template.HTML
	// Enforced is false for a schema that only the warehouse has.
	Enforced bool
}

func (v *visit) schema() error {
	page := schemaPage{Schema: v.front.Schema(), Enforced: v.front.Schema() != nil}
	if !page.Enforced && v.sql != nil && v.who.Within() == nil {
		err := v.needWarehouse()
		if err == nil {
			page.Schema, err = v.sql.Schema(v.ctx)
		}
		if err != nil {
			return err
		}
	}
	if page.Schema != nil {
		page.Map = template.HTML(generate.InlineSVG(page.Schema, "Ledger")) // it escapes every name itself
	}
	return render(v, "schema", "Schema", page)
}

// kinds lists the schema's, if there is one.
func (v *visit) kinds() []*schema.Kind {
	if s := v.front.Schema(); s != nil {
		return s.Kinds()
	}
	return nil
}

// kindNamed returns nil if there is no schema, or it lacks the kind.
func (v *visit) kindNamed(name string) *schema.Kind {
	if s := v.front.Schema(); s != nil {
		return s.Kind(name)
	}
	return nil
}

// declared returns the schema's field of these names, which dots join, or nil.
func (v *visit) declared(kind, name string) *schema.Field {
	if k := v.kindNamed(kind); k != nil {
		if path := k.Lookup(name); path != nil {
			return path[len(path)-1]
		}
	}
	return nil
}

func (v *visit) refIn(f *schema.Field, json []byte) ledger.Key {
	if f != nil && f.Type == schema.Ref && canon.IsString(json) {
		if key := ledger.Key(canon.Text(json)); key.Validate() == nil && v.who.Reaches(key) {
			return key
		}
	}
	return ""
}

// eachLeaf visits the fields that hold plain values, in objects and lists too, by the names that a search takes.
func eachLeaf(above string, fields []*schema.Field, visit func(name string, f *schema.Field)) {
	for _, f := range fields {
		if f.Type == schema.Object {
			eachLeaf(above+f.Name+".", f.Fields, visit)
		} else {
			visit(above+f.Name, f)
		}
	}
}
