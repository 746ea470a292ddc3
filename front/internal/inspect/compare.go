package inspect

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Writes go on while entities are compared, so one may be newer than the head that the commits were replayed to.
//
// Why that is no false alarm: a later commit can only create an entity, end or erase a revision, move it out of its
// Record, or change a Counter. compare takes each of those back out, and what is left must match exactly.
// Why it hides no damage: whatever was excused as later is noted by sawLater, and explainLater reads the heads again at
// the end. If no commit has followed that could have written it, the entity is a fault after all.

const (
	unreadable = "is unreadable"
	stray      = "is there, but no commit wrote it"
	differs    = "does not follow from the commits"
)

// compare holds one stored entity against what its group's commits, up to the head, should have left.
func (in *inspection) compare(e *store.Entity) (err error) {
	compareID := func(seq int64, id string) {
		err = cmp.Or(err, in.compareWhole(new(entity.EncodeSlot(ledger.Collection(entity.RecordPath(e.Key)), seq, id))))
	}
	switch e.Key.Kind {
	case entity.Slot:
		entity.EachID(e, compareID)
		return err
	case entity.Counter:
		if counter, unread := entity.DecodeCounter(e); unread == nil {
			entity.EachRecentID(counter, compareID)
			counter.Recent = ""
			e = &store.Entity{Key: e.Key, Value: entity.EncodeCounter(ledger.Collection(e.Key.Group), counter).Value}
		}
	}
	return cmp.Or(err, in.compareWhole(e))
}

// compareWhole takes an entity that holds no other.
func (in *inspection) compareWhole(e *store.Entity) error {
	want, err := in.expected.see(e.Key)
	if err != nil {
		return err
	}
	var commit int64
	switch e.Key.Kind {
	case entity.Record, entity.Revision:
		return in.compareRevision(e, want)
	case entity.Slot, entity.Trail:
		if want == nil {
			in.sawLater(e.Key, 0)
			return nil
		}
	case entity.Counter:
		counter, _ := entity.DecodeCounter(e) // if unreadable, it differs
		commit = counter.Commit
	case entity.Request:
		commit, _ = entity.DecodeCommitNo(e)
	}
	switch {
	case commit > in.heads[ledger.Key(e.Key.Group)].No:
		in.sawLater(e.Key, commit)
	case want == nil:
		in.faultIn(e.Key, commit, stray)
	case e.Key.Kind == entity.Trail && bytes.HasSuffix(e.Value, want.value): // it may also lead to commits that are gone
	case !bytes.Equal(e.Value, want.value):
		in.faultIn(e.Key, want.commit, differs)
	}
	return nil
}

func (in *inspection) compareRevision(e *store.Entity, want *expectation) error {
	got, _ := entity.DecodeRevision(e)
	if got == nil {
		in.faultIn(e.Key, 0, unreadable)
		return nil
	}
	head := in.heads[ledger.Key(e.Key.Group)].No
	if last := got.LastCommit(); last > head {
		in.sawLater(e.Key, last)
	}
	if got.Record.Commit > head && want == nil {
		return nil
	} else if got.Record.Commit > head && e.Key.Kind == entity.Record {
		return in.expected.moveToPast(e.Key, want)
	}
	if want == nil && e.Key.Kind == entity.Revision {
		// It may have moved here since its Record was read.
		in.sawLater(e.Key, 0)
		var err error
		if want, err = in.expected.get(entity.RecordKey(got.Record.Key)); err != nil {
			return err
		}
	}
	if got.Record.EndedCommit > head {
		got.Record = got.Record.BeforeEnding()
	}
	if want == nil {
		in.faultIn(e.Key, got.Record.Commit, stray)
		return nil
	}
	wanted, err := entity.DecodeRevision(&store.Entity{Key: e.Key, Value: want.value})
	stored := got.Change(want.digest)
	if err == nil && rules.Lacks(stored) != nil {
		err = in.allowForErasure(got, wanted)
	}
	if err != nil {
		return err
	}
	shape := *wanted // a commit has no salts
	if shape.Record, shape.Erasure = got.Record, got.Erasure; e.Key.Kind == entity.Record {
		shape.Redaction = got.Redaction
	}
	switch {
	case !bytes.Equal(entity.EncodeRecord(&shape).Value, want.value), e.Key.Kind == entity.Record && !strings.HasSuffix(got.Trail, wanted.Trail):
		in.faultIn(e.Key, want.commit, differs)
	case stored.Erased && (stored.Doc != nil || stored.Salt != ledger.Salt{} || stored.Salts != nil):
		in.faultIn(e.Key, want.commit, "is erased, but holds a document")
	case !stored.Erased && (!stored.Matches() || got.ByField != rules.Written(stored).ByField):
		in.faultIn(e.Key, want.commit, "holds a document that does not match its digest")
	}
	return nil
}

// allowForErasure takes out of a revision that lacks something what a scrub, or an erasure after the head, has put there.
func (in *inspection) allowForErasure(got, wanted *rules.Revision) error {
	key := got.Record.Key
	latest, err := replayState{expectations: in.expected}.Current(key)
	if in.gaps.Note(got.Change(ledger.Hash{}), got.Record.Commit); latest != nil {
		in.gaps.Close(key, latest.Reach())
	}
	if got.Record.Erased = wanted.Record.Erased; got.Erasure.Commit > in.heads[key.Group()].No {
		got.Erasure = wanted.Erasure
	}
	return err
}
