package rules

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// apply runs one operation on a key's latest revision, and returns the revision that it leaves.
func (d *draft) apply(op ledger.Op, old *Revision, stamp Stamp, p *Plan) (*Revision, error) {
	switch {
	case op.Op == ledger.Erase:
		return d.erase(old)
	case op.Op == ledger.Redact:
		return d.redact(old, p.erasing.Fields[op.Key.Kind()], stamp)
	case op.Op != ledger.Check && p.work.predates(op, old):
		return nil, ledger.ErrErased.Errorf("%s was erased after this was asked for", op.Key)
	case p.tree != nil && old != nil && (!op.Rev.Matches(old.Record) || old.Record.Erased):
		return old, nil // another writer has come between
	}
	if err := cmp.Or(p.checkGuardNames(op), permits(op, old, p.schema)); err != nil {
		return nil, err
	} else if op.Op == ledger.Check {
		return d.check(op, old), nil
	}
	doc, err := d.written(op, old, p.schema)
	if err == nil {
		doc, err = d.complete(p.schema, op.Key, old, doc)
	}
	switch {
	case err != nil:
		return nil, err
	case len(doc) > ledger.MaxDocBytes:
		return nil, ledger.ErrTooLarge.Errorf("the changed document is over the limit of %d bytes in canonical form", ledger.MaxDocBytes)
	case doc == nil:
		return d.enact(ledger.Change{Op: ledger.Delete, Key: op.Key}, old)
	case op.Op != ledger.Put:
	case holds(old, op.Doc) || holds(old, doc):
		return old, nil
	case LiveDoc(old) == nil:
		op.Op = ledger.Add
	default:
		op.Op = ledger.Update
	}
	return d.enact(writing(op.Op, op.Key, doc, stamp), old)
}

// writing returns the change that gives a key a document.
func writing(op ledger.OpKind, key ledger.Key, doc []byte, stamp Stamp) ledger.Change {
	seed := ledger.Salt(stamp.NewID())
	return ledger.Change{Op: op, Key: key, Doc: doc, Salt: seed, Digest: digest.Of(seed, doc)}
}

func (d *draft) check(op ledger.Op, latest *Revision) *Revision {
	if op.Absent {
		return nil
	} else if d.Current[op.Key] != nil {
		d.bytes += len(latest.Record.Doc) // the result holds another copy
	}
	return latest
}

// written returns the document that an operation asks for, or nil for a delete.
func (d *draft) written(op ledger.Op, old *Revision, schema Schema) ([]byte, error) {
	switch op.Op {
	case ledger.Patch:
		k := kindIn(schema, op.Key)
		return canon.MergePatch(k.Renamed(old.Record.Doc), k.Renamed(op.Doc)), nil
	case ledger.Increment:
		// An older record may have the field under a former name, or lack it and start from its default.
		op.Field = kindIn(schema, op.Key).PresentName(op.Field)
		return incremented(op, withDefaults(schema, old.Record), old.Record, schema)
	case ledger.Undo:
		return d.undone(op, old, kindIn(schema, op.Key))
	default:
		return op.Doc, nil
	}
}

// holds reports whether a put of doc has nothing to write.
func holds(latest *Revision, doc []byte) bool {
	return latest != nil && latest.Record.Live() && bytes.Equal(latest.Record.Doc, doc)
}

// permits checks the operation's preconditions against the key's latest revision.
func permits(op ledger.Op, latest *Revision, schema Schema) error {
	creates := op.Op == ledger.Add || op.Absent || op.Op == ledger.Put && op.Rev.IsZero() && op.If == nil
	if latest == nil {
		if creates {
			return nil
		}
		return ledger.NotFound(op.Key)
	}
	old := latest.Record
	switch {
	case op.Absent && old.Live():
		return ledger.ErrGuardFailed.Errorf("%s is not absent: revision %d is live", op.Key, old.Rev).About(old)
	case op.Op == ledger.Add && old.Live():
		return ledger.ErrExists.Errorf("%s already exists; to update it, give its revision, %d", op.Key, old.Rev).About(old)
	case op.Op == ledger.Add && !op.Force:
		return ledger.ErrExists.Errorf("%s was deleted; add with force to revive it", op.Key).About(old)
	case creates:
		return nil
	}
	expectsDeleted := op.Op == ledger.Undo && op.Rev != ledger.AnyLive() && !old.Erased || op.Op == ledger.Check && op.Rev.Deleted()
	if err := old.Gone(); err != nil && (!expectsDeleted || op.If != nil) {
		return err
	}
	if !op.Rev.Matches(old) {
		return ledger.ErrRevisionMismatch.Errorf("%s is at revision %s, not %s", op.Key, old.Tag(), op.Rev).About(old)
	}
	return CheckFields(schema, op.If, old)
}

