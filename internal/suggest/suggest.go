// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// maxLetters keeps the search quick whatever a caller sends.
const maxLetters = 64

// Hint returns "did you mean …?" if one of names is near enough to typed, and else otherwise.
func Hint(typed string, names []string, otherwise string) string {
	letters := []rune(strings.ToLower(typed))
	if len(letters) > maxLetters {
		return otherwise
	}
	best := len(letters)/3 + 2
	for _, name := range names {
		other := []rune(strings.ToLower(name))
		if max(len(other)-len(letters), len(letters)-len(other)) >= best {
			continue
		}
		if d := distance(letters, other); d < best && d < len(other) {
			best, otherwise = d, fmt.Sprintf("did you mean %q?", name)
		}
	}
	return otherwise
}

// distance is Levenshtein's.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i, x := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j, y := range b {
			if x != y {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
