package rules

import (
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Erasure is a key's last erasure, which its latest revision carries. It is zero if there was none.
type Erasure struct {
	// Below is the first revision that it does not cover.
	Below  int64
	Commit int64
	Time   time.Time
}

// Conceal returns an earlier revision as it may be shown, which is the same one if it holds nothing that was erased. The store holds that until it is scrubbed.
func (r *Revision) Conceal(earlier *Revision) *Revision {
	switch {
	case earlier == nil || earlier.Record.Erased:
		return earlier
	case earlier.Record.Rev < r.Erasure.Below:
		return earlier.Blanked()
	case earlier.Record.Rev < r.Redaction.Below[Seed]:
		return earlier.Redacted(r.Redaction.Below.Paths(earlier.Record.Rev))
	}
	return earlier
}

// Blanked returns a copy without the document and its salt.
func (r Revision) Blanked() *Revision {
	r.Record.Doc, r.Record.Erased, r.Salt, r.Salts, r.ByField = nil, true, ledger.Salt{}, nil, false
	return &r
}

// Erases reports whether c erases a revision.
func Erases(c *ledger.Commit, key ledger.Key, rev int64) bool {
	return slices.ContainsFunc(c.Changes, func(change ledger.Change) bool {
		return change.Op == ledger.Erase && change.Key == key && change.Rev >= rev
	})
}

// Erasing is what an erasure was asked for.
type Erasing struct {
	Path    ledger.Key
	Subtree bool
	// Fields is nil if whole documents go.
	Fields Fields
	// PastHolds is for an erasure that has been made once already, and for that of a note.
	PastHolds bool
	ledger.Origin
}

// PrepareErasure plans a commit that erases some keys of the path's group. It is a
// commit even if they all are erased already, since the request is history too.
func PrepareErasure(e Erasing, keys []ledger.Key) (*Plan, error) {
	if err := e.ValidateOrigin(); err != nil {
		return nil, err
	}
	p := &Plan{tx: ledger.Transaction{Origin: e.Origin}, group: e.Path.Group(), keys: keys, extra: map[string]string{commitfield.Erase: string(e.Path)}, erasing: &e}
	op := ledger.Erase
	if e.Subtree {
		p.extra[commitfield.Subtree] = "true"
	}
	if e.Fields != nil {
		op, p.extra[commitfield.Personal] = ledger.Redact, e.Fields.String()
	}
	for _, key := range keys {
		p.tx.Ops, p.bytes = append(p.tx.Ops, ledger.Op{Op: op, Key: key}), p.bytes+len(key)
	}
	return p, nil
}

// erase deletes the key if it is live, as a change of its own, so that an erase row never ends a revision.
func (d *draft) erase(latest *Revision) (_ *Revision, err error) {
	if latest == nil || latest.Record.Erased {
		return latest, nil
	}
	if latest.Record.Live() {
		if latest, err = d.enact(ledger.Change{Op: ledger.Delete, Key: latest.Record.Key}, latest); err != nil {
			return nil, err
		}
	}
	return d.enact(ledger.Change{Op: ledger.Erase, Key: latest.Record.Key}, latest)
}

// predates reports whether an erasure has come since the work was asked for, and covers what its operation holds.
func (w *Work) predates(op ledger.Op, latest *Revision) bool {
	if w == nil || latest == nil {
		return false
	}
	erasure, redaction := latest.Erasure, latest.Redaction
	return erasure.Commit > 0 && !w.Asked.After(erasure.Time) ||
		redaction.Below != nil && !w.Asked.After(redaction.Time) && digest.Has(op.Doc, redaction.Below.Paths(0))
}
