package httpapi

import (
	"context"
	"slices"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// searcher notes what it is asked. The tests of warehouse and cmd search a real one.
type searcher struct {
	Warehouse
	options ledger.FindOptions
	within  []string
}

func (s *searcher) Find(_ context.Context, _ string, options ledger.FindOptions, within []string) (ledger.RecordPage, error) {
	s.options, s.within = options, within
	return ledger.RecordPage{}, nil
}

func (*searcher) Verify(_ context.Context, options ledger.VerifyOptions) (ledger.Verification, error) {
	options.Progress(ledger.Progress{Stage: "history", Total: 2})
	options.Found(ledger.FaultFork.At("A/1", 2, "they differ"))
	return ledger.Verification{Found: 1, Backfilling: []string{"A"}}, nil
}

func TestSchemaOverHTTP(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, t.TempDir(), front.Options{Schema: testenv.Schema(t, "Order\n  status: enum(open)\n  n: int(1..)\n  more: json\n  lines[]\n    price: decimal!")},
		Options{Warehouse: new(searcher)})
	s.do("PUT /v1/records/Order/1", `{"status":"shut","lines":[{}]}`).want(422, `"code":"schema_violation"`,
		`"violations":[{"key":"Order/1","op_index":0,"path":"status","problem":"must be one of open`, `"path":"lines[0].price","problem":"is required"}]`)
	if s.commits() != 0 {
		t.Error("a refusal wrote")
	}
	s.do("PUT /v1/records/Order/1", `<doc><n>5</n></doc>`, "Content-Type: text/xml").want(201)
	s.do("GET /v1/schema", "").want(200, `"source":"Order\n  status`)

	s.do("GET /v1/find/Order?where.n=0&where.more.x.y=1&where.lines.price=1.5", "").want(200, `{"records":[],"next":null}`)
	for query, want := range map[string]string{
		"Ordr": `did you mean \"Order\"`, "Order?where.staus=open": `did you mean \"status\"`, "Order?where.n=x": "where.n must be a whole number",
		"Order?where.lines=1": "such as lines.price", "Order?where.lines.cost=1": "not in the schema", "Order?where=1": "where.FIELD=VALUE",
		"Order?status=open": "unknown query parameter", "Order?where.n=1&where.n=2": "twice", "Order?under=1/2": "kind", "Order/1/Line": "one kind",
		"Order?where.more=%00": "U+0000",
	} {
		s.do("GET /v1/find/"+query, "").want(400, want)
	}
}

func TestSearchKeepsToTheTokensPrefixes(t *testing.T) {
	t.Parallel()
	tokens, warehouse := Tokens{}, new(searcher)
	header := grant(t, tokens, "one", Read, "A/1/B")
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, Warehouse: warehouse})
	for _, under := range []string{"", "A", "A/1", "A/1/B/2"} {
		s.do("GET /v1/find/B?where.a.b=c+d&under="+under, "", header).want(200)
		if !slices.Equal(warehouse.within, []string{"A/1/B"}) || warehouse.options.Where["a.b"] != "c d" || string(warehouse.options.Under) != under {
			t.Errorf("under %q the warehouse was asked %+v", under, warehouse)
		}
	}
	s.do("GET /v1/find/B?under=A/10", "", header).want(403)
	s.do("GET /v1/export", "", header).want(403)
	s.do("GET /v1/export?under=A/1", "", header).want(403)
	newSite(t, t.TempDir(), Options{}).do("GET /v1/find/B", "").want(503, "without --warehouse")
}
