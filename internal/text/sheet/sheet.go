// Package sheet is what export and import agree on about CSV.
package sheet

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/schema"
)

// KeyColumn holds each row's key. A file that has it is one of ours, with its text guarded.
const KeyColumn = "_key"

// BOM starts a file that Excel is to read as UTF-8.
const BOM = "\ufeff"

// Incomplete starts the first cell of a file's first row, if rows may be missing from it. The reason follows.
const Incomplete = "INCOMPLETE: "

// Column is a field that one cell holds: any but an object, whose own fields are address.city and so on.
type Column struct {
	Name string
	Path []*schema.Field
}

// Columns flattens a kind's fields, in the schema's order.
func Columns(k *schema.Kind) []Column { return flatten("", nil, k.Fields) }

func flatten(column string, above, fields []*schema.Field) (columns []Column) {
	for _, f := range fields {
		c := Column{ColumnName(column, f.Name), append(slices.Clone(above), f)}
		if f.Type == schema.Object && !f.List {
			columns = append(columns, flatten(c.Name, c.Path, f.Fields)...)
		} else {
			columns = append(columns, c)
		}
	}
	return columns
}

// ColumnName names a member of the document, or of the object whose column would be above. A name that could be misread is quoted as in JSON.
func ColumnName(above, name string) string {
	if name == "" || strings.ContainsAny(name, `."`) || strings.ContainsFunc(name, unicode.IsControl) || name != strings.TrimSpace(name) || above+name == KeyColumn {
		name = string(canon.Quote(name))
	}
	if above == "" {
		return name
	}
	return above + "." + name
}

var step = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^."]+`)

// Path is the inverse of ColumnName. Any other text is one name.
func Path(column string) []string {
	names := step.FindAllString(column, -1)
	if names == nil || strings.Join(names, ".") != column {
		return []string{column}
	}
	for i, name := range names {
		if name[0] == '"' {
			names[i] = canon.Text([]byte(name))
		}
	}
	return names
}

// Quote spells a cell that has a value. Unlike encoding/csv it quotes empty text, which tells that from a missing value.
func Quote(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); text == "" || text == `\.` || unicode.IsSpace(first) || strings.ContainsAny(text, "\",\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// runs reports whether a spreadsheet would take text for a formula, once any guards are off it.
func runs(text string) bool {
	text = strings.TrimLeft(text, "'")
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	return strings.ContainsRune("=+-@＝＋－＠", first) || text != "" && strings.ContainsRune("\t\r\n", rune(text[0]))
}

// Guard puts an apostrophe before text that a spreadsheet would run.
func Guard(text string) string {
	if runs(text) {
		return "'" + text
	}
	return text
}

// Unguard is the inverse of Guard.
func Unguard(cell string) string {
	if runs(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}
