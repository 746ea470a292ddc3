package schema

import (
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// This file reads the rules that stand on a field's own line: serial, scale, exists and a default.

// maxSerialStart leaves room for any seq in 64 bits.
const maxSerialStart = 1_000_000_000_000_000_000

func (l *line) serial(f *Field, at Position) *Error {
	if f.Type != Int {
		return at.fault("give the field the type int", "only an int can be serial")
	} else if f.Serial = 1; !l.accept("(") {
		return nil
	}
	text, fault := l.until(")")
	start, err := strconv.ParseInt(text, 10, 64)
	if fault == nil && (err != nil || start < 1 || start > maxSerialStart) {
		return at.fault("write it as serial(1001)", "a serial starts at a whole number from 1, not at %.80q", text)
	}
	f.Serial = start
	return fault
}

func (l *line) scale(f *Field, at Position) *Error {
	const example = "write it as scale(2)"
	if f.Type != Decimal {
		return at.fault("give the field the type decimal", "only a decimal has a scale")
	} else if !l.accept("(") {
		return at.fault(example, "scale needs its number of places")
	}
	text, fault := l.until(")")
	places, err := strconv.Atoi(text)
	if fault == nil && (err != nil || places < 0 || places > canon.MaxDigits) {
		return at.fault(example, "a scale is 0 to %d places, not %.80q", canon.MaxDigits, text)
	}
	f.Scale = &places
	return fault
}

func (l *line) defaultValue(f *Field, at Position) (fault *Error) {
	if f.Type == Object {
		return at.fault("give its fields defaults", "an object takes no default")
	} else if f.defaultText != "" {
		return at.fault("remove one", "%q has two defaults", f.Name)
	}
	f.defaultText, fault = l.literal()
	return fault
}

// resolveField waits until refs have their kinds, and the line all its modifiers.
func (k *Kind) resolveField(path []*Field) *Error {
	f := path[len(path)-1]
	switch {
	case f.Serial == 0:
	case k.Parent == nil:
		return f.Position.fault("indent "+k.Name+" beneath a kind, such as Book", "the root kind %s has no seq, so it cannot have a serial", k.Name)
	case len(path) > 1 || f.List:
		return f.Position.fault("move it", "a serial is one number, directly beneath its kind")
	case f.Personal:
		return f.Position.fault("remove personal", "a serial follows from its record's seq, so it cannot be erased")
	case f.defaultText != "":
		return f.Position.fault("to start elsewhere, write serial(1001)", "a serial takes no default")
	case k.Serial != nil:
		return f.Position.fault("remove one", "%s has a serial already, on line %d", k.Name, k.Serial.Position.Line)
	default:
		k.Serial = f
	}
	if fault := k.checkFormerNames(path); fault != nil {
		return fault
	}
	if f.defaultText != "" {
		f.Default, k.hasDefaults = f.defaultText.valueOf(f), true
		var v validation
		if v.field(f, f.Default, nil); isMissing(f.Default) {
			return f.Position.fault(`remove it or, for the text, write "null"`, "null is a missing value, and so no default")
		} else if len(v.found) > 0 {
			return f.Position.fault("change it", "the default of %q %s", f.Name, v.found[0])
		}
	}
	if f.Exists {
		return k.addReference(path)
	}
	return nil
}

func (k *Kind) addReference(path []*Field) *Error {
	f, root := path[len(path)-1], k.Path()[0]
	if f.Ref.Path()[0] != root {
		return f.Position.fault("remove exists, or put both beneath one root kind",
			"exists holds within an entity group, and a %s is never in that of a %s", f.Ref.Name, k.Name)
	} else if len(k.References) == MaxIndexes {
		return f.Position.fault("remove one", "%s is over the limit of %d fields marked exists", k.Name, MaxIndexes)
	}
	x := &Index{Kind: k, Exists: true, Terms: []Term{{Name: strings.Join(namesOf(path), "."), Path: path}}, Position: f.Position}
	k.References, f.Ref.NeededBy = append(k.References, x), append(f.Ref.NeededBy, x)
	return nil
}

// ruleWords spells the rules that follow a field's type.
func (f *Field) ruleWords() (text string) {
	for _, name := range f.Was {
		text += " was " + spell(name)
	}
	if f.Serial > 0 {
		text += " serial"
	}
	if f.Serial > 1 {
		text += "(" + strconv.FormatInt(f.Serial, 10) + ")"
	}
	if f.Exists {
		text += " exists"
	}
	if f.Personal {
		text += " personal"
	}
	if f.defaultText != "" {
		text += " = " + string(f.defaultText)
	}
	return text
}

// lineOf spells the line of the last field on a path.
func lineOf(path []*Field) string { return spellPath(path) + ": " + path[len(path)-1].Signature() }

func spellPath(path []*Field) string {
	names := namesOf(path)
	for i := range names {
		names[i] = spell(names[i])
	}
	return strings.Join(names, ".")
}
