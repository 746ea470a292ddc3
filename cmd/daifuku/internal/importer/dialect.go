package importer

import (
	"cmp"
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
	if err == nil && d.separator == '\t' && d.quoting == "" {
		d.quoting, err = tabQuoting(in.text(looking), h)
	}
	if err != nil {
		return failed(err)
	}
	h.keepsEmpty = h.keepsEmpty || d.quoting == PostgresText
	return im.readTable(h, func(p pass) records { return d.records(in.text(p)) }, cell.Style{PointIsUsual: d.separator != ';'})
}

var (
	wellQuoted  = regexp.MustCompile(`^"(?:[^"]|"")*"$`)
	copyEscapes = regexp.MustCompile(`^(?:[^\\]|\\[\\bfnrtv])*$`)
)

// tabQuoting reads a whole file with tabs, since spreadsheets quote such a file, PostgreSQL escapes it, and most programs do neither.
func tabQuoting(in io.Reader, h header) (quoting string, _ error) {
	// These are the first lines that have such a thing.
	var null, escape, plainBackslash, strayQuote, enclosing, doubledQuote, ragged int
	for r, err := range lines(in) {
		if err != nil {
			return "", err
		} else if r.line < h.line || r.fault != nil || r.text == `\.` {
			continue
		} else if strings.Count(r.text, "\t") != len(h.names)-1 {
			ragged = cmp.Or(ragged, r.line)
		}
		if !strings.ContainsAny(r.text, `\"`) {
			continue
		}
		for cell := range strings.SplitSeq(r.text, "\t") {
			switch {
			case cell == `\N`:
				null = cmp.Or(null, r.line)
			case !strings.Contains(cell, `\`):
			case copyEscapes.MatchString(cell):
				escape = cmp.Or(escape, r.line)
			default:
				plainBackslash = cmp.Or(plainBackslash, r.line)
			}
			switch {
			case !strings.Contains(cell, `"`):
			case !wellQuoted.MatchString(cell):
				strayQuote = cmp.Or(strayQuote, r.line)
			case strings.Contains(cell[1:len(cell)-1], `""`):
				doubledQuote = cmp.Or(doubledQuote, r.line)
				fallthrough
			default:
				enclosing = cmp.Or(enclosing, r.line)
			}
		}
	}
	switch {
	case null > 0 && plainBackslash == 0 && (enclosing == 0 || strayQuote > 0):
		return PostgresText, nil
	case null > 0 || escape > 0 && plainBackslash == 0:
		return "", fmt.Errorf("line %d could be as PostgreSQL's COPY writes it, with backslashes that escape and quotes that are text; "+
			"give --quoting postgres if it is, and otherwise --quoting double, backslash or none", cmp.Or(plainBackslash, escape, enclosing))
	case strayQuote > 0 && ragged == 0 && doubledQuote == 0: // every line is a whole row, so no quote holds a tab or a line break
		return NoQuoting, nil
	}
	return "", nil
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

var quotedStart = regexp.MustCompile(`^"(?:[^"]|"")*"`)
