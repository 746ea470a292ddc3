package typed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/api/enforced"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// pending is the DB inside Transact. It notes what is read, and tries each write
// by the ledger's own rules so that a refusal comes at once.
type pending struct {
	db DB
	// group is "" if it works across groups.
	group ledger.Key
	// tentative lets its reads be old ones, since its commit checks them anyway.
	tentative bool

	mu sync.Mutex
	// read holds each key as it was first read, or nil if it had no record.
	read map[ledger.Key]*ledger.Record
	// snapshots has each group's commit as of the first page or tree that was read of it.
	snapshots map[ledger.Key]int64
	// spans are what pages and trees have shown.
	spans []*ledger.Span
	// ops are held back. written and past are the revisions that they would leave.
	ops     []ledger.Op
	written map[ledger.Key]*rules.Revision
	past    []*rules.Revision
}

func newPending(db DB, group ledger.Key, tentative bool) *pending {
	return &pending{db: db, group: group, tentative: tentative, read: map[ledger.Key]*ledger.Record{}, snapshots: map[ledger.Key]int64{}, written: map[ledger.Key]*rules.Revision{}}
}

func (p *pending) checkGroup(key ledger.Key) error {
	if p.group != "" && key.Group() != p.group {
		return ledger.ErrCrossGroup.Errorf("%s is not in the transaction's group, %s; TransactAcross takes any keys", key, p.group).For(key)
	} else if p.group != "" || len(p.read) < ledger.MaxGroups {
		return nil
	}
	if groups := groupsOf(maps.Keys(p.read)); len(groups) == ledger.MaxGroups && !slices.Contains(groups, key.Group()) {
		return rules.TooManyGroups("a transaction").For(key)
	}
	return nil
}

// sawAt notes the commit at which a page of a group was read.
func (p *pending) sawAt(group ledger.Key, commit *int64) {
	if _, known := p.snapshots[group]; !known && commit != nil {
		p.snapshots[group] = *commit
	}
}

// pin reads a key once, and has the commit insist that it is unchanged.
func (p *pending) pin(ctx context.Context, key ledger.Key) (*ledger.Record, error) {
	if record, ok := p.read[key]; ok {
		return record, nil
	}
	if err := cmp.Or(key.Validate(), p.checkGroup(key)); err != nil {
		return nil, err
	}
	record, err := p.db.Get(ctx, key, ledger.GetOptions{Tentative: p.tentative})
	refusal, _ := errors.AsType[*ledger.Error](err)
	switch {
	case err == nil:
		p.read[key] = &record
	case refusal != nil && (refusal.Current != nil || refusal.Code == ledger.ErrNotFound):
		p.read[key] = refusal.Current
	default:
		return nil, err
	}
	return p.read[key], nil
}

func (p *pending) current(ctx context.Context, key ledger.Key) (*rules.Revision, error) {
	if revision, ok := p.written[key]; ok {
		return revision, nil
	}
	record, err := p.pin(ctx, key)
	if record == nil {
		return nil, err
	}
	return &rules.Revision{Record: *record}, nil
}

// passOn runs a read that only the real ledger can answer, and so cannot see held-back writes.
func passOn[T any](ctx context.Context, p *pending, key ledger.Key, read func() (T, error)) (value T, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.written) > 0 {
		return value, ledger.ErrInvalid.Errorf("in a transaction, search, and read pages, trees and earlier revisions before the first write")
	}
	if _, err := p.pin(ctx, key); err != nil {
		return value, err
	}
	return read()
}

func (p *pending) Get(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error) {
	if options.Rev != nil || !options.At.IsZero() {
		return passOn(ctx, p, key, func() (ledger.Record, error) { return p.db.Get(ctx, key, options) })
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	revision, err := p.current(ctx, key)
	switch {
	case err != nil:
		return ledger.Record{}, err
	case revision == nil:
		return ledger.Record{}, ledger.NotFound(key)
	case !revision.Record.Live():
		return ledger.Record{}, revision.Record.Gone()
	}
	return revision.Record.Clone(), nil
}

func (p *pending) History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error) {
	return passOn(ctx, p, key, func() (ledger.HistoryPage, error) { return p.db.History(ctx, key, options) })
}

