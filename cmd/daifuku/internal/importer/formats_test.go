package importer_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/importer"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const things = `Shop
  Item
    id: int
    name: string
    count: int
    price: decimal
    since: date
    at: time
    maker: ref(Maker)
    kind: ref(Category)
    tags: string[]
    sizes: int[]
    photo: bytes
    more: json
Maker
Category
  id: int`

// trial is a file, and the documents that it gives or a part of what is said of it.
type trial struct {
	name, content string
	tune          func(*importer.Importer)
	// key is Shop/1/Item/{n} if it is empty.
	key        string
	want, said string
}

func tryAll(t *testing.T, source string, trials []trial) {
	t.Helper()
	for _, tt := range trials {
		s, tunings := newSite(t), []func(*importer.Importer){}
		if source != "" {
			s = newSiteWith(t, testenv.Schema(t, source))
		}
		if tt.tune != nil {
			tunings = append(tunings, tt.tune)
		}
		said := s.load(tt.name, cmp.Or(tt.key, "Shop/1/Item/{n}"), strings.NewReader(tt.content), tunings...)
		got := strings.TrimSpace(strings.ReplaceAll(s.items(), "@0 ", " "))
		if got != tt.want || !strings.Contains(said, tt.said) || tt.said == "" && strings.Contains(said, "\n") {
			t.Errorf("%s %.200q\nsaid: %.600s\ngave: %.600s\nwant: %s %s", tt.name, tt.content, said, got, tt.want, tt.said)
		}
	}
}

func quoting(style string) func(*importer.Importer) {
	return func(im *importer.Importer) { im.Quoting = style }
}

func nulls(texts ...string) func(*importer.Importer) {
	return func(im *importer.Importer) { im.Locale.Nulls = texts }
}

func TestQuotesAndBackslashes(t *testing.T) {
	t.Parallel()
	const fourRows, copied = "n\tname\n1\t\"Untitled\n2\tb\n3\tSingle 12\"\n4\t\"Odd\"\n", "n\tname\tnote\n1\ta\\nb\\tc\\\\d\t\\N\n2\t\"Odd\" tune\t\n\\.\n"
	const asTyped = `1 {"name":"\"Untitled"}` + "\n" + `2 {"name":"b"}` + "\n" + `3 {"name":"Single 12\""}` + "\n" + `4 {"name":"\"Odd\""}`
	tryAll(t, "", []trial{
		{name: "a.tsv", content: fourRows, want: asTyped},
		{name: "a.tsv", content: fourRows + "end\n", want: `4 {"name":"Odd"}`, said: "a.tsv:2: a quote seems to take in other rows; give --quoting none"},
		{name: "a.tsv", content: "n\tname\n1\t\"two\n\nlines\"\n2\t\"5\"\" nail\"\n", want: `1 {"name":"two\n\nlines"}` + "\n" + `2 {"name":"5\" nail"}`},
		{name: "a.tsv", content: "n\tname\n1\t\"a\nb\tc\"\n", tune: quoting(importer.DoubleQuotes), want: `1 {"name":"a\nb\tc"}`},
		{name: "a.csv", content: strings.ReplaceAll(fourRows, "\t", ","), tune: quoting(importer.NoQuoting), want: asTyped},

		{name: "a.csv", content: strings.ReplaceAll(fourRows, "\t", ","), want: `4 {"name":"Odd"}`, said: "a.csv:2: a quote seems to take in other rows"},
		{name: "a.csv", content: "n,name\n1,\"Main Street\nNara, Japan\"\n", want: `1 {"name":"Main Street\nNara, Japan"}`},

		{name: "a.txt", content: "n|name|note\n1|a\\nb|\\N\n", want: `1 {"name":"a\nb"}`},
		{name: "a.csv", content: "n,name,note\n1,\"a\\nb\",\\N\n", said: "give --quoting postgres"},
		{name: "a.txt", content: copied, want: `1 {"name":"a\nb\tc\\d"}` + "\n" + `2 {"name":"\"Odd\" tune","note":""}`},
		{name: "a.tsv", content: "n\tname\n1\tC:\\new\n", said: "line 2 could be as PostgreSQL's COPY writes it"},
		{name: "a.tsv", content: "n\tname\n1\t\"a\"\n2\t\\N\n", said: "give --quoting postgres"},
		{name: "a.tsv", content: "n\tname\n1\tC:\\new\n", tune: quoting(importer.NoQuoting), want: `1 {"name":"C:\\new"}`},
		{name: "a.tsv", content: "n\tname\n1\tC:\\new\n2\tC:\\Users\n", want: `1 {"name":"C:\\new"}` + "\n" + `2 {"name":"C:\\Users"}`},
		{name: "a.txt", content: "n|name\n1|a\\|b\\\\N\n", tune: quoting(importer.PostgresText), want: `1 {"name":"a|b\\N"}`},

		{name: "a.csv", content: "n,name,note\n1,12\" single,\"a, b\"\n2,\"Odd\" tune,x\n", want: `1 {"name":"12\" single","note":"a, b"}` + "\n" + `2 {"name":"\"Odd\" tune","note":"x"}`},
		{name: "a.csv", content: "n,name\n1,\"a 5\\\" nail\"\n", said: "give --quoting backslash"},
		{name: "a.csv", content: "n,name\n1,\"5\\\"\"\n2,\"6\\\"\"\n", said: "--quoting backslash"},
		{name: "a.csv", content: "n,name\n1,\"He said \"no\"\"\n", said: "could be text, or could enclose it"},
		{name: "a.csv", content: "n,name\n1,\"a 5\\\" nail, C:\\\\\"\n2,\"two\nlines\"\n3,\\N\n4,\"open\n", tune: quoting(importer.Backslashes),
			want: `1 {"name":"a 5\" nail, C:\\"}` + "\n" + `2 {"name":"two\nlines"}` + "\n3 {}", said: "a.csv:6: the file ends inside a cell"},

		{name: "a.csv", content: "n,name\n1,\"a\r\nb\nc\"\n", want: `1 {"name":"a\r\nb\nc"}`},
		{name: "a.csv", content: "n,name\r\n1,\"a\r\nb\"\r\n", want: `1 {"name":"a\nb"}`},
	})
}

func TestOneCellAtTheEndSettlesTheWholeFile(t *testing.T) {
	t.Parallel()
	pad := strings.Repeat("x", 100)
	for name, tt := range map[string]struct{ head, row, last, want string }{
		"mark.csv":   {"n,name,price\n", "%d,%s,1.250\n", `0,,"1.250,50"`, `"price":1250}`},
		"point.csv":  {"n,name,price\n", "%d,%s,1.250\n", `0,,7`, `"price":1.250}`},
		"order.csv":  {"n,name,since\n", "%d,%s,1/2/2026\n", "0,,13/2/2026", `"since":"2026-02-01"}`},
		"mark.jsonl": {"", `{"n":%d,"name":%q,"price":"1.250"}` + "\n", `{"n":0,"price":"2,5"}`, `"price":1250}`},
	} {
		var file strings.Builder
		for n := 1; n <= 3000; n++ {
			fmt.Fprintf(&file, tt.row, n, pad)
		}
		s := newSiteWith(t, testenv.Schema(t, things))
		s.want(s.load(name, "Shop/1/Item/{n}", strings.NewReader(tt.head+file.String()+tt.last)), "3001 added")
		if first, _, _ := strings.Cut(s.items(), "\n"); !strings.HasSuffix(first, tt.want) {
			t.Errorf("%s gave %s", name, first)
		}
	}
}

func TestValuesAsOtherProgramsWriteThem(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("America/New_York")
	testenv.Check(t, err)
	const byID = "Shop/1/Item/{id}"
	tryAll(t, things, []trial{
		{name: "a.csv", content: "n,count\n1,12.000\n2,1.250\n", said: `count is "12.000", which could mean 12.000 or 12000; give --decimal-mark`},
		{name: "a.csv", content: "n,count,price\n1,12.000,\"2,5\"\n2,1.250,\n", want: `1 {"count":12000,"price":2.5}` + "\n" + `2 {"count":1250}`},
		{name: "a.csv", content: "n,price\n1,1.200 €\n", said: "give --decimal-mark"},
		{name: "a.csv", content: "n,price\n1,\"1,200円\"\n2,\"1,300\"\n3,\"\\1,400\"\n", want: `1 {"price":1200}` + "\n" + `2 {"price":1300}` + "\n" + `3 {"price":1400}`},

		{name: "a.csv", key: byID, content: "id,kind_id\n1.0,3.0\n007,4\n", want: `1 {"id":1,"kind":"Category/3"}` + "\n" + `007 {"id":7,"kind":"Category/4"}`},
		{name: "a.csv", content: "n\n1.00\n", want: "1 {}"},
		{name: "a.jsonl", key: byID, content: `{"id":"1.0","kind":"3.0"}`, want: `1 {"id":1,"kind":"Category/3"}`},
		{name: "a.csv", content: "n,maker\n1,3.0\n", said: "could mean Maker/3 or Maker/3.0"},

		{name: "a.csv", content: "n,price\n1,#N/A\n", said: `if "#N/A" stands for no value, give --null='#N/A'`},
		{name: "a.csv", content: "n,since\n1,0000-00-00\n", said: "give --null='0000-00-00'"},
		{name: "a.csv", content: "n,name,count,price,since\n1,NA,\"NA\",-,0000-00-00\n2,\"NA\",,,\nNA,,,,\n", tune: nulls("NA", "-", "0000-00-00"),
			want: "1 {}\n" + `2 {"name":"NA"}`, said: "a.csv:4: the key needs {n}"},
		{name: "a.jsonl", content: `{"n":1,"price":"NA"}`, tune: nulls("NA"), want: "1 {}"},

		{name: "a.csv", content: "n,at\n1,0001-01-01 00:00:00\n", tune: func(im *importer.Importer) { im.Locale.Zone = zone }, want: `1 {"at":"0001-01-01T04:56:02Z"}`},
		{name: "a.csv", content: "n,tags,sizes,photo\n1,\"{a,\"\"b, c\"\"}\",\"{1,2}\",\\x00ff\n2,{},,\n",
			want: `1 {"photo":"AP8=","sizes":[1,2],"tags":["a","b, c"]}` + "\n" + `2 {"tags":[]}`},
		{name: "a.csv", content: "n,sizes\n1,\"{{1},{2}}\"\n", said: "as PostgreSQL writes one"},

		{name: "a.json", key: "Shop/1/Item/{_id}", content: `{"_id":{"$oid":"65a1f0c2e4b0a1b2c3d4e5f6"},"at":{"$date":{"$numberLong":"1500"}},"count":{"$numberLong":"9007199254740993"},` +
			`"maker":{"$oid":"ab"},"photo":{"$binary":{"base64":"AP8=","subType":"00"}},"price":{"$numberDecimal":"1.50"},` +
			`"more":[{"$date":"2026-01-31T09:00:00Z"},{"$binary":"AAECAwQFBgcICQoLDA0ODw==","$type":"04"},{"$numberDouble":"NaN"},{"$oid":"a","b":1},"{\"$oid\":1}"]}`,
			want: `65a1f0c2e4b0a1b2c3d4e5f6 {"at":"1970-01-01T00:00:01.5Z","count":9007199254740993,"maker":"Maker/ab",` +
				`"more":["2026-01-31T09:00:00Z","00010203-0405-0607-0809-0a0b0c0d0e0f","NaN",{"$oid":"a","b":1},"{\"$oid\":1}"],"photo":"AP8=","price":1.50}`},
	})
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	testenv.Check(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestJSONOnAnyLinesAndPackedFiles(t *testing.T) {
	t.Parallel()
	const two, byRow = `1 {"name":"a"}` + "\n" + `2 {"name":"b"}`, "Shop/1/Item/{_row}"
	const indented = "{\n  \"n\": 1,\n  \"name\": \"a\"\n}\n{\n  \"n\": 2,\n  \"name\": \"b\"\n}\n"
	table := gzipped(t, "n,name\n1,a\n2,b\n")
	tryAll(t, "", []trial{
		{name: "a.json", content: `[{"n":1,"name":"a"},{"n":2,"name":"b"}]`, want: two},
		{name: "-", content: indented, want: two},
		{name: "-", content: "{ \"n\": 1,\n  \"name\": \"a\" }\n{\"n\":2,\"name\":\"b\"}", want: two},
		{name: "a.json", content: "[\n{\"n\":1,\"name\":\"a\"},\n\n7,\n{\"n\":3,\"n\":4},\n{\"n\":2,\"name\":\"b\"}\n]", want: two, said: "a.json:4: invalid"},
		{name: "a.json", content: "[\n{\"n\":1,\"name\":\"a\"},\n{\"n\":2,\"name\":\"b\"}\n", want: two, said: "the rest of the file was not read"},
		{name: "a.json", content: `[{"n":1,"name":"` + strings.Repeat("x", 9<<20) + `"}]`, said: "over the limit of 8388608 bytes"},

		{name: "a.csv.gz", content: table, want: two},
		{name: "-", content: gzipped(t, indented), want: two},
		{name: "a.csv.gz", content: table[:len(table)-5], said: "damaged or cut short"},
		{name: "a.csv.gz", content: strings.Repeat(gzipped(t, strings.Repeat("\n", 1<<20)), 100), said: "which is the limit for its size"},

		{name: "a.csv", key: byRow, content: "name\na\n\nb\n", want: two},
		{name: "a.csv", key: byRow, content: "_row,name\n7,a\n", want: `7 {"name":"a"}`},
		{name: "a.json", key: byRow, content: `[{"name":"a"},{"name":"b"}]`, want: two},
		{name: "a.csv", key: byRow, content: "Items, March\nas of Monday;;\n\nname;note;\na;;\nb;x;\n", want: `1 {"name":"a"}` + "\n" + `2 {"name":"b","note":"x"}`},
		{name: "a.csv", content: "name\na\n", said: "If the rows have no id, {_row} numbers them"},
	})
}
