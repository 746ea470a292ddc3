package schema

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// line is one line of a file, read from left to right.
type line struct {
	text   string
	start  Position
	offset int
	// counted is the offset up to which start.Column has been moved on.
	counted int
	// hasLinesBeneath tells an object that is named keep from the rule.
	hasLinesBeneath bool
}

func (l *line) rest() string { return l.text[l.offset:] }

// here skips white space, and returns the place of what follows.
func (l *line) here() Position {
	l.take(unicode.IsSpace)
	l.start.Column += utf8.RuneCountInString(l.text[l.counted:l.offset])
	l.counted = l.offset
	return l.start
}

func (l *line) take(belongs func(rune) bool) string {
	rest := l.rest()
	taken := rest[:len(rest)-len(strings.TrimLeftFunc(rest, belongs))]
	l.offset += len(taken)
	return taken
}

func (l *line) sees(prefix string) bool {
	l.take(unicode.IsSpace)
	return strings.HasPrefix(l.rest(), prefix)
}

func (l *line) accept(prefix string) bool {
	seen := l.sees(prefix)
	if seen {
		l.offset += len(prefix)
	}
	return seen
}

func (l *line) atEnd() bool { return l.sees("#") || l.rest() == "" }

func (l *line) comment() string { return strings.TrimSpace(strings.TrimLeft(l.rest(), "#")) }

// commentWith joins the line's comment to those directly above it.
func (l *line) commentWith(above []string) string {
	return strings.TrimSpace(strings.Join(append(above, l.comment()), " "))
}

func isWordRune(r rune) bool {
	return r == '_' || r == '-' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
}

func (l *line) word() string {
	l.take(unicode.IsSpace)
	return l.take(isWordRune)
}

// name reads a word, or any text as a JSON string.
func (l *line) name() (name string, quoted bool, _ *Error) {
	at := l.here()
	if !l.sees(`"`) {
		if name = l.word(); name == "" {
			return "", false, at.fault("write a name with other characters than letters, digits, _ and - in double quotes",
				"expected a name, found %s", l.found())
		}
		return name, false, nil
	}
	dec := jsontext.NewDecoder(strings.NewReader(l.rest()))
	token, err := dec.ReadToken()
	if err != nil || strings.ContainsRune(token.String(), 0) {
		return "", true, at.fault(`close it with ", and escape as in JSON`, "this quoted name is not valid")
	}
	l.offset += int(dec.InputOffset())
	return token.String(), true, nil
}

// dottedName reads names that are joined by dots.
func (l *line) dottedName() (string, *Error) {
	var names []string
	for more := true; more; more = l.accept(".") {
		name, _, fault := l.name()
		if names = append(names, name); fault != nil {
			return "", fault
		}
	}
	return strings.Join(names, "."), nil
}

// until reads up to a closing bracket, and past it.
func (l *line) until(closer string) (string, *Error) {
	at := l.here()
	inside, _, closed := strings.Cut(l.rest(), closer)
	if !closed {
		return "", at.fault("add "+closer, "this bracket is not closed")
	}
	l.offset += len(inside) + len(closer)
	return strings.TrimSpace(inside), nil
}

// pattern reads up to the slash that ends a regular expression, and past it.
func (l *line) pattern() (source string, closed bool) {
	rest, inClass := l.rest(), false
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.offset += i + 1
			return rest[:i], true
		}
	}
	return "", false
}

func (l *line) found() string {
	if l.atEnd() {
		return "the end of the line"
	}
	first := []rune(strings.Fields(l.rest())[0])
	return quote(string(first[:min(len(first), 40)]))
}

func quote(text string) string { return string(canon.Quote(text)) }
