package replicator

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/typed"
)

// longText is more than a name in Datastore can hold, and more than a cursor.
var longText = strings.Repeat("長", 700)

// samples has each field's type, values that fit it, and values that only a record from before the schema can have.
var samples = map[string]struct {
	typ         string
	fit, misfit []string
}{
	"s": {"string", []string{`""`, `"a"`, `"A"`, `"a b"`, `"ab"`, `"a\n"`, `"é"`, `"z"`, `"😀"`, `"😀a"`, `"\ufb00"`, `"\uffff"`, `"%_'"`,
		`"` + longText + `"`, `"` + longText + `a"`, `"` + longText + `😀"`, `"` + longText + `b"`}, []string{`1`, `["a"]`}},
	"i": {"int", []string{`0`, `-1`, `1`, `"1"`, `1.0`, `10`, `9`, `-10`, `9223372036854775807`, `"-9223372036854775808"`, `"1e2"`},
		[]string{`1.5`, `"007"`, `9223372036854775808`, `"x"`, `true`}},
	"d": {"decimal", []string{`0`, `0.00`, `-0.1`, `-0.11`, `-1`, `1.10`, `"1.1"`, `1.11`, `100`, `"1e2"`, `0.001`, `-1e900`, `1e-900`,
		"0." + strings.Repeat("3", 990), "0." + strings.Repeat("3", 989) + "4", "-0." + strings.Repeat("3", 990)}, []string{`"1e9999"`, `"-00.5"`, `"1,5"`}},
	"f":   {"float", []string{`0`, `-0.5`, `0.1`, `0.10000000000000000001`, `0.3`, `0.30000000000000004`, `1e300`, `-1e-300`, `1e-400`, `5e-324`}, []string{`"2.5"`, `1e400`}},
	"b":   {"bool", []string{`true`, `false`}, []string{`"true"`, `0`}},
	"day": {"date", []string{`"0001-01-01"`, `"1969-12-31"`, `"2024-02-29"`, `"2026-01-01"`, `"9999-12-31"`}, []string{`"2026-02-30"`, `"2026-01-01T00:00:00Z"`}},
	"at": {"time", []string{`"2026-01-01T00:00:00Z"`, `"2026-01-01T09:00:00+09:00"`, `"2025-12-31T23:00:00-02:00"`, `"2026-01-01T00:00:00.000001Z"`,
		`"2026-01-01T00:00:00.0000019Z"`, `"1969-12-31T23:59:59.9999999Z"`, `"0001-01-01T00:00:00Z"`, `"9999-12-31T23:59:59+23:59"`}, []string{`"2026-01-01"`, `"0001-01-01T00:00:00+01:00"`}},
	"raw": {"bytes", []string{`""`, `"AA=="`, `"AAA="`, `"/w=="`, `"//8="`, `"QQ=="`, `"+w=="`}, []string{`"QQ"`}},
	"e":   {"enum(open, Shipped, \"😀\")", []string{`"open"`, `"Shipped"`, `"😀"`}, []string{`"gone"`, `"` + longText + `"`}},
	"r":   {"ref(Shop)", []string{`"Shop/1"`, `"Shop/10"`, `"Shop/é"`, `"Shop/B"`}, []string{`"nothing"`}},
}

var sampleFields = slices.Sorted(maps.Keys(samples))

func everyTypeSchema(t *testing.T) *schema.Schema {
	source := "Shop\n  Item\n    o\n      n: int\n    sorted(b, at desc) in Shop\n    sorted(e desc, s, d desc)\n    sorted(o.n desc) in Shop\n    unique(i, day) in Shop\n"
	for i, field := range sampleFields {
		source += fmt.Sprintf("    %s: %s\n    sorted(%s %s)\n", field, samples[field].typ, field, []string{"asc", "desc"}[i%2])
	}
	return testenv.Schema(t, source)
}

