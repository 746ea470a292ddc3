package rules

import (
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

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
	if refusal, refused := errors.AsType[*ledger.Error](err); refused && refusal.Code != ledger.ErrUnavailable {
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
	if err := p.erasing.checkHolds(d); err != nil {
		return nil, err
	}
	outcomes, err := p.applyOps(d, stamp)
	if err == nil && p.tree != nil {
		err = p.tree.note(d, stamp)
	} else if err == nil && p.holding != nil {
		err = p.holding.note(d, stamp)
	}
	if err != nil {
		return nil, err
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

// applyOps returns the revision that each operation leaves.
func (p *Plan) applyOps(d *draft, stamp Stamp) ([]*Revision, error) {
	outcomes := make([]*Revision, len(p.keys))
	var found violations
	for i, op := range p.tx.Ops {
		op.Key = p.keys[i]
		part := d.of(op.Key)
		before := len(part.Commit.Changes)
		old, err := part.current(op.Key)
		if err == nil {
			outcomes[i], err = part.apply(op, old, stamp, p)
		}
		if err == nil {
			err = CheckTransactionSize(d.size())
		}
		if err != nil && found == nil {
			return nil, atOp(err, i, op.Key)
		} else if err != nil {
			return nil, Violated(found) // the first fault is the one to report
		}
		switch wrote := len(part.Commit.Changes) > before; {
		case wrote && d.others != nil:
			d.asked = append(d.asked, part.Commit.Group)
		case !wrote && op.Op == ledger.Put && !holds(old, op.Doc):
			d.unchanged = append(d.unchanged, strconv.Itoa(i))
		}
		found.add(i, p.judge(d.base, op, old, outcomes[i])...)
	}
	if err := p.judgeNeeds(d, &found); err != nil {
		return nil, err
	} else if found != nil {
		return nil, Violated(found)
	}
	return outcomes, nil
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
		if d.unchanged != nil {
			setExtra(d.Commit, commitfield.Unchanged, strings.Join(d.unchanged, ","))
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
	if p.extra != nil && p.tree == nil {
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
