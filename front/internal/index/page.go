package index

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// reading is one page in the making. An entry only says where to look. The record itself says whether it matches and where it
// belongs, since it may have changed since the entry was read, and since a name holds only the start of a long position.
type reading struct {
	*Keeper
	id    int64
	plan  *search.Plan
	limit int
	// matches are the first so far, in order. One beyond the limit shows that there is a next page.
	matches []match
}

type match struct {
	ledger.Record
	position []byte
}

func (r *reading) fill(ctx context.Context) error {
	if bytes.Compare(r.plan.From, r.plan.To) >= 0 {
		return nil
	}
	entries := entity.Entries(r.id, r.plan.From, r.plan.To)
	entries.Descending = r.plan.Backward
	for entries.Limit = r.limit + 1; ; entries.Limit = min(2*entries.Limit, ledger.MaxPageSize) {
		found, err := r.Store.Scan(ctx, entries)
		if err != nil {
			return err
		}
		for rest := found; len(rest) > 0; {
			taken, err := r.take(ctx, rest)
			if err != nil || r.isFullBefore(rest[taken-1].Key) {
				return err
			}
			rest = rest[taken:]
		}
		if len(found) < entries.Limit {
			return nil
		} else if last := found[len(found)-1].Key.Name; entries.Descending {
			entries.To = last
		} else {
			entries.From = store.Successor(last)
		}
	}
}

// take reads the records of the first entries, and returns how many.
func (r *reading) take(ctx context.Context, entries []*store.Entity) (int, error) {
	keys := make([]store.Key, len(entries))
	for i, e := range entries {
		if named(e).Validate() != nil {
			return 0, fmt.Errorf("an entry of %s is unreadable; run daifuku verify --repair", r.plan.Index)
		}
		keys[i] = entity.RecordKey(named(e))
	}
	found, err := store.LookupWithin(ctx, r.Store, keys, ledger.MaxReadBytes)
	if err != nil {
		return 0, err
	}
	for _, e := range found {
		latest, err := entity.DecodeRevision(e)
		if err != nil {
			return 0, err
		} else if doc := rules.LiveDoc(latest); doc != nil {
			if position := r.plan.Place(latest.Record.Key, doc); position != nil {
				r.matches = append(r.matches, match{latest.Record, position})
			}
		}
	}
	r.arrange()
	return len(found), nil
}

// arrange leaves the matches in order, each key once, and no more of them than a page needs.
func (r *reading) arrange() {
	slices.SortFunc(r.matches, func(a, b match) int { return r.direction() * bytes.Compare(a.position, b.position) })
	seen, size := make(map[ledger.Key]bool, len(r.matches)), 0
	r.matches = slices.DeleteFunc(r.matches, func(m match) bool {
		if seen[m.Key] || len(seen) > r.limit {
			return true
		}
		if seen[m.Key], size = true, size+len(m.Doc); size > ledger.MaxReadBytes {
			r.limit = min(r.limit, len(seen))
		}
		return false
	})
}

func (r *reading) direction() int {
	if r.plan.Backward {
		return -1
	}
	return 1
}

// isFullBefore reports whether no entry after this one can belong in the page.
func (r *reading) isFullBefore(entry store.Key) bool {
	if len(r.matches) <= r.limit {
		return false
	}
	last := entity.EntryKey(r.id, r.matches[r.limit-1].position)
	return r.direction()*strings.Compare(entity.Rank(last), entity.Rank(entry)) < 0
}
