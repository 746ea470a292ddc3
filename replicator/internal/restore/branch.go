package restore

import (
	"errors"
	"maps"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// branch is a group as the warehouse has it, with the commits that are to follow. It is a [rules.State].
type branch struct {
	stamp    rules.Stamp
	origin   ledger.Origin
	head     ledger.Head
	records  map[ledger.Key]*rules.Revision
	counters map[ledger.Collection]rules.Counter
	commits  []*ledger.Commit
}

func newBranch(stamp rules.Stamp, head ledger.Head) *branch {
	return &branch{stamp: stamp, head: head, records: map[ledger.Key]*rules.Revision{}, counters: map[ledger.Collection]rules.Counter{}}
}

func (b *branch) apply(plan *rules.Plan, err error) error {
	if err != nil {
		return err
	}
	effect, err := plan.Apply(b, b.stamp)
	if err == nil && effect.Commit != nil {
		b.take(effect)
		b.commits = append(b.commits, effect.Commit)
	}
	return err
}

// replay takes a commit that the warehouse has.
func (b *branch) replay(c *ledger.Commit) error {
	effect, err := rules.Replay(b, c, b.stamp.LedgerID)
	if err == nil {
		b.take(effect)
	}
	return err
}

func (b *branch) take(effect *rules.Effect) {
	maps.Copy(b.records, effect.Current)
	maps.Copy(b.counters, effect.Counters)
	b.head = effect.Commit.Head()
}

func (b *branch) Head(ledger.Key) ledger.Head { return b.head }

func (b *branch) Current(key ledger.Key) (*rules.Revision, error) { return b.records[key], nil }

func (*branch) Past(ledger.Key, int64) (*rules.Revision, error) { return nil, errors.ErrUnsupported }

func (b *branch) Counter(c ledger.Collection) (rules.Counter, error) { return b.counters[c], nil }
