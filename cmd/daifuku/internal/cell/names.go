package cell

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Loosely is a name without its case, width, spacing and punctuation between words.
func Loosely(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-.", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// FieldLike returns the field of a kind that a column of this name would fill, or nil. k may be nil.
func FieldLike(k *schema.Kind, name string) *schema.Field {
	if k == nil {
		return nil
	}
	name = Loosely(name)
	for _, f := range k.Fields {
		if Loosely(f.Name) == name {
			return f
		}
	}
	return nil
}

// IDField returns the field in which a kind repeats its ids, such as id or category_id, or nil. k may be nil.
func IDField(k *schema.Kind) *schema.Field {
	if k == nil {
		return nil
	}
	return cmp.Or(FieldLike(k, "id"), FieldLike(k, k.Name+"id"))
}

// WholeID spells an id that is declared as an int. Digits stay as they are, with any zeros before them, and so does what is no number.
func (r *Reader) WholeID(text string) (string, error) {
	if strings.Trim(text, digits) == "" {
		return text, nil
	}
	number, err := r.number(schema.Int, text)
	if canon.IsNumber(number) {
		text = string(number)
	}
	return text, err
}

// wholeFloat is how a column of floats writes an id, as pandas does once one is missing.
var wholeFloat = regexp.MustCompile(`^\d+\.0+$`)

// ref turns a root kind's id into its key.
func (r *Reader) ref(k *schema.Kind, id string) (_ []byte, err error) {
	switch declared := r.idField(k); {
	case declared != nil && declared.Type == schema.Int:
		id, err = r.WholeID(id)
	case declared == nil && wholeFloat.MatchString(id):
		whole, _, _ := strings.Cut(id, ".")
		err = fmt.Errorf("is %.40q, which could mean %s or %s; write the key, or give %s the field id, as an int or a string",
			id, ledger.NewKey(k.Name, whole), ledger.NewKey(k.Name, id), k.Name)
	}
	return canon.Quote(string(ledger.NewKey(k.Name, id))), err
}

func (r *Reader) idField(k *schema.Kind) *schema.Field {
	f, known := r.idFields[k]
	if !known {
		if f = IDField(k); r.idFields == nil {
			r.idFields = map[*schema.Kind]*schema.Field{}
		}
		r.idFields[k] = f
	}
	return f
}
