package rules

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Stamp is all that a commit takes from the outside world.
type Stamp struct {
	LedgerID ledger.ID
	Now      time.Time
	// NewID supplies the commit's id and the salts.
	NewID func() ledger.ID
}

// Apply is the rules: it turns the state and the plan into an effect or a
// refusal. It changes neither. Any error that is not an [*ledger.Error] came from state.
func (p *Plan) Apply(state State, stamp Stamp) (*Effect, error) {
	effect, err := p.apply(state, stamp)
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return p.Refuse(state, stamp, refusal)
	}
	return effect, err
}

func (p *Plan) apply(state State, stamp Stamp) (*Effect, error) {
	if err := p.checkWatches(state); err != nil {
		return nil, err
	} else if p.work != nil && p.work.Refusal != nil {
		return nil, p.work.Refusal
	}
	d := p.newDrafts(state, stamp)
	outcomes := make([]*Revision, len(p.keys))
	var violations []ledger.Violation
	for i, op := range p.tx.Ops {
		op.Key = p.keys[i]
		var err error
		part := d.of(op.Key)
		before := len(part.Commit.Changes)
		if outcomes[i], err = part.apply(op, stamp, p); err == nil {
			err = CheckTransactionSize(d.size())
		}
		if d.others != nil && len(part.Commit.Changes) > before {
			d.asked = append(d.asked, part.Commit.Group)
		}
		if err != nil && violations == nil {
			return nil, atOp(err, i, op.Key)
		} else if err != nil {
			break // the first fault is the one to report
		}
		violations = p.appendViolations(violations, i, outcomes[i])
	}
	if violations != nil {
		return nil, Violated(violations)
	}
	if len(p.lists) > 0 {
		notes, err := p.beginChain(d, stamp)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, notes...)
	}
	if p.version != nil {
		if _, err := d.addNote(commitfield.SchemaNote, p.version, stamp); err != nil {
			return nil, err
		}
	}
	if !d.changes() && p.extra == nil {
		return &Effect{Result: p.result(state.Head(p.group), outcomes)}, nil
	}
	return p.conclude(d, outcomes, stamp), nil
}

// newDrafts gives all the plan's groups one time, which follows the head of each.
func (p *Plan) newDrafts(state State, stamp Stamp) *draft {
	at := max(stamp.Now.UnixMicro(), state.Head(p.group).Time.UnixMicro()+1)
	for _, group := range p.others {
		at = max(at, state.Head(group).Time.UnixMicro()+1)
	}
	// A cause that is dated far ahead must not drag this group's dates along.
	if p.work != nil && p.work.After.Sub(stamp.Now) < 24*time.Hour {
		at = max(at, p.work.After.UnixMicro()+1)
	}
	begin := func(group ledger.Key) *draft {
		head := state.Head(group)
		return newDraft(state, &ledger.Commit{
			Group: group, No: head.No + 1, Prev: head.Hash, ID: stamp.NewID(), Origin: p.tx.Origin,
			Time: time.UnixMicro(at).UTC(), Extra: maps.Clone(p.extra),
		})
	}
	d := begin(p.group)
	for _, group := range p.others {
		d.others = append(d.others, begin(group))
	}
	return d
}

func (p *Plan) conclude(d *draft, outcomes []*Revision, stamp Stamp) *Effect {
	if key := p.tx.IdempotencyKey; key != "" {
		if setExtra(d.Commit, commitfield.IdempotencyKey, key); p.work == nil {
			setExtra(d.Commit, commitfield.Fingerprint, p.fingerprint(outcomes))
		}
	}
	parts := p.link(d)
	for _, c := range parts {
		c.Hash = c.Sum(stamp.LedgerID)
	}
	d.Result = p.committed(parts, outcomes)
	return &d.Effect
}

// committed is the result of a plan that made these commits. Nobody reads the records of work or of an erasure.
func (p *Plan) committed(parts []*ledger.Commit, outcomes []*Revision) ledger.Result {
	if p.extra != nil {
		return p.resultOf(parts, nil)
	}
	return p.resultOf(parts, outcomes[:len(p.keys)])
}

