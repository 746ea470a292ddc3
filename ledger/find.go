package ledger

import "cmp"

// MaxConditions bounds the fields in one search.
const MaxConditions = 32

// FindOptions chooses a page of a kind's live records, in key order.
type FindOptions struct {
	// Where maps each field, or names joined by dots, to the text of the value that it must equal.
	// A list matches if any of its items does.
	Where map[string]string
	// Under keeps the search at and beneath a key or a collection.
	Under Key
	// Limit defaults to [DefaultPageSize].
	Limit int
	// After is the Next of the page before.
	After Cursor
}

// Validate returns [ErrInvalid] for options that no search could take.
func (o FindOptions) Validate() error {
	if _, err := PageLimit(o.Limit); err != nil {
		return err
	}
	if len(o.Where) > MaxConditions {
		return ErrInvalid.Errorf("a search takes at most %d fields", MaxConditions)
	}
	err := validateUnder(o.Under)
	for field, text := range o.Where {
		err = cmp.Or(err, checkText("a field's name", field, MaxNameBytes), checkText("a field's value", text, MaxDocBytes))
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
}

// Validate returns [ErrInvalid] for a path or a kind that is misspelt.
func (o ExportOptions) Validate() error {
	if o.Kind != "" && !isKind(o.Kind) {
		return ErrInvalid.Errorf("the kind %.80q must be a letter, then letters, digits or _", o.Kind)
	}
	return validateUnder(o.Under)
}
