package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// ListName names the operations of a step, such as 2, or its compensation, 2c. Step 0 is the transaction itself.
func ListName(step int, compensates bool) string {
	if compensates {
		return strconv.Itoa(step) + "c"
	}
	return strconv.Itoa(step)
}

// List is the operations of a follow-up, or of a compensation.
type List struct {
	Ops []ledger.Op
	// Place is such as then[0].ops.
	Place string
	name  string
	// runs is false for the last step's compensation, which no later step can call for.
	runs bool
}

// Lists returns every list of operations in the transaction but its own.
func Lists(tx ledger.Transaction) (lists []List) {
	if len(tx.Compensate) > 0 {
		lists = append(lists, List{tx.Compensate, "compensate", ListName(0, true), true})
	}
	for i, step := range tx.Then {
		lists = append(lists, List{step.Ops, fmt.Sprintf("then[%d].ops", i), ListName(i+1, false), true})
		if len(step.Compensate) > 0 {
			lists = append(lists, List{step.Compensate, fmt.Sprintf("then[%d].compensate", i), ListName(i+1, true), i+1 < len(tx.Then)})
		}
	}
	return lists
}

// Blame says that a refusal is about this list.
func (l List) Blame(err error) error {
	if refusal, ok := errors.AsType[*ledger.Error](err); ok {
		refusal.Detail = l.Place + ": " + refusal.Detail
	}
	return err
}

// plannedList is a list that is valid, with its ids generated.
type plannedList struct {
	List
	group ledger.Key
	doc   []byte
}

func (p *Plan) prepareLists(ledgerID, nonce ledger.ID) (err error) {
	switch {
	case len(p.tx.Then) > ledger.MaxSteps:
		return ledger.ErrTooLarge.Errorf("the transaction has more than the limit of %d follow-ups", ledger.MaxSteps)
	case len(p.tx.Then) == 0 && len(p.tx.Compensate) > 0:
		return ledger.ErrInvalid.Errorf(`"compensate" runs when a step of "then" is refused, and there is none`)
	}
	if p.timers, err = spellTimers(p.tx); err != nil {
		return err
	}
	for n, list := range Lists(p.tx) {
		step, err := prepareOps(ledger.Transaction{Ops: list.Ops, Origin: p.tx.Origin, IdempotencyKey: p.tx.IdempotencyKey}, (n+1)*ledger.MaxOps, ledgerID, nonce)
		if refusal, ok := errors.AsType[*ledger.Error](err); ok {
			refusal.Detail = strings.Replace(refusal.Detail, oneGroupAdvice, "a step or a compensation works on one entity group", 1)
		}
		if err != nil {
			return list.Blame(err)
		} else if !list.runs {
			continue
		}
		list.Ops = step.tx.Ops
		for i, key := range step.keys {
			list.Ops[i].Key = key
		}
		doc, err := note{Group: step.group, Keys: step.keys, Ops: list.Ops}.encode("the list")
		if err != nil {
			return list.Blame(err)
		}
		p.lists, p.bytes = append(p.lists, plannedList{list, step.group, doc}), p.bytes+len(doc)
		if err := CheckTransactionSize(p.bytes); err != nil {
			return err
		}
	}
	return nil
}

// beginChain stores the lists as notes, and returns those.
func (p *Plan) beginChain(d *draft, stamp Stamp) (notes []*Revision, _ error) {
	groups := canon.Object{}
	for _, list := range p.lists {
		if err := p.checkAhead(list.Ops); err != nil {
			return nil, list.Blame(err)
		}
		stored, err := d.addNote(list.name, list.doc, stamp)
		if err != nil {
			return nil, err
		}
		notes, groups[list.name] = append(notes, stored), canon.Quote(string(list.group))
	}
	c := d.Commit
	c.CorrelationID = cmp.Or(c.CorrelationID, c.ID.UUID())
	setExtra(c, commitfield.Chain, c.ID.UUID())
	setExtra(c, commitfield.Then, string(groups.Bytes()))
	if p.timers != "" {
		setExtra(c, commitfield.Timers, p.timers)
	}
	if p.schema != nil {
		setExtra(c, commitfield.Checked, "true")
	}
	return notes, CheckTransactionSize(d.size())
}

// checkAhead refuses now what the schema would refuse later, whatever the group then holds.
func (p *Plan) checkAhead(ops []ledger.Op) error {
	for i, op := range ops {
		if err := p.checkGuardNames(op); err != nil {
			return atOp(err, i, op.Key)
		} else if p.schema == nil || op.Op != ledger.Add && op.Op != ledger.Put && op.Op != ledger.Update {
			continue
		}
		violations := p.schema.Violations(op.Key, op.Doc)
		for j := range violations {
			violations[j].OpIndex = i
		}
		if len(violations) > 0 {
			return Violated(violations)
		}
	}
	return nil
}

// A note is text of a commit's own that may quote documents: the operations of a follow-up, or why
// one was refused. It is kept as a hidden record of the group, so that it is hashed, shipped, restored and erased like any other.
type note struct {
	// Group and Keys say whose documents it may quote, so that an erasure can find it.
	Group ledger.Key   `json:"group"`
	Keys  []ledger.Key `json:"keys"`
	Ops   []ledger.Op  `json:"ops,omitzero"`
	Error string       `json:"error,omitzero"`
}

// NoteKey returns the key of one of the notes of a group's commit.
func NoteKey(group ledger.Key, commit int64, name string) ledger.Key {
	return group.Child(commitfield.NoteKind, strconv.FormatInt(commit, 10)+"."+name)
}

// ReadNote returns the operations or the error in a note's document.
func ReadNote(doc []byte) (ops []ledger.Op, detail string, _ error) {
	var n note
	err := json.Unmarshal(doc, &n)
	return n.Ops, n.Error, err
}

func (n note) encode(what string) ([]byte, error) {
	slices.Sort(n.Keys)
	n.Keys = slices.Compact(n.Keys)
	text, err := json.Marshal(n)
	if err != nil {
		return nil, err
	}
	return canonicalObject(what, text)
}

func (d *draft) addNote(name string, doc []byte, stamp Stamp) (*Revision, error) {
	return d.enact(writing(ledger.Add, NoteKey(d.Commit.Group, d.Commit.No, name), doc, stamp), nil)
}

// putNote writes one that lasts from commit to commit. old is nil the first time.
func (d *draft) putNote(key ledger.Key, old *Revision, doc []byte, stamp Stamp) error {
	op := ledger.Add
	if old != nil {
		op = ledger.Update
	}
	_, err := d.enact(writing(op, key, doc, stamp), old)
	return err
}

// Shown returns the commit's changes as readers get them: without salts, and without the ledger's own notes.
func Shown(c *ledger.Commit) (shown []ledger.FeedChange) {
	for _, x := range c.Changes {
		if x.Key.IsNote() {
			continue
		}
		change := ledger.FeedChange{Op: x.Op, Key: x.Key, Rev: x.Rev, Seq: x.Seq, Doc: x.Doc, Erased: x.Erased}
		if x.Op == ledger.Redact {
			change.Fields = RedactedBy(c, x.Key)
		}
		shown = append(shown, change)
	}
	return shown
}