func oneOf[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func randomItem(random *rand.Rand, fits bool) ledger.Op {
	doc := map[string]json.RawMessage{"o": fmt.Appendf(nil, `{"n":%d}`, random.IntN(5))}
	for _, field := range sampleFields {
		switch n := random.IntN(10); {
		case n == 0:
		case n == 1:
			doc[field] = []byte("null")
		case n == 2 && !fits:
			doc[field] = []byte(oneOf(random, samples[field].misfit))
		default:
			doc[field] = []byte(oneOf(random, samples[field].fit))
		}
	}
	if fits {
		delete(doc, "day") // so that no unique value repeats
	}
	text, _ := json.Marshal(doc)
	id := oneOf(random, []string{"", "a", "A", "😀", "\ufb00", "a-", strings.Repeat("k", 950)}) + fmt.Sprint(random.IntN(5))
	return ledger.Op{Op: ledger.Put, Key: ledger.NewKey("Shop", oneOf(random, []string{"1", "10"})).Child("Item", id), Doc: text}
}

func sampleText(random *rand.Rand, field string) string {
	if field == "o.n" {
		return fmt.Sprint(random.IntN(5))
	}
	text := oneOf(random, samples[field].fit)
	_ = json.Unmarshal([]byte(text), &text) // a number or a boolean stays as it is
	return text
}

// randomSearch is one that x serves.
func randomSearch(random *rand.Rand, x *schema.Index) (o ledger.FindOptions) {
	o.Under, o.Limit = oneOf(random, []ledger.Key{"", "Shop"}), 4+random.IntN(30)
	if x.In != nil {
		o.Under = oneOf(random, []ledger.Key{"Shop/1", "Shop/10/Item"})
	}
	fixed, backward := random.IntN(len(x.Terms)+1)*random.IntN(2), random.IntN(2) == 0
	for i, term := range x.Terms {
		if i < fixed {
			search.Set(&o, "where."+term.Name, sampleText(random, term.Name))
		} else if o.Sort = append(o.Sort, term.Name); term.Descending != backward {
			o.Sort[len(o.Sort)-1] = "-" + term.Name
		}
		for _, test := range search.Tests[1:] {
			text := sampleText(random, term.Name)
			if test == search.Prefix {
				text = string([]rune(text)[:random.IntN(len([]rune(text))+1)])
			}
			if i == fixed && random.IntN(5) == 0 && (test != search.Prefix || search.BoundType(term.Type()) == schema.String) {
				search.Set(&o, string(test)+"."+term.Name, text)
			}
		}
	}
	return o
}

func awaitIndexes(t *testing.T, f *front.Front) (broken []ledger.IndexStatus) {
	t.Helper()
	testenv.Eventually(t, "the indexes are built", func() bool {
		var err error
		broken, err = f.Indexes(t.Context())
		return err == nil && !slices.ContainsFunc(broken, func(x ledger.IndexStatus) bool { return x.State == ledger.IndexBuilding })
	})
	return broken
}

func TestTheFrontAndTheWarehouseGiveTheSamePages(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		// A locale in which a sorts before B, where the server has ICU.
		db, options := testenv.Postgres(t), ""
		if db.Rows(`SELECT current_setting('server_version_num')::int >= 150000 AND EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i')`) == "true" {
			options = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'"
		}
		f, random, s := openFront(t, location), rand.New(rand.NewPCG(17, 1)), everyTypeSchema(t)
		r, _ := join(t, f, testenv.Postgres(t, options).URL)
		for i := range 130 {
			if i == 70 {
				_, err := f.ApplySchema(t.Context(), s, ledger.Origin{})
				testenv.Check(t, err)
			}
			tx := ledger.Transaction{Ops: []ledger.Op{randomItem(random, i >= 70)}}
			if i%10 == 0 {
				tx.Ops = append(tx.Ops, ledger.Op{Op: ledger.Delete, Key: tx.Ops[0].Key, Rev: ledger.AnyLive()})
			}
			_, err := f.Commit(t.Context(), tx)
			testenv.Check(t, err)
		}
		awaitIndexes(t, f)
		testenv.Check(t, errors.Join(r.Drain(t.Context()), r.Backfill(t.Context())))

		searches, found := 400, 0
		if !f.Port().Alone() {
			searches = 60 // the emulator reads its whole kind for each page
		}
		for range searches {
			options := randomSearch(random, oneOf(random, s.Indexes()))
			seen := map[ledger.Key]bool{}
			for more := true; more; more = options.After != "" {
				fromFront, err := f.Find(t.Context(), "Item", options)
				testenv.Check(t, err)
				fromWarehouse, err := r.Find(t.Context(), "Item", options, nil)
				testenv.Check(t, err)
				if fromFront.Source != ledger.FromFront || fromWarehouse.Source != ledger.FromWarehouse {
					t.Fatalf("%.200s came from the %s and the %s", search.Spell("Item", options), fromFront.Source, fromWarehouse.Source)
				}
				if fromFront.Source = fromWarehouse.Source; asJSON(t, fromFront) != asJSON(t, fromWarehouse) {
					t.Fatalf("%.300s under %q:\nfront     %.12q\nwarehouse %.12q", search.Spell("Item", options), options.Under, idsOf(fromFront), idsOf(fromWarehouse))
				}
				for _, record := range fromFront.Records {
					if found++; seen[record.Key] {
						t.Fatalf("%.200s repeats %.40s", search.Spell("Item", options), record.Key)
					}
					seen[record.Key] = true
				}
				options.After = fromFront.Next
			}
		}
		if found < 10*searches {
			t.Errorf("%d searches found only %d records", searches, found)
		}
		wantFaults(t, r, false, "")
	})
}

