package ledger

import (
	"cmp"
	"strings"
	"time"
)

// MaxConditions bounds the conditions of one search, and the fields that it sorts by.
const MaxConditions = 32

// FindOptions chooses a page of a kind's live records. Each map goes from a field, or names joined by dots, to the text of a value.
type FindOptions struct {
	// Where has the values that fields must equal. A list matches if any of its items does.
	Where map[string]string
	// GT, GTE, LT and LTE bound fields, and Prefix says how a text must start. A missing value meets none of them.
	GT, GTE, LT, LTE, Prefix map[string]string
	// Sort lists fields, each with - before it for descending. A missing value is the least. Records that tie
	// are in key order, in the direction of the last field. Without Sort the whole search is in key order.
	Sort []string
	// Strong insists on the front, which shows every acknowledged write. It is [ErrInvalid] unless a sorted or unique line serves the search.
	Strong bool
	// Under keeps the search at and beneath a key or a collection.
	Under Key
	// Limit defaults to [DefaultPageSize].
	Limit int
	// After is the Next of the page before.
	After Cursor
	// Fields is as in [ListOptions].
	Fields string
}

// Source says which side answered a search.
type Source string

// The front shows every acknowledged write. The warehouse trails it by the backlog.
const (
	FromFront     Source = "front"
	FromWarehouse Source = "warehouse"
)

// Validate returns [ErrInvalid] for options that no search could take.
func (o FindOptions) Validate() error {
	if _, err := PageLimit(o.Limit); err != nil {
		return err
	}
	if len(o.Where)+len(o.GT)+len(o.GTE)+len(o.LT)+len(o.LTE)+len(o.Prefix) > MaxConditions || len(o.Sort) > MaxConditions {
		return ErrInvalid.Errorf("a search takes at most %d fields", MaxConditions)
	}
	err := validateUnder(o.Under)
	for _, conditions := range []map[string]string{o.Where, o.GT, o.GTE, o.LT, o.LTE, o.Prefix} {
		for field, text := range conditions {
			err = cmp.Or(err, checkText("a field's name", field, MaxNameBytes), checkText("a field's value", text, MaxDocBytes))
		}
	}
	sorted := map[string]bool{}
	for _, field := range o.Sort {
		if field = strings.TrimPrefix(field, "-"); field == "" || sorted[field] || strings.Contains(field, ",") {
			return ErrInvalid.Errorf("sort takes fields, each once, such as status,-placed")
		}
		err, sorted[field] = cmp.Or(err, checkText("a field's name", field, MaxNameBytes)), true
	}
	return err
}

func validateUnder(path Key) error {
	if path == "" {
		return nil
	}
	return validatePath("under", string(path))
}

// ExportOptions chooses a page of all live records: group by group in key order, and each collection in seq order.
type ExportOptions struct {
	// Under keeps to the records at and beneath a key or a collection.
	Under Key
	// Kind, if set, leaves out the other kinds.
	Kind string
	// After is the Next of the page before.
	After Cursor
	// At, if set, makes the pages one snapshot of a past time. A record that was live then and has been erased since comes marked as Erased.
	At time.Time
}

// Validate returns [ErrInvalid] for a path or a kind that is misspelt.
func (o ExportOptions) Validate() error {
	if o.Kind == "" {
		return validateUnder(o.Under)
	}
	return cmp.Or(validateKind(o.Kind), validateUnder(o.Under))
}

func validateKind(kind string) error {
	if !isKind(kind) {
		return ErrInvalid.Errorf("the kind %.80q must be a letter, then letters, digits or _", kind)
	}
	return nil
}
