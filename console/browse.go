package console

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	maxKinds = 100
	pageSize = 50
)

// entry is a collection, or one of a token's prefixes.
type entry struct {
	Path ledger.Key
	// Count is nil if it is not known.
	Count *int64
}

func (v *visit) browse() error {
	path := ledger.Key(strings.Trim(v.param("path"), "/"))
	switch {
	case path == "":
		return v.roots()
	case path.IsCollection():
		return v.table(path)
	}
	return v.record(path)
}

// trimPath takes off what comes along when a path is copied.
func trimPath(text string) ledger.Key {
	return ledger.Key(strings.TrimFunc(text, func(r rune) bool { return r == '/' || unicode.IsSpace(r) || r == '\u200b' }))
}

// orTrimmed tries a path again without spaces at its ends. That comes second, since an id may end with one.
func (v *visit) orTrimmed(path ledger.Key, refusal error) error {
	if trimmed := trimPath(string(path)); trimmed != path {
		return v.redirect(browseURL(trimmed))
	}
	return refusal
}

type rootsPage struct {
	// Kinds are those of the schema that are not among the Roots.
	Roots, Kinds []entry
}

func (v *visit) roots() (err error) {
	var page rootsPage
	for _, prefix := range v.who.Within() {
		page.Roots = append(page.Roots, entry{Path: ledger.Key(prefix)})
	}
	if v.who.Within() == nil {
		if page.Roots, err = v.collections(""); err != nil {
			return err
		}
		page.Roots = v.withDeclared("", page.Roots)
	}
	for _, k := range v.kinds() {
		if !lists(page.Roots, ledger.Key(k.Name)) {
			page.Kinds = append(page.Kinds, entry{Path: ledger.Key(k.Name)})
		}
	}
	return render(v, "roots", "Browse", page)
}

func lists(entries []entry, path ledger.Key) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.Path == path })
}

// withDeclared adds the collections that the schema has beneath a key, or at the root, and that have never had a record.
func (v *visit) withDeclared(parent ledger.Key, found []entry) []entry {
	s := v.front.Schema()
	if s == nil || len(found) == maxKinds {
		return found
	}
	for _, k := range s.Kinds() {
		if path := ledger.Key(strings.TrimPrefix(string(parent)+"/"+k.Name, "/")); s.CheckCollection(ledger.Collection(path)) == "" && !lists(found, path) {
			found = append(found, entry{path, new(int64)})
		}
	}
	return found
}

func (v *visit) collections(parent ledger.Key) ([]entry, error) {
	found, err := v.catalog.Collections(v.ctx, parent, maxKinds)
	counting, cancel := context.WithTimeout(v.ctx, time.Second)
	defer cancel()
	entries := make([]entry, len(found))
	for i, c := range found {
		if entries[i] = (entry{ledger.Key(c.Collection), c.Live}); parent == "" {
			entries[i].Count = v.countRoots(counting, c.Collection)
		}
	}
	return entries, err
}

// countRoots gives nil while the warehouse is away, since browsing goes on without it.
func (v *visit) countRoots(ctx context.Context, c ledger.Collection) *int64 {
	if v.sql != nil && ctx.Err() == nil {
		if n, err := v.sql.CountRoots(ctx, c.Kind()); err == nil {
			return &n
		}
	}
	return nil
}

// crumbs has a step for each segment of a path. One that the visitor may not open has no URL.
func (v *visit) crumbs(path ledger.Key) (steps []link) {
	var above []string
	for segment := range strings.SplitSeq(string(path), "/") {
		above = append(above, segment)
		step := link{Text: segment}
		if at := ledger.Key(strings.Join(above, "/")); v.who.Reaches(at) {
			step.URL = browseURL(at)
		}
		steps = append(steps, step)
	}
	return steps
}

func stateOf(r ledger.Record) string {
	switch {
	case r.Rev == exchange.NoRecord:
		return "absent"
	case r.Erased:
		return "erased"
	case r.Live():
		return "live"
	}
	return string(r.End)
}
