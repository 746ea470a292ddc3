package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A part of a revision is a field's path, or one of these, which no path can be.
const (
	Document = ""
	Seed     = "*"
)

// Reach has, for each part that was erased from a key, the first revision that was spared.
type Reach map[string]int64

// Reach returns that of all the key's erasures.
func (r *Revision) Reach() Reach {
	reach := Reach{Document: r.Erasure.Below}
	maps.Copy(reach, r.Redaction.Below)
	return reach
}

// Paths lists the fields that a revision has lost.
func (r Reach) Paths(rev int64) (paths []string) {
	for part, below := range r {
		if part != Document && part != Seed && rev < below {
			paths = append(paths, part)
		}
	}
	return paths
}

// Explains reports whether all that a change lacks was erased.
func (r Reach) Explains(change ledger.Change) bool {
	return !slices.ContainsFunc(Lacks(change), func(part string) bool { return !r.covers(part, change.Rev) })
}

func (r Reach) covers(part string, rev int64) bool { return rev < max(r[part], r[Document]) }

// Lacks lists the parts of its revision that a change is without.
func Lacks(change ledger.Change) []string {
	if change.Erased {
		return []string{Document}
	} else if change.Salts != nil {
		return append(digest.Gone(change.Salts), Seed)
	}
	return nil
}

// Gaps are the parts that some keys' revisions lack, until a commit that erases them is met. Each has its last revision.
type Gaps map[ledger.Key]map[string]Gap

// Gap is one of them.
type Gap struct {
	Part        string
	Rev, Commit int64
}

func (g Gap) String() string {
	what := "the field " + g.Part
	switch g.Part {
	case Document:
		what = "the document"
	case Seed:
		what = "the seed"
	}
	return fmt.Sprintf("%s of revision %d", what, g.Rev)
}

// Follow takes a group's next commit.
func (g Gaps) Follow(c *ledger.Commit) {
	for _, change := range c.Changes {
		switch change.Op {
		case ledger.Erase:
			g.Close(change.Key, Reach{Document: change.Rev + 1})
		case ledger.Redact:
			g.Close(change.Key, Redaction{}.Then(change.Rev, c.Time, RedactedBy(c, change.Key)).Below)
		default:
		}
		g.Note(change, c.No)
	}
}

// Note adds what one of a commit's changes lacks.
func (g Gaps) Note(change ledger.Change, commit int64) {
	for _, part := range Lacks(change) {
		if g[change.Key] == nil {
			g[change.Key] = map[string]Gap{}
		}
		if change.Rev >= g[change.Key][part].Rev {
			g[change.Key][part] = Gap{part, change.Rev, commit}
		}
	}
}

// Close takes out those of a key's that were erased.
func (g Gaps) Close(key ledger.Key, erased Reach) {
	if maps.DeleteFunc(g[key], func(part string, gap Gap) bool { return erased.covers(part, gap.Rev) }); len(g[key]) == 0 {
		delete(g, key)
	}
}

// Worst returns the one of a key's to tell people of.
func (g Gaps) Worst(key ledger.Key) Gap {
	parts := slices.Sorted(maps.Keys(g[key]))
	if len(parts) > 1 {
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == Seed })
	}
	return g[key][parts[0]]
}
