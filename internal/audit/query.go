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
	if from != "" {
		start, isDay, err := parseMoment(from, zone)
		if err != nil {
			return "", fmt.Errorf("%sfrom: %w", prefix, err)
		}
		if q.After, words = start, " from "+start.Format(time.RFC3339Nano); isDay || !q.Difference {
			q.After = start.Add(-time.Microsecond)
		}
	}
	if to != "" {
		end, err := ParseEnd(to, zone)
		if err != nil {
			return "", fmt.Errorf("%sto: %w", prefix, err)
		}
		q.Through, words = end, words+" through "+end.Format(time.RFC3339Nano)
	}
	if q.Through.Before(q.After) {
		return "", fmt.Errorf("%sto is before %[1]sfrom", prefix)
	}
	return words, nil
}

// ParseStart reads a time, or a day as its first moment.
func ParseStart(text string, zone *time.Location) (time.Time, error) {
	at, _, err := parseMoment(text, zone)
	return at, err
}

// ParseEnd reads a time, or a day, which stands for its last microsecond.
func ParseEnd(text string, zone *time.Location) (time.Time, error) {
	at, isDay, err := parseMoment(text, zone)
	if isDay {
		at = at.AddDate(0, 0, 1).Add(-time.Microsecond)
	}
	return at, err
}

// parseMoment also takes a time as psql or the console prints it.
func parseMoment(text string, zone *time.Location) (_ time.Time, isDay bool, _ error) {
	spelled := strings.Replace(strings.Replace(strings.TrimSpace(text), " UTC", "Z", 1), " ", "T", 1)
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, spelled, zone); err == nil && at.Year() > 1 {
			return at.Truncate(time.Microsecond), layout == time.DateOnly, nil
		}
	}
	return time.Time{}, false, fmt.Errorf("%.80q is neither a day such as 2026-01-31 nor a time such as 2026-01-31T09:00:00Z", text)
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
