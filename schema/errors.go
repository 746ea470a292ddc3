package schema

import (
	"fmt"
	"strings"
)

// Position is a place in a file. Lines and columns count from 1, and a column counts characters.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func (p Position) fault(suggestion, format string, args ...any) *Error {
	return &Error{p, fmt.Sprintf(format, args...), suggestion}
}

// Error is one fault in a schema.
type Error struct {
	Position            Position
	Problem, Suggestion string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s; %s", e.Position, e.Problem, e.Suggestion) }

// Errors are a file's faults, in the order of their lines.
type Errors []*Error

func (faults Errors) Error() string {
	lines := make([]string, len(faults))
	for i, fault := range faults {
		lines[i] = fault.Error()
	}
	return strings.Join(lines, "\n")
}