func incremented(op ledger.Op, base []byte, old ledger.Record, schema Schema) ([]byte, error) {
	doc, err := canon.Edit(base, op.Field, func(value []byte) ([]byte, error) {
		if value == nil || string(value) == canon.Null && schema != nil {
			value = []byte("0")
		}
		number, ok := canon.NumberIn(value)
		quoted := canon.IsString(value)
		if !ok || quoted && (schema == nil || !schema.HoldsNumber(op.Key, op.Field)) {
			return nil, ledger.ErrInvalid.Errorf("%s: the field %q is %.40s, not a number", op.Key, op.Field, value)
		}
		sum, err := canon.Add(number, []byte(op.By))
		switch {
		case err != nil:
			return nil, err
		case op.Min != "" && canon.Compare(sum, []byte(op.Min)) < 0:
			return nil, ledger.ErrGuardFailed.Errorf("%s: %q would be %s, below the minimum %s", op.Key, op.Field, sum, op.Min).About(old)
		case op.Max != "" && canon.Compare(sum, []byte(op.Max)) > 0:
			return nil, ledger.ErrGuardFailed.Errorf("%s: %q would be %s, above the maximum %s", op.Key, op.Field, sum, op.Max).About(old)
		case quoted:
			return canon.Quote(string(sum)), nil
		}
		return sum, nil
	})
	if _, refused := errors.AsType[*ledger.Error](err); err != nil && !refused {
		err = ledger.ErrInvalid.Errorf("%s: cannot increment %q: %v", op.Key, op.Field, err)
	}
	return doc, err
}

// undone returns the content that an undo brings back, or nil if the undo is a delete.
func (d *draft) undone(op ledger.Op, latest *Revision, k *schema.Kind) ([]byte, error) {
	last := latest.Record.Rev
	switch named := cmp.Or(op.ToRev, op.OfRev); {
	case named != nil && *named > last:
		return nil, ledger.ErrNotFound.Errorf("%s has no revision %d; its latest is %d", op.Key, *named, last)
	case op.ToRev != nil:
		earlier, err := d.past(latest, *op.ToRev)
		if err != nil {
			return nil, err
		}
		return earlier.Record.Doc, nil
	case latest.Record.Live():
		return d.takenBack(latest, *cmp.Or(op.OfRev, &last), k)
	case op.OfRev != nil:
		return nil, latest.Record.Gone()
	}
	return latest.Record.Doc, nil
}

// takenBack returns a live record's content without what one of its revisions changed.
func (d *draft) takenBack(latest *Revision, rev int64, k *schema.Kind) ([]byte, error) {
	key := latest.Record.Key
	after, err := d.past(latest, rev)
	if err != nil {
		return nil, err
	}
	// An erased key stood deleted, so the revision after an erasure revived it.
	var before *Revision
	if rev > latest.Erasure.Below {
		if before, err = d.past(latest, rev-1); err != nil {
			return nil, err
		}
	}
	if before == nil || before.Record.End == ledger.Deleted {
		if rev < latest.Record.Rev {
			return nil, ledger.ErrRevisionMismatch.Errorf("revision %d added %s, and it has changed since", rev, key).About(latest.Record)
		}
		return nil, nil
	}
	doc, clash := canon.Revert(k.Renamed(latest.Record.Doc), k.Renamed(before.Record.Doc), k.Renamed(after.Record.Doc))
	if doc == nil {
		return nil, ledger.ErrRevisionMismatch.Errorf("%s: the field %.80q has changed again since revision %d", key, clash, rev).About(latest.Record)
	}
	return doc, nil
}
