package browser_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/daifuku-ledger/daifuku/client/browser"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

func TestMergeByField(t *testing.T) {
	browsers.Each(t, func(t *testing.T, engine browsers.Engine) {
		server := httptest.NewServer(http.FileServerFS(browser.Files))
		defer server.Close()
		tab := browsers.Start(t, engine, browsers.Options{})
		tab.Open(server.URL)
		for rule, tt := range map[string]struct{ base, mine, theirs, want, clashes string }{
			"other fields both stand":      {`{a: 1, b: {c: 1, d: 1}}`, `{a: 2, b: {c: 2, d: 1}}`, `{a: 1, b: {c: 1}, e: 1}`, `{"a":2,"b":{"c":2},"e":1}`, ""},
			"mine stands in a clash":       {`{a: 1, b: 1}`, `{a: 2}`, `{a: 3, b: 2}`, `{"a":2}`, "a,b"},
			"the same change is none":      {`{a: 1}`, `{a: 2}`, `{a: 2, b: "1"}`, `{"a":2,"b":"1"}`, ""},
			"items come and go":            {`{l: [1, 2, 3]}`, `{l: [2, 3, 4, 0, 0]}`, `{l: [0, 1, 2]}`, `{"l":[0,2,4,0]}`, ""},
			"an edit follows a moved item": {`{l: [{a: 1, b: 1}, {a: 2, b: 2}]}`, `{l: [{a: 1, b: 1}, {a: 2, b: 9}]}`, `{l: [{a: 2, b: 2, c: 1}]}`, `{"l":[{"a":2,"b":9,"c":1}]}`, ""},
			"an edited item is not lost":   {`{l: [{a: 1, b: 1}]}`, `{l: [{a: 1, b: 2}]}`, `{l: []}`, `{"l":[{"a":1,"b":2}]}`, "l[0]"},
			"with no base nothing goes":    {`undefined`, `{a: 1, l: [1]}`, `{b: 1, l: [2]}`, `{"b":1,"l":[2,1],"a":1}`, ""},
			"theirs was deleted":           {`{a: 1, b: 1}`, `{a: 2, b: 1}`, `undefined`, `{"a":2,"b":1}`, ""},
			"any name is a field":          {`{}`, `{constructor: 1}`, `JSON.parse('{"__proto__": 1}')`, `{"__proto__":1,"constructor":1}`, ""},
		} {
			got := tab.Eval(`import("/merge.js").then(({merge}) => merge(` + tt.base + `,` + tt.mine + `,` + tt.theirs + `)).then((m) => JSON.stringify(m.doc) + m.clashes.map((c) => c.path))`)
			if got != tt.want+tt.clashes {
				t.Errorf("%s: got %s, want %s%s", rule, got, tt.want, tt.clashes)
			}
		}
	})
}
