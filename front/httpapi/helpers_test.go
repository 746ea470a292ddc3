package httpapi

import (
	"cmp"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) {
	maxStreams = 64
	testenv.Main(m)
}

// site is a real server on a real store. Every exchange with it is checked against its own /openapi.json.
type site struct {
	t      *testing.T
	front  *front.Front
	server *httptest.Server
	spec   *spec
}

func newSite(t *testing.T, location string, options Options) *site {
	t.Helper()
	return newSiteWith(t, location, front.Options{}, options)
}

func newSiteWith(t *testing.T, location string, frontOptions front.Options, options Options) *site {
	t.Helper()
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	frontOptions.Logger = options.Logger
	f, err := front.Open(t.Context(), location, frontOptions)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	if s, ok := options.Warehouse.(*searcher); ok {
		s.Warehouse = noWarehouse{f.Outbox()}
	}
	if w, ok := options.Warehouse.(interface {
		start(*testing.T, *front.Front)
	}); ok {
		w.start(t, f)
	}
	s := &site{t: t, front: f, server: httptest.NewServer(New(f, options))}
	t.Cleanup(s.server.Close)
	s.spec = newSpec(t, s.do("GET /openapi.json", "").body)
	return s
}

// replicated is a real warehouse, which the site fills.
type replicated struct {
	*replicator.Replicator
	db *testenv.Database
}

func (r *replicated) start(t *testing.T, f *front.Front) {
	r.db = testenv.Postgres(t)
	w, err := warehouse.Open(r.db.URL)
	testenv.Check(t, err)
	r.Replicator = replicator.New(f, w, replicator.Options{Logger: slog.New(slog.DiscardHandler)})
	testenv.Check(t, r.Drain(t.Context()))
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		testenv.Check(t, w.Close())
	})
}

type response struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// do sends a request such as "GET /health", with headers such as "Accept: text/xml". It follows no redirect.
func (s *site) do(line, body string, headers ...string) response {
	s.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+target, strings.NewReader(body))
	testenv.Check(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Host = request.Header.Get("Host")
	reply, err := s.server.Client().Transport.RoundTrip(request)
	testenv.Check(s.t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	testenv.Check(s.t, err)
	r := response{s.t, line, reply.StatusCode, reply.Header, string(content)}
	if s.spec != nil {
		s.spec.check(request, body, r)
	}
	return r
}

// want checks the status, and that the body holds each fragment.
func (r response) want(status int, fragments ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%.200s: got %d %.500s, want %d", r.request, r.status, r.body, status)
	}
	for _, fragment := range fragments {
		if !strings.Contains(r.body, fragment) {
			r.t.Errorf("%.200s: got %.500s, want it to hold %s", r.request, r.body, fragment)
		}
	}
	return r
}

func (r response) wantHeader(name, want string) response {
	r.t.Helper()
	if got := r.header.Get(name); got != want {
		r.t.Errorf("%s: %s is %q, want %q", r.request, name, got, want)
	}
	return r
}

func parse[T any](r response) (value T) {
	r.t.Helper()
	testenv.Check(r.t, json.Unmarshal([]byte(r.body), &value))
	return value
}

// wantKeys checks the keys of a page or a tree, and returns its next.
func (r response) wantKeys(want string) string {
	r.t.Helper()
	page := parse[ledger.Page](r.want(http.StatusOK))
	var keys []string
	for _, record := range page.Records {
		keys = append(keys, string(record.Key))
	}
	if got := strings.Join(keys, " "); got != want {
		r.t.Errorf("%s: got %s, want %s", r.request, got, want)
	}
	return string(page.Next)
}

// commits counts all that was ever written, since nothing ships it.
func (s *site) commits() int64 {
	s.t.Helper()
	status, err := s.front.Outbox().Backlog(s.t.Context())
	testenv.Check(s.t, err)
	return status.Backlog
}
