package digest

import (
	"bytes"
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

func redactMembers(object, salts []byte, path string, paths []string) (_, _ []byte) {
	members, opened := canon.Members(object), canon.Members(salts)
	for name, value := range members {
		if raw := unspell(salts); len(raw) == len(salt{}) {
			opened[name] = spellSalt(derive(salt(raw), canon.Quote(name)))
		} else if opened[name] == nil {
			opened[name] = []byte(Unproved)
		}
		if inner := Step(path, name); slices.Contains(paths, inner) {
			sum, _ := rehash(opened[name], value)
			opened[name] = spellHash(sum)
			delete(members, name)
		} else {
			members[name], opened[name] = redact(value, opened[name], inner, paths)
		}
	}
	return members.Bytes(), opened.Bytes()
}

func redactItems(list, salts []byte, path string, paths []string) (_, _ []byte) {
	items := canon.Items(list)
	opened := slices.Repeat([][]byte{[]byte(Unproved)}, len(items))
	if canon.IsArray(salts) {
		copy(opened, canon.Items(salts))
	}
	for i, raw := 0, unspell(salts); i < len(items); i++ {
		if len(raw) == len(salt{}) {
			opened[i] = spellSalt(deriveItem(salt(raw), i))
		}
		if canon.IsObject(items[i]) {
			items[i], opened[i] = redact(items[i], opened[i], path, paths)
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
