package rules

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// To redact a key is to erase some of its fields. That always writes a new revision, so the latest never loses a field in place,
// and caches, copies and writers who hold the one before all find that it has changed.

// Fields has the paths that a redaction takes from each kind.
type Fields map[string][]string

func (f Fields) String() string {
	text, _ := json.Marshal(f) // strings cannot fail
	return string(text)
}

// ParseFields returns nil for text that is empty, as commitfield.Personal is in any other commit.
func ParseFields(text string) (f Fields) {
	if text != "" && json.Unmarshal([]byte(text), &f) != nil {
		return Fields{} // so it explains nothing
	}
	return f
}

// RedactedBy returns the paths that a commit takes from a key, if it redacts that.
func RedactedBy(c *ledger.Commit, key ledger.Key) []string {
	return ParseFields(c.Extra[commitfield.Personal])[key.Kind()]
}

// Redaction sums up all of a key's. Its latest revision carries it, and it is zero if there was none.
type Redaction struct {
	Below Reach
	// Time is that of the last.
	Time time.Time
}

// Then adds the one that wrote a revision.
func (r Redaction) Then(rev int64, at time.Time, paths []string) Redaction {
	below := Reach{}
	maps.Copy(below, r.Below)
	below[Seed] = rev
	for _, path := range paths {
		below[path] = rev
	}
	return Redaction{below, at}
}

// Redacted returns a copy without some fields, or r itself if it has lost them already. Its seed goes in any case, since a request's fingerprint is salted by that.
func (r *Revision) Redacted(paths []string) *Revision {
	if r.Record.Doc == nil || r.Salts != nil && !digest.Has(r.Record.Doc, paths) {
		return r
	}
	left := *r
	left.Record.Doc, left.Salts = digest.Redact(r.Record.Doc, r.Evidence(), paths)
	left.Salt, left.ByField = ledger.Salt{}, false
	return &left
}

// Evidence returns the salts that prove the document field by field, or [digest.Unproved].
func (r *Revision) Evidence() []byte {
	switch {
	case r.Salts != nil:
		return r.Salts
	case r.ByField:
		return digest.Salts(r.Salt)
	}
	return []byte(digest.Unproved)
}

// MaxRedactedBytes bounds a document together with its salts, so that every store can hold the two.
const MaxRedactedBytes = ledger.MaxDocBytes + 30_000

// CheckRedactable returns [ledger.ErrTooLarge] for a revision that has so many fields that their salts would not fit.
func (r *Revision) CheckRedactable(paths []string) error {
	// No salt or hash is more than this many times as long as the shortest field.
	const growth = 20
	if len(r.Record.Doc)*growth < MaxRedactedBytes {
		return nil
	} else if left := r.Redacted(paths); len(left.Record.Doc)+len(left.Salts) > MaxRedactedBytes {
		return ledger.ErrTooLarge.Errorf("revision %d of %s has so many fields that it would be over the limit of %d bytes with their salts; erase the whole record",
			r.Record.Rev, r.Record.Key, MaxRedactedBytes).For(r.Record.Key)
	}
	return nil
}

// redact leaves a deleted key deleted: its new revision ends in the commit that writes it.
func (d *draft) redact(latest *Revision, paths []string, stamp Stamp) (*Revision, error) {
	if latest == nil || latest.Record.Erased || latest.wasWrittenWithout(paths) {
		return latest, nil
	} else if err := latest.CheckRedactable(paths); err != nil {
		return nil, err
	}
	key := latest.Record.Key
	next, err := d.enact(writing(ledger.Redact, key, digest.Without(latest.Record.Doc, paths), stamp), latest)
	if err != nil || latest.Record.Live() {
		return next, err
	}
	return d.enact(ledger.Change{Op: ledger.Delete, Key: key}, next)
}

// wasWrittenWithout reports whether a redaction of these paths wrote the revision, so that another has nothing to add.
func (r *Revision) wasWrittenWithout(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return r.Redaction.Below[path] != r.Record.Rev || r.Record.Rev == 0 })
}
