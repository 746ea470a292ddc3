package infer

import (
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const (
	// An object with more names than this is most likely a map, and becomes json. So does one deeper than maxDepth.
	maxNames = 200
	maxDepth = 6
)

// plain is in the order of preference: the narrowest type that fits every value wins.
var plain = []schema.Type{schema.Bool, schema.Int, schema.Decimal, schema.Date, schema.Time, schema.String}

// shape sums up the values seen at one place, in memory that does not grow with their number.
type shape struct {
	values, nulls, strings, objects, lists int
	// longest is the length of the longest value, as JSON.
	longest int
	// misfit has a bit for each of plain that some value does not fit.
	misfit uint
	// refShape is the kinds in the keys that the strings are, while they all agree.
	refShape string
	members  map[string]*shape
	items    *shape
	// unruly means that only json can hold the values.
	unruly bool
}

func (s *shape) add(value []byte, depth int) {
	if string(value) == canon.Null {
		s.nulls++
		return
	}
	s.longest = max(s.longest, len(value))
	switch s.values++; {
	case s.unruly:
	case depth > maxDepth:
		s.unruly = true
	case canon.IsObject(value):
		if s.addMembers(value, depth, maxNames); s.unruly {
			s.members = nil
		}
	case canon.IsArray(value):
		if s.lists++; s.items == nil {
			s.items = new(shape)
		}
		for _, item := range canon.Items(value) {
			s.items.add(item, depth+1)
		}
	default:
		s.addPlain(value)
	}
}

func (s *shape) addMembers(object []byte, depth, most int) {
	if s.objects++; s.members == nil {
		s.members = map[string]*shape{}
	}
	for pair := range slices.Chunk(canon.Items(object), 2) {
		name := canon.Text(pair[0])
		if s.members[name] == nil && len(s.members) == most {
			s.unruly = true
			continue
		} else if s.members[name] == nil {
			s.members[name] = new(shape)
		}
		s.members[name].add(pair[1], depth+1)
	}
}

func (s *shape) addPlain(value []byte) {
	for i, t := range plain {
		// 1.0 fits an int, but whoever wrote it meant a decimal.
		if s.misfit&(1<<i) == 0 && ((&schema.Field{Type: t}).Check(value) != "" || t == schema.Int && slices.Contains(value, '.')) {
			s.misfit |= 1 << i
		}
	}
	if !canon.IsString(value) {
		return
	}
	if s.strings++; s.strings == 1 || s.refShape != "" {
		key := ledger.Key(canon.Text(value))
		if kinds := kindsIn(key); key.Validate() == nil && (s.strings == 1 || kinds == s.refShape) {
			s.refShape = kinds
		} else {
			s.refShape = ""
		}
	}
}

func (s *shape) fits(t schema.Type) bool { return s.misfit&(1<<slices.Index(plain, t)) == 0 }

// kindsIn returns Customer/Order for Customer/c1/Order/o7.
func kindsIn(key ledger.Key) string {
	var kinds []string
	for pair := range slices.Chunk(strings.Split(string(key), "/"), 2) {
		kinds = append(kinds, pair[0])
	}
	return strings.Join(kinds, "/")
}
