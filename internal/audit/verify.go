package audit

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const groupsAtOnce = 1000

// Warehouse is what a check against a checkpoint reads.
type Warehouse interface {
	Identity(ctx context.Context) (exchange.Identity, error)
	Groups(ctx context.Context, after ledger.Key, limit int) ([]ledger.Key, error)
	Inspect(ctx context.Context, ledgerID ledger.ID, groups []ledger.Key, unshipped exchange.ErasedBelow, tick func(*ledger.Commit),
	) (map[ledger.Key]exchange.Tip, []ledger.Fault, error)
}

// Verdict is what a check covered and found.
type Verdict struct {
	Checkpoint Header `json:"checkpoint"`
	// Signed counts the commits that the checkpoint vouches for, and Later those that have been added since.
	Signed int64 `json:"signed_commits"`
	Later  int64 `json:"later_commits"`
	// LaterErasures counts the keys that those have erased.
	LaterErasures int64 `json:"later_erasures"`
	// LaterFields has those that they have erased from other keys, such as Customer.email.
	LaterFields []string `json:"later_erased_fields,omitempty"`
	// Unproved counts the revisions of format 1 that have lost fields. Nothing vouches for the values that they have left.
	Unproved int64 `json:"unproved_revisions,omitzero"`
	Faults   int64 `json:"faults"`
}

// Check holds a warehouse against a checkpoint.
type Check struct {
	Warehouse Warehouse
	Key       ed25519.PublicKey
	// Found is given each fault, and Progress is called every few thousand commits.
	Found    func(ledger.Fault)
	Progress func(ledger.Progress)

	checkpoint *checkpoint
	verdict    Verdict
	// total counts the signed commits, but for the schema's.
	total int64
}

// Run recomputes every hash and digest itself, so it trusts nothing that the database says of them. An error
// means that the checkpoint is not sound, or that the check could not finish.
func (c *Check) Run(ctx context.Context, name string, file io.ReadSeeker) (_ Verdict, err error) {
	// The signature is at the end, and nothing should be reported on the word of a forgery.
	for c.checkpoint, err = openCheckpoint(name, file, c.Key, ""); err == nil && c.checkpoint.next != nil; err = c.checkpoint.advance() {
		if c.checkpoint.next.Group != commitfield.SchemaGroup {
			c.total += c.checkpoint.next.Commit
		}
	}
	if err != nil {
		return c.verdict, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return c.verdict, err
	}
	if c.checkpoint, err = openCheckpoint(name, file, c.Key, ""); err != nil {
		return c.verdict, err
	}
	c.verdict.Checkpoint = c.checkpoint.Header
	if held, err := c.Warehouse.Identity(ctx); err != nil {
		return c.verdict, err
	} else if held.LedgerID != c.checkpoint.LedgerID {
		return c.verdict, fmt.Errorf("%s is of ledger %s, and the warehouse says that it holds ledger %s", name, c.checkpoint.LedgerID, held.LedgerID)
	}
	for after, more := ledger.Key(""), true; more && err == nil; {
		var groups []ledger.Key
		if groups, err = c.Warehouse.Groups(ctx, after, groupsAtOnce); err == nil {
			if more = len(groups) == groupsAtOnce; more {
				after = groups[len(groups)-1]
			}
			err = c.section(ctx, groups, more)
		}
	}
	return c.verdict, err
}

func (c *Check) fault(fault ledger.Fault) {
	c.verdict.Faults++
	c.Found(fault)
}

// signedHeads reads the checkpoint up to the last of these groups or, if no more follow, to its end.
func (c *Check) signedHeads(groups []ledger.Key, more bool) (map[ledger.Key]Head, error) {
	signed := map[ledger.Key]Head{}
	for head := c.checkpoint.next; head != nil && (!more || head.Group <= groups[len(groups)-1]); head = c.checkpoint.next {
		if _, held := slices.BinarySearch(groups, head.Group); held {
			signed[head.Group] = *head
		} else {
			c.fault(ledger.FaultMissing.At(head.Group, head.Commit, "the checkpoint has this group, and the warehouse has none of it"))
		}
		if err := c.checkpoint.advance(); err != nil {
			return nil, err
		}
	}
	return signed, nil
}

func (c *Check) section(ctx context.Context, groups []ledger.Key, more bool) error {
	signed, err := c.signedHeads(groups, more)
	if err != nil {
		return err
	}
	held := map[ledger.Key]ledger.Hash{}
	_, faults, err := c.Warehouse.Inspect(ctx, c.checkpoint.LedgerID, groups, nil, func(commit *ledger.Commit) {
		head := signed[commit.Group]
		if commit.No == head.Commit {
			held[commit.Group] = commit.Hash
		}
		if c.count(commit, head); commit.No == head.Commit+1 && c.isBackdated(commit) {
			c.fault(ledger.FaultWarehouse.At(commit.Group, commit.No, "it was added after the checkpoint, but is dated in the time that was complete by then"))
		}
	})
	if err != nil {
		return err
	}
	for _, fault := range faults {
		if fault.Kind != ledger.FaultDerived {
			c.fault(fault)
		}
	}
	for _, group := range groups {
		head, wasSigned := signed[group]
		if hash, found := held[group]; wasSigned && !found {
			c.fault(ledger.FaultMissing.At(group, head.Commit, "the checkpoint has this commit, and the warehouse does not"))
		} else if hash != head.Hash {
			c.fault(ledger.FaultWarehouse.At(group, head.Commit, "its hash is not the checkpoint's, so the chain up to here has been rewritten"))
		}
	}
	return nil
}

// isBackdated takes a commit that the checkpoint lacks. The mark of an import excuses it only if the ledger was empty then, or anyone could add to a signed past.
func (c *Check) isBackdated(commit *ledger.Commit) bool {
	made := commit.Time
	if c.total == 0 && !commit.ImportedAt().IsZero() {
		made = commit.ImportedAt()
	}
	return !made.After(c.checkpoint.CompleteThrough)
}

// count leaves out the schema's commits, as daifuku.commits does. They are signed and checked like any other.
func (c *Check) count(commit *ledger.Commit, head Head) {
	for _, change := range commit.Changes {
		if string(change.Salts) == digest.Unproved {
			c.verdict.Unproved++
		}
	}
	if commit.Group == commitfield.SchemaGroup {
		return
	} else if commit.No <= head.Commit {
		if c.verdict.Signed++; c.verdict.Signed%2000 == 0 {
			c.Progress(ledger.Progress{Stage: "history", Done: c.verdict.Signed, Total: c.total})
		}
		return
	}
	c.verdict.Later++
	for _, change := range commit.Changes {
		if change.Op == ledger.Erase && !change.Key.IsNote() {
			c.verdict.LaterErasures++
		} else if change.Op == ledger.Redact {
			for _, path := range rules.RedactedBy(commit, change.Key) {
				c.verdict.LaterFields = append(c.verdict.LaterFields, change.Key.Kind()+"."+path)
			}
			slices.Sort(c.verdict.LaterFields)
			c.verdict.LaterFields = slices.Compact(c.verdict.LaterFields)
		}
	}
}
