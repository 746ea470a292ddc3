package offline

import (
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Conflict is a write that the server does not have, and never will. The copy keeps it, through restarts, until [Copy.Resolve].
//
// It was refused, or it builds on a write that was. Or it stands for a record that the copy had,
// and that the server lost in a restore; then it has no Ops.
type Conflict struct {
	ID      int64
	Group   ledger.Key
	Ops     []ledger.Op
	Origin  ledger.Origin
	Refusal *ledger.Error
	// Versions has each record that it names, in key order.
	Versions []Versions
}

// Versions is a record on both sides of a conflict.
type Versions struct {
	// Mine is as the write would have left it. It has no Doc if the key has since been erased.
	Mine ledger.Record
	// Theirs is the server's as of the last sync, live or deleted, or nil if it has none.
	Theirs *ledger.Record
}

// Conflicts lists those that have not been resolved, each group's in the order in which they were queued.
func (c *Copy) Conflicts() (conflicts []Conflict, _ error) {
	err := c.file.view(func(s *state) error {
		for w := range s.writes("", 0) {
			if w.Refusal == nil {
				continue
			}
			conflict := Conflict{ID: w.ID, Group: w.Group, Ops: w.Ops, Origin: ledger.Origin(w.Origin), Refusal: w.Refusal}
			for _, record := range w.Records {
				conflict.Versions = append(conflict.Versions, Versions{*provisional(&record, w.ID), s.entry(record.Key).Confirmed})
			}
			conflicts = append(conflicts, conflict)
		}
		return nil
	})
	return conflicts, err
}

// Resolve ends a conflict, and in the same step queues ops in its place, under its Origin. With none, the server's version stands.
func (c *Copy) Resolve(conflict Conflict, ops ...ledger.Op) error {
	return c.file.update(func(s *state) (err error) {
		if w, found := load[write](s, writesBucket, writeKey(conflict.Group, conflict.ID)); !found || w.Refusal == nil {
			return ledger.ErrNotFound.Errorf("there is no conflict %d in %s", conflict.ID, conflict.Group)
		}
		if s.remove(writesBucket, writeKey(conflict.Group, conflict.ID)); len(ops) > 0 {
			_, err = c.queue(s, ledger.Transaction{Ops: ops, Origin: conflict.Origin})
		}
		return err
	})
}

// refuse makes a write a conflict, and with it every later one that builds on it.
// Those expect revisions that it would have written, and that someone else may write instead.
func (s *state) refuse(w *write, refusal *ledger.Error) {
	// The refusal's own copy of the record would be out of an erasure's reach.
	w.Refusal = &ledger.Error{Code: refusal.Code, Detail: refusal.Detail, Key: refusal.Key, OpIndex: refusal.OpIndex, Violations: refusal.Violations}
	if s.saveWrite(w); s.hide(w) {
		s.refuseBuiltOn(w.Group, w.ID, w.Records)
	}
}

func (s *state) refuseBuiltOn(group ledger.Key, after int64, void []ledger.Record) {
	keys := map[ledger.Key]bool{}
	taint := func(records []ledger.Record) {
		for _, record := range records {
			keys[record.Key] = true
		}
	}
	taint(void)
	for w := range s.writes(group, after) {
		if i := slices.IndexFunc(w.Records, func(r ledger.Record) bool { return keys[r.Key] }); i >= 0 && w.Refusal == nil {
			w.Refusal = ledger.ErrRevisionMismatch.Errorf("it builds on a version of %s that the server does not have", w.Records[i].Key).For(w.Records[i].Key)
			s.saveWrite(w)
			s.hide(w)
			taint(w.Records)
		}
	}
}

// erase takes what an erasure covers out of the writes that did not know of it, and makes them conflicts.
func (s *state) erase(group ledger.Key, c ledger.GroupCommit) {
	covers := func(key ledger.Key) bool { return key == c.Erases || c.Subtree && key.Within(c.Erases) }
	s.setResidue(true)
	for w := range s.writes(group, 0) {
		i := slices.IndexFunc(w.Ops, func(op ledger.Op) bool { return covers(op.Key) })
		j := slices.IndexFunc(w.Records, func(r ledger.Record) bool { return covers(r.Key) })
		if i < 0 && j < 0 || !w.Knew.Before(c.CommittedAt) {
			continue
		}
		for i, op := range w.Ops {
			if covers(op.Key) {
				w.Ops[i] = ledger.Op{Op: op.Op, Key: op.Key}
			}
		}
		for i, record := range w.Records {
			if covers(record.Key) {
				w.Records[i].Doc, w.Records[i].Erased = nil, true
			}
		}
		s.refuse(w, ledger.ErrErased.Errorf("%s was erased", c.Erases).For(c.Erases))
	}
}

// redact is erase for some fields of one key. The writes keep all else, so that they can be made again.
func (s *state) redact(group ledger.Key, change ledger.FeedChange, at time.Time) {
	s.setResidue(true)
	for w := range s.writes(group, 0) {
		i := slices.IndexFunc(w.Records, func(r ledger.Record) bool { return r.Key == change.Key })
		if i < 0 || !w.Knew.Before(at) {
			continue
		}
		w.Records[i].Doc = digest.Without(w.Records[i].Doc, change.Fields)
		for i, op := range w.Ops {
			if op.Key == change.Key {
				w.Ops[i].Doc, w.Ops[i].If = digest.Without(op.Doc, change.Fields), digest.Without(op.If, change.Fields)
			}
		}
		s.refuse(w, ledger.ErrErased.Errorf("the personal fields of %s were erased", change.Key).For(change.Key))
	}
}
