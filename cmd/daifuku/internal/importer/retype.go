package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// spelt holds the types that JSON has no one way to write, and which a string may therefore spell as a cell does.
var spelt = []schema.Type{schema.Int, schema.Decimal, schema.Float, schema.Bool, schema.Date, schema.Time, schema.Enum, schema.Ref}

// retyper returns what a string stands for, or nil if it holds no value.
type retyper func(f *schema.Field, text string) ([]byte, error)

// retype passes a document's strings that stand for another type through read. In a
// line of {"key", "doc"} it leaves alone those that the schema accepts, so that an export comes back unchanged.
func (im *Importer) retype(key ledger.Key, doc []byte, read retyper) ([]byte, error) {
	if doc == nil || im.Schema == nil || im.Schema.Kind(key.Kind()) == nil {
		return doc, nil
	}
	return retypeObject(im.Schema.Kind(key.Kind()).Fields, doc, func(f *schema.Field, text string) ([]byte, error) {
		if value := canon.Quote(text); (im.Template == nil || f.Type == schema.Ref) && f.Check(value) == "" {
			return value, nil
		}
		return read(typeOf(f), text)
	})
}

func retypeObject(fields []*schema.Field, object []byte, read retyper) (_ []byte, err error) {
	members := canon.Members(object)
	for _, f := range fields {
		value := members[f.Name]
		if f.List && canon.IsArray(value) {
			items := canon.Items(value)
			for i := 0; i < len(items) && err == nil; i++ {
				if items[i], err = retypeValue(f, items[i], read); items[i] == nil {
					items[i] = []byte(canon.Null)
				}
			}
			value = canon.Array(items)
		} else if !f.List {
			value, err = retypeValue(f, value, read)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %w", f.Name, err)
		} else if members[f.Name] = value; value == nil {
			delete(members, f.Name)
		}
	}
	return members.Bytes(), nil
}

func retypeValue(f *schema.Field, value []byte, read retyper) ([]byte, error) {
	switch {
	case f.Type == schema.Object && canon.IsObject(value):
		return retypeObject(f.Fields, value, read)
	case canon.IsString(value) && slices.Contains(spelt, f.Type):
		return read(f, canon.Text(value))
	}
	return value, nil
}

// typeOf is a field's type alone, or that of a list's items, without bounds or rules.
func typeOf(f *schema.Field) *schema.Field {
	return &schema.Field{Type: f.Type, Values: f.Values, Ref: f.Ref}
}

// asIfFromCells returns a stored document as a row with the same values would give it, so that "1.50" is 1.50.
func asIfFromCells(k *schema.Kind, stored []byte) ([]byte, error) {
	cells := cell.Reader{Locale: cell.Locale{DecimalMark: cell.Point}}
	return retypeObject(k.Fields, stored, func(f *schema.Field, text string) ([]byte, error) {
		return cells.Read(typeOf(f), text)
	})
}

// nullAdvice names the flag for a document's first string that is no value of its field's type. It returns "" if there is none.
func nullAdvice(k *schema.Kind, doc []byte) (advice string) {
	_, _ = retypeObject(k.Fields, doc, func(f *schema.Field, text string) ([]byte, error) {
		if advice == "" && len(text) <= 40 && typeOf(f).Check(canon.Quote(text)) != "" {
			advice = fmt.Sprintf("; if %q stands for no value, give --null='%s'", text, strings.ReplaceAll(text, "'", `'\''`))
		}
		return nil, nil
	})
	return advice
}