func (p *Plan) resultOf(parts []*ledger.Commit, outcomes []*Revision) ledger.Result {
	lead := parts[0]
	result := p.result(lead.Head(), outcomes)
	if lead.Extra[commitfield.Then] != "" {
		timers, _ := TimersOf(lead) // whoever walks the chain reports that
		result.FollowUps = &ledger.FollowUps{ID: lead.ID, State: ledger.ChainPending, DueAt: timers.Due(ListName(1, false), lead.Time)}
	}
	if result.TransactionID = lead.TransactionID(); p.tx.AcrossGroups || result.TransactionID != "" {
		for _, c := range parts {
			result.Commits = append(result.Commits, ledger.Part{Group: c.Group, Commit: c.No, Hash: c.Hash})
		}
	}
	return result
}

// result copies the documents, because the caller may change them and the group's state shares them.
func (p *Plan) result(head ledger.Head, outcomes []*Revision) ledger.Result {
	result := ledger.Result{Group: p.group, Commit: head.No, Hash: head.Hash, Records: make([]*ledger.Record, len(outcomes))}
	if p.tx.AcrossGroups {
		result.Commits = []ledger.Part{}
	}
	for i, outcome := range outcomes {
		if outcome != nil {
			result.Records[i] = new(outcome.Record.Clone())
		}
	}
	return result
}

// apply runs one operation, and returns the revision that it leaves.
func (d *draft) apply(op ledger.Op, stamp Stamp, p *Plan) (*Revision, error) {
	old, err := d.current(op.Key)
	switch {
	case err != nil:
		return nil, err
	case op.Op == ledger.Erase:
		return d.erase(old)
	case op.Op != ledger.Check && p.work.predates(old):
		return nil, ledger.ErrErased.Errorf("%s was erased after this was asked for", op.Key)
	}
	if err := cmp.Or(p.checkGuardNames(op), permits(op, old, p.schema)); err != nil {
		return nil, err
	}
	change := ledger.Change{Op: op.Op, Key: op.Key}
	switch op.Op {
	case ledger.Check:
		if op.Absent {
			return nil, nil
		}
		if d.Current[op.Key] != nil {
			d.bytes += len(old.Record.Doc) // the result holds another copy
		}
		return old, nil
	case ledger.Add, ledger.Update:
		change.Doc = op.Doc
	case ledger.Put:
		if holds(old, op.Doc) {
			return old, nil
		} else if change.Op, change.Doc = ledger.Add, op.Doc; old != nil && old.Record.Live() {
			change.Op = ledger.Update
		}
	case ledger.Patch:
		change.Doc = canon.MergePatch(old.Record.Doc, op.Doc)
	case ledger.Increment:
		change.Doc, err = incremented(op, old.Record, p.schema)
	case ledger.Undo:
		change.Doc, err = d.undone(op, old)
	case ledger.Delete, ledger.Erase:
	}
	switch {
	case err != nil:
		return nil, err
	case len(change.Doc) > ledger.MaxDocBytes:
		return nil, ledger.ErrTooLarge.Errorf("the changed document is over the limit of %d bytes in canonical form", ledger.MaxDocBytes)
	case change.Doc == nil:
		change.Op = ledger.Delete
	default:
		change.Salt = ledger.Salt(stamp.NewID())
		change.Digest = change.Salt.Digest(change.Doc)
	}
	return d.enact(change, old)
}

// holds reports whether a put of doc has nothing to write.
func holds(latest *Revision, doc []byte) bool {
	return latest != nil && latest.Record.Live() && bytes.Equal(latest.Record.Doc, doc)
}

