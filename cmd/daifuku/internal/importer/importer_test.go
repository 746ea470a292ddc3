package importer_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/importer"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const template = "Shop/1/Item/{item_id}"

type site struct {
	*front.Front
	t *testing.T
}

func newSite(t *testing.T) site { return newSiteWith(t, nil) }

func newSiteWith(t *testing.T, s *schema.Schema) site {
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Schema: s})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	return site{f, t}
}

// load returns what a user is told: each rejection, any error, and the summary.
func (s site) load(name, key string, content io.Reader, tunings ...func(*importer.Importer)) string {
	var said []string
	im := &importer.Importer{DB: s.Front, Schema: s.Schema(), Reject: func(bad importer.Rejection) error {
		said = append(said, bad.String())
		return nil
	}}
	for _, tune := range tunings {
		tune(im)
	}
	if key != "" {
		var err error
		im.Template, err = importer.ParseTemplate(key)
		testenv.Check(s.t, err)
	}
	if err := im.Import(s.t.Context(), importer.File{Name: name, Content: content}); err != nil {
		said = append(said, err.Error())
	}
	return strings.Join(append(said, im.Summary().String()), "\n")
}

func (s site) want(said string, fragments ...string) {
	s.t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(said, fragment) {
			s.t.Errorf("got:\n%s\nwant it to hold %q", said, fragment)
		}
	}
}

func (s site) items() (text string) {
	page, err := s.List(s.t.Context(), "Shop/1/Item", ledger.ListOptions{})
	testenv.Check(s.t, err)
	for _, r := range page.Records {
		text += fmt.Sprintf("%s@%d %s\n", r.Key.ID(), r.Rev, r.Doc)
	}
	return text
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const clean = "item_id,name,code\nb/1,\"大福, \"\"large\"\"\",007\na,=1+1,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testenv.Check(t, err)
	for name, content := range map[string]string{
		"clean.csv":      clean,
		"windows.CSV":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"mac.csv":        strings.ReplaceAll(clean, "\n", "\r"),
		"typed.csv":      "item_id, \"name\", code\nb/1, \"大福, \"\"large\"\"\", 007\na, =1+1, \n",
		"unicode.txt":    utf16,
		"titled.csv":     "Items for March\n,,\n\n" + clean + ",,\n\n",
		"semicolons.csv": "Item ID; name ;code;\nb/1;\"大福, \"\"large\"\"\";007;\n a ;=1+1;;",
		"tabs.tsv":       "ITEM_ID\tname\tcode\nb/1\t\"大福, \"\"large\"\"\"\t007\na\t=1+1\t\n",
		"bare.jsonl":     "\ufeff" + `{"item_id":"b/1","name":"大福, \"large\"","code":"007"}` + "\r\n\r\n" + `{"item_id":"a","name":"=1+1"}`,
	} {
		s := newSite(t)
		s.want(s.load(name, template, strings.NewReader(content)), "2 added, 0 updated, 0 unchanged, 0 rejected")
		if got, want := s.items(), `b/1@0 {"code":"007","name":"大福, \"large\""}`+"\n"+`a@0 {"name":"=1+1"}`+"\n"; got != want {
			t.Errorf("%s gave:\n%s", name, got)
		}
	}
}

func TestOneCarriageReturnEndsTheHeader(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.want(s.load("a.csv", template, strings.NewReader("item_id,name\r1,x")), "1 added")
}

func TestSecondRunWritesOnlyTheDifferences(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	line := func(id, doc string) string { return `{"key":"Shop/1/Item/` + id + `","doc":` + doc + "}\n" }
	s.load("a.jsonl", "", strings.NewReader(line("same", `{"a":100,"b":1}`)+line("changed", `{}`)+line("gone", `{}`)))
	_, err := s.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Delete, Key: "Shop/1/Item/gone", Rev: ledger.AnyLive()}}})
	testenv.Check(t, err)
	said := s.load("a.jsonl", "", strings.NewReader(line("new", `{}`)+line("same", `{"b":1,"a":1e2}`)+line("changed", `{"n":1}`)+line("gone", `{}`)))
	s.want(said, "a.jsonl:4: deleted", "1 added, 1 updated, 1 unchanged, 1 rejected")
	s.want(s.items(), "same@0 {\"a\":100,\"b\":1}\nchanged@1 {\"n\":1}\nnew@0 {}\n")
}

