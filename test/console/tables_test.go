package console_test

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestATableAgreesWithSQLAndItsDownload(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, store string) {
		s := newSite(t, setup{store: store, schema: "Shop\n  Sale\n    total: decimal\n    at: time\n    note: string\n    item: ref(Item)\n    sorted(total) in Shop\nItem"})
		for shop := range 2 {
			var sales []string
			for i := range 70 {
				sales = append(sales, op("add", ledger.Key(fmt.Sprintf("Shop/%d/Sale/s%d-%d", shop, shop, i)),
					fmt.Sprintf(`{"total":%d.5,"at":"2026-01-%02dT12:00:00Z","note":"=n%d","item":"Item/%d"}`, (i*37+shop)%140, i%28+1, i, i%3)))
			}
			s.write("", "", ops(sales...))
		}
		s.settle()
		filter := func(path ledger.Key, field, test, value string) string {
			return browse(path) + "&" + url.Values{"field": {field}, "test": {test}, "value": {value}}.Encode()
		}
		sortBy := func(path, column string) string { return s.get(path).link(column) }
		for path, sql := range map[string]string{
			browse("Shop/1/Sale"):                                               "_parent_key = 'Shop/1' ORDER BY _seq",
			browse("Sale"):                                                      "true ORDER BY _key",
			sortBy(browse("Shop/0/Sale"), "total"):                              "_parent_key = 'Shop/0' ORDER BY total",
			sortBy(sortBy(browse("Sale"), "at"), "at"):                          "true ORDER BY at DESC, _key DESC",
			filter("Sale", "at", "lte", "2026-01-20"):                           "at < '2026-01-21' ORDER BY _key",
			filter("Sale", "note", "prefix", "=n1 "):                            "note LIKE '=n1%' ORDER BY _key",
			sortBy(filter("Sale", "item", "where", "2")+"&gt.total=9", "total"): "item = 'Item/2' AND total > 9 ORDER BY total, _key",
			s.get(browse("Item/1")).link("Sale by item"):                        "item = 'Item/1' ORDER BY _key",
		} {
			want, id := strings.Fields(s.db.Rows(`SELECT _id FROM report.sale WHERE `+sql)), regexp.MustCompile(`s\d-\d+`)
			var shown []string
			for next := path; next != ""; {
				p := s.get(next).shows(200).lacks("incomplete")
				shown, next = append(shown, id.FindAllString(p.text(), -1)...), p.next()
			}
			file := s.get(s.get(path).link("CSV")).body
			rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
			testenv.Check(t, err)
			if !slices.Equal(shown, want) || !slices.Equal(id.FindAllString(file, -1), want) || strings.Join(rows[0], " ") != "\ufeff_key total at note item" || rows[1][3][0] != '\'' {
				t.Errorf("%s\npages:    %q\ndownload: %q\nSQL:      %q", path, shown, rows, want)
			}
		}
		s.get(filter("Sale", "total", "gt", "much")).shows(400, "total is above much", "must be a number")
		s.get(filter("Sale", "note", "where", "none")).shows(200, "No live record matches")
	})
}

func TestTheBoxTakesWhateverThePagesShow(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: shopSchema})
	s.trade()
	s.write("", "", ops(op("add", "Customer/mill", `{"name":"Mill","email":"rice+1@shop.example"}`)))
	s.write("", "", ops(op("add", "Product/ends with a space ", `{}`)))
	s.write("", "", `{"AcrossGroups":true,"ops":[`+op("add", "Product/x", `{}`)+","+op("add", "Product/y", `{}`)+`]}`)
	s.settle()
	job, chain := s.db.Rows(`SELECT job FROM daifuku.jobs`), s.db.Rows(`SELECT chain FROM daifuku.followups WHERE state = 'stuck'`)
	search := func(text string) page { return s.get("/console/search?q=" + url.QueryEscape(text)) }
	const at = "/console/browse?path="
	for text, want := range map[string]string{
		order: at + order, " /" + order + "/\u00a0": at + order, `"Customer/mill"`: at + "Customer/mill", "Product/ends with a space ": at + "Product/ends+with+a+space+",
		"Customer/kiosk": at + "Customer/kiosk", "Customer/mill/Order": at + "Customer/mill/Order", "customer": at + "Customer", "Order": at + "Order",
		"mill": at + "Customer/mill", "1001": at + order, "rice+1@shop.example ": at + "Customer/mill", "": "/console/browse",
		"support-desk": "/console/audit?actor=support-desk", "order-1002": "/console/audit?correlation=order-1002",
		job: "/console/jobs/" + job, strings.ToUpper(job[:8]): "/console/jobs/" + job, chain: "/console/chains/" + chain, chain[:13]: "/console/chains/" + chain,
	} {
		if got := search(text); got.header.Get("Location") != want {
			t.Errorf("%q leads to %q, want %s: %s", text, got.header.Get("Location"), want, got.text())
		}
	}
	search(s.db.Rows(`SELECT DISTINCT transaction_id FROM daifuku.commits WHERE transaction_id IS NOT NULL`)).shows(200, "Written by this transaction", "Product/x", "Product/y")
	search("Customer/nobody").shows(200, "Nothing was found", "spelled as a key")
	search("\x00").shows(400, "U+0000")
	s.get(s.get("/console/audit?actor=support-desk+").shows(303).header.Get("Location")).shows(200, "ten more")

	s.write("p1", "", ops(op("add", "Product/late", `{}`)))
	search("nobody").shows(200, "may be incomplete", "Nothing was found")
	s.settle()
	search("p1").shows(200, "Records with this id", "Product/p1", "Actors", "p1")
	s.exec(`DROP SCHEMA daifuku CASCADE`)
	search("mill").shows(200, "Not everything could be searched", "Customer by email", "Actors", "Customer/mill")
}

func TestTheBoxFindsAUniqueValueInAnyLetterCase(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, store string) {
		tokens := httpapi.Tokens{}
		as := cookies(t, tokens)
		reader, neighbour := as("reader", httpapi.Read), as("neighbour", httpapi.Read, "Customer/kiosk")
		s := newSite(t, setup{store: store, tokens: tokens, schema: "Customer\n  login\n    email: string\n  unique(login.email nocase)"})
		s.write("", "", ops(op("add", "Customer/mill", `{"login":{"email":"Rice@Müller.example"}}`)))
		s.settle()
		for _, text := range []string{"Rice@Müller.example", "rice@müller.example", "RICE@MÜLLER.EXAMPLE"} {
			if got := s.get("/console/search?q="+url.QueryEscape(text), reader); got.header.Get("Location") != "/console/browse?path=Customer/mill" {
				t.Errorf("%q leads to %q: %s", text, got.header.Get("Location"), got.text())
			}
		}
		s.get("/console/search?q=rice@muller.example", reader).shows(200, "Nothing was found")
		s.get("/console/search?q="+url.QueryEscape("rice@müller.example"), neighbour).shows(200, "Nothing was found")
	})
}
