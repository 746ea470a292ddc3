package browser_test

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/test/browsers"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestAnEventSourceOutlastsAnOutageOfTheWarehouse(t *testing.T) {
	browsers.Each(t, followTheFeed)
}

func followTheFeed(t *testing.T, engine browsers.Engine) {
	tab, db, quiet := browsers.Start(t, engine, browsers.Options{}), testenv.Postgres(t), slog.New(slog.DiscardHandler)
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{})
	testenv.Check(t, err)
	defer f.Close()
	replicatorTo := func(url string) *replicator.Replicator {
		w, err := warehouse.Open(url)
		testenv.Check(t, err)
		t.Cleanup(func() { _ = w.Close() })
		return replicator.New(f, w, replicator.Options{Logger: quiet})
	}
	link, near := testenv.NewProxy(t, db.URL), replicatorTo(db.URL)
	ship := func(key ledger.Key) {
		_, err := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: key, Doc: []byte(`{}`)}}})
		testenv.Check(t, errors.Join(err, near.Drain(t.Context())))
	}
	testenv.Check(t, near.Prepare(t.Context()))
	token, secret, err := httpapi.NewToken("page", httpapi.Read, "A")
	testenv.Check(t, err)
	ship("A/0")
	site := http.NewServeMux()
	site.Handle("/", httpapi.New(f, httpapi.Options{Logger: quiet, Tokens: httpapi.Tokens{token.SHA256: token}, Warehouse: replicatorTo(link.URL)}))
	site.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>") })
	server := httptest.NewServer(site)
	defer server.Close()

	tab.Open(server.URL + "/page")
	tab.Eval(`(seen = [], breaks = 0, source = new EventSource("/v1/feed?after=now&access_token=` + secret + `"),
		source.onmessage = (event) => seen.push(JSON.parse(event.data).group), source.onerror = () => breaks++)`)
	defer tab.Eval("source.close()")
	tab.Await("source.readyState == EventSource.OPEN")
	ship("B/1")
	link.Set(testenv.Down)
	tab.Await("breaks >= 2")
	ship("A/1") // it has had no event yet, and must still resume where it began
	link.Set(testenv.Up)
	tab.Await("seen.length == 1 || source.readyState == EventSource.CLOSED")
	link.Set(testenv.Down)
	tab.Eval("breaks = 0")
	tab.Await("breaks >= 2")
	ship("A/2")
	link.Set(testenv.Up)
	tab.Await("seen.length == 2 || source.readyState == EventSource.CLOSED")
	if got := tab.Eval("seen"); got != "A/1,A/2" {
		t.Errorf("it saw %s", got)
	}
}