func (p *pending) Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	if tx.Origin != (ledger.Origin{}) || tx.IdempotencyKey != "" || tx.IfCommit != nil || tx.IfCommits != nil || tx.Then != nil || tx.Compensate != nil {
		return ledger.Result{}, ledger.ErrInvalid.Errorf("a write inside a transaction takes no options; give them to Transact")
	}
	tx.AcrossGroups = p.group == ""
	plan, err := rules.Prepare(tx, ledger.ID{}, ledger.NewID())
	if err != nil {
		return ledger.Result{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	effect, err := p.try(ctx, plan, tx.Ops)
	if err != nil {
		return ledger.Result{}, err
	}
	keys := plan.Keys()
	for i, op := range tx.Ops {
		op.Key, op.Doc, op.If = keys[i], slices.Clone(op.Doc), slices.Clone(op.If)
		p.ops = append(p.ops, op)
	}
	var numbered []ledger.Key
	for part := range effect.Parts {
		maps.Copy(p.written, part.Current)
		p.past, numbered = append(p.past, part.Past...), append(numbered, part.Numbered...)
		for _, revision := range part.Current {
			blankUnknowns(&revision.Record, numbered)
		}
	}
	for _, record := range effect.Result.Records {
		blankUnknowns(record, numbered)
	}
	return ledger.Result{Group: plan.Group(), Records: effect.Result.Records}, nil
}

// try goes by a schema that may be a moment old, since a client pays a call for it. It asks again after a refusal that types could overturn.
func (p *pending) try(ctx context.Context, plan *rules.Plan, ops []ledger.Op) (*rules.Effect, error) {
	state, stamp := trial{ctx, p}, rules.Stamp{NewID: ledger.NewID}
	if schema, _ := enforced.Recent(ctx, p.db); schema != nil { // most writes come out the same without it
		plan.Foresee(schema)
	}
	effect, err := plan.Apply(state, stamp)
	readsValues := slices.ContainsFunc(ops, func(op ledger.Op) bool { return op.If != nil || op.Op == ledger.Increment })
	if !readsValues || !errors.Is(err, ledger.ErrGuardFailed) && !errors.Is(err, ledger.ErrInvalid) {
		return effect, err
	}
	schema, schemaErr := enforced.Schema(ctx, p.db)
	if schema == nil {
		return nil, cmp.Or(schemaErr, err)
	}
	plan.Foresee(schema)
	return plan.Apply(state, stamp)
}

// trialCommit is the number of every commit in a trial, and of no real one.
const trialCommit = -1

// blankUnknowns clears what only the real commit can give.
func blankUnknowns(record *ledger.Record, numbered []ledger.Key) {
	if record == nil {
		return
	}
	if record.Commit == trialCommit {
		record.Commit, record.CreatedAt = 0, time.Time{}
	}
	if record.EndedCommit == trialCommit {
		record.EndedCommit, record.EndedAt = 0, time.Time{}
	}
	if slices.Contains(numbered, record.Key) {
		record.Seq = 0
	}
}

// trial is a pending transaction as a [rules.State].
type trial struct {
	ctx context.Context
	*pending
}

func (trial) Head(ledger.Key) ledger.Head { return ledger.Head{No: trialCommit - 1} }

func (trial) Counter(ledger.Collection) (rules.Counter, error) { return rules.Counter{}, nil }

func (t trial) Current(key ledger.Key) (*rules.Revision, error) { return t.current(t.ctx, key) }

func (t trial) Past(key ledger.Key, rev int64) (*rules.Revision, error) {
	for _, revision := range t.past {
		if revision.Record.Key == key && revision.Record.Rev == rev {
			return revision, nil
		}
	}
	record, err := t.db.Get(t.ctx, key, ledger.GetOptions{Rev: &rev})
	return &rules.Revision{Record: record}, err
}
