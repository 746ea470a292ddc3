package rules

import (
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Revision is a record as it is stored: with the seed of its digest, which is never served.
type Revision struct {
	Record ledger.Record
	Salt   ledger.Salt
	// ByField is false for a seed of format 1.
	ByField bool
	// Salts takes the place of both once it has been redacted.
	Salts     []byte
	Erasure   Erasure
	Redaction Redaction
	// Trail is the store's own, and the rules only carry it along.
	Trail string
}

// Written returns as much of the revision that a change wrote as the change has.
func Written(change ledger.Change) *Revision {
	return &Revision{
		Record: ledger.Record{Key: change.Key, Rev: change.Rev, Seq: change.Seq, Doc: change.Doc, Erased: change.Erased},
		Salt:   change.Salt, Salts: change.Salts, ByField: digest.IsByField(change.Digest) && change.Salts == nil && !change.Erased,
	}
}

// Fill gives the change that wrote the revision what is left of its content.
func (r *Revision) Fill(change *ledger.Change) {
	change.Doc, change.Salt, change.Salts, change.Erased = r.Record.Doc, r.Salt, r.Salts, r.Record.Erased
}

// Change returns that change, given its digest.
func (r *Revision) Change(sum ledger.Hash) ledger.Change {
	change := ledger.Change{Key: r.Record.Key, Rev: r.Record.Rev, Seq: r.Record.Seq, Digest: sum}
	r.Fill(&change)
	return change
}

// LastCommit is the record's, or that of a later erasure.
func (r *Revision) LastCommit() int64 { return max(r.Record.LastCommit(), r.Erasure.Commit) }

// hasLostSeed reports whether any erasure has reached it.
func (r *Revision) hasLostSeed() bool { return r != nil && (r.Record.Erased || r.Salts != nil) }
