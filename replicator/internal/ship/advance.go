package ship

import (
	"context"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// advance ships each group from its cursor until it reaches its head, or is stopped. It goes
// group by group, which needs no plan, until it meets a transaction that this does not bring whole.
func (p *pass) advance(ctx context.Context, heads map[ledger.Key]int64, ship loadFunc) (exchange.Cursors, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	groups := slices.Sorted(maps.Keys(heads))
	cursors, err := p.Warehouse.Cursors(ctx, groups)
	for err == nil {
		var refs []exchange.CommitRef
		for _, group := range groups {
			cursor := cursors[group]
			for no := cursor.No + 1; no <= heads[group] && !cursor.Stopped() && len(refs) < MaxBatchCommits; no++ {
				refs = append(refs, exchange.CommitRef{Group: group, No: no})
			}
		}
		if len(refs) == 0 {
			break
		}
		var offered []*ledger.Commit
		offered, err = p.shipRefs(ctx, refs, MaxBatchBytes, cursors, ship)
		if err == nil && slices.ContainsFunc(offered, func(c *ledger.Commit) bool { return cursors[c.Group].No < c.No && !cursors[c.Group].Stopped() }) {
			return cursors, p.untangle(ctx, heads, cursors, ship)
		}
	}
	return cursors, err
}

// shipRefs offers the warehouse as many of the first refs as fit, and updates cursors.
func (p *pass) shipRefs(ctx context.Context, refs []exchange.CommitRef, maxBytes int, cursors exchange.Cursors, ship loadFunc) (offered []*ledger.Commit, _ error) {
	p.offered.Add(int64(len(refs)))
	commits, damaged, err := p.read(ctx, refs, maxBytes)
	if err == nil && len(damaged) > 0 {
		commits, damaged, err = p.read(ctx, refs, maxBytes) // a torn lookup is no fault
	}
	if err != nil {
		return nil, err
	}
	moved, err := ship(ctx, p.identity, commits)
	if err != nil {
		return nil, err
	}
	maps.Copy(cursors, moved)
	return commits, p.quarantine(ctx, damaged, cursors)
}

// quarantine stops the groups whose commits could not be read, unless another has shipped those meanwhile, after which a trim may remove them.
func (p *pass) quarantine(ctx context.Context, damaged map[ledger.Key]ledger.Quarantine, cursors exchange.Cursors) error {
	if len(damaged) == 0 {
		return nil
	}
	groups := slices.Sorted(maps.Keys(damaged))
	floors, err := p.Front.Floors(ctx, groups)
	if err != nil {
		return link.StoreError(err)
	}
	now, err := p.Warehouse.Cursors(ctx, groups)
	for i := 0; i < len(groups) && err == nil; i++ {
		q, floor, cursor := damaged[groups[i]], floors[groups[i]], now[groups[i]]
		if q.Commit <= floor.No && floor.No <= cursor.No {
			cursors[q.Group] = cursor
			continue
		} else if q.Commit <= floor.No {
			q.Commit, q.Problem = cursor.No+1, exchange.Lost(q.Group, cursor.No+1, floor.No).Problem
		}
		cursors[q.Group], err = exchange.Cursor{No: q.Commit - 1, Problem: q.Problem}, p.Warehouse.Quarantine(ctx, q)
	}
	return err
}

// read returns each group's commits up to the first that does not verify, or that names another transaction's commit as a part of its own.
func (p *pass) read(ctx context.Context, refs []exchange.CommitRef, maxBytes int) ([]*ledger.Commit, map[ledger.Key]ledger.Quarantine, error) {
	commits, err := p.Front.Commits(ctx, refs, maxBytes)
	faults, sound := make([]error, len(commits)), make(map[exchange.CommitRef]*ledger.Commit, len(commits))
	for i, c := range commits {
		if faults[i] = c.Verify(p.identity.LedgerID); faults[i] == nil {
			sound[rules.RefOf(c)] = c
		}
	}
	damaged := map[ledger.Key]ledger.Quarantine{}
	var kept []*ledger.Commit
	for i, c := range commits {
		isAnothers := func(part exchange.CommitRef) bool {
			return sound[part] != nil && sound[part].TransactionID() != c.TransactionID()
		}
		switch _, afterDamage := damaged[c.Group]; {
		case afterDamage:
		case faults[i] != nil:
			damaged[c.Group] = ledger.Quarantine{Group: c.Group, Commit: c.No, Problem: "the front's copy is damaged: " + faults[i].Error()}
		case slices.ContainsFunc(rules.LinksOf(c).Parts, isAnothers):
			damaged[c.Group] = ledger.Quarantine{Group: c.Group, Commit: c.No, Problem: partReplaced}
		default:
			kept = append(kept, c)
		}
	}
	return kept, damaged, link.StoreError(err)
}

// partReplaced names no other group, since a token that reaches only this one is shown it.
const partReplaced = "it is part of a transaction across groups, and the front has another commit in the place of another part"
