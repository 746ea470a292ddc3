// Package exchange holds the values that pass between the front, the warehouse and their users in this project.
// It has no interface: each user declares the few methods that it needs. docs/glossary.md defines the words.
package exchange

import (
	"fmt"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Marker says that a group's commits First to Last may not be in the warehouse
// yet. It is written with them, and never changed.
type Marker struct {
	// Name is the marker's exact key. Within a tray, markers sort by shard, group and Last.
	Name        string
	Group       ledger.Key
	First, Last int64
	// Hash is that of commit Last.
	Hash ledger.Hash
	// Time is that of commit First.
	Time time.Time
	// Schema is the version of the ledger's schema whose indexes the commits kept up, or 0.
	Schema int64
	// Unreadable means that only Name is known, and from it Group and Last. A name that holds no group stands in for one.
	Unreadable bool
}

// Problem says why an unreadable marker's group is quarantined.
func (m Marker) Problem() string { return fmt.Sprintf("the outbox marker %q is unreadable", m.Name) }

// Ref returns the place of the marker's last commit.
func (m Marker) Ref() CommitRef { return CommitRef{Group: m.Group, No: m.Last} }

// GroupEnd returns a name that follows every marker of m's group, and precedes the next group's.
func (m Marker) GroupEnd() string { return m.Name[:strings.LastIndexByte(m.Name, '/')] + "/~" }

// MarkerRange is the markers whose names follow After and precede Before. An empty end is open.
type MarkerRange struct{ After, Before string }

// Share is one of Of equal parts of the outbox's shards. The zero Share is all of them.
type Share struct{ Nth, Of int }

// Shards returns the first that it has of so many, and the first beyond it.
func (s Share) Shards(all int) (from, to int) {
	of := max(s.Of, 1)
	return all * s.Nth / of, all * (s.Nth + 1) / of
}

// Reach is how much of the outbox one sweep covers: a share of the markers that were written Since a time.
type Reach struct {
	Share
	Since time.Time
	// Refills adds the markers that a refill writes, whatever their time.
	Refills bool
}

// Committed is one confirmed store transaction, as the fast lane gets it.
type Committed struct {
	// Markers has one for each group that it wrote.
	Markers []Marker
	Commits []*ledger.Commit
}

// Identity tells one front from another.
type Identity struct {
	LedgerID ledger.ID
	Epoch    int64
}

// CommitRef names a commit.
type CommitRef = rules.CommitRef

// Outline is what it takes to choose when to ship a commit. One that is missing or damaged has only its place.
type Outline struct {
	CommitRef
	Time time.Time
	// Bytes is the size of the commit with its documents.
	Bytes int
	rules.Links
}

// Receipt names a warehouse batch that covers every marker deleted so far. A
// warehouse that lacks it has lost commits that the outbox no longer lists.
type Receipt struct {
	Position int64     `json:"position"`
	Batch    ledger.ID `json:"batch"`
	// Resync is set from the moment such a loss is found until every group has a marker again.
	Resync ledger.ID `json:"resync"`
}

// Forked is the problem of a group whose commit is in the warehouse with another hash.
const Forked = "the warehouse holds a different commit with this number, so the two have forked"

// Cursor is how far the warehouse holds a group.
type Cursor struct {
	No int64
	// Problem says why the group is quarantined, if it is.
	Problem string
	// Waiting means that the group was left out of a batch, so as not to hold the others up. No is unknown then.
	Waiting bool
	// Behind is the quarantined group for which its next commit waits, if there is one.
	Behind ledger.Key
}

// Stopped reports whether the group cannot be shipped now.
func (c Cursor) Stopped() bool { return c.Waiting || c.Quarantined() || c.Behind != "" }

// Quarantined reports whether the group is not being shipped.
func (c Cursor) Quarantined() bool { return c.Problem != "" }

// Cursors maps groups to their cursors.
type Cursors map[ledger.Key]Cursor

// Holdings is what one snapshot of the warehouse holds.
type Holdings struct {
	// HasReceipt is false if the warehouse has lost the batch that the front's receipt names.
	HasReceipt bool
	// Latest covers everything in the snapshot.
	Latest Receipt
	// Hashes has an entry for each of the refs asked for that holds a commit.
	Hashes map[CommitRef]ledger.Hash
}
