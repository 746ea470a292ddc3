package typed

import (
	"bytes"
	"errors"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

var errAmbiguousList = errors.New("it rearranges a list and edits an element with fields that the type does not know; do those in two updates")

// changedDoc applies to the stored document only what the caller changed in Value.
func (item Item[T]) changedDoc() ([]byte, error) {
	if item.Doc == nil {
		return nil, ledger.ErrInvalid.Errorf("the item to update has no document; get it from the ledger first").For(item.Key)
	} else if item.Partial {
		return nil, ledger.ErrInvalid.Errorf("the item to update has only some of its fields; get it whole, or patch it").For(item.Key)
	}
	unchanged, err := Decode[T](item.Record)
	if err != nil {
		return nil, err
	}
	stored, storedErr := ledger.Canonical(item.Doc)
	before, beforeErr := encode(unchanged.Value)
	after, afterErr := encode(item.Value)
	if err := errors.Join(storedErr, beforeErr, afterErr); err != nil {
		return nil, err
	}
	doc, err := keepUnknown(renamed[T](stored), before, after)
	if err != nil {
		return nil, ledger.ErrInvalid.Errorf("cannot update %s as %T: %v", item.Key, item.Value, err).For(item.Key)
	}
	return doc, nil
}

// keepUnknown is a three-way merge. before is stored as the type sees it, and after is the caller's edit of that.
func keepUnknown(stored, before, after []byte) ([]byte, error) {
	switch {
	case stored == nil:
		return after, nil
	case bytes.Equal(before, after):
		return stored, nil
	case canon.IsObject(stored) && canon.IsObject(after) && (before == nil || canon.IsObject(before)):
		return keepInObject(canon.Members(stored), canon.Members(before), canon.Members(after))
	case canon.IsArray(stored) && canon.IsArray(before) && canon.IsArray(after):
		return keepInList(canon.Items(stored), canon.Items(before), canon.Items(after))
	}
	return after, nil
}

func keepInObject(stored, before, after canon.Object) (_ []byte, err error) {
	for name := range before {
		if after[name] == nil {
			delete(stored, name)
		}
	}
	for name, value := range after {
		if stored[name], err = keepUnknown(stored[name], before[name], value); err != nil {
			return nil, err
		}
	}
	return stored.Bytes(), nil
}

// keepInList pairs unchanged elements by value, and edited ones by position if nothing has moved.
func keepInList(stored, before, after [][]byte) (_ []byte, err error) {
	if len(stored) != len(before) {
		return canon.Array(after), nil // a Go array, or a custom decoder: the elements cannot be paired
	}
	merged, moved := make([][]byte, len(after)), len(after) < len(before)
	unpaired := map[string][]int{}
	for i, element := range before {
		if i < len(after) && bytes.Equal(element, after[i]) {
			merged[i] = stored[i]
		} else {
			unpaired[string(element)] = append(unpaired[string(element)], i)
		}
	}
	for i, element := range after {
		if twins := unpaired[string(element)]; merged[i] == nil && len(twins) > 0 {
			merged[i], unpaired[string(element)], moved = stored[twins[0]], twins[1:], true
		}
	}
	atStake := false
	for _, indexes := range unpaired {
		for _, i := range indexes {
			atStake = atStake || hasUnknown(stored[i], before[i])
		}
	}
	for i, element := range after {
		switch {
		case merged[i] != nil:
		case moved && atStake:
			return nil, errAmbiguousList
		case moved || i >= len(before):
			merged[i] = element
		default:
			if merged[i], err = keepUnknown(stored[i], before[i], element); err != nil {
				return nil, err
			}
		}
	}
	return canon.Array(merged), nil
}

// hasUnknown reports whether stored has a field, at any depth, that the type does not show.
func hasUnknown(stored, known []byte) bool {
	if canon.IsArray(stored) && canon.IsArray(known) {
		storedItems, knownItems := canon.Items(stored), canon.Items(known)
		for i := range min(len(storedItems), len(knownItems)) {
			if hasUnknown(storedItems[i], knownItems[i]) {
				return true
			}
		}
	}
	knownMembers := canon.Members(known)
	for name, value := range canon.Members(stored) {
		if knownMembers[name] == nil || hasUnknown(value, knownMembers[name]) {
			return true
		}
	}
	return false
}
