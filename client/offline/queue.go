package offline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Commit tries a transaction on the copy, by the ledger's rules, and queues it. A nil error means that
// it is on this machine's disk, not that the server will take it. The result's records have a negative Rev.
//
// Whichever revision is live means the one that the copy shows. There is no undo or put, and a transaction has only Ops and an Origin.
func (c *Copy) Commit(_ context.Context, tx ledger.Transaction) (result ledger.Result, _ error) {
	err := c.file.update(func(s *state) (err error) {
		result, err = c.queue(s, tx)
		return err
	})
	return result, err
}

// Queued counts the writes that wait for a sync. It leaves out conflicts.
func (c *Copy) Queued() (n int, _ error) {
	err := c.file.view(func(s *state) error {
		for w := range s.writes("", 0) {
			if w.Refusal == nil {
				n++
			}
		}
		return nil
	})
	return n, err
}

func (c *Copy) queue(s *state, tx ledger.Transaction) (ledger.Result, error) {
	needsServer := func(op ledger.Op) bool { return op.Op == ledger.Undo || op.Op == ledger.Put }
	if tx.AcrossGroups || tx.IfCommit != nil || tx.IfCommits != nil || tx.IdempotencyKey != "" || tx.Then != nil || tx.Compensate != nil || slices.ContainsFunc(tx.Ops, needsServer) {
		return ledger.Result{}, ledger.ErrInvalid.Errorf("undo, put, across_groups, if_commit, follow-ups and idempotency keys need the server, and cannot be queued")
	}
	var err error
	if tx.Ops, err = s.pinned(tx.Ops); err != nil {
		return ledger.Result{}, err
	}
	plan, err := rules.Prepare(tx, ledger.ID{}, ledger.NewID())
	if err != nil {
		return ledger.Result{}, err
	}
	if c.options.Schema != nil {
		plan.Enforce(c.options.Schema)
	}
	effect, err := plan.Apply(trial{s}, rules.Stamp{Now: time.Now(), NewID: ledger.NewID})
	if refusal, refused := errors.AsType[*ledger.Error](err); refused && refusal.Current != nil {
		refusal.Current = s.entry(refusal.Key).shown()
	} else if refused && refusal.Code == ledger.ErrNotFound && !s.head(plan.Group()).Synced {
		err = notSynced(refusal.Key)
	}
	if err != nil {
		return ledger.Result{}, err
	}
	result := ledger.Result{Group: plan.Group(), Records: effect.Result.Records}
	keys := plan.Keys()
	if effect.Commit == nil {
		for i, record := range result.Records {
			if record != nil {
				result.Records[i] = s.entry(keys[i]).shown()
			}
		}
		return result, nil
	}
	w := &write{Group: plan.Group(), IdempotencyKey: rand.Text(), Ops: tx.Ops, Origin: origin(tx.Origin), Knew: time.Now().UTC()}
	if h := s.head(w.Group); h.Synced {
		w.Knew = h.Time
	}
	left := map[ledger.Key]ledger.Record{}
	for i, record := range result.Records {
		if w.Ops[i].Key = keys[i]; record != nil {
			if slices.Contains(effect.Numbered, record.Key) {
				record.Seq = 0
			}
			left[record.Key] = *record
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		w.Records = append(w.Records, left[key])
	}
	s.saveWrite(w)
	s.follow(w.Group)
	for _, record := range w.Records {
		s.change(record.Key, func(e *entry) { e.Pending, e.PendingBy = &record, w.ID })
	}
	for i, record := range result.Records {
		if record != nil {
			result.Records[i] = provisional(record, w.ID)
		}
	}
	return result, nil
}

// pinned gives each key's first operation the real revision of the record that its caller saw.
// The server then refuses the write if anyone else has changed that record.
func (s *state) pinned(ops []ledger.Op) ([]ledger.Op, error) {
	ops = slices.Clone(ops)
	firsts := map[ledger.Key]*ledger.Op{}
	for i := range ops {
		op := &ops[i]
		e, first := s.entry(op.Key), cmp.Or(firsts[op.Key], op)
		if firsts[op.Key] = first; op.Rev.IsZero() || e.latest() == nil {
			continue
		} else if first != op {
			if first.Rev.IsZero() && first.Op != ledger.Add && !first.Absent {
				first.Rev = e.latest().Match()
			}
			continue
		}
		names := func(record *ledger.Record) bool { return op.Rev == ledger.Rev(record.Rev) || op.Rev == record.Match() }
		switch shown := e.shown(); {
		case op.Rev == ledger.AnyLive() && !shown.Live(): // the rules refuse it
		case op.Rev == ledger.AnyLive(), names(shown), e.Pending == nil && e.MadeBy > 0 && names(provisional(shown, e.MadeBy)):
			op.Rev = e.latest().Match()
		case shown.Gone() != nil:
			return nil, shown.Gone()
		default:
			refusal := ledger.ErrRevisionMismatch.Errorf("%s is at revision %s in the copy, not %s", op.Key, shown.Tag(), op.Rev).For(op.Key)
			refusal.OpIndex, refusal.Current = &i, shown
			return nil, refusal
		}
	}
	return ops, nil
}

// trial is the copy, with its queued writes applied, as a [rules.State].
type trial struct{ s *state }

func (trial) Head(ledger.Key) ledger.Head { return ledger.Head{} }

func (t trial) Current(key ledger.Key) (*rules.Revision, error) {
	if latest := t.s.entry(key).latest(); latest != nil {
		return &rules.Revision{Record: *latest}, nil
	}
	return nil, nil
}

func (trial) Past(ledger.Key, int64) (*rules.Revision, error) { return nil, errors.ErrUnsupported }

func (trial) Counter(ledger.Collection) (rules.Counter, error) { return rules.Counter{}, nil }