func TestBadRowsAreNamedAndTheRestGoOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.want(s.load("a.csv", template, strings.NewReader("item_id,name\n1,\"two\nlines\"\n,x\n2,x,y\n1,again\n3,\xff\n4,\"a\"b\"\n5,\x00\n6,Total\nTotal,\"1,234.50\"\n")),
		"a.csv:4: the key needs {item_id}", "a.csv:5: the row has 3 cells", "a.csv:6: the key Shop/1/Item/1 is also that of a.csv:2",
		`a.csv:7: the column "name" is not UTF-8`, "a.csv:8: the quotes of cell 2 could be text", "a.csv:9: invalid", "a.csv:11: this looks like a row of totals",
		"2 added, 0 updated, 0 unchanged, 7 rejected")
	s.want(s.load("a.jsonl", "", strings.NewReader("{\"key\":\"A/1\",\"doc\":{}\n{\"id\":1}\n{\"key\":\"A\",\"doc\":{}}\n{\"key\":\"A/2\",\"doc\":{}}")),
		"a.jsonl:1: not one JSON object", "a.jsonl:2: expected", "a.jsonl:3: invalid", "1 added, 0 updated, 0 unchanged, 3 rejected")
}

func TestRowOverTheLimitIsNamedAndTheFileGoesOn(t *testing.T) {
	t.Parallel()
	const limit = 8 << 20
	huge, lines := strings.Repeat("x", limit), strings.Repeat(strings.Repeat(`x"",`, 256)+"\n", limit/1024)
	for name, tt := range map[string]struct {
		content string
		want    []string
	}{
		"a.jsonl": {`{"item_id":1}` + "\n" + `{"a":"` + huge + "\"}\n{\n" + `{"item_id":2}` + "\n" + huge + "x",
			[]string{"a.jsonl:2: the row is over the limit", "a.jsonl:3: ", "a.jsonl:5: the row is over", "2 added, 0 updated, 0 unchanged, 3 rejected"}},
		"exact.jsonl": {`{"item_id":1}` + strings.Repeat(" ", limit-13) + "\r\n" + `{"item_id":2}`, []string{"2 added, 0 updated, 0 unchanged, 0 rejected"}},
		"plain.csv": {"item_id,a\n1,x\n\n3," + huge + huge + "\r\n,x\n4," + huge[1:] + "\n2,x\n,x",
			[]string{"plain.csv:4: the row is over the limit", "plain.csv:5: the key needs", "plain.csv:6: the row is over", "plain.csv:8: ", "2 added, 0 updated, 0 unchanged, 4 rejected"}},
		"quoted.csv": {"item_id,a\n1,x\n3,\"" + lines + lines + "9,inside\n\"\n,x\n2,x\n",
			[]string{"quoted.csv:3: the row is over the limit", "the lines up to 16388 ", "quoted.csv:16389: the key needs", "2 added, 0 updated, 0 unchanged, 2 rejected"}},
		"inches.csv":   {"item_id,a\n3,5\" " + huge + "\n1,x\n", []string{"inches.csv:2: the row is over", "1 added, 0 updated, 0 unchanged, 1 rejected"}},
		"unclosed.csv": {"item_id,a\n1,x\n3,\"" + huge + "\n2,x\n", []string{"unclosed.csv:3: ", "the lines up to 4 ", "1 added, 0 updated, 0 unchanged, 1 rejected"}},
	} {
		s := newSite(t)
		s.want(s.load(name, template, strings.NewReader(tt.content)), tt.want...)
	}
}

func TestUnusableFilesSayWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for want, tt := range map[string]struct{ key, content string }{
		"is empty":             {template, "\n"},
		"needs --key":          {"", "item_id\n1\n"},
		"has the column":       {template, "id,name\n1,x\n"},
		`two columns called`:   {template, "item_id,a,a\n1,2,3\n"},
		"line 2: ":             {template, "[\n{\"item_id\":1,}]"},
		"is an .xls workbook":  {template, "\xd0\xcf\x11\xe0\xa1\xb1"},
		"no sound .xlsx":       {template, "PK\x03\x04\x14\x00"},
		"bare carriage return": {template, "item_id,a\r1,2\r3,4\n"},
		"is not UTF-8 text":    {template, "i\x00t\x00"},
	} {
		s.want(s.load("data", tt.key, strings.NewReader(tt.content)), "data: ", want, "0 added")
	}
}

func TestManyRowsKeepTheirOrderInAGroup(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var file strings.Builder
	file.WriteString("shop,item_id\n")
	for n := range 9000 {
		fmt.Fprintf(&file, "%d,%d\n", n%3, n/3+1)
	}
	s.want(s.load("a.csv", "Shop/{shop}/Item/{item_id}", strings.NewReader(file.String())), "9000 added")
	tree, err := s.Tree(t.Context(), "Shop/2")
	testenv.Check(t, err)
	for _, record := range tree.Records {
		if fmt.Sprint(record.Seq) != record.Key.ID() || len(tree.Records) != 3000 {
			t.Fatalf("%s has the seq %d, of %d", record.Key, record.Seq, len(tree.Records))
		}
	}
}
