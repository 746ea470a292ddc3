package console_test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

type tab struct {
	*browsers.Tab
	*site
	// address is the site's, as the browser has it.
	address string
}

// newTab puts Firefox behind an HTTPS proxy, which gives the server another Host than the browser's.
func newTab(s *site, engine browsers.Engine) tab {
	b := tab{browsers.Start(s.t, engine, browsers.Options{}), s, s.url}
	if engine == browsers.Firefox {
		server, err := url.Parse(s.url)
		testenv.Check(s.t, err)
		quiet := log.New(io.Discard, "", 0)
		proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server); r.SetXForwarded() }})
		proxy.Config.ErrorLog = quiet
		proxy.StartTLS()
		s.t.Cleanup(proxy.Close)
		b.address = proxy.URL
	}
	return b
}

// inBrowsers runs a test, signed in as the admin "supervisor", in Chromium on the embedded store and in Firefox on Datastore.
func inBrowsers(t *testing.T, with setup, test func(*testing.T, tab)) {
	browsers.Each(t, func(t *testing.T, engine browsers.Engine) {
		with := with
		if with.tokens = (httpapi.Tokens{}); engine == browsers.Firefox {
			with.store = testenv.Datastore(t)
		}
		secret := grant(t, with.tokens, "supervisor", httpapi.Admin)
		b := newTab(newSite(t, with), engine)
		b.open("/console/schema")
		b.Screenshot("console-sign-in")
		b.tabTo("[name=token]")
		b.Type(secret + browsers.Enter)
		b.Shows("h1", "Schema")
		test(t, b)
	})
}

func (b tab) open(path string) { b.t.Helper(); b.Open(b.address + path) }

// tabTo presses Tab until the element has the focus.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 40 {
		if b.Eval(fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) == "true" {
			return
		}
		b.Type(browsers.Next)
	}
	b.t.Fatalf("the keyboard does not reach %s", selector)
}

// enter types into a field, and presses Enter.
func (b tab) enter(selector, text string) { b.t.Helper(); b.Fill(selector, text+browsers.Enter) }

func (b tab) lacks(selector string) {
	b.t.Helper()
	if b.Has(selector) {
		b.t.Fatalf("the page has %s: %s", selector, b.Eval("document.body.innerText"))
	}
}

func TestUndoByKeyboardAlone(t *testing.T) {
	inBrowsers(t, setup{schema: shopSchema}, func(t *testing.T, b tab) {
		b.trade()
		b.tabTo(".jump input")
		b.Type(order + " " + browsers.Enter)
		b.Shows("#document", "shipped")

		// Somebody else writes while the page is open.
		b.write("courier", "left next door", ops(op("patch", order, `{"note":"number 7"}`)))
		b.tabTo("#undo")
		b.Type(browsers.Enter)
		b.Shows("main", "It has changed meanwhile", "courier", "left next door", " UTC")
		b.lacks("main form")
		b.open(browse(order + " "))

		b.tabTo("#undo")
		b.Type(browsers.Enter)
		b.Shows(".timeline", "courier")
		b.Shows("#effect ins", "side door")
		b.tabTo("[name=reason]")
		b.Type("   " + browsers.Enter)
		b.Shows("[role=alert]", "Give a reason")
		b.enter("[name=reason]", "the wrong order")
		b.Shows(".timeline li", "the wrong order")
		b.Shows("#document", "side door")
		b.Screenshot("console-undone")
		if cookie := b.Eval("document.cookie"); cookie != "" {
			t.Errorf("a script can read the cookie %s", cookie)
		}
		b.tabTo(".me button")
		b.Type(browsers.Enter)
		b.Shows("h1", "Sign in")
	})
}

