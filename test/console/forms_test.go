package console_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const deskSchema = `
Customer
  name: string(1..80)!
  email: string personal
  joined: date
  seen: time
  credit: decimal scale(2)
  vip: bool
  terms: string was notes
  extra: json
  tags: string[]
  address personal
    city: string
  contacts[]
    role: string
    phone: string /^[0-9-]+$/ personal
  unique(email nocase)
  Order
    number: int serial(1001)
    product: ref(Product)
    status: enum(open, shipped) = open
    frozen(product) unless status = open
Product
  name: string index
`

func edit(path string) string { return "/console/edit?path=" + path }

func (s *site) applySchema(source string) {
	s.t.Helper()
	_, err := s.ApplySchema(s.t.Context(), testenv.Schema(s.t, source), ledger.Origin{})
	testenv.Check(s.t, err)
}

func TestAFormChangesOnlyWhatWasTyped(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, store string) {
		s := newSite(t, setup{store: store, noWarehouse: true})
		// It is from before the schema: with values that do not fit, a former name, and fields that no control shows.
		const odd = `"contacts":[{"fax":1,"phone":"1","role":"a"},{"phone":"2","role":"b"}],"credit":"9007199254740993.10","email":"","extra":{"n":1.10},"joined":"soon",`
		s.write("", "", ops(op("add", "Customer/c1", `{`+odd+`"name":"Tea","notes":"\nfirst\r\nsecond","old":true,"seen":null,"tags":"x","vip":"maybe"}`)))
		s.applySchema(deskSchema)
		form := s.get(edit("Customer/c1")).shows(200)
		s.press(form, "save", "reason", "none").shows(400, "No field has changed")
		s.press(form, "save", "doc.name", "Tea house", "reason", "renamed").shows(303)
		const rest = `"name":"Tea house","old":true,"seen":null,"tags":"x","terms":"\nfirst\r\nsecond","vip":"maybe"}`
		s.wantDoc("Customer/c1", `{`+odd+rest)

		// An item takes its hidden fields along, and an item that is left empty is none.
		form = s.press(s.press(s.get(edit("Customer/c1")), "remove=doc.contacts[0]", "doc.contacts[1].role", "buyer"), "add=doc.contacts")
		form = s.press(s.press(form, "add=doc.contacts", "doc.contacts[1].phone", "3"), "personal=show").shows(200)
		if got := form.fields().Get("doc.contacts[0].phone"); got != "2" {
			t.Errorf("the phone that was asked for is %q", got)
		}
		s.press(form, "save", "doc.credit", " 12.50 ", "doc.joined", "2026/1/31", "doc.seen", "2026-01-31 09:00 +09:00", "doc.vip", "true", "doc.terms", "",
			"doc.tags", `["x"]`, "doc.extra", "[1, 2.0]", "doc.address.city", "Nara", "reason", "tidied").shows(303)
		s.wantDoc("Customer/c1", `{"address":{"city":"Nara"},"contacts":[{"phone":"2","role":"buyer"},{"phone":"3"}],"credit":12.50,"email":"","extra":[1,2.0],`+
			`"joined":"2026-01-31","name":"Tea house","old":true,"seen":"2026-01-31T09:00:00+09:00","tags":["x"],"vip":true}`)
	})
}

func TestEachRefusalStandsBesideItsField(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: deskSchema, noWarehouse: true})
	s.write("", "", ops(op("add", "Customer/c1", `{"name":"Tea","email":"tea@shop.example"}`), op("add", "Customer/c1/Order/1", `{"status":"shipped"}`)))
	form := s.press(s.get(edit("Customer")), "add=doc.contacts", "id", "c1", "reason", "new")
	s.press(form, "save", "doc.extra", "{oops").shows(422, "Nothing was saved", "extra json {oops extra is not JSON")
	form = s.press(form, "save", "id", "c2", "doc.credit", "1.005", "doc.contacts[0].phone", "none").shows(422,
		"name string(1..80)! name is required", "credit must have at most 2", "contacts 1", "phone must match")
	form = s.press(form, "save", "doc.name", "Mill", "doc.credit", "", "doc.contacts[0].phone", "1", "doc.email", "TEA@shop.example").shows(422, "email is taken", "joined")
	form = s.press(form, "save", "doc.email", "", "id", "c1").shows(422, "Id", "Customer/c1 already exists", "name")
	form = s.press(form, "save", "id", "", "reason", " ").shows(400, "Give a reason")
	for range 2 { // a double click
		s.get(s.press(form, "save", "reason", "new").shows(303).header.Get("Location")).shows(200, "Mill")
	}
	s.press(form, "save", "doc.name", "Another", "reason", "new").shows(409, "has added a record already")
	if page, err := s.List(t.Context(), "Customer", ledger.ListOptions{}); err != nil || len(page.Records) != 2 {
		t.Errorf("got %+v, %v", page, err)
	}
	s.press(s.get(edit("Customer/c1/Order/1")).shows(200, "number", "1001"), "save", "doc.product", "p1", "reason", "late").shows(422, "product cannot change")
	s.get(edit("Order")).shows(400, "must look like Customer/ID/Order/ID")
}

func TestAStaleFormNeverWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: deskSchema, noWarehouse: true})
	s.write("", "", ops(op("add", "Customer/c1", `{"name":"Tea","email":"tea@shop.example","tags":["a"]}`)))
	form, deletion := s.get(edit("Customer/c1")+"&personal=show"), s.get("/console/delete?path=Customer/c1")
	s.write("sales", "upgraded", ops(op("patch", "Customer/c1", `{"name":"Theirs","vip":true}`)))
	s.submit(deletion, url.Values{}).shows(412, "changed meanwhile", "by sales")
	form = s.press(form, "save", "doc.name", "Mine", "doc.tags[0]", "b", "reason", "mine").shows(412,
		"Nothing was saved", "patch rev 1 by sales", "upgraded", "name was changed by somebody else", "You had typed Mine")
	s.wantDoc("Customer/c1", `{"email":"tea@shop.example","name":"Theirs","tags":["a"],"vip":true}`)

	// Nor does it bring back what has been erased.
	_, err := s.Erase(t.Context(), "Customer/c1", ledger.EraseOptions{Personal: true})
	testenv.Check(t, err)
	form = s.press(form, "save").shows(412, "redact").lacks("tea@shop")
	s.press(form, "save").shows(303)
	s.wantDoc("Customer/c1", `{"name":"Theirs","tags":["b"],"vip":true}`)

	form = s.get(edit("Customer/c1"))
	s.submit(s.get("/console/delete?path=Customer/c1"), url.Values{"actor": {"desk"}}).shows(303)
	if kept := s.press(form, "save", "doc.name", "Late", "reason", "late").shows(412, "delete rev 3 by desk").fields().Get("doc.name"); kept != "Late" {
		t.Errorf("the form has %q", kept)
	}
	s.get(browse("Customer/c1")).shows(200, "deleted").lacks("Late")
}

func TestADocumentWithNoFormIsEditedAsJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{noWarehouse: true})
	s.press(s.get(edit("A")), "save", "id", "a/b", "doc", `{"n": 1.10}`, "reason", "new").shows(303)
	s.wantDoc("A/a%2Fb", `{"n":1.10}`)
	s.press(s.get(edit("A")), "save", "doc", "[]", "reason", "new").shows(400, "object")

	s.applySchema(deskSchema)
	tags := `"tags":["` + strings.Repeat(strings.Repeat("大", 30)+`","`, 9000) + `"]`
	s.write("", "", ops(op("add", "Customer/big", fmt.Sprintf(`{"email":"big@shop.example","name":"Big",%s}`, tags))))
	form := s.press(s.get(edit("Customer/big")).lacks("big@shop"), "personal=show")
	s.press(form, "save", "doc", strings.Replace(form.fields().Get("doc"), "Big", "Bigger", 1), "reason", "grown").shows(303)
	s.wantDoc("Customer/big", `{"email":"big@shop.example","name":"Bigger",`+tags+`}`)
}

func TestPersonalFieldsAreHiddenUntilAskedFor(t *testing.T) {
	t.Parallel()
	const secret = "7303"
	s := newSite(t, setup{schema: strings.Replace(deskSchema, "  vip:", "  \"旧 姓\": string personal\n  vip:", 1)})
	s.write("", "", ops(op("add", "Customer/c1", `{"name":"Tea","旧 姓":"x7303","email":"x7303","address":{"city":"x7303"},"contacts":[{"role":"buyer","phone":"0-7303"}]}`)))
	s.write("", "", ops(op("patch", "Customer/c1", `{"email":"y7303","旧 姓":null}`)))
	s.applySchema(deskSchema) // a field that has left the schema is still personal in history
	s.settle()
	s.exec(`SELECT daifuku.request_patch('Customer/c1', 1, '{"contacts":[{"phone":"x7303"}]}')`)
	s.settle()
	s.exec(`UPDATE daifuku.job_policy SET over_rows = 0`)
	s.exec(`UPDATE ops.customer SET email = 'z7303'`)
	paths := []string{
		browse("Customer"), browse("Customer/c1"), browse("Customer/c1") + "&rev=0", edit("Customer/c1"), "/console/json?path=Customer/c1&rev=0",
		"/console/undo?path=Customer/c1", "/console/delete?path=Customer/c1", "/console/undo?path=Customer/c1&match=0", "/console/audit?kind=Customer",
		"/console/download?format=csv", "/console/download?format=json", "/console/download?format=html",
		"/console/export?path=Customer&format=csv", "/console/export?path=Customer&format=jsonl&sort=name",
	}
	for job := range strings.Lines(s.db.Rows(`SELECT job FROM daifuku.jobs`)) {
		paths = append(paths, "/console/jobs/"+strings.TrimSpace(job)+"?")
	}
	// Times and ids have digits too.
	value := regexp.MustCompile(`(\b[xyz]|\b0-)` + secret + `\b`)
	for _, path := range paths {
		if hidden, shown := s.get(path), s.get(path+"&personal=show"); value.MatchString(hidden.body) || !value.MatchString(shown.body) {
			t.Errorf("%s shows\n%s\nand when asked\n%s", path, hidden.text(), shown.text())
		}
	}
	s.get(browse("Customer/c1")).shows(200, "Personal fields are hidden", "contacts[0].phone hidden", `contacts[0].role "buyer"`)
}
