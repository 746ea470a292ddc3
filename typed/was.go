package typed

import (
	"cmp"
	"reflect"
	"strings"
	"sync"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// A struct's field with the tag was:"qty" is read under that name wherever its own is missing. Several names have commas between them.

// renames is what the tags of one struct say.
type renames struct {
	// former maps a field's name to those that it has had, and inner to the renames of its own struct.
	former map[string][]string
	inner  map[string]*renames
}

// renamesByType holds nil for a type that has no such tag at any depth.
var renamesByType sync.Map

// renamed returns a canonical document with each of T's fields under its present name.
func renamed[T any](doc []byte) []byte {
	t := reflect.TypeFor[T]()
	known, ok := renamesByType.Load(t)
	if !ok {
		all := map[reflect.Type]*renames{}
		var r *renames
		if top := renamesOf(t, all); anyFormer(all) {
			r = top
		}
		known, _ = renamesByType.LoadOrStore(t, r)
	}
	r, _ := known.(*renames)
	return r.apply(doc)
}

func anyFormer(all map[reflect.Type]*renames) bool {
	for _, r := range all {
		if len(r.former) > 0 {
			return true
		}
	}
	return false
}

// renamesOf looks through pointers and slices. seen ends the walk of a type that holds itself.
func renamesOf(t reflect.Type, seen map[reflect.Type]*renames) *renames {
	for depth := 0; depth < 8 && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Array); depth++ {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || seen[t] != nil {
		return seen[t]
	}
	r := &renames{former: map[string][]string{}, inner: map[string]*renames{}}
	seen[t] = r
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || f.Anonymous && name == "" {
			continue
		}
		name = cmp.Or(name, f.Name)
		if r.inner[name] = renamesOf(f.Type, seen); f.Tag.Get("was") != "" {
			r.former[name] = strings.Split(f.Tag.Get("was"), ",")
		}
	}
	return r
}

func (r *renames) apply(value []byte) []byte {
	if r != nil && canon.IsArray(value) {
		items := canon.Items(value)
		for i := range items {
			items[i] = r.apply(items[i])
		}
		return canon.Array(items)
	} else if r == nil || !canon.IsObject(value) {
		return value
	}
	members := canon.Members(value)
	for name, formers := range r.former {
		for _, former := range formers {
			if members[former] != nil && (members[name] == nil || string(members[name]) == canon.Null) {
				members[name] = members[former]
			}
			delete(members, former)
		}
	}
	for name, member := range members {
		members[name] = r.inner[name].apply(member)
	}
	return members.Bytes()
}
