package audit

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Query chooses changes. Each field that is set narrows it.
type Query struct {
	Key ledger.Key
	// Actor also matches what was done on its behalf.
	Actor, Correlation, Kind string
	// Under keeps to what is at and beneath a key or a collection, and Within, unless it is nil, to any of several.
	Under  ledger.Key
	Within []string
	// It covers the commits after After, up to and including Through. SetPeriod sets them.
	After, Through time.Time
	// Difference asks for what differs between those two times, in place of each change.
	Difference bool
}

// Forever is the Through of a period that has no end.
var Forever = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Validate returns [ledger.ErrInvalid] for a filter that nothing could match.
func (q Query) Validate() error {
	err := cmp.Or(ledger.FindOptions{Under: q.Under}.Validate(), ledger.Origin{Actor: q.Actor, CorrelationID: q.Correlation}.ValidateOrigin())
	if strings.Contains(q.Kind, "/") {
		return ledger.ErrInvalid.Errorf("a kind is one word, such as Order, and not %.80q", q.Kind)
	} else if q.Kind != "" {
		return cmp.Or(err, ledger.Collection(q.Kind).Validate())
	}
	return err
}

// SetPeriod takes two moments, of which either may be empty, and returns them in words. A difference starts from
// how things stood at from, and a trail includes it. An error calls them "from" and "to", after the prefix.
func (q *Query) SetPeriod(from, to string, zone *time.Location, prefix string) (words string, _ error) {
	q.After, q.Through = time.Time{}, Forever
	var start Moment
	if from != "" {
		var err error
		if start, err = ParseMoment(from, zone); err != nil {
			return "", fmt.Errorf("%sfrom: %w", prefix, err)
		}
		if q.After, words = start.First, " from "+start.First.Format(time.RFC3339Nano); start.IsDay || !q.Difference {
			q.After = start.First.Add(-time.Microsecond)
		}
	}
	if to != "" {
		end, err := ParseEnd(to, zone)
		if err != nil {
			return "", fmt.Errorf("%sto: %w", prefix, err)
		}
		q.Through, words = end, words+" through "+end.Format(time.RFC3339Nano)
	}
	if q.Through.Before(start.First) {
		return "", fmt.Errorf("%sto is before %[1]sfrom", prefix)
	}
	return words, nil
}

// Bookmark orders changes: by time, and then by where they stand in their groups.
type Bookmark struct {
	At     time.Time  `json:"at"`
	Group  ledger.Key `json:"group"`
	Commit int64      `json:"commit"`
	Index  int        `json:"index"`
}

// Change is one operation, as a search finds it.
type Change struct {
	Bookmark
	ledger.Origin
	Op  ledger.OpKind
	Key ledger.Key
	Rev int64
	// Old and New are canonical. Both are nil if the change is Erased, or if either is Large.
	Old, New      []byte
	Erased, Large bool
	Imported      bool
	ApprovedBy    string
}

// Hop is one commit of a trace.
type Hop struct {
	Group  ledger.Key
	Commit int64
	At     time.Time
	// Step names the list of a follow-up, and Refusal the code with which queued work was refused.
	Step, Refusal string
	// FirstOp is that of the first of its Changes, which counts them.
	FirstOp ledger.OpKind
	Changes int
}
