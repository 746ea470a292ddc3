package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestViolations(t *testing.T) {
	s := testenv.Schema(t, shop)
	const customer, order = "Customer/1", "Customer/1/Order/1"
	for _, tt := range []struct {
		key       ledger.Key
		doc, want string
	}{
		{customer, `{"name":"大","email":null,"postcode":"123-4567","tags":["大福"],"a:b":[[null]],"Photo":{"data":"AAAA"}}`, ""},
		{order, `{"ordered_on":"2024-02-29","paid_at":"2026-01-01T00:00:00.123456789+16:00","status":"on hold","rush":false,"weight":1e-400,` +
			`"previous":"Customer/a%2Fb/Order/2","lines":[{"quantity":1.0},{"quantity":"9223372036854775807","product":"Product/x"}]}`, ""},
		{"Product/1", `{"price":"95e-1"}`, ""},
		{"note/1", `{}`, ""},

		{"Custmer/1", `{}`, `the schema has no kind Custmer; did you mean "Customer"?`},
		{"Order/1", `{}`, "a key of the kind Order must look like Customer/ID/Order/ID"},
		{"Product/1/Customer/1", `{}`, "must look like Customer/ID"},
		{customer, `{"nme":"x","address":{"a.b":1}}`,
			`name is required|address.city is required|address."a.b" is not in the schema|nme is not in the schema; did you mean "name"?`},
		{customer, `{"name":"","postcode":"1","tags":["ab",null,"c"],"address":[]}`, "name must have from 1 to 80 characters, not 0|postcode must match|" +
			"tags must have from 0 to 2 items, not 3|tags[1] must be a string, not null|tags[2] must have exactly 2 characters|address must be an object"},
		{customer, `{"name":7,"tags":"ab","Photo":{"data":"AAAAAA=="}}`, "name must be a string, not 7|tags must be a list|Photo.data must have at most 3 bytes, not 4"},
		{order, `{"lines":[{"quantity":0},{"quantity":1.5},{"quantity":"x7"},{"quantity":9223372036854775808},{"product":"Customer/1"}]}`,
			"lines[0].quantity must be at least 1|lines[1].quantity must be a whole|lines[2].quantity|lines[3].quantity|lines[4].product must be a key such as Product/ID"},
		{order, `{"ordered_on":"0000-06-01","paid_at":"2026-01-01T1:00:00Z","status":"Open","rush":"true","weight":1e400,"lines":[]}`,
			"ordered_on must be a date|paid_at must be a time|status must be one of open, shipped, on hold|rush must be true or false|weight|lines must have at least 1"},
		{order, `{"ordered_on":"1999-12-31","paid_at":"9999-12-31T23:00:00-01:00","weight":"1"}`, "must be at least 2000-01-01|paid_at|weight"},
		{"Product/1", `{"price":9.500000000000000000001,"単価":"007"}`, "price must be from -0.5 to 9.5|単価 must be a whole"},
	} {
		doc, err := ledger.Canonical([]byte(tt.doc))
		testenv.Check(t, err)
		got, want := s.Violations(tt.key, doc), strings.FieldsFunc(tt.want, func(r rune) bool { return r == '|' })
		if len(got) != len(want) {
			t.Errorf("%s: got %q, want %q", tt.doc, got, want)
			continue
		}
		for i := range want {
			if !strings.Contains(got[i].String(), want[i]) {
				t.Errorf("%s: got %q, want %q", tt.doc, got[i], want[i])
			}
		}
	}
}

func TestViolationsAreBounded(t *testing.T) {
	doc := fmt.Appendf(nil, `{"n":[%s0]}`, strings.Repeat("0,", 5000))
	if got := testenv.Schema(t, "A\n  n: bool[]").Violations("A/1", doc); len(got) != ledger.MaxViolations {
		t.Errorf("got %d", len(got))
	}
}