func TestOverviewIsLive(t *testing.T) {
	inBrowsers(t, setup{breakable: true}, func(_ *testing.T, b tab) {
		b.open("/")
		b.Shows("#concerns", "Nothing needs you")
		b.Eval("window.sameLoad = true")
		for i := range 17 {
			b.write("", "", ops(op("add", ledger.NewKey("A", fmt.Sprint(i)), `{}`)))
		}
		b.Shows("figure:nth-child(2) .now", "17")
		b.Await(`[document.querySelector("figure .line")].some((line) => line.getAttribute("d") && line.getBBox().y < 80)`)
		b.settle()
		b.Await(`document.querySelector("figure:nth-child(2) .now").textContent == "0"`)
		b.Shows(".latest", "A/16")

		// Neither the focus nor a selection keeps news away, and the focus stays where it can.
		b.Eval(`(document.querySelector(".latest a").focus(), getSelection().selectAllChildren(document.querySelector("#concerns")))`)
		b.write("", "", ops(op("add", "A/next", `{}`)))
		b.settle()
		b.Shows(".latest", "A/next")
		b.Await(`document.activeElement.textContent == "A/16"`)
		b.link.Set(testenv.Down)
		b.Shows("#concerns .bad", "The warehouse is unavailable")
		b.SetOffline(true)
		b.Shows("#stale", "not answering")
		b.SetOffline(false)
		b.Await(`document.querySelector("#stale").hidden && window.sameLoad`)

		// A frozen PostgreSQL gets the message of the short wait, and not that of a page which ran out of time.
		b.link.Set(testenv.Up)
		b.link.Set(testenv.Stalled)
		b.open("/console/audit")
		b.Shows("[role=alert]", "did not answer within 3 seconds")
		b.enter(".jump input", "A/16")
		b.Shows("h1", "live")
	})
}

func TestAnAuditorsPagesTellTheTruth(t *testing.T) {
	inBrowsers(t, setup{}, func(t *testing.T, b tab) {
		long := strings.Repeat("大福", 200)
		b.write("till", "", ops(op("add", "A/1", `{"terms":"`+long+` due in 30 days"}`)))
		b.write("帳場", "値引き", ops(op("patch", "A/1", `{"terms":"`+long+` due in 90 days"}`)))
		b.write("till", "", ops(op("patch", "A/1", `{"terms":"none"}`)))
		b.settle()
		b.open(browse("A/1"))
		b.Shows(".timeline li:nth-child(2) del", "due in 30 days")
		b.Shows(".timeline li:nth-child(2) ins", "due in 90 days")

		copied := b.Eval(`document.querySelector(".timeline li:nth-child(2) time").textContent`)
		b.enter("#at", copied)
		b.Shows("#document", "As it stood at "+copied, "rev 1")
		b.enter("#at", b.Eval(`document.querySelector("#at").placeholder`))
		b.Shows("#document", "As it stood at 2026-01-31 09:00:59.999999 UTC")
		b.enter("#at", "2020-01-31 09:00:30 +09:00")
		b.Shows("#document", "As it stood at 2020-01-31 00:00:30.999999 UTC")
		for _, period := range [][2]string{{copied, copied}, {copied, copied[:len("2026-01-31 09:00:00")]}} {
			b.open("/console/audit")
			b.Fill("[name=from]", period[0])
			b.enter("[name=to]", period[1])
			b.Await(`location.search.includes("to=")`)
			b.Shows("#changes li:last-child", "値引き")
		}
		b.Fill("[name=from]", "2026-02-02")
		b.enter("[name=to]", "2026-02-01")
		b.Shows("[role=alert]", "To is before from")

		download := func(format string) string {
			return b.Eval(`fetch(document.querySelector("a[href*='format=` + format + `']").href).then(async (reply) =>
				reply.headers.get("Content-Disposition") + new TextDecoder("utf-8", {ignoreBOM: true}).decode(await reply.arrayBuffer()))`)
		}
		b.open("/console/audit")
		if file := download("csv"); !strings.Contains(file, ".csv\"\ufeffat,actor") || !strings.Contains(file, "帳場,,値引き") || strings.Contains(strings.ToLower(file), "incomplete") {
			t.Errorf("a whole CSV is %.300q", file)
		}
		b.write("till", "", ops(op("patch", "A/1", `{"terms":"unshipped"}`)))
		for path, formats := range map[string][]string{"/console/audit": {"csv", "json", "html"}, browse("A") + "&sort=terms": {"csv", "jsonl"}} {
			b.open(path)
			b.Shows("#behind", "may be incomplete", "has yet to get 1 commit")
			for _, format := range formats {
				if file := download(format); !strings.Contains(file, "-incomplete."+format) || !strings.Contains(file, "has yet to get 1 commit") {
					t.Errorf("%s gives %.500q", path, file)
				}
			}
		}
		b.open("/console/audit?to=2020-01-01")
		b.lacks("#behind")
	})
}

