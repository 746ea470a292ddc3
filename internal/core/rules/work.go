package rules

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Work is a transaction that the ledger runs for itself, from the warehouse's queue. Its outcome is
// a commit, a refusal too. Otherwise a worker that is late could apply what has since been refunded.
type Work struct {
	Group ledger.Key
	// Others are the rest of its groups, if it has several. They follow Group in key order, and each gets the outcome.
	Others []ledger.Key
	// Ops may be empty.
	Ops []ledger.Op
	ledger.Origin
	// IdempotencyKey is in the reserved namespace.
	IdempotencyKey string
	// Extra joins the commit's optional fields, and says which chain or job it is of. It is never nil.
	Extra map[string]string
	// Asked is when the work was asked for. It may not write a key that has been erased since.
	Asked time.Time
	// After is the time of its cause, which its commit follows whatever the clock says.
	After time.Time
	// Due, if set, is a timer's. No server whose clock is short of it applies the work.
	Due time.Time
	// Until, if set, is when the worker's claim lapses. Only a later claim may apply it then, so its idempotency key need not be kept for ever.
	Until time.Time
	// Refusal, if set, is the outcome, and Ops are not looked at.
	Refusal *ledger.Error
}

// Take gives the work the operations in a note, which is nil if it was erased.
func (w *Work) Take(note []byte) {
	var err error
	if note == nil {
		w.Refusal = ledger.ErrErased.Errorf("its operations were erased")
	} else if w.Ops, _, err = ReadNote(note); err != nil {
		w.Refusal = ledger.ErrInvalid.Errorf("its operations are unreadable; run daifuku verify")
	}
}

// PrepareWork is [Prepare] for work. It fails only if there is no way to record an outcome.
func PrepareWork(w Work) (*Plan, error) {
	if err := cmp.Or(w.Group.Validate(), ledger.ValidateKeys(w.Others), w.ValidateOrigin()); err != nil {
		return nil, err
	}
	p := new(Plan)
	if w.Refusal == nil && len(w.Ops) > 0 {
		planned, err := prepareOps(ledger.Transaction{Ops: w.Ops, AcrossGroups: w.Others != nil}, 0, ledger.ID{}, ledger.ID{})
		if err == nil && (planned.group != w.Group || !slices.Equal(planned.others, w.Others)) {
			err = ledger.ErrCrossGroup.Errorf("%s is not in the group %s", w.Ops[0].Key, w.Group)
		}
		if w.Refusal, _ = errors.AsType[*ledger.Error](err); err == nil {
			p = planned
		}
	}
	p.group, p.others, p.work, p.extra = w.Group, w.Others, &w, w.Extra
	p.tx.Origin, p.tx.IdempotencyKey, w.Ops = w.Origin, w.IdempotencyKey, nil
	return p, nil
}

// Lapsed reports whether the plan is work that must be claimed again.
func (p *Plan) Lapsed(now time.Time) bool {
	return p.work != nil && !p.work.Until.IsZero() && now.After(p.work.Until)
}

// Refuse returns the refusal as an error or, for work, the commits that record it.
func (p *Plan) Refuse(state State, stamp Stamp, refusal *ledger.Error) (*Effect, error) {
	if p.work == nil {
		return nil, refusal
	}
	doc, err := p.explain(refusal).encode("the refusal")
	if err != nil {
		return nil, err
	}
	d := p.newDrafts(state, stamp)
	for _, part := range append([]*draft{d}, d.others...) {
		if _, err := part.addNote(commitfield.RefusalNote, doc, stamp); err != nil {
			return nil, err
		}
		setExtra(part.Commit, commitfield.Refusal, string(refusal.Code))
	}
	return p.conclude(d, nil, stamp), nil
}

// explain quotes only the group at fault, since an erasure finds a note by its one group.
func (p *Plan) explain(refusal *ledger.Error) note {
	const maxDetail = 16 << 10
	why := note{Group: p.group, Keys: []ledger.Key{}}
	if refusal.Key != "" {
		why.Keys = append(why.Keys, refusal.Key)
	}
	if p.hasGroup(refusal.Key.Group()) {
		why.Group = refusal.Key.Group()
	}
	if refusal.Violations != nil && p.others != nil {
		refusal = Violated(slices.DeleteFunc(refusal.Violations, func(v ledger.Violation) bool { return !v.Key.Within(why.Group) }))
	}
	for _, v := range refusal.Violations[:min(len(refusal.Violations), violationsInDetail)] {
		why.Keys = append(why.Keys, v.Key)
	}
	why.Error = strings.ToValidUTF8(strings.ReplaceAll(refusal.Detail[:min(len(refusal.Detail), maxDetail)], "\x00", "?"), "?")
	return why
}
