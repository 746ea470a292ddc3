package rules

import (
	"fmt"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Replay runs a stored commit through the code that made it, and returns its effect on
// state. It returns [ledger.ErrInvalid] if the commit does not match its hash, does not follow the
// head, or breaks the rules. Any other error came from state. It does not look at
// documents, so it works without them; [ledger.Commit.Verify] does.
func Replay(state State, c *ledger.Commit, ledgerID ledger.ID) (*Effect, error) {
	switch head := state.Head(c.Group); {
	case c.Sum(ledgerID) != c.Hash:
		return nil, ledger.ErrInvalid.Errorf("commit %d does not match its hash", c.No)
	case c.No != head.No+1 || c.Prev != head.Hash || !c.Time.After(head.Time):
		return nil, ledger.ErrInvalid.Errorf("commit %d does not follow commit %d", c.No, head.No)
	}
	d := newDraft(state, &ledger.Commit{Group: c.Group, No: c.No, Time: c.Time, Extra: c.Extra})
	for _, change := range c.Changes {
		if !change.Key.IsNote() && change.Key.Validate() != nil || change.Key.Group() != c.Group {
			return nil, ledger.ErrInvalid.Errorf("commit %d changes %q, which is no key of its group", c.No, change.Key)
		}
		old, err := d.current(change.Key)
		if err != nil {
			return nil, err
		}
		if fault := faultAfter(change, old); fault != "" {
			return nil, ledger.ErrInvalid.Errorf("commit %d breaks the rules: %s", c.No, fault)
		}
		unnumbered := change
		unnumbered.Rev, unnumbered.Seq = 0, 0
		latest, err := d.enact(unnumbered, old)
		if err != nil {
			return nil, err
		}
		if got := latest.Record; got.Rev != change.Rev || got.Seq != change.Seq {
			return nil, ledger.ErrInvalid.Errorf("commit %d breaks the rules: it gives %s rev %d and seq %d, not %d and %d",
				c.No, change.Key, change.Rev, change.Seq, got.Rev, got.Seq)
		}
	}
	d.Commit = c
	return &d.Effect, nil
}

// faultAfter says why no operation could have made this change to old, if none could.
func faultAfter(c ledger.Change, old *Revision) string {
	live := old != nil && old.Record.Live()
	switch {
	case c.Writes() == (c.Op == ledger.Delete || c.Op == ledger.Erase):
		return fmt.Sprintf("the digest of %s does not fit the operation %q", c.Key, c.Op)
	case c.Op == ledger.Erase && (old == nil || live):
		return fmt.Sprintf("it erases %s, which is not deleted", c.Key)
	case c.Op == ledger.Add && live:
		return fmt.Sprintf("it adds %s, which is live", c.Key)
	case c.Op != ledger.Add && c.Op != ledger.Erase && !live && (c.Op != ledger.Undo && c.Op != ledger.Redact || old == nil):
		return fmt.Sprintf("it changes %s, which is not live", c.Key)
	}
	return ""
}
