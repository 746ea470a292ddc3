// Package infer drafts a schema from records. The draft accepts every record that it was made from, or says which it cannot.
package infer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Survey sums up records. The zero value is ready to use.
type Survey struct {
	// places maps the kinds in a key, such as Customer/Order, to the documents there.
	places map[string]*shape
}

// Add takes a record's key and canonical document.
func (s *Survey) Add(key ledger.Key, doc []byte) {
	if s.places == nil {
		s.places = map[string]*shape{}
	}
	place := kindsIn(key)
	if s.places[place] == nil {
		s.places[place] = new(shape)
	}
	s.places[place].addMembers(doc, 0, schema.MaxFields)
}

// draft is a schema in the making.
type draft struct {
	schema schema.Schema
	// kinds maps a place to its kind, and placed a kind's name to its place.
	kinds   map[string]*schema.Kind
	placed  map[string]string
	caveats []string
	lists   int
	// crowdedOut counts the fields of the kind in hand that got no column.
	crowdedOut int
}

// Draft returns a schema's source, and what it leaves out.
func (s *Survey) Draft() (source string, caveats []string, _ error) {
	if len(s.places) == 0 {
		return "", nil, errors.New("the warehouse holds no live record to infer from")
	}
	d := &draft{kinds: map[string]*schema.Kind{}, placed: map[string]string{}}
	// A kind has one place, so the one with most records is served first.
	for _, place := range slices.SortedFunc(maps.Keys(s.places), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.places[b].objects, s.places[a].objects), cmp.Compare(a, b))
	}) {
		if why := d.place(place); why != "" {
			d.caveats = append(d.caveats, fmt.Sprintf("%d records with keys of the kinds %s are left out: %s", s.places[place].objects, place, why))
		}
	}
	tables := sqlNames{}
	for _, place := range slices.Sorted(maps.Keys(d.kinds)) {
		k := d.kinds[place]
		if k.Parent == nil {
			d.schema.Roots = append(d.schema.Roots, k)
		} else {
			k.Parent.Children = append(k.Parent.Children, k)
		}
		if seen := s.places[place]; seen != nil {
			if seen.unruly {
				d.caveats = append(d.caveats, fmt.Sprintf("%s has more than %d fields, and the rest are left out", k.Name, schema.MaxFields))
			}
			room := schema.MaxFields
			d.crowdedOut = 0
			if k.Fields = d.fields(seen, len(k.Path()), &room, new(rowWidth)); d.crowdedOut > 0 {
				d.caveats = append(d.caveats, fmt.Sprintf("%d fields of %s are marked nocolumn, since a row in SQL cannot hold them all; move the mark to those that analysts need least", d.crowdedOut, k.Name))
			}
		}
		tables.table("", kindRoom, &k.Declaration, k.Fields)
	}
	source = "# A draft from the live records. ! marks what every one of them has; add bounds, enums and indexes by hand.\n\n" + d.schema.String()
	_, err := schema.Parse("the draft", source)
	return source, d.caveats, err
}

// place declares each kind on the way to a place, or says why it cannot.
func (d *draft) place(place string) (why string) {
	names := strings.Split(place, "/")
	if len(names) >= schema.MaxDepth || len(d.kinds)+len(names) > schema.MaxTables {
		return "the schema would pass its limits"
	}
	for i, name := range names {
		if other, ok := d.placed[name]; ok && other != strings.Join(names[:i+1], "/") || slices.Contains(names[:i], name) {
			return fmt.Sprintf("a kind has one place, and %s is at %s", name, cmp.Or(other, "two in these keys"))
		}
	}
	for i, name := range names {
		if path := strings.Join(names[:i+1], "/"); d.kinds[path] == nil {
			d.kinds[path] = &schema.Kind{Declaration: schema.Declaration{Name: name}, Parent: d.kinds[strings.Join(names[:i], "/")]}
			d.placed[name] = path
		}
	}
	return ""
}