func asJSON(t *testing.T, page ledger.RecordPage) string {
	page.Records = append([]ledger.Record{}, page.Records...)
	text, err := json.Marshal(page)
	testenv.Check(t, err)
	return string(text)
}

func idsOf(page ledger.RecordPage) (ids []string) {
	for _, record := range page.Records {
		ids = append(ids, record.Key.ID())
	}
	return ids
}

func TestTheWarehouseAnswersWhatNoLineServes(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{"with a schema": "Item\n  v: json\n  n: int\n  tags: int[]\n  sorted(n)\n", "with none": ""} {
		f := openFront(t, t.TempDir())
		r, _ := join(t, f, testenv.Postgres(t).URL)
		if source != "" {
			_, err := f.ApplySchema(t.Context(), testenv.Schema(t, source), ledger.Origin{})
			testenv.Check(t, err)
		}
		for i, doc := range []string{`{"v":"b","n":1,"tags":[1,9]}`, `{"v":10,"n":1,"tags":[5]}`, `{"n":2}`, `{"v":9,"n":2}`, `{"v":"B","n":3}`, `{"v":true}`} {
			_, err := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: ledger.NewKey("Item", fmt.Sprint(i)), Doc: []byte(doc)}}})
			testenv.Check(t, err)
		}
		testenv.Check(t, errors.Join(r.Drain(t.Context()), r.Backfill(t.Context())))
		searches := map[string]string{"sort=v": "253140", "sort=-v": "041352", "sort=-n,v": "423105", "gte.n=2": "234", "gt.v=9&lt.v=11": "1", "prefix.v=B": "4", "gt.v=B": "0"}
		if source != "" {
			searches["gt.tags=2&lt.tags=8"] = "1"
		}
		for query, want := range searches {
			_, options, err := search.Parse(ledger.Span{Find: "Item?" + query})
			testenv.Check(t, err)
			options.Limit = 1
			var got string
			for item, err := range typed.Find[json.RawMessage](t.Context(), f, "Item", options) {
				testenv.Check(t, err)
				got += item.Key.ID()
			}
			if got != want {
				t.Errorf("%s, %s: got %s, want %s", name, query, got, want)
			}
		}
	}
}
