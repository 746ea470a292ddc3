package digest

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// A path is names joined by dots, and passes through a list to each of its objects. After "$." it is also a path of SQL/JSON.

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Step returns the path of a member of the object at another, which is empty for the document.
func Step(path, name string) string {
	if !plainName.MatchString(name) {
		name = string(canon.Quote(name))
	}
	return strings.TrimPrefix(path+"."+name, ".")
}

// Without returns a canonical document, which may be nil, less the fields at these paths.
func Without(doc []byte, paths []string) []byte {
	doc, _ = Redact(doc, []byte(Unproved), paths)
	return doc
}

// Has reports whether a document has a field at any of these paths.
func Has(doc []byte, paths []string) bool { return len(Without(doc, paths)) < len(doc) }

// Redact is Without, and also returns the salts that prove the rest. Salts that do not fit never keep a field from going.
func Redact(doc, salts []byte, paths []string) (_, _ []byte) {
	return redact(doc, salts, "", paths)
}

func redact(value, salts []byte, path string, paths []string) (_, _ []byte) {
	if !opens(value) || !slices.ContainsFunc(paths, func(p string) bool { return path == "" || strings.HasPrefix(p, path+".") }) {
		return value, salts
	}
	redactParts := redactMembers
	if canon.IsArray(value) {
		redactParts = redactItems
	}
	left, opened := redactParts(value, salts, path, paths)
	if bytes.Equal(left, value) || string(salts) == Unproved {
		return left, salts
	}
	return left, opened
}

// open gives a value's parts their own salts, if it has had one for all. What does not fit proves nothing.
func open(salts []byte, known func(place int) []byte, parts int) [][]byte {
	opened, raw := make([][]byte, parts), unspell(salts)
	var inner saltSource
	copy(inner.outer[:], raw)
	for i := range opened {
		if opened[i] = known(i); len(raw) == len(salt{}) {
			opened[i] = spellSalt(inner.next())
		} else if opened[i] == nil {
			opened[i] = []byte(Unproved)
		}
	}
	return opened
}

func redactMembers(object, salts []byte, path string, paths []string) (_, _ []byte) {
	members, opened := canon.Members(object), canon.Members(salts)
	names := slices.Sorted(maps.Keys(members))
	for i, own := range open(salts, func(i int) []byte { return opened[names[i]] }, len(names)) {
		name := names[i]
		if inner := Step(path, name); slices.Contains(paths, inner) {
			sum, _ := rehash(own, members[name])
			opened[name] = spellHash(sum)
			delete(members, name)
		} else {
			members[name], opened[name] = redact(members[name], own, inner, paths)
		}
	}
	return members.Bytes(), opened.Bytes()
}

func redactItems(list, salts []byte, path string, paths []string) (_, _ []byte) {
	items := canon.Items(list)
	known := make([][]byte, len(items))
	if canon.IsArray(salts) {
		copy(known, canon.Items(salts))
	}
	opened := open(salts, func(i int) []byte { return known[i] }, len(items))
	for i, item := range items {
		if canon.IsObject(item) {
			items[i], opened[i] = redact(item, opened[i], path, paths)
		}
	}
	return canon.Array(items), canon.Array(opened)
}

// Gone lists, in order, the paths of the fields that some salts have only a hash for.
func Gone(salts []byte) []string {
	paths := appendGone(nil, salts, "")
	slices.Sort(paths)
	return slices.Compact(paths)
}

func appendGone(paths []string, salts []byte, path string) []string {
	switch {
	case canon.IsArray(salts):
		for _, item := range canon.Items(salts) {
			paths = appendGone(paths, item, path)
		}
	case canon.IsObject(salts):
		for name, member := range canon.Members(salts) {
			paths = appendGone(paths, member, Step(path, name))
		}
	case len(unspell(salts)) == len(hash{}):
		paths = append(paths, path)
	}
	return paths
}
