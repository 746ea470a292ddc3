package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/net/netutil"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
)

// serverFlags are shared by serve and dev.
type serverFlags struct {
	schemaFlag      `embed:""`
	replicatorFlags `embed:""`
	accessFlags     `embed:""`
	AllowAnonymous  bool          `help:"Listen beyond loopback without tokens. Anyone who can connect can then write."`
	AllowOrigin     []string      `placeholder:"ORIGIN" help:"Let pages from this origin call the API."`
	AllowHost       []string      `placeholder:"NAME" help:"Without tokens, also answer to this host name."`
	TLSCert         string        `name:"tls-cert" placeholder:"FILE" and:"tls" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey          string        `name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's PEM key."`
	NoConsole       bool          `help:"Do not serve the console at /."`
	Memcached       string        `placeholder:"HOST:PORT" help:"Share the read cache through memcached."`
	CacheMB         uint16        `name:"cache-mb" default:"32" help:"The size of the in-process read cache."`
	WaitTimeout     time.Duration `default:"5s" help:"How long ?wait= and an erasure wait before they answer 202."`
	AccessLog       bool          `help:"Log every request."`
	OTLPEndpoint    string        `name:"otlp-endpoint" placeholder:"URL" help:"Send traces to this OpenTelemetry collector, over HTTP. The OTEL_ variables work too."`
	StopDelay       time.Duration `placeholder:"TIME" help:"After SIGTERM, fail /ready and go on serving for this long, so that a load balancer can move away."`
}

const (
	maxWaitTimeout = time.Minute
	// maxConnections is well above the requests that are served at once, so that overload is told, not left waiting.
	maxConnections = 10_000
)

func (f *serverFlags) Validate() error {
	for _, origin := range f.AllowOrigin {
		if origin == "*" && f.guarded() {
			continue
		}
		if u, err := url.Parse(origin); err != nil || u.Host == "" || u.Scheme+"://"+u.Host != origin {
			return fmt.Errorf("--allow-origin takes an origin such as https://app.example, or * along with --tokens or --oidc-issuer, not %q", origin)
		}
	}
	if _, _, err := net.SplitHostPort(f.Memcached); f.Memcached != "" && err != nil {
		return fmt.Errorf("--memcached takes HOST:PORT, not %q", f.Memcached)
	}
	if u, err := url.Parse(f.OTLPEndpoint); f.OTLPEndpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("--otlp-endpoint takes a URL such as http://127.0.0.1:4318")
	}
	if f.CacheMB == 0 || f.WaitTimeout <= 0 || f.WaitTimeout > maxWaitTimeout {
		return fmt.Errorf("--cache-mb must be at least 1, and --wait-timeout above 0 and at most %s", maxWaitTimeout)
	}
	return nil
}

func (f *serverFlags) frontOptions() (front.Options, error) {
	s, err := f.load()
	return front.Options{Schema: s, Memcached: f.Memcached, CacheBytes: int(f.CacheMB) << 20}, err
}

// endpoint is a socket that is ready to be served.
type endpoint struct {
	net.Listener
	socket    *net.TCPListener
	url       string
	api       httpapi.Options
	console   bool
	stopDelay time.Duration
	// collector is where traces go, or "".
	collector string
}

// lend returns the endpoint for a server that stops when ctx ends. The socket outlasts that server, and callers wait on it for the next.
func (e *endpoint) lend(ctx context.Context) *endpoint {
	_ = e.socket.SetDeadline(time.Time{}) // if it is closed, serving says so
	lent := *e
	lent.Listener, lent.api.Stopping = borrowed{e.Listener, e.socket}, ctx.Done()
	return &lent
}

type borrowed struct {
	net.Listener
	socket *net.TCPListener
}

// Close only ends the wait for the next connection.
func (b borrowed) Close() error { return b.socket.SetDeadline(time.Now()) }

// givenPort returns the address that a container's host asks for, or "".
func givenPort() string {
	if port := os.Getenv("PORT"); port != "" {
		return ":" + port
	}
	return ""
}

func (f *serverFlags) listen(ctx context.Context, address string) (_ *endpoint, err error) {
	address = cmp.Or(address, "127.0.0.1:7070")
	e := &endpoint{console: !f.NoConsole, api: httpapi.Options{AllowOrigins: f.AllowOrigin, AllowHosts: slices.Clone(f.AllowHost), WaitTimeout: f.WaitTimeout, AccessLog: f.AccessLog}}
	e.api.Stopping, e.stopDelay, e.collector = ctx.Done(), f.StopDelay, f.OTLPEndpoint
	if e.api.Access, err = f.access(ctx); err != nil {
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, usagef("--listen takes HOST:PORT: %w", err)
	}
	if !resolved.IP.IsLoopback() && !f.guarded() && !f.AllowAnonymous {
		return nil, usagef("%s is open to the network, and anyone could write; give --tokens or --oidc-issuer, or --allow-anonymous if you mean it", address)
	}
	if host, _, _ := net.SplitHostPort(address); host != "" {
		e.api.AllowHosts = append(e.api.AllowHosts, host)
	}
	var certificate tls.Certificate
	if f.TLSCert != "" {
		if certificate, err = tls.LoadX509KeyPair(f.TLSCert, f.TLSKey); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	if e.socket, err = net.ListenTCP("tcp", resolved); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	e.Listener = netutil.LimitListener(e.socket, maxConnections)
	e.url = "http://" + e.Addr().String()
	if f.TLSCert != "" {
		e.url = "https://" + e.Addr().String()
		e.Listener = tls.NewListener(e.Listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	}
	return e, nil
}
