// Package sheet is what export and import agree on about CSV.
package sheet

import (
	"strings"
	"unicode"
)

// KeyColumn holds each row's key. A file that has it is one of ours, with its text guarded.
const KeyColumn = "_key"

// runs reports whether a spreadsheet would take text for a formula, once any guards are off it.
func runs(text string) bool {
	text = strings.TrimLeft(text, "'")
	trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
	return strings.IndexAny(trimmed, "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r\n") == 0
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
