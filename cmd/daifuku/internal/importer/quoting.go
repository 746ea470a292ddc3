package importer

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// signs are the first lines of a file that have each thing, or 0.
type signs struct {
	// null is \N. An escape is one that PostgreSQL writes, and a plain backslash is any other.
	null, escape, plainBackslash int
	// Enclosing quotes stand around a whole cell, and may have doubled ones inside. Any other is stray.
	enclosingQuotes, doubledQuote, strayQuote int
	// ragged has more or fewer separators than the header.
	ragged int
}

// findQuoting reads the whole file, since spreadsheets quote, PostgreSQL escapes, and with tabs most programs do neither.
// It returns "" for a file that gives no reason against RFC 4180.
func (d dialect) findQuoting(in io.Reader, h header) (quoting string, _ error) {
	if h.keepsEmpty && d.separator == ',' { // it is as export wrote it
		return DoubleQuotes, nil
	}
	var s signs
	for r, err := range lines(in) {
		if err != nil {
			return "", err
		} else if r.line >= h.line && r.fault == nil && r.text != `\.` {
			s.note(r, d.separator, len(h.names))
		}
	}
	tabs := d.separator == '\t'
	quotesAreText := s.enclosingQuotes+s.strayQuote == 0 || tabs && s.strayQuote > 0
	switch {
	case s.null > 0 && s.plainBackslash == 0 && quotesAreText:
		return PostgresText, nil
	case s.null > 0 && (tabs || s.escape > 0), tabs && s.escape > 0 && s.plainBackslash == 0:
		return "", fmt.Errorf("line %d could be as PostgreSQL's COPY writes it, with backslashes that escape and quotes that are text; "+
			"give --quoting postgres if it is, and otherwise --quoting double, backslash or none", cmp.Or(s.escape, s.null))
	case tabs && s.strayQuote > 0 && s.ragged == 0 && s.doubledQuote == 0: // every line is a whole row, so no quote holds a tab or a line break
		return NoQuoting, nil
	}
	return "", nil
}

var copyEscapes = regexp.MustCompile(`^(?:[^\\]|\\[\\bfnrtv])*$`)

func (s *signs) note(line row, separator rune, width int) {
	saw := func(sign *int) { *sign = cmp.Or(*sign, line.line) }
	if strings.Count(line.text, string(separator)) != width-1 {
		saw(&s.ragged)
	}
	if !strings.ContainsAny(line.text, `\"`) {
		return
	}
	for cell := range strings.SplitSeq(line.text, string(separator)) {
		switch {
		case cell == `\N`:
			saw(&s.null)
		case !strings.Contains(cell, `\`):
		case copyEscapes.MatchString(cell):
			saw(&s.escape)
		default:
			saw(&s.plainBackslash)
		}
		switch {
		case !strings.Contains(cell, `"`):
		case separator != '\t': // a quoted cell often holds any other separator, so its pieces show nothing
			saw(&s.enclosingQuotes)
		case !wellQuoted.MatchString(cell):
			saw(&s.strayQuote)
		default:
			if saw(&s.enclosingQuotes); strings.Contains(cell[1:len(cell)-1], `""`) {
				saw(&s.doubledQuote)
			}
		}
	}
}

// swallowsRows reports whether a quoted cell of several lines looks like rows between two stray quotes. Text seldom has tabs. It
// has commas, but with spaces after them, and not so many on each line that every one is a whole row.
func (d dialect) swallowsRows(cell string, lines []string, width int) bool {
	separator := string(d.separator)
	if d.quoting != "" || !strings.Contains(cell, separator) {
		return false
	} else if d.separator == '\t' {
		return true
	}
	for _, line := range lines {
		if strings.Count(line, separator) != width-1 {
			return false
		}
	}
	return strings.Count(cell, separator) > strings.Count(cell, separator+" ")
}
