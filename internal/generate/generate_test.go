package generate_test

import (
	"bytes"
	"encoding/xml"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/generate"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const awkward = `User  # */ <script>
  名前: string(1..3)!
  type: enum(a, A, "", "on hold")
  "a:b": int(0..9)
  "<b>&(x)": json
  "-": bool as dash
  set_key: float
  Order
    user_key: ref(User)
    total: decimal! was sum
    on: date
    at: time
    photo: bytes
    code: string /^[a-z]+$/
    lines[1..2]
      tags: string[]
      size
        cm: int!
UserKey
  daifuku_kind: string
kind note
`

const roundTrip = `package main

import ("encoding/xml"; "fmt"; "github.com/daifuku-ledger/daifuku/ledger"; "github.com/daifuku-ledger/daifuku/typed"; "encoding/json")

func show[T any](key ledger.Key, doc string) T {
	item, err := typed.Decode[T](ledger.Record{Key: key, Doc: []byte(doc)})
	if err != nil { panic(err) }
	text, err := xml.Marshal(item.Value)
	if err != nil { panic(err) }
	var back T
	if err := xml.Unmarshal(text, &back); err != nil { panic(err) }
	again, _ := json.Marshal(back)
	again, _ = ledger.Canonical(again)
	fmt.Printf("%.5s %s\n", text, again)
	return item.Value
}

func main() {
	show[User](UserKey2("u"), USER)
	fmt.Println(show[Order](OrderKey(UserKey2("a/b"), "1"), ORDER).UserKey2)
	_, err := typed.Decode[Note](ledger.Record{Key: UserKey2("u"), Doc: []byte("{}")})
	fmt.Println(err)
}
`

func TestGoTypesCompileAndCarryDocumentsThroughJSONAndXML(t *testing.T) {
	source, err := generate.Go(testenv.Schema(t, awkward), "main")
	testenv.Check(t, err)
	if formatted, err := format.Source(source); err != nil || !bytes.Equal(formatted, source) {
		t.Errorf("not gofmt-clean: %v", err)
	}
	const (
		user  = `{"-":false,"<b>&(x)":[null,1.10],"a:b":"0","set_key":0.5,"type":"on hold","名前":"大\u0001"}`
		order = `{"at":"2026-01-01T00:00:00.5+09:00","lines":[{"size":{"cm":9007199254740993},"tags":[]}],"on":"2026-01-31","photo":"AAE=","total":1.10,"user_key":"User/u"}`
	)
	dir := t.TempDir()
	model, main := filepath.Join(dir, "model.go"), filepath.Join(dir, "main.go")
	testenv.Check(t, os.WriteFile(model, source, 0o600))
	testenv.Check(t, os.WriteFile(main, []byte(strings.NewReplacer("USER", "`"+user+"`", "ORDER", "`"+strings.Replace(order, "total", "sum", 1)+"`").Replace(roundTrip)), 0o600))
	want := "<doc> " + strings.Replace(user, `"0"`, "0", 1) + "\n<doc> " + order + "\nUser/a%2Fb\ninvalid: User/u is of the kind User, and main.Note is for the kind note\n"
	if got := testenv.Run(t, exec.Command("go", "run", model, main)); got.Stdout != want {
		t.Errorf("got %+v, want %s", got, want)
	}
	if _, err := generate.Go(testenv.Schema(t, "A\n  \"a,b\": int"), "main"); err == nil || !strings.Contains(err.Error(), ":2:3: encoding/json cannot name") {
		t.Errorf("got %v", err)
	}
}

func TestJSONSchemaAgreesWithValidation(t *testing.T) {
	s := testenv.Schema(t, awkward)
	for key, docs := range map[ledger.Key][]string{
		"User/1": {
			`{"名前":"大福"}`, `{}`, `{"名前":null}`, `{"名前":"四つの文字"}`, `{"名前":"x","more":1}`, `{"名前":"x","type":null,"<b>&(x)":[1]}`, `{"名前":"x","type":"b"}`,
			`{"名前":"x","a:b":"7"}`, `{"名前":"x","a:b":7.0}`, `{"名前":"x","a:b":10}`, `{"名前":"x","a:b":"x"}`, `{"名前":"x","-":0}`, `{"名前":"x","set_key":"1"}`,
		},
		"User/1/Order/1": {
			`{"total":"1.5"}`, `{"total":true}`, `{"total":1,"user_key":"User/a"}`, `{"total":1,"user_key":"User/a/Order/1"}`, `{"total":1,"on":"2026-02-30"}`,
			`{"total":1,"at":"2026-01-01"}`, `{"total":1,"code":"A"}`, `{"total":1,"lines":[]}`, `{"total":1,"lines":[{"tags":["a"],"size":{"cm":1}}]}`,
			`{"total":1,"lines":[{"tags":[null]}]}`, `{"total":1,"lines":[{"size":{}}]}`, `{"total":1,"lines":[null]}`,
		},
	} {
		whole, err := generate.JSONSchema(s, nil)
		testenv.Check(t, err)
		validate := testenv.JSONSchema(t, string(whole))
		for _, text := range docs {
			doc, err := ledger.Canonical([]byte(text))
			testenv.Check(t, err)
			if ours, err := s.Violations(key, doc), validate("#/$defs/"+key.Kind(), string(doc)); (ours == nil) != (err == nil) {
				t.Errorf("%s: we say %v, and JSON Schema %v", text, ours, err)
			}
		}
	}
}

func TestMapsKeepNamesAsText(t *testing.T) {
	s := testenv.Schema(t, awkward)
	var svg struct {
		Labels []struct {
			Text string `xml:"text"`
		} `xml:"g"`
	}
	testenv.Check(t, xml.Unmarshal(generate.SVG(s, "a<b"), &svg))
	var labels []string
	for _, label := range svg.Labels[1:] { // the first group holds the lines
		labels = append(labels, strings.TrimSpace(label.Text))
	}
	if got := strings.Join(labels, " "); got != "a<b User 名前 type a:b <b>&(x) - set_key Order user_key total on at photo code lines tags size cm UserKey daifuku_kind note" {
		t.Errorf("the SVG shows %s", got)
	}
	node := regexp.MustCompile(`^ +n\d+[(\[]+"[^"<>&()\[\]]+"[)\]]+$`)
	lines := strings.Split(strings.TrimSpace(string(generate.Mermaid(s, "a<b"))), "\n")
	for _, line := range lines[1:] {
		if !node.MatchString(line) || len(lines) != len(labels)+1 {
			t.Errorf("of %d lines in Mermaid: %s", len(lines), line)
		}
	}
}
