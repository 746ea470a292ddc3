package rules

import (
	"fmt"
	"iter"
	"slices"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// The lines needs parent and exists tie records of one group together, so the group's commit makes what
// they read safe. They are judged by a transaction's outcome, whatever the order of its operations.

// Whole is the [State] of a ledger itself. Any other is a trial, which knows neither the next seq nor what needs a record.
type Whole interface {
	// Referrers yields every live record that refers to a key by a field marked exists, and perhaps some that no longer do.
	Referrers(x *schema.Index, target ledger.Key) iter.Seq2[ledger.Key, error]
}

func isWhole(state State) bool {
	_, whole := state.(Whole)
	return whole
}

// appendNeeded adds what judging an operation's needs is likely to read.
func (p *Plan) appendNeeded(records []ledger.Key, counters []ledger.Collection, op ledger.Op, key ledger.Key) ([]ledger.Key, []ledger.Collection) {
	k := p.boundKind(op, key)
	if k == nil {
		return records, counters
	} else if op.Op == ledger.Delete {
		for _, child := range k.Children {
			if child.NeedsParent() {
				counters = append(counters, key.Collection(child.Name))
			}
		}
		return records, counters
	}
	if k.NeedsParent() {
		records = append(records, key.Parent())
	}
	for _, x := range k.References {
		targets := slices.DeleteFunc(x.Targets(op.Doc), func(target ledger.Key) bool { return target.Group() != key.Group() })
		records = append(records, targets[:min(len(targets), schema.MaxTargets)]...)
	}
	return records, counters
}

// boundKind returns nil if no need can bear on an operation.
func (p *Plan) boundKind(op ledger.Op, key ledger.Key) *schema.Kind {
	if op.Op == ledger.Check || p.erasing != nil {
		return nil
	}
	k := kindIn(p.schema, key)
	if k == nil || len(k.References)+len(k.NeededBy) == 0 && !k.NeedsParent() && !slices.ContainsFunc(k.Children, (*schema.Kind).NeedsParent) {
		return nil
	}
	return k
}

// need is the judging of one key that a transaction has changed.
type need struct {
	*draft
	plan  *Plan
	key   ledger.Key
	kind  *schema.Kind
	found []ledger.Violation
}

// judgeNeeds blames each key's last operation.
func (p *Plan) judgeNeeds(d *draft, found *violations) error {
	if !isWhole(d.base) {
		return nil
	}
	for i, op := range p.tx.Ops {
		key := p.keys[i]
		n := need{draft: d.of(key), plan: p, key: key, kind: p.boundKind(op, key)}
		if n.kind == nil || n.Current[key] == nil || p.writesAfter(i) {
			continue
		}
		first, err := d.base.Current(key)
		if last := LiveDoc(n.Current[key]); err == nil && last != nil {
			err = n.judgeLive(first, last)
		} else if err == nil && LiveDoc(first) != nil {
			err = n.judgeDeleted()
		}
		if found.add(i, n.found...); err != nil {
			return atOp(err, i, key)
		}
	}
	return nil
}

func (p *Plan) writesAfter(i int) bool {
	for later := i + 1; later < len(p.keys); later++ {
		if p.keys[later] == p.keys[i] && p.tx.Ops[later].Op != ledger.Check {
			return true
		}
	}
	return false
}

func (n *need) breaks(line, path, format string, args ...any) {
	n.found = append(n.found, ledger.Violation{Key: n.key, Path: path, Problem: fmt.Sprintf(format, args...), Rule: line})
}

// latest is current for a record that is only looked at, and so takes no room in the transaction.
func (n *need) latest(key ledger.Key) (*Revision, error) {
	if revision, ok := n.Current[key]; ok {
		return revision, nil
	}
	return n.base.Current(key)
}

func fateOf(latest *Revision) string {
	switch {
	case latest == nil:
		return "has no record"
	case latest.Record.Erased:
		return "was erased"
	}
	return "was deleted"
}

func (n *need) judgeLive(first *Revision, doc []byte) error {
	if parent := n.key.Parent(); n.kind.NeedsParent() && !n.plan.tree.waives(n.kind, n.kind.Parent, parent) {
		if latest, err := n.latest(parent); err != nil {
			return err
		} else if LiveDoc(latest) == nil {
			n.breaks(string(schema.NeedsParent), "", "its parent, %s, %s", parent, fateOf(latest))
		}
	}
	for _, x := range n.kind.References {
		if err := n.judgeTargets(x, first, x.Targets(doc)); err != nil {
			return err
		}
	}
	return nil
}

// judgeTargets passes over a key that the record had all along. One that is revived may also keep a key whose record was erased.
func (n *need) judgeTargets(x *schema.Index, first *Revision, targets []ledger.Key) error {
	had, path := x.Targets(lastDoc(first)), x.Terms[0].Name
	if len(targets) > schema.MaxTargets && !slices.Equal(targets, had) {
		n.breaks(x.String(), path, "has more than the limit of %d different keys", schema.MaxTargets)
		return nil
	}
	for _, target := range targets {
		_, kept := slices.BinarySearch(had, target)
		if kept && first.Record.Live() || n.plan.tree.waives(n.kind, x.Ref(), target) {
			continue
		} else if target.Group() != n.key.Group() {
			n.breaks(x.String(), path, "is %s, which is not in the group %s", target, n.key.Group())
			continue
		}
		if latest, err := n.latest(target); err != nil {
			return err
		} else if LiveDoc(latest) == nil && (!kept || latest == nil || !latest.Record.Erased) {
			n.breaks(x.String(), path, "is %s, which %s", target, fateOf(latest))
		}
	}
	return nil
}

func (n *need) judgeDeleted() error {
	for _, child := range n.kind.Children {
		if !child.NeedsParent() || n.plan.tree.waives(child, n.kind, n.key) {
			continue
		} else if counter, err := n.counter(n.key.Collection(child.Name)); err != nil {
			return err
		} else if counter.Live > 0 {
			n.breaks(string(schema.NeedsParent), "", "the record cannot be deleted while a live %s is beneath it", child.Name)
		}
	}
	for _, x := range n.kind.NeededBy {
		if needed, err := n.isReferredTo(x); err != nil {
			return err
		} else if needed {
			n.found = append(n.found, StillNeeded(x, n.key))
		}
	}
	return nil
}

// StillNeeded names no record, since the caller may not be allowed to know of it.
func StillNeeded(x *schema.Index, key ledger.Key) ledger.Violation {
	return ledger.Violation{Key: key, Rule: x.String(), Problem: "the record cannot be deleted while a live " + x.Kind.Name + " refers to it"}
}

// isReferredTo leaves a reference that the transaction itself has made to judgeTargets.
func (n *need) isReferredTo(x *schema.Index) (bool, error) {
	whole, _ := n.base.(Whole)
	for referrer, err := range whole.Referrers(x, n.key) {
		if err != nil {
			return false, err
		} else if n.plan.tree.waives(x.Kind, n.kind, referrer) {
			continue
		}
		if latest, err := n.latest(referrer); err != nil || slices.Contains(x.Targets(LiveDoc(latest)), n.key) {
			return true, err
		}
	}
	return false, nil
}
