package importer

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
)

// The ways in which a file keeps a separator or a line break inside a cell.
const (
	// DoubleQuotes is RFC 4180.
	DoubleQuotes = "double"
	// NoQuoting has no way, and quotes are text.
	NoQuoting = "none"
	// Backslashes escape, also inside quotes, as MySQL's do.
	Backslashes = "backslash"
	// PostgresText is the text format of COPY: backslashes escape, and quotes are text.
	PostgresText = "postgres"
)

type dialect struct {
	separator rune
	// spaced means that spaces after a separator are part of it, as they are all through the header.
	spaced bool
	// quoting is empty for DoubleQuotes that nobody has vouched for.
	quoting string
}

func (d dialect) records(in io.Reader) records {
	if d.quoting == "" || d.quoting == DoubleQuotes {
		return d.doubleQuoted(in)
	}
	return d.unquoted(in)
}

func (im *Importer) readDelimited(in *input) rows {
	d, h, err := findDialect(in.head, im.Template, im.Quoting)
	if err == nil && d.quoting == "" {
		d.quoting, err = d.findQuoting(in.text(looking), h)
	}
	if err != nil {
		return failed(err)
	}
	h.keepsEmpty = h.keepsEmpty || d.quoting == PostgresText
	return im.readTable(h, func(p pass) records { return d.records(in.text(p)) }, cell.Style{PointIsUsual: d.separator != ';'})
}

var errEscapedQuote = errors.New(`a quote inside a quoted cell follows a backslash; give --quoting backslash if that escapes it`)

// asTyped splits a line in which a quote is out of place, as in 12" single or "Odd" tune. A cell that is quoted whole is still unquoted.
func (d dialect) asTyped(r *record) error {
	r.cells, r.quoted = nil, nil
	for rest, more := r.text, true; more; {
		if d.spaced {
			rest = strings.TrimLeft(rest, " \t")
		}
		var cell string
		quoted := quotedStart.FindString(rest)
		cell, rest, more = strings.Cut(rest[len(quoted):], string(d.separator))
		switch isWhole := quoted != "" && cell == ""; {
		case isWhole:
			cell = strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)
		case quoted != "" && strings.Contains(quoted+cell, `\"`):
			return errEscapedQuote
		case strings.ContainsRune(quoted, d.separator), strings.HasPrefix(quoted+cell, `"`) && (quoted == "" || mayEnclose(quoted+cell)):
			return fmt.Errorf(`the quotes of cell %d could be text, or could enclose it; write "" for a quote inside quotes, or give --quoting none`, len(r.cells)+1)
		default:
			cell, quoted = quoted+cell, ""
		}
		r.cells, r.quoted = append(r.cells, cell), append(r.quoted, quoted != "")
	}
	return nil
}

// mayEnclose reports whether a cell that starts with a quote also ends with one, or leaves one open.
func mayEnclose(cell string) bool {
	return strings.HasSuffix(strings.TrimSpace(cell), `"`) || strings.Count(cell, `"`)%2 == 1
}

// quotedStart matches quoted text at the start of a cell, and wellQuoted a cell that is nothing else.
var (
	quotedStart = regexp.MustCompile(`^"(?:[^"]|"")*"`)
	wellQuoted  = regexp.MustCompile(quotedStart.String() + `$`)
)
