package console_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/daifuku-ledger/daifuku/console"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const shopSchema = `
Customer
  name: string!
  email: string index
  Order
    status: enum(open, shipped, cancelled)
    note: string
    lines[]
      product: ref(Product)
      quantity: int(1..)
# What the shop sells.
Product
  name: string
  price: decimal(0..)
  stock: int
`

// site is a server with a console, as daifuku serve wires it.
type site struct {
	t *testing.T
	*front.Front
	db *testenv.Database
	// link is the console's own way to the warehouse, if the setup has one.
	link *testenv.Proxy
	// operator may ask for changes and approve them, if the setup has serverLogin.
	operator   *testenv.Database
	replicator *replicator.Replicator
	url        string
}

type setup struct {
	store       string
	tokens      httpapi.Tokens
	access      *httpapi.Access
	schema      string
	noWarehouse bool
	// breakable puts a link before the warehouse, and serverLogin has the console use the replicator's role.
	breakable, serverLogin bool
}

func newSite(t *testing.T, with setup) *site {
	t.Helper()
	quiet := slog.New(slog.DiscardHandler)
	options := front.Options{Logger: quiet}
	if with.schema != "" {
		options.Schema = testenv.Schema(t, with.schema)
	}
	f, err := front.Open(t.Context(), cmp.Or(with.store, t.TempDir()), options)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	s, pages := &site{t: t, Front: f}, console.Options{Tokens: with.tokens, Logger: quiet}
	if !with.noWarehouse {
		open := func(url string) *warehouse.Warehouse {
			w, err := warehouse.Open(url)
			testenv.Check(t, err)
			t.Cleanup(func() { _ = w.Close() })
			return w
		}
		s.db = testenv.Postgres(t)
		pages.Warehouse = open(s.db.URL)
		s.replicator = replicator.New(f, pages.Warehouse, replicator.Options{Schema: options.Schema, Logger: quiet, WebhookHosts: "hooks.example"})
		testenv.Check(t, s.replicator.Prepare(t.Context()))
		if with.breakable {
			s.link = testenv.NewProxy(t, s.db.URL)
			pages.Warehouse = open(s.link.URL)
		} else if with.serverLogin {
			admin, _ := s.db.AsNewUser("SUPERUSER")
			prefix := "r" + strings.ToLower(rand.Text())
			testenv.Check(t, open(admin.URL).CreateRoles(t.Context(), prefix))
			login, _ := s.db.AsNewUser("IN ROLE " + prefix + "_replicator")
			s.operator, _ = s.db.AsNewUser("IN ROLE " + prefix + "_operator, " + prefix + "_approver")
			pages.Warehouse = open(login.URL)
		}
	}
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{Tokens: with.tokens, Access: with.access, Console: console.New(t.Context(), f, pages), Logger: quiet}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// settle ships everything, and runs all queued work.
func (s *site) settle() {
	s.t.Helper()
	testenv.Check(s.t, cmp.Or(s.replicator.Drain(s.t.Context()), s.replicator.Finish(s.t.Context())))
}

func (s *site) exec(statement string) {
	s.t.Helper()
	_, err := s.db.Exec(statement)
	testenv.Check(s.t, err)
}

// write commits a transaction that is spelled as over HTTP.
func (s *site) write(actor, reason, body string) {
	s.t.Helper()
	tx := ledger.Transaction{Origin: ledger.Origin{Actor: actor, Reason: reason}}
	testenv.Check(s.t, json.Unmarshal([]byte(body), &tx))
	_, err := s.Commit(s.t.Context(), tx)
	testenv.Check(s.t, err)
}

func op(kind string, key ledger.Key, doc string) string {
	spelled := fmt.Sprintf(`{"op":%q,"key":%s`, kind, canon.Quote(string(key)))
	if kind != "add" {
		spelled += `,"rev":"*"`
	}
	if doc != "" {
		spelled += `,"doc":` + doc
	}
	return spelled + "}"
}

func ops(each ...string) string { return `{"ops":[` + strings.Join(each, ",") + `]}` }

const order = "Customer/tea-house/Order/1001"

// trade leaves an order with some history, a chain that was compensated, one that is stuck, and a job with a conflict.
func (s *site) trade() {
	for i, name := range []string{"Red bean", "Strawberry", "Matcha"} {
		s.write("catalogue", "new season", ops(op("add", ledger.NewKey("Product", fmt.Sprint("p", i+1)), fmt.Sprintf(`{"name":%q,"price":2.40,"stock":%d}`, name, 40-20*i))))
	}
	s.write("web-shop", "sign-up", ops(op("add", "Customer/tea-house", `{"name":"The tea house"}`)))
	s.write("web-shop", "checkout", ops(op("add", order, `{"status":"open","lines":[{"product":"Product/p1","quantity":20}]}`)))
	s.write("support-desk", "ten more, by phone", ops(op("patch", order, `{"lines":[{"product":"Product/p1","quantity":30}],"note":"side door"}`)))
	s.write("dispatch", "on the morning van", ops(op("patch", order, `{"status":"shipped"}`)))
	take := func(product string) string {
		return fmt.Sprintf(`{"ops":[{"op":"increment","key":%q,"field":"stock","by":-5,"min":0}],"compensate":[{"op":"increment","key":%[1]q,"field":"stock","by":5}]}`, product)
	}
	s.write("web-shop", "checkout", `{"CorrelationID":"order-1002","ops":[`+op("add", "Customer/tea-house/Order/1002", `{"status":"open"}`)+
		`],"compensate":[`+op("patch", "Customer/tea-house/Order/1002", `{"status":"cancelled"}`)+`],"then":[`+take("Product/p1")+","+take("Product/p2")+","+take("Product/p3")+`]}`)
	s.write("web-shop", "checkout", `{"ops":[`+op("add", "Customer/kiosk/Order/1003", `{"status":"open"}`)+
		`],"compensate":[`+op("delete", "Customer/kiosk/Order/9", "")+`],"then":[`+take("Product/p3")+`]}`)
	s.settle()
	s.exec(`SET LOCAL daifuku.reason = 'winter prices'; UPDATE ops.product SET price = price + 0.20`)
	s.write("catalogue", "renamed", ops(op("patch", "Product/p2", `{"name":"Ichigo"}`)))
	s.settle()
}

type page struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// do takes a request such as "GET /", and headers such as "Origin: x". It follows no redirect.
func (s *site) do(request string, form url.Values, headers ...string) page {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(form.Encode()))
	testenv.Check(s.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = r.Header.Get("Host")
	reply, err := http.DefaultTransport.RoundTrip(r)
	testenv.Check(s.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	testenv.Check(s.t, err)
	return page{s.t, request, reply.StatusCode, reply.Header, string(body)}
}

func (s *site) get(path string, headers ...string) page {
	s.t.Helper()
	return s.do("GET "+path, nil, headers...)
}

// await is get for what a page leaves out when the warehouse takes over a second, as it may on a busy machine.
func (s *site) await(path, fragment string, headers ...string) (p page) {
	s.t.Helper()
	testenv.Eventually(s.t, path+" shows "+fragment, func() bool {
		p = s.get(path, headers...)
		return strings.Contains(p.text(), fragment)
	})
	return p
}

func browse(path ledger.Key) string { return "/console/browse?path=" + url.QueryEscape(string(path)) }

func (p page) nodes() iter.Seq[*html.Node] {
	root, err := html.Parse(strings.NewReader(p.body))
	testenv.Check(p.t, err)
	return root.Descendants()
}

// text is what a person would read, with one space between the pieces.
func (p page) text() string {
	var words []string
	for n := range p.nodes() {
		if n.Type == html.TextNode {
			words = append(words, strings.Fields(n.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// shows checks the status, and that the text has these fragments in this order.
func (p page) shows(status int, fragments ...string) page {
	p.t.Helper()
	rest := p.text()
	for _, fragment := range append(fragments, "") {
		var found bool
		if _, rest, found = strings.Cut(rest, fragment); !found || p.status != status {
			p.t.Fatalf("%s: got %d, want %d with %q in its place:\n%.3000s", p.request, p.status, status, fragment, p.text())
		}
	}
	return p
}

func (p page) lacks(fragments ...string) page {
	p.t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(p.body, fragment) {
			p.t.Errorf("%s has %q:\n%.3000s", p.request, fragment, p.text())
		}
	}
	return p
}

// attribute returns a value of the first element whose attribute name has the value is, or "".
func (p page) attribute(wanted, name, is string) string {
	for n := range p.nodes() {
		if values := attributes(n); values[name] == is {
			return values[wanted]
		}
	}
	return ""
}

func attributes(n *html.Node) map[string]string {
	values := map[string]string{}
	for _, a := range n.Attr {
		values[a.Key] = a.Val
	}
	return values
}

// link returns the address of the first link that has a text.
func (p page) link(text string) string {
	p.t.Helper()
	for n := range p.nodes() {
		if n.Data == "a" && n.FirstChild != nil && n.FirstChild.Data == text {
			return attributes(n)["href"]
		}
	}
	p.t.Fatalf("%s has no link %q:\n%.3000s", p.request, text, p.text())
	return ""
}

func (p page) next() string { return p.attribute("href", "rel", "next") }

// submit sends a confirmation's form, with a reason unless it has one.
func (s *site) submit(confirmation page, form url.Values, headers ...string) page {
	s.t.Helper()
	form.Set("reason", cmp.Or(form.Get("reason"), "a test"))
	for _, name := range []string{"match", "once"} {
		form.Set(name, confirmation.attribute("value", "name", name))
	}
	return s.do("POST "+confirmation.attribute("action", "class", "stack"), form, headers...)
}

// fields returns what a browser would send of the edit form, as it was drawn.
func (p page) fields() url.Values {
	form := url.Values{}
	for n := range p.nodes() {
		has := attributes(n)
		switch name, value := has["name"], has["value"]; n.Data {
		case "input":
			form.Add(name, value)
		case "textarea":
			form.Add(name, strings.ReplaceAll(cmp.Or(n.FirstChild, new(html.Node)).Data, "\n", "\r\n"))
		case "option":
			if _, selected := has["selected"]; selected {
				form.Add(attributes(n.Parent)["name"], value)
			}
		}
	}
	return form
}

// press sends the edit form by a button such as "save" or "add=doc.lines", after typing values into the inputs that names before them give.
func (s *site) press(p page, button string, typed ...string) page {
	s.t.Helper()
	form := p.fields()
	for pair := range slices.Chunk(typed, 2) {
		if !form.Has(pair[0]) {
			s.t.Fatalf("the form has no input %s:\n%s", pair[0], p.text())
		}
		form.Set(pair[0], pair[1])
	}
	name, value, _ := strings.Cut(button, "=")
	form.Set(name, value)
	return s.do("POST "+p.attribute("action", "id", "edit"), form)
}

func (s *site) wantDoc(key ledger.Key, want string) {
	s.t.Helper()
	if got, err := s.Get(s.t.Context(), key, ledger.GetOptions{}); err != nil || string(got.Doc) != want {
		s.t.Fatalf("%s is %s, %v; want %s", key, got.Doc, err, want)
	}
}
