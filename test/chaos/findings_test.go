//go:build linux

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// finding is a kind of broken promise.
type finding string

const (
	lost            finding = "lost"
	duplicated      finding = "duplicated"
	torn            finding = "torn"
	ruleBroken      finding = "rule broken"
	early           finding = "early"
	outOfOrder      finding = "out of order"
	phantom         finding = "phantom"
	notLinearizable finding = "not linearizable"
	timeBackwards   finding = "time went backwards"
	wrongAnswer     finding = "wrong answer"
	quarantined     finding = "quarantined"
	verifyFailed    finding = "verify failed"
	stuck           finding = "stuck"
	unerased        finding = "unerased"
	heldUp          finding = "held up"
	silent          finding = "silent"
	badLog          finding = "bad log"
)

// findings counts each kind, and keeps its first case.
type findings struct {
	mu     sync.Mutex
	counts tally[finding]
	first  map[finding]string
}

func newFindings() *findings { return &findings{counts: tally[finding]{}, first: map[finding]string{}} }

func (f *findings) add(kind finding, format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts[kind]++; f.counts[kind] == 1 {
		f.first[kind] = fmt.Sprintf(format, args...)
	}
}

func (f *findings) String() string {
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(f.counts)) {
		lines = append(lines, fmt.Sprintf("%d %s, first: %s", f.counts[kind], kind, f.first[kind]))
	}
	return strings.Join(lines, "\n")
}

// tally counts things by name.
type tally[K ~string] map[K]int

func (t tally[K]) add(other tally[K]) {
	for name, n := range other {
		t[name] += n
	}
}

func (t tally[K]) total() (sum int) {
	for _, n := range t {
		sum += n
	}
	return sum
}

func (t tally[K]) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprintf("%d %s", t[name], name))
	}
	return strings.Join(parts, ", ")
}
