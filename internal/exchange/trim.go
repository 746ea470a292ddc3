package exchange

import (
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Floor says what trimming has taken from a group of the front. The zero Floor is that of a whole group.
type Floor struct {
	// Head is the last commit that is gone. The revisions that it and earlier ones replaced went with them.
	ledger.Head
	// Expired is the last commit whose idempotency key has outlived its keep. Aged is the last that is both gone and a day old.
	Expired, Aged int64
}

// KeyAge is how old an idempotency key that no caller chose must be before a trim drops it.
const KeyAge = 24 * time.Hour

// Forgets reports whether the front no longer has the idempotency key of a commit.
func (f Floor) Forgets(key string, commit int64) bool {
	switch {
	case strings.HasPrefix(key, commitfield.ReservedPrefix):
		return commit <= min(f.Expired, f.Aged)
	case commitfield.IsMadeUp(key):
		return commit <= max(f.Expired, f.Aged)
	}
	return commit <= f.Expired
}

// Loses reports whether a commit has an idempotency key that f has, and next does not.
func (f Floor) Loses(next Floor, c *ledger.Commit) bool {
	key := c.IdempotencyKey()
	return key != "" && !f.Forgets(key, c.No) && next.Forgets(key, c.No)
}

// Lost is the fault of a group whose commits first to last are on neither side.
func Lost(group ledger.Key, first, last int64) ledger.Fault {
	if first == last {
		return ledger.FaultLost.At(group, first, "commit %d was trimmed from the front, and the warehouse does not hold it", first)
	}
	return ledger.FaultLost.At(group, first, "commits %d to %d were trimmed from the front, and the warehouse does not hold them", first, last)
}

// Mark is one of the three numbers of a Floor.
type Mark int

// A trim moves them in this order.
const (
	MarkHistory Mark = iota
	MarkAged
	MarkExpired
)

// At returns the commit at which a mark stands.
func (f Floor) At(mark Mark) int64 { return [...]int64{f.No, f.Aged, f.Expired}[mark] }

// Past returns the floor with a mark moved to a commit.
func (f Floor) Past(mark Mark, c ledger.Head) Floor {
	switch mark {
	case MarkHistory:
		f.Head = c
	case MarkAged:
		f.Aged = c.No
	case MarkExpired:
		f.Expired = c.No
	}
	return f
}

// Cut counts what has been removed from a front, and lists the groups that were refused.
type Cut struct {
	Commits, Keys int64
	// Bytes is about how large those commits were, before compression.
	Bytes   int64
	Refused []ledger.Key
}

// Add counts more.
func (c *Cut) Add(more Cut) {
	c.Commits, c.Keys, c.Bytes, c.Refused = c.Commits+more.Commits, c.Keys+more.Keys, c.Bytes+more.Bytes, append(c.Refused, more.Refused...)
}

// Trimmable leaves out the schema's group, which stays whole.
func Trimmable(groups []ledger.Key) []ledger.Key {
	return slices.DeleteFunc(slices.Clone(groups), func(g ledger.Key) bool { return g.ValidateGroup() != nil })
}

// Floors has an entry for each group that has been trimmed.
type Floors map[ledger.Key]Floor

// TrimRun is one trim, as the warehouse notes it.
type TrimRun struct {
	ID     ledger.ID
	Actor  string
	Before time.Time
	Forced bool
	// Every is the interval of one that is automatic, and otherwise 0.
	Every time.Duration
}

// Shipment bounds the commits that a trim may count on: those in a batch up to Position, that had arrived By then.
type Shipment struct {
	Position int64
	By       time.Time
}

// BaseRecord is a key's latest revision as of a commit.
type BaseRecord struct {
	*rules.Revision
	// Counted is the last commit up to then that added, revived or deleted the key.
	Counted int64
}

// Count returns the counter of the record's collection, with the record in it.
func (b BaseRecord) Count(counter rules.Counter) rules.Counter {
	if counter.Last, counter.Commit = max(counter.Last, b.Record.Seq), max(counter.Commit, b.Counted); b.Record.Live() {
		counter.Live++
	}
	return counter
}

// UsedKey is an idempotency key, with the commit that used it.
type UsedKey struct {
	CommitRef
	Actor, Key string
}
