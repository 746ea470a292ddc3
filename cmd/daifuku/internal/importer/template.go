package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

var placeholder = regexp.MustCompile(`\{[^{}]+\}`)

// Template makes a row's key from its fields, as in Customer/{customer_id}/Order/{order_id}.
type Template struct {
	text   string
	fields []string
}

// ParseTemplate checks that the template gives keys.
func ParseTemplate(text string) (*Template, error) {
	t := &Template{text: text}
	for _, match := range placeholder.FindAllString(text, -1) {
		t.fields = append(t.fields, match[1:len(match)-1])
	}
	sample := placeholder.ReplaceAllString(text, "x")
	if len(t.fields) == 0 || strings.ContainsAny(sample, "{}") || ledger.Key(sample).Validate() != nil {
		return nil, errors.New("a key template is kind/id pairs with a field's name in braces, such as Customer/{customer_id}")
	}
	return t, nil
}

// hasFixedKinds reports whether only ids come from the row.
func (t *Template) hasFixedKinds() bool {
	for pair := range slices.Chunk(strings.Split(placeholder.ReplaceAllString(t.text, "{"), "/"), 2) {
		if strings.Contains(pair[0], "{") {
			return false
		}
	}
	return true
}

// rowNumber stands in a template for the row's number in its file, from 1, unless the row has a value of that very name.
const rowNumber = "_row"

// columns are the fields that a row must have.
func (t *Template) columns() []string {
	return slices.DeleteFunc(slices.Clone(t.fields), func(field string) bool { return field == rowNumber })
}

// keyMaker is a template for one file.
type keyMaker struct {
	*Template
	// whole has the fields that the schema declares as ints, whose 1.0 is the id 1.
	whole map[string]bool
	cells *cell.Reader
}

// maker returns nil for a nil template. s may be nil.
func (t *Template) maker(s *schema.Schema, cells *cell.Reader) *keyMaker {
	if t == nil {
		return nil
	}
	m := &keyMaker{t, map[string]bool{}, cells}
	if s == nil || !t.hasFixedKinds() {
		return m
	}
	// A field's name may hold a slash.
	pairs := strings.Split(placeholder.ReplaceAllString(t.text, "{"), "/")
	own, fields := s.Kind(pairs[len(pairs)-2]), t.fields
	for pair := range slices.Chunk(pairs, 2) {
		k, n := s.Kind(pair[0]), strings.Count(pair[1], "{")
		for _, field := range fields[:n] {
			declared := cmp.Or(cell.FieldLike(own, field), cell.FieldLike(k, field))
			if pair[1] == "{" && (declared == nil || declared.Type == schema.Ref) {
				declared = cell.IDField(k)
			}
			m.whole[field] = declared != nil && declared.Type == schema.Int
		}
		fields = fields[n:]
	}
	return m
}

// asTyped is for a look at a row's kinds, which must not ask how the file spells numbers.
func (m *keyMaker) asTyped() *keyMaker {
	if m == nil {
		return nil
	}
	return &keyMaker{Template: m.Template}
}

// key fills the template in.
func (m *keyMaker) key(row int, value func(field string) string) (_ ledger.Key, err error) {
	key := ledger.Key(placeholder.ReplaceAllStringFunc(m.text, func(match string) string {
		id, fault := m.id(match[1:len(match)-1], row, value)
		err = cmp.Or(fault, err)
		return ledger.EscapeID(id)
	}))
	if err != nil {
		return "", err
	}
	return key, key.Validate()
}

func (m *keyMaker) id(field string, row int, value func(field string) string) (string, error) {
	switch id := value(field); {
	case id == "" && field == rowNumber:
		return strconv.Itoa(row), nil
	case id == "":
		return "", fmt.Errorf("the key needs {%s}, which is empty or missing", field)
	case !m.whole[field]:
		return id, nil
	default:
		whole, err := m.cells.WholeID(id)
		if err != nil {
			err = fmt.Errorf("%s %w", field, err)
		}
		return whole, err
	}
}
