package exchange

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// FeedMark is a place in the feed: just after a commit or, with no group, after its whole batch.
type FeedMark struct {
	Position int64
	// Batch tells a position from the same one in a warehouse that has since been restored from a backup. It is zero if a caller gave only the position.
	Batch ledger.ID
	CommitRef
}

// EndsBatch reports whether the mark names no commit, and so no group.
func (m FeedMark) EndsBatch() bool { return m.Group == "" }

// Before reports whether m is earlier in the feed.
func (m FeedMark) Before(other FeedMark) bool {
	if m.Position == other.Position && (m.EndsBatch() || other.EndsBatch()) {
		return !m.EndsBatch()
	}
	return cmp.Or(cmp.Compare(m.Position, other.Position), cmp.Compare(m.Group, other.Group), cmp.Compare(m.No, other.No)) < 0
}

// Cursor spells the mark.
func (m FeedMark) Cursor() ledger.Cursor {
	position := strconv.FormatInt(m.Position, 10)
	if m.Batch == (ledger.ID{}) {
		return ledger.Cursor(position)
	}
	var w wire.Writer
	w.Bytes(m.Batch[:])
	w.Text(string(m.Group))
	w.Int(m.No)
	return ledger.Cursor(position + "." + wire.Cursor(w))
}

// ParseFeedMark is the inverse of Cursor.
func ParseFeedMark(cursor ledger.Cursor) (FeedMark, error) {
	number, rest, within := strings.Cut(string(cursor), ".")
	position, err := strconv.ParseUint(number, 10, 62)
	m := FeedMark{Position: int64(position)}
	if err == nil && !within {
		return m, nil
	}
	fields, badText := wire.ReadCursor(rest)
	r := wire.NewReader(fields)
	r.Fill(m.Batch[:])
	if m.Group, m.No = ledger.Key(r.Text()), r.Int(); cmp.Or(err, badText, r.Err()) != nil || !m.EndsBatch() && m.Group.Validate() != nil {
		return m, ledger.BadCursor(cursor)
	}
	return m, nil
}

// FeedFilter says what a reader is shown of the feed. The zero value is all.
type FeedFilter struct {
	// Within is keys and collections, or nil for all.
	Within []string
	Kinds  []string
}

// FilterOf keeps to what options ask for, of the keys and collections in within unless that is nil.
func FilterOf(options ledger.FeedOptions, within []string) FeedFilter {
	f := FeedFilter{within, options.Kinds()}
	if options.Under == "" {
		return f
	} else if f.reaches(options.Under) {
		f.Within = []string{string(options.Under)}
		return f
	}
	f.Within = slices.DeleteFunc(slices.Clone(within), func(prefix string) bool { return !ledger.Key(prefix).Within(options.Under) })
	return f
}

func (f FeedFilter) reaches(key ledger.Key) bool {
	return f.Within == nil || slices.ContainsFunc(f.Within, func(prefix string) bool { return key.Within(ledger.Key(prefix)) })
}

// Apply returns what is shown of a commit, and whether anything is. It leaves the commit's own list as it is.
func (f FeedFilter) Apply(c ledger.FeedCommit) (_ ledger.FeedCommit, shown bool) {
	hidden := func(x ledger.FeedChange) bool {
		return !f.reaches(x.Key) || len(f.Kinds) > 0 && !slices.Contains(f.Kinds, x.Key.Kind())
	}
	if !slices.ContainsFunc(c.Changes, func(x ledger.FeedChange) bool { return !hidden(x) }) {
		c.Changes = nil
		return c, len(f.Kinds) == 0 && f.reaches(c.Group)
	} else if slices.ContainsFunc(c.Changes, hidden) {
		c.Changes = slices.DeleteFunc(slices.Clone(c.Changes), hidden)
	}
	return c, true
}

// Endpoint is where a webhook's commits go, and what signs them.
type Endpoint struct{ URL, Secret string }
