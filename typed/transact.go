package typed

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Transact runs work as one serializable transaction on an entity group.
//
// Inside work, use tx in place of db. Its writes are held back and committed
// together, provided that nothing it read has changed. Otherwise work runs again,
// until ctx ends, so it must have no other effects. An error from work is returned,
// with nothing written, once the reads behind it are confirmed. The first run's gets are tentative, as in [ledger.GetOptions].
//
// Get sees the transaction's own writes; other reads must come before them. The
// records that writes return inside work have no Commit or time yet, and new ones
// no Seq or serial: the result has those, one record a write. Only a change to what work
// saw is a conflict: a key, a count, a tree, or the part of a collection or of a search that it walked.
//
// An [IdempotencyKey] is looked up first. If it has been used, by the same actor on this group, work does
// not run, and the result is the first one, marked as Replayed. A run that writes nothing does not use the key.
func Transact(ctx context.Context, db DB, group ledger.Key, work func(tx DB) error, options ...Option) (ledger.Result, error) {
	if err := group.Validate(); err != nil {
		return ledger.Result{}, err
	} else if group.Group() != group {
		return ledger.Result{}, ledger.ErrInvalid.Errorf("%s is not an entity group; its group is %s", group, group.Group())
	}
	return retry(ctx, db, []ledger.Key{group}, group, work, options)
}

// TransactAcross is [Transact] for any keys, of up to [ledger.MaxGroups] entity groups. keys are those that
// are known beforehand, such as the two accounts of a transfer. Work may go on to others, as by following a ref.
//
// Work may see groups as they were at different moments. Such a run is never committed, and its error is never returned.
//
// An [IdempotencyKey] belongs to the least group that is written, and is looked up first in the groups of keys. So under one, that group must be among them.
func TransactAcross(ctx context.Context, db DB, keys []ledger.Key, work func(tx DB) error, options ...Option) (ledger.Result, error) {
	groups := groupsOf(slices.Values(keys))
	if err := ledger.ValidateKeys(keys); err != nil {
		return ledger.Result{}, err
	} else if len(groups) > ledger.MaxGroups {
		return ledger.Result{}, rules.TooManyGroups("a transaction")
	}
	return retry(ctx, db, groups, "", work, options)
}

func groupsOf(keys iter.Seq[ledger.Key]) []ledger.Key {
	groups := map[ledger.Key]bool{}
	for key := range keys {
		groups[key.Group()] = true
	}
	return slices.Sorted(maps.Keys(groups))
}

// retry looks for the idempotency key in the known groups. Work keeps to the group only, unless that is "".
func retry(ctx context.Context, db DB, known []ledger.Key, only ledger.Key, work func(tx DB) error, options []Option) (ledger.Result, error) {
	if first, err := firstResult(ctx, db, known, options); first.Replayed || err != nil {
		return first, err
	}
	delay := pause.Backoff{Min: 2 * time.Millisecond, Max: 200 * time.Millisecond}
	for isFirst := true; ; isFirst = false {
		tx := newPending(db, only, isFirst)
		workErr := work(tx)
		if workErr != nil {
			tx.ops = nil
		}
		if first, err := tx.checkKey(ctx, known, options); first.Replayed || err != nil {
			return first, err
		}
		result, err := tx.commit(ctx, options)
		switch first, used := firstIn(err); {
		case used:
			return first, nil
		case err == nil && len(tx.ops) == 0:
			// Work may have seen what a twin wrote meanwhile, and so have failed, or found nothing to do.
			if first, err := firstResult(ctx, db, known, options); first.Replayed || err != nil {
				return first, err
			} else if workErr != nil {
				return ledger.Result{}, workErr
			}
			return result, nil
		case tx.tentative && len(tx.read) > 0 && isRefusal(err): // whatever it is for, an old read may be the cause
			continue
		case !isConflict(err):
			return result, err
		}
		if err := delay.Wait(ctx); err != nil {
			return ledger.Result{}, ledger.ErrUnavailable.Errorf("time ran out while %s kept changing", cmp.Or(only, "its groups")).Because(err)
		}
	}
}