// permits checks the operation's preconditions against the key's latest revision.
func permits(op ledger.Op, latest *Revision, schema Schema) error {
	creates := op.Op == ledger.Add || op.Absent || op.Op == ledger.Put && op.Rev.IsZero() && op.If == nil
	if latest == nil {
		if creates {
			return nil
		}
		return ledger.NotFound(op.Key)
	}
	old := latest.Record
	switch {
	case op.Absent && old.Live():
		return ledger.ErrGuardFailed.Errorf("%s is not absent: revision %d is live", op.Key, old.Rev).About(old)
	case op.Op == ledger.Add && old.Live():
		return ledger.ErrExists.Errorf("%s already exists; to update it, give its revision, %d", op.Key, old.Rev).About(old)
	case op.Op == ledger.Add && !op.Force:
		return ledger.ErrExists.Errorf("%s was deleted; add with force to revive it", op.Key).About(old)
	case creates:
		return nil
	}
	expectsDeleted := op.Op == ledger.Undo && op.Rev != ledger.AnyLive() && !old.Erased || op.Op == ledger.Check && op.Rev.Deleted()
	if err := old.Gone(); err != nil && (!expectsDeleted || op.If != nil) {
		return err
	}
	if !op.Rev.Matches(old) {
		return ledger.ErrRevisionMismatch.Errorf("%s is at revision %s, not %s", op.Key, old.Tag(), op.Rev).About(old)
	}
	return CheckFields(schema, op.If, old)
}

func incremented(op ledger.Op, old ledger.Record, schema Schema) ([]byte, error) {
	doc, err := canon.Edit(old.Doc, op.Field, func(value []byte) ([]byte, error) {
		if value == nil || string(value) == canon.Null && schema != nil {
			value = []byte("0")
		}
		number, ok := canon.NumberIn(value)
		quoted := canon.IsString(value)
		if !ok || quoted && (schema == nil || !schema.HoldsNumber(op.Key, op.Field)) {
			return nil, ledger.ErrInvalid.Errorf("%s: the field %q is %.40s, not a number", op.Key, op.Field, value)
		}
		sum, err := canon.Add(number, []byte(op.By))
		switch {
		case err != nil:
			return nil, err
		case op.Min != "" && canon.Compare(sum, []byte(op.Min)) < 0:
			return nil, ledger.ErrGuardFailed.Errorf("%s: %q would be %s, below the minimum %s", op.Key, op.Field, sum, op.Min).About(old)
		case op.Max != "" && canon.Compare(sum, []byte(op.Max)) > 0:
			return nil, ledger.ErrGuardFailed.Errorf("%s: %q would be %s, above the maximum %s", op.Key, op.Field, sum, op.Max).About(old)
		case quoted:
			return canon.Quote(string(sum)), nil
		}
		return sum, nil
	})
	if _, refused := errors.AsType[*ledger.Error](err); err != nil && !refused {
		err = ledger.ErrInvalid.Errorf("%s: cannot increment %q: %v", op.Key, op.Field, err)
	}
	return doc, err
}

// undone returns the content that an undo brings back, or nil if the undo is a delete.
func (d *draft) undone(op ledger.Op, latest *Revision) ([]byte, error) {
	last := latest.Record.Rev
	switch named := cmp.Or(op.ToRev, op.OfRev); {
	case named != nil && *named > last:
		return nil, ledger.ErrNotFound.Errorf("%s has no revision %d; its latest is %d", op.Key, *named, last)
	case op.ToRev != nil:
		earlier, err := d.past(latest, *op.ToRev)
		if err != nil {
			return nil, err
		}
		return earlier.Record.Doc, nil
	case latest.Record.Live():
		return d.takenBack(latest, *cmp.Or(op.OfRev, &last))
	case op.OfRev != nil:
		return nil, latest.Record.Gone()
	}
	return latest.Record.Doc, nil
}

// takenBack returns a live record's content without what one of its revisions changed.
func (d *draft) takenBack(latest *Revision, rev int64) ([]byte, error) {
	key := latest.Record.Key
	after, err := d.past(latest, rev)
	if err != nil {
		return nil, err
	}
	// An erased key stood deleted, so the revision after an erasure revived it.
	var before *Revision
	if rev > latest.Erasure.Below {
		if before, err = d.past(latest, rev-1); err != nil {
			return nil, err
		}
	}
	if before == nil || before.Record.End == ledger.Deleted {
		if rev < latest.Record.Rev {
			return nil, ledger.ErrRevisionMismatch.Errorf("revision %d added %s, and it has changed since", rev, key).About(latest.Record)
		}
		return nil, nil
	}
	doc, clash := canon.Revert(latest.Record.Doc, before.Record.Doc, after.Record.Doc)
	if doc == nil {
		return nil, ledger.ErrRevisionMismatch.Errorf("%s: the field %.80q has changed again since revision %d", key, clash, rev).About(latest.Record)
	}
	return doc, nil
}