func TestADaysWorkOnRecords(t *testing.T) {
	inBrowsers(t, setup{schema: deskSchema}, func(t *testing.T, b tab) {
		b.write("", "", ops(op("add", "Product/p1", `{"name":"Red bean"}`)))
		b.open("/console/browse")
		b.Click("a[href$='path=Customer']")
		b.Click("#add")
		b.Fill("#id", "c1")
		b.Fill("[name='doc.email']", "tea@shop.example")
		b.Fill("[name='doc.joined']", "2026-01-31")
		b.Click("[name=add][value='doc.contacts']")
		b.Await(`document.activeElement.name == "doc.contacts[0].role"`)
		b.Type("buyer")
		b.enter("[name=reason]", "by phone")
		b.Await(`document.activeElement.name == "doc.name"`)
		b.Shows("#wrong-doc\\.name", "name is required")
		b.Screenshot("console-violation")
		b.Type("The tea house" + browsers.Enter)
		b.Shows(".timeline", "supervisor", "by phone")
		b.wantDoc("Customer/c1", `{"contacts":[{"role":"buyer"}],"email":"tea@shop.example","joined":"2026-01-31","name":"The tea house"}`)

		b.Click("a[href$='path=Customer/c1/Order']")
		b.Click("#add")
		b.Fill("[name='doc.product']", "p1")
		b.Fill("[name='doc.status']", "shipped")
		b.enter("[name=reason]", "by phone")
		b.Click("#document a.key")
		b.Shows("h1", "p1")
		b.settle()
		b.Click("#referrers a")
		b.Shows("td", "Customer/c1/Order/", "shipped", "1001")

		b.enter(".jump input", "TEA@shop.example")
		b.Shows("#document", "The tea house", "hidden")
		if page := b.Eval("document.documentElement.outerHTML"); strings.Contains(page, "tea@shop") {
			t.Error("the page has a personal field")
		}
		b.Click("#veil a")
		b.Shows("#document", "tea@shop.example")

		b.Click("#change")
		b.Click("#edit .actions a")
		b.Click("#change")
		b.Fill("[name='doc.name']", "typed, and not saved")
		if b.Warnings() != 0 {
			t.Error("it warned with nothing to lose")
		}
		b.Click("#edit .actions a")
		b.Click("#delete")
		if b.Warnings() != 1 {
			t.Errorf("it warned %d times of unsaved typing", b.Warnings())
		}
		b.Shows("h1", "Delete this record?")
		b.enter("[name=reason]", "closed")
		b.Shows("h1", "deleted")
	})
}

func TestJobsAndFollowUpsAreSeenThrough(t *testing.T) {
	inBrowsers(t, setup{schema: shopSchema, serverLogin: true}, func(_ *testing.T, b tab) {
		b.trade()
		job := b.db.Rows(`SELECT job FROM daifuku.jobs`)
		for i := range 50 {
			b.exec(fmt.Sprintf(`SELECT daifuku.request_add('Product/n%d', '{}')`, i))
		}
		b.settle()
		b.open("/")
		b.Shows("#concerns", "A SQL job left rows as they were")
		b.open("/console/jobs")
		b.Click("[rel=next]")
		b.Click("a[href$='" + job + "']")
		b.enter("#undo [name=reason]", "too soon")
		b.Shows("#job", "It undoes job "+job[:8], "supervisor", "2 pending")
		b.settle()
		b.Shows("#job", "2 applied")
		b.enter(".jump input", job[:8])
		b.Shows("#job", "It was undone by job")
		b.lacks("#undo")
		b.open("/console/jobs?show=unapplied")
		b.Shows("td", "undone")
		b.open("/")
		b.Shows("#concerns", "Latest changes")
		b.lacks("a[href$='" + job + "']")

		b.exec(`UPDATE daifuku.job_policy SET over_rows = 0`)
		b.operator.Rows(`UPDATE ops.product SET name = 'Anko' WHERE _id = 'p1'`)
		b.Click("#concerns a[href^='/console/jobs/']")
		b.Shows("#changes", "Product/p1", "Red bean", "Anko")
		b.Screenshot("console-approval")
		b.Click("#approve button")
		b.Shows("#job", "Approved by supervisor")
		b.settle()
		b.db.Want("supervisor", `SELECT approved_by FROM daifuku.field_changes WHERE new_value = '"Anko"'`)

		b.write("", "", ops(op("add", "Customer/kiosk/Order/9", `{}`)))
		b.open("/console/background")
		b.Click("#followups a")
		b.Click("#retry button")
		b.Shows("#chain", "compensating")
		b.settle()
		b.Shows("#chain", "compensated")
	})
}