// fields takes what it makes out of room, and adds their columns to a row.
func (d *draft) fields(object *shape, depth int, room *int, row *rowWidth) (fields []*schema.Field) {
	*room -= len(object.members)
	for _, name := range slices.Sorted(maps.Keys(object.members)) {
		s, row := object.members[name], row
		f := &schema.Field{Declaration: schema.Declaration{Name: name}, Required: s.values == object.objects}
		if s.lists > 0 && s.lists == s.values && !s.unruly && len(d.kinds)+d.lists < schema.MaxTables {
			f.List, s, d.lists, row = true, s.items, d.lists+1, new(rowWidth)
		}
		switch {
		case s.values == 0:
			f.Type, f.Comment = schema.JSON, "no value was seen"
		case s.unruly || s.lists > 0 || f.List && s.nulls > 0:
			f.Type = schema.JSON
		case s.objects == s.values && len(s.members) > 0 && len(s.members) <= *room && depth+2 <= schema.MaxDepth:
			f.Type, f.Fields = schema.Object, d.fields(s, depth+1, room, row)
		case s.objects > 0:
			f.Type = schema.JSON
		default:
			d.plainType(f, s)
		}
		if f.NoColumn = f.Type != schema.Object && !row.take(f.Type, s.longest); f.NoColumn {
			d.crowdedOut++
		}
		fields = append(fields, f)
	}
	return fields
}

func (d *draft) plainType(f *schema.Field, s *shape) {
	i := slices.IndexFunc(plain, s.fits)
	switch allText := s.strings == s.values; {
	case i < 0:
		f.Type, f.Comment = schema.JSON, "the values are of several types"
	case allText && s.fits(schema.Int):
		// Postcodes and telephone numbers look the same.
		f.Type, f.Comment = schema.String, "all digits so far; make it an int if it is a quantity"
	case allText && d.kinds[s.refShape] != nil:
		f.Type, f.Ref = schema.Ref, d.kinds[s.refShape]
	default:
		f.Type = plain[i]
	}
}

// The bytes that a name may reach. A kind's and an object's leave some for what they hold.
const (
	tableRoom  = sqlname.MaxBytes - len(sqlname.History)
	kindRoom   = tableRoom - 12
	objectRoom = sqlname.MaxBytes - 16
	// leastRoom holds any number that pick may need.
	leastRoom = 7
)

// sqlNames adds "as" wherever schema check would refuse a name.
type sqlNames map[string]bool

func (tables sqlNames) table(prefix string, room int, d *schema.Declaration, fields []*schema.Field) {
	name := pick(d, prefix, room, func(name string) bool { return !tables[name] && !tables[name+sqlname.History] })
	tables[name], tables[name+sqlname.History] = true, true
	tables.columns(name, "", sqlNames{}, fields)
}

func (tables sqlNames) columns(table, prefix string, taken sqlNames, fields []*schema.Field) {
	for _, f := range fields {
		if f.List && len(table+"__"+prefix)+leastRoom > tableRoom || !f.List && f.Type == schema.Object && len(prefix)+leastRoom > objectRoom {
			f.Type, f.List, f.Fields, f.Comment = schema.JSON, false, nil, "its names would be too long for SQL"
		}
		switch {
		case f.List:
			tables.table(table+"__"+prefix, tableRoom, &f.Declaration, f.Fields)
		case f.Type == schema.Object:
			tables.columns(table, pick(&f.Declaration, prefix, objectRoom, func(string) bool { return true })+"_", taken, f.Fields)
		default:
			taken[pick(&f.Declaration, prefix, sqlname.MaxBytes, func(name string) bool { return !taken[name] })] = true
		}
	}
}

// pick returns prefix and d's name in SQL, which it shortens and numbers until that fits room and is free.
func pick(d *schema.Declaration, prefix string, room int, free func(string) bool) string {
	stem := cmp.Or(strings.TrimLeft(d.SQLName(), "_"), "field")
	for n := 1; ; n++ {
		if name := prefix + d.SQLName(); len(name) <= room && sqlname.Fault(name, true) == "" && free(name) {
			return name
		}
		number := "_" + strconv.Itoa(n)
		d.As = strings.TrimLeft(strings.ToValidUTF8(stem[:min(len(stem), room-len(prefix+number))], "")+number, "_")
	}
}