// checkKey makes sure that a repeat would find the idempotency key. It also looks for it where the commit
// will not, since work that has seen what a twin wrote meanwhile may write other groups than the twin did.
func (p *pending) checkKey(ctx context.Context, known []ledger.Key, options []Option) (ledger.Result, error) {
	var least ledger.Key
	for _, op := range p.ops {
		if group := op.Key.Group(); op.Op != ledger.Check && (least == "" || group < least) {
			least = group
		}
	}
	if least == "" || transaction(nil, options).IdempotencyKey == "" {
		return ledger.Result{}, nil
	} else if !slices.Contains(known, least) {
		return ledger.Result{}, ledger.ErrInvalid.Errorf("the idempotency key belongs to the least group that is written, %s, "+
			"where a repeat would not look; give TransactAcross a key of that group", least).For(least)
	}
	return firstResult(ctx, p.db, slices.DeleteFunc(slices.Clone(known), func(group ledger.Key) bool { return group == least }), options)
}

// firstResult is Replayed if the idempotency key among the options has been used in one of these groups. A ledger
// that refuses the question counts as not knowing the key, and will say what is wrong when it is written to.
func firstResult(ctx context.Context, db DB, groups []ledger.Key, options []Option) (ledger.Result, error) {
	asked := transaction(nil, options)
	if asked.IdempotencyKey == "" {
		return ledger.Result{}, nil
	}
	answers := make([]error, len(groups))
	var probes sync.WaitGroup
	for i, group := range groups {
		probes.Go(func() { _, answers[i] = db.Commit(ctx, rules.KeyProbe(group, asked.Origin, asked.IdempotencyKey)) })
	}
	probes.Wait()
	for _, err := range answers {
		if errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrOutcomeUnknown) {
			return ledger.Result{}, err
		} else if first, used := firstIn(err); used {
			return first, nil
		}
	}
	return ledger.Result{}, nil
}

func firstIn(err error) (first ledger.Result, used bool) {
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.First != nil {
		first = *refusal.First
		first.Replayed = true
	}
	return first, first.Replayed
}

// isRefusal reports whether the ledger has judged a transaction, and written nothing.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*ledger.Error](err)
	return ok && refusal.Code != ledger.ErrUnavailable && refusal.Code != ledger.ErrOutcomeUnknown
}

// isConflict holds because every write has already passed the rules on the state that was read.
func isConflict(err error) bool {
	return slices.ContainsFunc([]ledger.Code{
		ledger.ErrRevisionMismatch, ledger.ErrGuardFailed, ledger.ErrExists, ledger.ErrNotFound, ledger.ErrDeleted,
	}, func(code ledger.Code) bool { return errors.Is(err, code) })
}

// commit sends a guard for each read, and the writes.
func (p *pending) commit(ctx context.Context, options []Option) (ledger.Result, error) {
	if len(p.ops) == 0 {
		options = nil
	}
	guards := p.guards()
	if len(guards)+len(p.ops) == 0 {
		return ledger.Result{Group: p.group}, nil
	}
	tx := transaction(append(guards, p.ops...), options)
	if tx.Reads, tx.AcrossGroups = p.reads(), p.group == ""; tx.AcrossGroups {
		tx.IfCommits = p.snapshots
	} else if commit, paged := p.snapshots[p.group]; paged {
		tx.IfCommit = &commit
	}
	result, err := p.db.Commit(ctx, tx)
	if err == nil {
		result.Records = result.Records[len(guards):]
	}
	return result, err
}

// guards leaves out a key whose first write already insists on what was read.
func (p *pending) guards() (guards []ledger.Op) {
	first := map[ledger.Key]ledger.Op{}
	for _, op := range slices.Backward(p.ops) {
		first[op.Key] = op
	}
	for _, key := range slices.Sorted(maps.Keys(p.read)) {
		switch record, op := p.read[key], first[key]; {
		case record == nil && (op.Op != ledger.Add || op.Force):
			guards = append(guards, ledger.Op{Op: ledger.Check, Key: key, Absent: true})
		case record != nil && op.Rev != record.Match():
			guards = append(guards, ledger.Op{Op: ledger.Check, Key: key, Rev: record.Match()})
		}
	}
	return guards
}
