// Package httpapi serves a front over HTTP, as JSON or XML. docs/http.md is the
// reference, and the handler describes itself at /openapi.json.
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzhttp"
	"go.opentelemetry.io/otel/trace"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi/internal/tail"
	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Warehouse is what the API needs of the other side. A *replicator.Replicator is one.
type Warehouse interface {
	Status(ctx context.Context) (ledger.Status, error)
	// Await returns nil once SQL can see the commit.
	Await(ctx context.Context, result ledger.Result) error
	CountRoots(ctx context.Context, kind string) (int64, error)
	// Find keeps to the keys and collections in within, unless that is nil.
	Find(ctx context.Context, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error)
}

// Options configures the API. The zero value serves anyone who calls it by a loopback name.
type Options struct {
	// Warehouse is optional. Without it, status and waits go by the front's outbox,
	// root collections have no count, and only the searches that an index serves are answered.
	Warehouse Warehouse
	// Tokens, if not nil, are the only callers allowed.
	Tokens Tokens
	// Access, if set, takes the place of Tokens, for the Console too.
	Access *Access
	// AllowOrigins lists the browser origins, such as https://app.example, that may call. "*" allows all.
	AllowOrigins []string
	// AllowHosts lists the names, beside localhost and its own address, that a server without Tokens answers to.
	AllowHosts []string
	// WaitTimeout bounds ?wait=, and an erasure's wait for the warehouse. The default is 5 seconds.
	WaitTimeout time.Duration
	// Console, if set, answers / and all beneath /console, once the host has been checked. Package console makes one.
	Console http.Handler
	// MonitorOnly serves nothing but /health, /ready and /metrics, to any host name.
	MonitorOnly bool
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// AccessLog logs every request. Without it, only refused tokens and failures are.
	AccessLog bool
	// TracerProvider defaults to OpenTelemetry's global one.
	TracerProvider trace.TracerProvider
	// Stopping, once closed, makes /ready fail while all else is still served.
	Stopping <-chan struct{}
}

type api struct {
	front   *front.Front
	options Options
	gate    access.Gate
	observer
	// The budgets of limits.go.
	readers, writers                                          *room
	bulkReads, searches, counts, streams, scrapes, deliveries *share.Budget
	verifying                                                 sync.Mutex
	tail                                                      tail.Tail
	descriptions                                              descriptions
	scrape                                                    http.Handler
}

// New returns the API's handler. Serve it directly: http.ServeMux would redirect some valid keys.
func New(f *front.Front, options Options) http.Handler {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.WaitTimeout = cmp.Or(options.WaitTimeout, 5*time.Second)
	if options.Warehouse == nil {
		options.Warehouse = noWarehouse{f.Outbox()}
	}
	gate := access.NewGate(options.Tokens)
	if options.Access != nil {
		gate = options.Access.gate
	}
	observer := newObserver(options.TracerProvider)
	return gzhttp.GzipHandler(&api{
		front: f, options: options, gate: gate, observer: observer, scrape: newMetricsHandler(f, options.Warehouse, observer.latency),
		readers: newRoom(), writers: newRoom(), bulkReads: share.NewBudget(maxBulkReads), searches: share.NewBudget(maxSearches),
		counts: share.NewBudget(maxCounts), streams: share.NewBudget(maxStreams), scrapes: share.NewBudget(maxScrapes), deliveries: share.NewBudget(maxDeliveries),
	})
}

// NewServer returns a server that does not let slow or idle clients hold it.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, MaxHeaderBytes: 128 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: requestTimeout, WriteTimeout: replyTimeout, IdleTimeout: 2 * time.Minute,
	}
}

// call is one request in progress.
type call struct {
	*api
	w *pacedWriter
	r *http.Request
	// key is the key or collection in the path.
	key   ledger.Key
	query query
	// spelling is nil unless documents are to be spelt otherwise than they are stored.
	spelling json.Options
	// streaming means that the caller asks for events.
	streaming bool
	// who may do nothing until the caller is known.
	who access.Principal
	// room is nil until the caller is known. memory and upload are what the call holds of it.
	room           *room
	memory, upload share.Claim
	// These are for the observer. code is that of the refusal, and turnedAway is the gate's own.
	routeName  string
	code       ledger.Code
	turnedAway *ledger.Error
}