// check lists what is wrong with the page as it is drawn.
const check = `[
	document.documentElement.scrollWidth > innerWidth && "it scrolls sideways",
	document.querySelector("main img, main script, main [onerror]") && "text became markup",
	performance.getEntriesByType("resource").some((r) => !r.name.startsWith(location.origin)) && "it fetched from elsewhere",
	[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].some((e) => !e.labels.length && !e.ariaLabel) && "a field has no label",
	document.querySelectorAll("h1").length != 1 && "it needs one heading",
	globalThis.ReportingObserver && new Promise((resolve) => {
		const observer = new ReportingObserver(() => {}, {types: ["csp-violation"], buffered: true});
		observer.observe();
		resolve(observer.takeRecords().length && "it breaks its own policy");
	}),
].reduce(async (all, next) => [...await all, await next], []).then((faults) => faults.filter(Boolean))`

func TestEveryPageInEveryLook(t *testing.T) {
	inBrowsers(t, setup{schema: shopSchema}, func(t *testing.T, b tab) {
		b.trade()
		hostile := `"'><img src=x onerror=alert(1)></title></svg></textarea><script>alert(1)</script>{{.}}` + "\u202e" + strings.Repeat("大w", 60)
		key, quoted := ledger.NewKey("Product", hostile), string(canon.Quote(hostile))
		b.write(hostile, hostile, `{"CorrelationID":`+quoted+`,"ops":[`+op("add", key, `{"name":`+quoted+`}`)+`]}`)
		b.settle()
		b.exec(`INSERT INTO daifuku.quarantine VALUES ('Customer/hotel', 9, 'commit 9 does not match its hash')`)
		pages := map[string]string{
			"overview": "/", "roots": "/console/browse", "table": browse("Product") + "&sort=-price&gte.stock=0", "record": browse(order), "parent": browse("Customer/tea-house"),
			"undo": "/console/undo?path=" + order, "stale": "/console/undo?match=0&path=" + order, "edit": "/console/edit?path=" + order,
			"trace": "/console/audit?correlation=order-1002", "schema": "/console/schema", "background": "/console/background",
			"jobs": "/console/jobs", "job": "/console/jobs/" + b.db.Rows(`SELECT job FROM daifuku.jobs`), "error": browse("9/" + key[8:]),
			"chain": "/console/chains/" + b.db.Rows(`SELECT chain FROM daifuku.followups WHERE state = 'stuck'`), "search": "/console/search?q=" + url.QueryEscape(hostile),
			"hostile": browse(key), "hostile-trace": "/console/audit?correlation=" + url.QueryEscape(hostile),
			"odd-form": "/console/edit?path=" + url.QueryEscape(string(key)), "odd-filter": browse("Product") + "&where.name=" + url.QueryEscape(hostile),
		}
		for name, path := range pages {
			b.open(path)
			for _, look := range []struct {
				name, textSize string
				width          int
			}{{"wide", "100%", 1200}, {"phone", "100%", 360}, {"large-text", "200%", 360}} {
				b.Resize(look.width, 720)
				b.Eval(`document.documentElement.style.fontSize = "` + look.textSize + `"`)
				if faults := b.Eval(check); faults != "" {
					t.Errorf("%s, %s: %s", name, look.name, faults)
				}
				b.Screenshot("console-" + name + "-" + look.name)
			}
			if strings.HasPrefix(name, "hostile") {
				b.Shows(".reason", hostile)
			}
		}
		if size := b.Eval("getComputedStyle(document.body).fontSize"); size != "30px" {
			t.Errorf("text at twice the size is %s", size)
		}
		b.Resize(1200, 720)
		b.open("/console/schema")
		b.Click(`a[href="#kind-Order"] text`)
		b.Shows(":target", "report.order__lines")
		if b.Engine == browsers.Firefox {
			return
		}

		b.open(browse(order))
		const ground = "getComputedStyle(document.body).backgroundColor"
		light := b.Eval(ground)
		if b.SetDark(true); b.Eval(ground) == light {
			t.Errorf("light and dark both have the ground %s", light)
		}
		b.Screenshot("console-record-dark")

		// The policy is in force, and the check above can see it broken.
		b.Eval(`document.body.setAttribute("style", "color: red")`)
		b.Await(check + `.then((faults) => faults.includes("it breaks its own policy"))`)
	})
}
