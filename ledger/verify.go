package ledger

import (
	"fmt"
	"strings"
)

// FaultKind sorts the faults that a verification finds by their remedy.
type FaultKind string

// The kinds of fault.
const (
	// FaultMissing is a commit that the warehouse lacks, and that is not on its way.
	FaultMissing FaultKind = "missing"
	// FaultDerived is a typed row, a cursor or a count that does not follow from the warehouse's history.
	FaultDerived FaultKind = "derived"
	// FaultQuarantined is a group that is not being shipped.
	FaultQuarantined FaultKind = "quarantined"
	// FaultWarehouse is history in the warehouse that does not match its hashes.
	FaultWarehouse FaultKind = "warehouse_damaged"
	// FaultFront is an entity in the front that does not match its hash, or does not follow from the commits.
	FaultFront FaultKind = "front_damaged"
	// FaultIndex is an entry of a sorted or unique line that is missing, or that no record accounts for.
	FaultIndex FaultKind = "index"
	// FaultBehind is a commit that the warehouse holds and the front has lost.
	FaultBehind FaultKind = "front_behind"
	// FaultFork is the first commit in which the front and the warehouse differ.
	FaultFork FaultKind = "fork"
	// FaultLost is commits that were trimmed from the front, and that the warehouse no longer holds.
	FaultLost FaultKind = "lost"
	// FaultUnerased is content that is still there, though the erasure that covers it is done.
	FaultUnerased FaultKind = "unerased"
	// FaultFuture is a group whose last commit is dated ahead of the warehouse's clock, as all its next ones must be.
	FaultFuture FaultKind = "future"
)

// Fault is one thing that is wrong. It never quotes a document.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Group and Commit are zero for a fault of a whole table or count.
	Group   Key    `json:"group"`
	Commit  int64  `json:"commit"`
	Problem string `json:"problem"`
	// Repaired means that a second check, after the repair, no longer found it.
	Repaired bool `json:"repaired"`
}

// At makes a fault of this kind.
func (k FaultKind) At(group Key, commit int64, format string, args ...any) Fault {
	// The problem may quote a damaged key.
	return Fault{Kind: k, Group: group, Commit: commit, Problem: strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")}
}

func (f Fault) String() string {
	if f.Group == "" {
		return fmt.Sprintf("%s: %s", f.Kind, f.Problem)
	}
	return fmt.Sprintf("%s: %s, commit %d: %s", f.Kind, f.Group, f.Commit, f.Problem)
}

// VerifyOptions steers a verification. The zero value only counts.
type VerifyOptions struct {
	// Repair ships again what is missing, rebuilds derived rows and index entries, and releases quarantined
	// groups that have not forked. It only ever adds to history, or finishes an erasure.
	Repair bool
	// Found is given each fault, and Progress is called every few thousand commits or records.
	Found    func(Fault)
	Progress func(Progress)
}

// Progress is how far one stage of a long job has come. Total is an estimate.
type Progress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Verification is what a verification covered and found.
type Verification struct {
	Groups int64 `json:"groups"`
	// Commits counts those in the front or the warehouse, and InFlight those of them that wait in the outbox.
	Commits  int64 `json:"commits"`
	InFlight int64 `json:"in_flight"`
	// TypedRecords counts the keys whose typed rows were compared. Those of the kinds in Backfilling were not.
	TypedRecords int64    `json:"typed_records"`
	Backfilling  []string `json:"backfilling,omitempty"`
	// IndexEntries counts those of the front's sorted and unique lines.
	IndexEntries int64 `json:"index_entries,omitzero"`
	// Found counts the faults, the repaired ones included.
	Found    int64 `json:"found"`
	Repaired int64 `json:"repaired"`
}

// Sound reports whether no fault is left.
func (v Verification) Sound() bool { return v.Found == v.Repaired }
