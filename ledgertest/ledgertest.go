// Package ledgertest gives an application's own tests a ledger in memory. It has the real rules, schema, indexes and HTTP API,
// and runs follow-ups and timers by a clock that the test moves. It needs no PostgreSQL, and so has no
// SQL, feed, webhooks, tasks or list of timers, and answers only the searches that a sorted or unique line serves.
package ledgertest

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Options sets a ledger up. The zero value is ready to use.
type Options struct {
	// Schema, if set, is enforced.
	Schema *schema.Schema
	// Start is what the clock shows at first. The default is the present time.
	Start time.Time
}

// Ledger is a front whose clock stands still between calls of Advance. Its Commit and its
// API answer only once every follow-up that is due has run. It is safe for concurrent use.
type Ledger struct {
	*front.Front
	tb testing.TB
	// now is in microseconds since 1970.
	now    atomic.Int64
	runner runner
	server func() *httptest.Server
}

// New returns an empty ledger, which lasts until the test ends.
func New(tb testing.TB, options Options) *Ledger {
	tb.Helper()
	l := &Ledger{tb: tb}
	l.now.Store(cmp.Or(options.Start, time.Now()).UnixMicro())
	var err error
	if l.Front, err = front.Open(tb.Context(), exchange.InMemory, front.Options{Schema: options.Schema, Clock: l.Now}); err != nil {
		tb.Fatal(err)
	}
	l.runner.front = l.Front
	// For writes that come by neither of those, and for a request that waits for its own follow-ups.
	committed := make(chan struct{}, 1)
	l.Port().Subscribe(func(exchange.Committed) { pause.Signal(committed) })
	stop := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-committed:
				l.settle()
			case <-stop:
				return
			}
		}
	})
	var server *httptest.Server
	l.server = sync.OnceValue(func() *httptest.Server {
		server = httptest.NewServer(l.handler())
		return server
	})
	tb.Cleanup(func() {
		if server != nil {
			server.Close()
		}
		close(stop)
		running.Wait()
		if err := l.Close(); err != nil {
			tb.Error(err)
		}
	})
	return l
}

// Now reads the ledger's clock. Each commit is still dated a microsecond after its group's last.
func (l *Ledger) Now() time.Time { return time.UnixMicro(l.now.Load()).UTC() }

// Advance moves the clock on. It stops at each timer on the way, or up to 10 ms beyond, and runs it.
func (l *Ledger) Advance(by time.Duration) {
	l.tb.Helper()
	if by < 0 {
		l.tb.Fatal("a ledger's clock cannot go back")
	}
	until := l.Now().Add(by)
	for due := l.settle(); !due.IsZero() && !due.After(until.Add(leeway)); due = l.settle() {
		l.now.Store(due.UnixMicro())
	}
	l.now.Store(max(l.now.Load(), until.UnixMicro()))
}

// leeway makes up for the microseconds that part commits under a clock which stands still, so that Advance(d) reaches a timer after d.
const leeway = 10 * time.Millisecond

// settle runs what is due, and returns when the next timer is, or zero.
func (l *Ledger) settle() time.Time {
	due, err := l.runner.run(context.Background(), l.Now())
	if err != nil {
		l.tb.Errorf("the ledger's follow-ups cannot run: %v", err)
	}
	return due
}

// Commit runs a transaction, and then its follow-ups, up to any timer that is not due.
func (l *Ledger) Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	defer l.settle()
	return l.Front.Commit(ctx, tx)
}

func (l *Ledger) handler() http.Handler {
	api := httpapi.New(l.Front, httpapi.Options{Logger: slog.New(slog.DiscardHandler)})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		api.ServeHTTP(reply, r)
		l.settle()
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // the client has gone, and there is nobody to tell
	})
}

// URL serves the HTTP API on loopback, with no tokens, and returns its address.
func (l *Ledger) URL() string { return l.server().URL }

// Client returns a client of that API.
func (l *Ledger) Client() *client.Client {
	l.tb.Helper()
	c, err := client.New(l.URL(), client.Options{HTTPClient: l.server().Client()})
	if err != nil {
		l.tb.Fatal(err)
	}
	return c
}
