package offline_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/client/offline"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// world is a server, and devices of one kind.
type world struct {
	t     *testing.T
	front *front.Front
	api   atomic.Pointer[http.Handler]
	open  func(t *testing.T, url string) replica
}

func newWorld(t *testing.T, open func(*testing.T, string) replica) *world {
	w := &world{t: t, open: open}
	w.serve(openFront(t))
	return w
}

// inGoAndBrowser holds this package and daifuku.js to the same test.
func inGoAndBrowser(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("go", func(t *testing.T) { test(t, newWorld(t, openInGo)) })
	for _, engine := range []browsers.Engine{browsers.Chromium, browsers.Firefox} {
		t.Run(string(engine), func(t *testing.T) { test(t, newWorld(t, openIn(engine))) })
	}
}

func openFront(t *testing.T) *front.Front {
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Logger: quiet, Timeout: time.Minute})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	return f
}

func (w *world) serve(f *front.Front) {
	w.front = f
	w.api.Store(new(httpapi.New(f, httpapi.Options{Logger: quiet})))
}

// write goes straight to the server.
func (w *world) write(ops ...ledger.Op) {
	w.t.Helper()
	_, err := w.front.Commit(w.t.Context(), ledger.Transaction{Ops: ops})
	testenv.Check(w.t, err)
}

func (w *world) wantDoc(key ledger.Key, want string) {
	w.t.Helper()
	if got := docOrCode(w.front.Get(w.t.Context(), key, ledger.GetOptions{})); got != want {
		w.t.Errorf("the server has %s for %s, want %s", got, key, want)
	}
}

func docOrCode(record ledger.Record, err error) string {
	if refusal, ok := errors.AsType[*ledger.Error](err); ok {
		return string(refusal.Code)
	}
	doc, _ := ledger.Canonical(record.Doc)
	return string(doc)
}

// replica is what the two kinds of copy have in common.
type replica interface {
	follow(group ledger.Key) error
	commit(reason string, ops ...ledger.Op) ([]*ledger.Record, error)
	get(key ledger.Key) (ledger.Record, error)
	list(collection ledger.Collection) ([]ledger.Record, error)
	sync() (offline.Report, error)
	conflicts() ([]offline.Conflict, error)
	resolve(conflict offline.Conflict, ops ...ledger.Op) error
	restart()
	// stored is all that it keeps.
	stored() string
}

// fate is what the network does to a request.
type fate int

const (
	delivered fate = iota
	dropped
	replyLost
)

// device is a replica behind a network of its own.
type device struct {
	replica
	t       *testing.T
	network atomic.Pointer[func(*http.Request) fate]
}

func (w *world) device(groups ...ledger.Key) *device {
	d := &device{t: w.t}
	d.connect(delivered)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") {
			serveModule(out, r)
			return
		}
		switch (*d.network.Load())(r) {
		case delivered:
			(*w.api.Load()).ServeHTTP(out, r)
			return
		case replyLost:
			(*w.api.Load()).ServeHTTP(httptest.NewRecorder(), r)
		case dropped:
		}
		panic(http.ErrAbortHandler)
	}))
	// Otherwise the HTTP client would repeat by itself a request whose connection was cut.
	server.Config.SetKeepAlivesEnabled(false)
	w.t.Cleanup(server.Close)
	d.replica = w.open(w.t, server.URL)
	for _, group := range groups {
		testenv.Check(w.t, d.follow(group))
	}
	d.mustSync()
	return d
}

// connect decides the fate of every write. Reads are dropped only with them.
func (d *device) connect(f fate) {
	d.network.Store(new(func(r *http.Request) fate {
		if r.Method == http.MethodGet && f != dropped {
			return delivered
		}
		return f
	}))
}

func (d *device) must(ops ...ledger.Op) *ledger.Record {
	d.t.Helper()
	records, err := d.commit("", ops...)
	testenv.Check(d.t, err)
	return records[len(records)-1]
}

func (d *device) refuses(code ledger.Code, ops ...ledger.Op) {
	d.t.Helper()
	if _, err := d.commit("", ops...); !errors.Is(err, code) {
		d.t.Errorf("%+v: got %v, want %s", ops, err, code)
	}
}

func (d *device) mustSync() offline.Report {
	d.t.Helper()
	report, err := d.sync()
	testenv.Check(d.t, err)
	return report
}

func (d *device) wantDoc(key ledger.Key, want string) {
	d.t.Helper()
	if got := docOrCode(d.get(key)); got != want {
		d.t.Errorf("the copy has %s for %s, want %s", got, key, want)
	}
}

// wantConflicts compares each one's code, and both versions of its first record.
func (d *device) wantConflicts(want ...string) []offline.Conflict {
	d.t.Helper()
	conflicts, err := d.conflicts()
	testenv.Check(d.t, err)
	var got []string
	for _, c := range conflicts {
		theirs := cmp.Or(c.Versions[0].Theirs, new(ledger.Record))
		got = append(got, fmt.Sprintf("%s: %s against %s", c.Refusal.Code, docOrCode(c.Versions[0].Mine, nil), docOrCode(*theirs, nil)))
	}
	if !slices.Equal(got, want) {
		d.t.Fatalf("got the conflicts %q, want %q", got, want)
	}
	return conflicts
}

func add(key ledger.Key, doc string) ledger.Op {
	return ledger.Op{Op: ledger.Add, Key: key, Doc: []byte(doc)}
}

func patch(key ledger.Key, doc string) ledger.Op {
	return ledger.Op{Op: ledger.Patch, Key: key, Rev: ledger.AnyLive(), Doc: []byte(doc)}
}

func update(seen *ledger.Record, doc string) ledger.Op {
	return ledger.Op{Op: ledger.Update, Key: seen.Key, Rev: ledger.Rev(seen.Rev), Doc: []byte(doc)}
}

func increment(key ledger.Key, field string, by ledger.Decimal) ledger.Op {
	return ledger.Op{Op: ledger.Increment, Key: key, Field: field, By: by, Min: "0"}
}

func encode[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	testenv.Check(t, err)
	return string(text)
}
