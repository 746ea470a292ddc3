package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A group's legal holds are in one note, which each commit of an erasure reads. So neither can slip past the other.

// MaxHolds bounds those of a group.
const MaxHolds = 500

type holdsNote struct {
	Held []ledger.Key `json:"held"`
}

// HoldsKey returns the key of that note.
func HoldsKey(group ledger.Key) ledger.Key { return group.Child(commitfield.NoteKind, "holds") }

// ReadHolds returns the keys that it has. It may be nil.
func ReadHolds(note *Revision) ([]ledger.Key, error) {
	var read holdsNote
	if note != nil && json.Unmarshal(note.Record.Doc, &read) != nil {
		return nil, fmt.Errorf("%s is unreadable; run daifuku verify", note.Record.Key)
	}
	return read.Held, nil
}

type holding struct {
	key      ledger.Key
	releases bool
}

// PrepareHold plans the commit that puts a key under hold, or releases it.
func PrepareHold(key ledger.Key, releases bool, origin ledger.Origin) (*Plan, error) {
	field := commitfield.Hold
	if releases {
		field = commitfield.Release
	}
	return &Plan{tx: ledger.Transaction{Origin: origin}, group: key.Group(), extra: map[string]string{field: string(key)}, holding: &holding{key, releases}},
		cmp.Or(key.Validate(), origin.ValidateOrigin())
}

func (d *draft) holds() (note *Revision, held []ledger.Key, err error) {
	if note, err = d.current(HoldsKey(d.Commit.Group)); err == nil {
		held, err = ReadHolds(note)
	}
	return note, held, err
}

func (h *holding) note(d *draft, stamp Stamp) error {
	note, held, err := d.holds()
	i, isHeld := slices.BinarySearch(held, h.key)
	switch above := slices.IndexFunc(held, h.key.Within); {
	case err != nil:
		return err
	case h.releases && isHeld:
		held = slices.Delete(held, i, i+1)
	case h.releases && above >= 0:
		return ledger.ErrNotFound.Errorf("%s has no hold of its own; it is under that of %s", h.key, held[above]).For(h.key)
	case h.releases:
		return ledger.ErrNotFound.Errorf("%s is not under hold", h.key).For(h.key)
	case isHeld:
		return nil // the commit still records this reason for it
	case len(held) == MaxHolds:
		return ledger.ErrTooLarge.Errorf("%s has the limit of %d holds; hold a key above them", d.Commit.Group, MaxHolds)
	default:
		held = slices.Insert(held, i, h.key)
	}
	doc, err := json.Marshal(holdsNote{held})
	if err == nil {
		doc, err = canonicalObject("the holds", doc)
	}
	if err != nil {
		return err
	}
	return d.putNote(HoldsKey(d.Commit.Group), note, doc, stamp)
}

// checkHolds goes by all that was asked for, so that a subtree is refused before any of it has gone.
func (e *Erasing) checkHolds(d *draft) error {
	if e == nil || e.PastHolds {
		return nil
	}
	_, held, err := d.holds()
	for _, key := range held {
		if e.Path.Within(key) || e.Subtree && key.Within(e.Path) {
			return ledger.ErrHeld.Errorf("%s is under legal hold, so nothing at or beneath it can be erased until that is released", key).For(e.Path)
		}
	}
	return err
}
