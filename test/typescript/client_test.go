// Package typescript_test generates a typed client from /openapi.json, compiles it and runs it.
package typescript_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/daifuku-ledger/daifuku/client/browser"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const shop = `
Customer
  Order
    status: enum(open, shipped)!
    total: int!
    address
      city: string!
      zip: string
    sorted(status, total)
`

func TestAGeneratedClientIsTypedAndWorks(t *testing.T) {
	npm, dir := testenv.NPM.Need(t), t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS(".")))
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Schema: testenv.Schema(t, shop)})
	testenv.Check(t, err)
	defer f.Close()
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{}))
	defer server.Close()
	// The offline example is checked against the browser's types here too, since TypeScript is at hand.
	testenv.Check(t, errors.Join(os.CopyFS(filepath.Join(dir, "web"), os.DirFS("../../examples/offline/web")), os.CopyFS(filepath.Join(dir, "web/daifuku"), browser.Files)))
	var got testenv.Outcome
	for _, line := range [][]string{
		{npm, "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"},
		{"node", "node_modules/.bin/openapi-typescript", server.URL + "/openapi.json", "--output", "daifuku.d.ts"},
		{"node", "node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--target", "es2022", "shop.ts"},
		{"node", "node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--target", "es2022", "--allowJs", "--checkJs", "--noEmit", "web/app.js"},
		{"node", "shop.js", server.URL},
	} {
		cmd := testenv.Command(line[0], line[1:]...)
		cmd.Dir = dir
		if got = testenv.Run(t, cmd); got.Code != 0 {
			t.Fatalf("%q: %+v", line, got)
		}
	}
	if want := "Customer/tea%2Fhouse/Order/1 shipped Nara\n[ 7 ]\npending\nschema_violation status\nundefined\n"; got.Stdout != want {
		t.Errorf("got %s, want %s", got.Stdout, want)
	}
}
