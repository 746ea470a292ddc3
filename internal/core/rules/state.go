package rules

import (
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Counter numbers and counts a child collection.
type Counter struct {
	// Last is the highest seq given out.
	Last int64
	// Live counts the records that are not deleted.
	Live int64
	// Commit is the last commit that changed the counter.
	Commit int64
	// Recent is the store's own, and the rules only carry it along.
	Recent string
}

// State is a plan's groups, each as of its head.
type State interface {
	Head(group ledger.Key) ledger.Head
	// Current returns a key's latest revision, live or deleted, or nil if it has none.
	Current(key ledger.Key) (*Revision, error)
	// Past returns a revision older than the current one.
	Past(key ledger.Key, rev int64) (*Revision, error)
	// Counter returns the zero Counter for a collection that has never had a record.
	Counter(collection ledger.Collection) (Counter, error)
}

// Effect is all that a transaction adds to its group's state.
type Effect struct {
	// Commit is nil if the transaction only checked.
	Commit *ledger.Commit
	// Current holds each changed key's latest revision.
	Current map[ledger.Key]*Revision
	// Past holds the revisions that are no longer their key's latest.
	Past     []*Revision
	Counters map[ledger.Collection]Counter
	// Numbered lists the keys that got a seq.
	Numbered []ledger.Key
	// Linked are the effects on the other groups that the transaction writes. They have no Result.
	Linked []*Effect
	Result ledger.Result
}

// Parts yields e, and then each that is linked to it.
func (e *Effect) Parts(yield func(*Effect) bool) {
	for more, i := yield(e), 0; more && i < len(e.Linked); i++ {
		more = yield(e.Linked[i])
	}
}

// draft is a State with a commit in the making laid over it.
type draft struct {
	base State
	Effect
	// bytes counts the documents touched so far, so that a refusal comes before the memory is spent.
	bytes int
	// others are the drafts of the plan's other groups, and asked has the group of each change that an operation made in any.
	others []*draft
	asked  []ledger.Key
	// unchanged is for commitfield.Unchanged.
	unchanged []string
}

func newDraft(base State, commit *ledger.Commit) *draft {
	return &draft{base: base, Effect: Effect{Commit: commit, Current: map[ledger.Key]*Revision{}, Counters: map[ledger.Collection]Counter{}}}
}

func (d *draft) current(key ledger.Key) (*Revision, error) {
	if revision, ok := d.Current[key]; ok {
		return revision, nil
	}
	revision, err := d.base.Current(key)
	if revision != nil {
		d.bytes += len(revision.Record.Doc)
	}
	return revision, err
}

// past returns a revision up to the latest, or [ledger.ErrErased].
func (d *draft) past(latest *Revision, rev int64) (*Revision, error) {
	key := latest.Record.Key
	if rev < latest.Erasure.Below {
		return nil, ledger.ErrErased.Errorf("revision %d of %s was erased", rev, key)
	} else if rev == latest.Record.Rev {
		return latest, nil
	}
	for _, revision := range d.Past {
		if revision.Record.Key == key && revision.Record.Rev == rev {
			return latest.Conceal(revision), nil
		}
	}
	revision, err := d.base.Past(key, rev)
	return latest.Conceal(revision), err
}

// enact adds a change that the rules have allowed. It fills in the change's rev
// and seq, and returns the key's new latest revision.
func (d *draft) enact(change ledger.Change, old *Revision) (*Revision, error) {
	wasLive := old != nil && old.Record.Live()
	if wasLive {
		old = old.ended(change, d.Commit.No, d.Commit.Time)
	}
	if old != nil {
		change.Rev, change.Seq = old.Record.Rev, old.Record.Seq
	}
	if change.Key != d.Commit.Group && wasLive != change.Writes() && !change.Key.IsNote() {
		if err := d.count(&change); err != nil {
			return nil, err
		}
	}
	latest := old
	if change.Op == ledger.Erase {
		latest = old.Blanked()
		latest.Erasure = Erasure{Below: change.Rev + 1, Commit: d.Commit.No, Time: d.Commit.Time}
	} else if change.Writes() {
		latest = Written(change)
		if latest.Record.Commit, latest.Record.CreatedAt = d.Commit.No, d.Commit.Time; old != nil {
			change.Rev++
			latest.Record.Rev, latest.Erasure, latest.Redaction = change.Rev, old.Erasure, old.Redaction
			d.Past = append(d.Past, old)
		}
		if change.Op == ledger.Redact {
			latest.Redaction = latest.Redaction.Then(change.Rev, d.Commit.Time, RedactedBy(d.Commit, change.Key))
		}
	}
	d.bytes += len(change.Doc)
	d.Current[change.Key] = latest
	d.Commit.Changes = append(d.Commit.Changes, change)
	return latest, nil
}

func (r Revision) ended(by ledger.Change, commit int64, at time.Time) *Revision {
	r.Record.EndedAt, r.Record.EndedCommit, r.Record.End = at, commit, ledger.Deleted
	if by.Writes() {
		r.Record.End = ledger.Superseded
	}
	return &r
}

func (d *draft) counter(collection ledger.Collection) (Counter, error) {
	if counter, ok := d.Counters[collection]; ok {
		return counter, nil
	}
	return d.base.Counter(collection)
}

// count notes that a child key comes to life or is deleted, and numbers it if it is new.
func (d *draft) count(change *ledger.Change) error {
	collection := change.Key.Siblings()
	counter, err := d.counter(collection)
	if err != nil {
		return err
	}
	if change.Writes() {
		counter.Live++
	} else {
		counter.Live--
	}
	if change.Seq == 0 {
		counter.Last++
		change.Seq = counter.Last
		d.Numbered = append(d.Numbered, change.Key)
	}
	counter.Commit = d.Commit.No
	d.Counters[collection] = counter
	return nil
}

func setExtra(c *ledger.Commit, name, value string) {
	if c.Extra == nil {
		c.Extra = map[string]string{}
	}
	c.Extra[name] = value
}
