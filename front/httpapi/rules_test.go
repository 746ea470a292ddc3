package httpapi

import (
	"net/url"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const invoicesSchema = `Tenant
  name: string
  Invoice
    number: int serial
    total: decimal scale(2)!
    weight: float
    lines[]
      quantity: int
      note: string
    sorted(total) in Tenant
`

func newInvoicesSite(t *testing.T) *site {
	s := newSiteWith(t, t.TempDir(), front.Options{Schema: testenv.Schema(t, invoicesSchema)}, Options{Warehouse: &replicated{}, WaitTimeout: time.Minute})
	s.do("PUT /v1/records/Tenant/t", `{"name":"Tea"}`).want(201)
	s.do("PUT /v1/records/Tenant/t/Invoice/i?wait=warehouse", `{"total":12345678901234567.10,"weight":1.5,"lines":[{"quantity":2,"note":"x"}]}`,
		"Daifuku-Actor: till", "Daifuku-Reason: a%20sale", "Daifuku-Correlation-Id: order-1").want(201, `"number":1`)
	return s
}

func TestNumbersAsStringsComeBackUnchanged(t *testing.T) {
	t.Parallel()
	s := newInvoicesSite(t)
	const record, spelt = "/v1/records/Tenant/t/Invoice/i", `{"lines":[{"note":"x","quantity":"2"}],"number":"1","total":"12345678901234567.10","weight":1.5}`
	for _, path := range []string{record, "/v1/records/Tenant/t/Invoice", "/v1/tree/Tenant/t", "/v1/history/Tenant/t/Invoice/i", "/v1/find/Invoice", "/v1/changes/Tenant/t", "/v1/feed", "/v1/export"} {
		s.do("GET "+path+"?numbers=string", "").want(200, spelt)
	}
	s.do("PUT "+record+"?numbers=string", spelt, `If-Match: "7"`).want(412, spelt)
	s.do("PUT "+record, spelt, `If-Match: "0"`).want(200, `{"lines":[{"note":"x","quantity":2}],"number":1,"total":12345678901234567.10,"weight":1.5}`)
	s.do("POST /v1/transactions?numbers=string", `{"ops":[{"op":"put","key":"Tenant/t/Invoice/i","doc":`+spelt+`}]}`).want(200, spelt, `"rev":1`)
	s.do("PATCH "+record, `{"total":0.30000000000000004}`, "If-Match: *").want(422, `"rule":"total: decimal scale(2)!"`)
	s.do("GET "+record+"?numbers=text", "").want(400, "must be string")
	newSite(t, t.TempDir(), Options{}).do("GET "+record+"?numbers=string", "").want(400, "no schema")
}

func TestFieldsThePastAndWhoWroteIt(t *testing.T) {
	t.Parallel()
	s := newInvoicesSite(t)
	s.spec = nil // a kind's own types are those of whole documents
	const cut = `"doc":{"lines":[{"quantity":2}],"number":1}`
	for _, path := range []string{"/v1/records/Tenant/t/Invoice?", "/v1/tree/Tenant/t?", "/v1/find/Invoice?", "/v1/find/Invoice?under=Tenant/t&sort=total&strong=true&"} {
		s.do("GET "+path+"fields=number,lines.quantity", "").want(200, cut, `"partial":true`)
		s.do("GET "+path+"fields=totl", "").want(400, `did you mean \"total\"`)
	}
	at := "?at=" + url.QueryEscape(time.Now().Format(time.RFC3339Nano))
	s.do("DELETE /v1/tree/Tenant/t?wait=warehouse", "", "Daifuku-Actor: office", "Daifuku-Reason: closed").want(200, `"records":2`)
	s.do("GET /v1/tree/Tenant/t", "").want(410)
	s.do("GET /v1/tree/Tenant/t"+at, "").wantKeys("Tenant/t Tenant/t/Invoice/i")
	s.do("GET /v1/records/Tenant"+at, "").want(200, `"count":null`).wantKeys("Tenant/t")
	s.do("POST /v1/undo-tree/Tenant/t", "").want(200, `"records":2`)

	history := parse[ledger.HistoryPage](s.do("GET /v1/history/Tenant/t/Invoice/i", "").want(200)).Records
	if history[0].Attribution != (ledger.Attribution{Actor: "till", Reason: "a sale", CorrelationID: "order-1"}) ||
		*history[0].DeletedBy != (ledger.Attribution{Actor: "office", Reason: "closed"}) || history[1].Actor != "" || history[1].DeletedBy != nil {
		t.Errorf("got %+v", history)
	}
	s.do("POST /v1/erase/Tenant/t/Invoice/i", "").want(200)
	s.do("GET /v1/records/Tenant/t/Invoice"+at, "").want(200, `"doc":null`, `"erased":true`)
}
