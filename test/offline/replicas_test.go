package offline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/client/browser"
	"github.com/daifuku-ledger/daifuku/client/offline"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

type inGo struct {
	*offline.Copy
	t      *testing.T
	path   string
	server *client.Client
}

func openInGo(t *testing.T, url string) replica {
	server, err := client.New(url, client.Options{RetryFor: -1})
	testenv.Check(t, err)
	g := &inGo{t: t, path: filepath.Join(t.TempDir(), "copy"), server: server}
	g.restart()
	t.Cleanup(func() { testenv.Check(t, g.Close()) })
	return g
}

func (g *inGo) restart() {
	if g.Copy != nil {
		testenv.Check(g.t, g.Close())
	}
	var err error
	g.Copy, err = offline.Open(g.path, g.server, offline.Options{})
	testenv.Check(g.t, err)
}

func (g *inGo) follow(group ledger.Key) error                      { return g.Follow(group) }
func (g *inGo) sync() (offline.Report, error)                      { return g.Sync(g.t.Context()) }
func (g *inGo) conflicts() ([]offline.Conflict, error)             { return g.Conflicts() }
func (g *inGo) resolve(c offline.Conflict, ops ...ledger.Op) error { return g.Resolve(c, ops...) }

func (g *inGo) get(key ledger.Key) (ledger.Record, error) {
	return g.Get(g.t.Context(), key, ledger.GetOptions{})
}

func (g *inGo) commit(reason string, ops ...ledger.Op) ([]*ledger.Record, error) {
	result, err := g.Commit(g.t.Context(), ledger.Transaction{Ops: ops, Origin: ledger.Origin{Actor: "日 100%", Reason: reason}})
	return result.Records, err
}

func (g *inGo) list(collection ledger.Collection) ([]ledger.Record, error) {
	page, err := g.List(g.t.Context(), collection, ledger.ListOptions{})
	return page.Records, err
}

func (g *inGo) stored() string {
	content, err := os.ReadFile(g.path)
	testenv.Check(g.t, err)
	return string(content)
}

const harness = `<!doctype html><script type="module">
import { Exact, open } from "./daifuku.js";
const copy = open("test");
const exactly = (_, value, { source }) => (typeof value === "number" && String(value) !== source ? new Exact(source) : value);
window.call = async (method, args) => (await copy)[method](...JSON.parse(args, exactly)).then(
  (value) => JSON.stringify({ value }),
  ({ code, message }) => JSON.stringify({ error: { code: typeof code === "string" ? code : "bug", detail: message } }));
window.stored = () => new Promise((resolve) => indexedDB.open("test").onsuccess = async ({ target: { result: db } }) =>
  resolve(await Promise.all([...db.objectStoreNames].map((name) => new Promise((done) =>
    db.transaction(name).objectStore(name).getAll().onsuccess = ({ target }) => done(target.result))))));
</script>`

func serveModule(w http.ResponseWriter, r *http.Request) {
	name, content := "index.html", harness
	if r.URL.Path == "/daifuku.js" {
		name, content = "daifuku.js", browser.Module
	}
	http.ServeContent(w, r, name, time.Time{}, strings.NewReader(content))
}

type inBrowser struct {
	t   *testing.T
	tab *browsers.Tab
	url string
}

func openIn(engine browsers.Engine) func(*testing.T, string) replica {
	return func(t *testing.T, url string) replica {
		b := &inBrowser{t, browsers.Start(t, engine, browsers.Options{}), url}
		b.restart()
		return b
	}
}

func call[T any](b *inBrowser, method string, args ...any) (T, error) {
	b.t.Helper()
	var reply struct {
		Value T
		Error *ledger.Error
	}
	text := b.tab.Eval(fmt.Sprintf("call(%q, %s)", method, encode(b.t, encode(b.t, append([]any{}, args...)))))
	if testenv.Check(b.t, json.Unmarshal([]byte(text), &reply)); reply.Error == nil {
		return reply.Value, nil
	} else if reply.Error.Code == "bug" {
		b.t.Fatal(reply.Error)
	}
	return reply.Value, reply.Error
}

func (b *inBrowser) restart()                      { b.tab.Open(b.url) }
func (b *inBrowser) stored() string                { return b.tab.Eval("stored()") }
func (b *inBrowser) sync() (offline.Report, error) { return call[offline.Report](b, "sync") }
func (b *inBrowser) conflicts() ([]offline.Conflict, error) {
	return call[[]offline.Conflict](b, "conflicts")
}

func (b *inBrowser) get(key ledger.Key) (ledger.Record, error) {
	return call[ledger.Record](b, "get", key)
}

func (b *inBrowser) list(c ledger.Collection) ([]ledger.Record, error) {
	return call[[]ledger.Record](b, "list", c)
}

func (b *inBrowser) follow(group ledger.Key) error {
	_, err := call[struct{}](b, "follow", group)
	return err
}

func (b *inBrowser) commit(reason string, ops ...ledger.Op) ([]*ledger.Record, error) {
	return call[[]*ledger.Record](b, "commit", ops, map[string]string{"actor": "日 100%", "reason": reason})
}

func (b *inBrowser) resolve(c offline.Conflict, ops ...ledger.Op) error {
	conflict := map[string]any{"id": c.ID, "group": c.Group, "origin": map[string]string{"reason": c.Origin.Reason}}
	_, err := call[[]ledger.Record](b, "resolve", conflict, append([]ledger.Op{}, ops...))
	return err
}
