package exchange

import (
	"github.com/daifuku-ledger/daifuku/ledger"
)

// State is what a front may be used for.
type State string

// Only an open front serves reads and writes. One that a rehearsal has built serves reads.
const (
	Open       State = "open"
	Restoring  State = "restoring"
	Importing  State = "importing"
	Retired    State = "retired"
	Rehearsing State = "rehearsing"
	Rehearsed  State = "rehearsed"
)

// IsRehearsal reports whether the front is only a copy of what the warehouse held.
func (s State) IsRehearsal() bool { return s == Rehearsing || s == Rehearsed }

// Standing is whose ledger a front holds, and in what state.
type Standing struct {
	Identity
	State State
}

// GroupHead is a group with its last commit.
type GroupHead struct {
	Group ledger.Key
	ledger.Head
	// Earlier is what the other of the group's two anchors takes for the head. It is zero if there is only one.
	Earlier ledger.Head
}

// GroupRange is the groups after After, up to and including Through, in the store's own order. An empty end is open.
type GroupRange struct{ After, Through ledger.Key }

// CommitRange is a group's commits after After, up to and including Through.
type CommitRange struct {
	Group          ledger.Key
	After, Through int64
}

// MaxFaultsPerGroup keeps one ruined group from drowning a report.
const MaxFaultsPerGroup = 20

// Faults collects each group's first faults.
type Faults struct {
	List   []ledger.Fault
	counts map[ledger.Key]int
}

// Add notes a fault, unless its group has enough.
func (f *Faults) Add(fault ledger.Fault) {
	if f.counts == nil {
		f.counts = map[ledger.Key]int{}
	}
	if f.counts[fault.Group]++; f.counts[fault.Group] <= MaxFaultsPerGroup {
		f.List = append(f.List, fault)
	}
}

// Tip is where a group's history ends in the warehouse, by its rows or, if the last are lost, by its cursor.
type Tip struct {
	No   int64
	Hash ledger.Hash
	// Quarantine has no Problem unless the group is held back.
	Quarantine ledger.Quarantine
}

// TypedPage is what came of comparing some of a kind's typed rows with history.
type TypedPage struct {
	Records int64
	Faults  []ledger.Fault
	// Wrong lists the keys at fault. A fault without one is about the tables themselves.
	Wrong []ledger.Key
	// Next is where the next page starts, or "".
	Next ledger.Key
	// Backfilling means that nothing was compared, since the tables are still being filled.
	Backfilling bool
}

// InMemory is the location of package ledgertest's store. Nothing there is durable, so it is spelled as no flag or variable can be.
const InMemory = "\x00memory"
