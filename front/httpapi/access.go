package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Role is what a token may do. Each includes those before it.
type Role = access.Role

// The roles.
const (
	Read  Role = access.Read
	Write Role = access.Write
	Admin Role = access.Admin
)

// Token is what a bearer of one secret may do, and as whom. It has an Actor, a Role, the SHA256 of its secret, and
// Prefixes: the keys and collections that it reaches, or nil for all. It may have an Expires, or be Revoked. Its method Line spells it for a tokens file,
// and Refusal(path, writes) returns nil if it may read, or write, there.
type Token = access.Token

// Tokens maps each secret's hash to its token. Its method Find(secret) returns the token, or nil.
type Tokens = access.Tokens

// NewToken returns a token and its secret.
func NewToken(actor string, role Role, prefixes ...string) (_ *Token, secret string, _ error) {
	return access.NewToken(actor, role, prefixes...)
}

// LoadTokens reads a file of one JSON token a line. Blank lines, and lines that start with #, are skipped.
func LoadTokens(path string) (Tokens, error) { return access.LoadTokens(path) }

// authorize holds the caller to the route's row, and to the key in its path. A handler checks any key that comes another way.
func (c *call) authorize(r *route) error {
	refusal := c.who.Lacks(r.role)
	switch {
	case refusal != nil:
		return refusal.For(c.key)
	case r.everyKey && c.who.WithinAs(r.role) != nil:
		return ledger.ErrForbidden.Errorf("this needs a token with the role %s and no prefixes", r.role)
	case r.target == nothing || r.target == aName || r.target == aKind:
		return nil
	}
	if refusal = c.who.LacksAt(r.role, c.key); refusal != nil {
		return refusal
	}
	return nil
}

// identify also takes a stream's token from the query, since a browser's EventSource can set no header.
func (c *call) identify() (err error) {
	if c.streaming && c.r.URL.Query().Has(accessToken) {
		c.who, err = c.gate.Admit(c.r.Context(), c.r.URL.Query().Get(accessToken))
	} else {
		c.who, err = c.gate.Bearer(c.r)
	}
	c.noteRefusal(err)
	return err
}

var corsHeaders = strings.Join([]string{
	"Authorization", "Content-Type", "If-Match", "If-None-Match", "Last-Event-ID", "Traceparent", "Tracestate",
	httpwire.IdempotencyKey, httpwire.Actor, httpwire.Reason, httpwire.CorrelationID,
}, ", ")

// trustsAnyone reports whether whoever can reach the server may read and write.
func (a *api) trustsAnyone() bool { return a.gate.Open() && !a.options.MonitorOnly }

// admitHost keeps away a web page that has rebound a name of its own to such a server.
func (c *call) admitHost() error {
	if c.trustsAnyone() && !c.isOwnHost() {
		return ledger.ErrForbidden.Errorf("a server without tokens does not answer to the host %.80q; see --allow-host", c.r.Host)
	}
	return nil
}

// admitOrigin keeps away one that calls it directly. It also answers CORS.
func (c *call) admitOrigin() (preflight bool, _ error) {
	origin := c.r.Header.Get("Origin")
	if origin == "" {
		return false, nil
	}
	if !slices.Contains(c.options.AllowOrigins, origin) && !slices.Contains(c.options.AllowOrigins, "*") {
		if from, err := url.Parse(origin); (c.trustsAnyone() || c.r.Method == http.MethodOptions) && (err != nil || from.Host != c.r.Host) {
			return false, ledger.ErrForbidden.Errorf("pages from %.80q may not call this server; see --allow-origin", origin)
		}
		return false, nil
	}
	header := c.w.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "ETag, Location, Retry-After, "+httpwire.Replayed)
	if c.r.Method != http.MethodOptions {
		return false, nil
	}
	header.Set("Access-Control-Allow-Methods", "GET, PUT, POST, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", corsHeaders)
	header.Set("Access-Control-Max-Age", "600")
	c.w.WriteHeader(http.StatusNoContent)
	return true, nil
}

func (c *call) isOwnHost() bool {
	host := (&url.URL{Host: c.r.Host}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		local, _ := c.r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || address.IsUnspecified() || local != nil && local.AddrPort().Addr().Unmap() == address {
			return true
		}
	}
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return isHost("localhost") || slices.ContainsFunc(c.options.AllowHosts, isHost)
}