// All replies share these values.
var noSniffing, noCaching = []string{"nosniff"}, []string{"private, no-cache"}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{api: a, w: &pacedWriter{ResponseWriter: w, control: http.NewResponseController(w)}, r: r}
	defer c.observe(time.Now(), c.beginSpan())
	defer c.leave()
	header := w.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniffing, noCaching
	header["Vary"] = append(header["Vary"], "Accept, Origin")
	if err := c.serve(); err != nil {
		c.fail(err)
		c.leave()
		c.discardBody()
	}
	c.w.allow(stallTimeout) // for what is still in buffers
}

func (c *call) serve() error {
	if err := c.admitHost(); err != nil {
		return err
	}
	if path := c.r.URL.Path; c.options.Console != nil && (path == "/" || strings.HasPrefix(path+"/", "/console/")) {
		return c.serveConsole()
	}
	if preflight, err := c.admitOrigin(); preflight || err != nil {
		return err
	}
	route, err := c.route()
	if err != nil {
		return err
	}
	c.routeName = route.name
	c.streaming = route.streams && strings.Contains(c.r.Header.Get("Accept"), eventStream)
	if route.role != access.Anyone {
		if err := c.identify(); err != nil {
			return err
		}
		c.enter(route.writes)
	}
	if route.role != access.Anyone && !route.monitors {
		if err := c.hold(callOverhead); err != nil {
			return err
		}
	}
	if err := cmp.Or(c.checkTarget(route), c.authorize(route), c.refuseIdleConditions(route)); err != nil {
		return err
	}
	if c.query, err = parseQuery(c.r.URL.RawQuery, route.parameters); err != nil {
		return err
	} else if err := c.chooseNumbers(); err != nil {
		return err
	}
	return route.handle(c)
}

func (c *call) serveConsole() error {
	var err error
	c.routeName = consoleRoute
	if c.who, err = c.gate.Visitor(c.r); !errors.Is(err, access.ErrNoToken) { // only for the log, and to count the visit against a share
		c.noteRefusal(err)
	}
	c.enter(c.r.Method == http.MethodPost)
	if err := c.hold(callOverhead); err != nil {
		return err
	}
	ctx := c.r.Context()
	if c.options.Access != nil {
		ctx = access.Behind(ctx, c.gate)
	}
	c.options.Console.ServeHTTP(c.w, c.r.WithContext(ctx)) // a copy, since the console wraps its body
	c.leave()
	c.discardBody()
	return nil
}

// route finds the route, and sets c.key.
func (c *call) route() (_ *route, err error) {
	// EscapedPath alone would re-encode a path with any raw UTF-8, and so split an id at its %2F.
	path := cmp.Or(c.r.URL.RawPath, c.r.URL.EscapedPath())
	method := strings.Replace(c.r.Method, http.MethodHead, http.MethodGet, 1)
	var allowed []string
	var wrongTarget *route
	for i := range routes {
		r := &routes[i]
		rest, ok := strings.CutPrefix(path, r.path)
		if r.target == aName && ok {
			rest, ok = strings.CutSuffix(rest, r.verb)
			ok = ok && !strings.Contains(rest, "/")
		}
		if !ok || r.target == nothing && rest != "" || c.options.MonitorOnly && !r.monitors {
			continue
		}
		if allowed = append(allowed, r.method); r.method != method {
			continue
		}
		if c.key, err = httpwire.UnescapePath(rest); err != nil {
			return nil, err
		}
		if r.target == nothing || r.target == aName || (r.target >= aCollection) == c.key.IsCollection() {
			return r, nil
		}
		wrongTarget = r
	}
	switch {
	case wrongTarget != nil:
		return wrongTarget, nil // checkTarget says what is wrong
	case allowed == nil:
		return nil, ledger.ErrNotFound.Errorf("there is no such route; /openapi.json lists them")
	}
	if slices.Contains(allowed, http.MethodGet) {
		allowed = append(allowed, http.MethodHead)
	}
	slices.Sort(allowed)
	c.w.Header().Set("Allow", strings.Join(slices.Compact(allowed), ", "))
	return nil, errMethod
}

func (c *call) checkTarget(r *route) error {
	switch r.target {
	case nothing:
		return nil
	case aRecord:
		return c.key.Validate()
	case aGroup:
		return c.key.ValidateGroup()
	case aName:
		return ledger.ValidateSubscriptionName(string(c.key))
	case aKind:
		if c.key == "" || strings.Contains(string(c.key), "/") {
			return ledger.ErrInvalid.Errorf("a search takes one kind, as in /v1/find/Order?under=Customer/c1")
		}
	}
	return ledger.Collection(c.key).Validate()
}
