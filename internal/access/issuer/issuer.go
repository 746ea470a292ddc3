// Package issuer checks the tokens of an OpenID Connect provider, and signs visitors in through it.
package issuer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Client is how the console is known to the issuer. It is zero if the console is not.
type Client struct {
	ClientID, ClientSecret string
	Scopes                 []string
}

// Issuer is safe for concurrent use. It calls the provider only when a token needs that.
type Issuer struct {
	Client
	url      string
	log      *slog.Logger
	http     *http.Client
	known    atomic.Pointer[known]
	fetching singleflight.Group
}

// algorithms are those with public keys.
var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// New calls nothing.
func New(address string, client Client, log *slog.Logger) (*Issuer, error) {
	if u, err := url.Parse(address); err != nil || !isSafe(u) {
		return nil, fmt.Errorf("the issuer %q must be an https URL, or an http one on loopback", address)
	}
	i := &Issuer{Client: client, url: address, log: log, http: &http.Client{Timeout: 5 * time.Second, Transport: safeTransport{&http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
	}}}}
	i.known.Store(new(known))
	return i, nil
}

func isSafe(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (u.Hostname() == "localhost" || address.IsLoopback())
}

// safeTransport keeps keys from coming in the clear, wherever the provider points or redirects to.
type safeTransport struct{ http.RoundTripper }

func (t safeTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !isSafe(r.URL) {
		return nil, errors.New("plain HTTP is only for loopback")
	}
	return t.RoundTripper.RoundTrip(r)
}

// Verify returns the claims of a token that is addressed to one of the audiences, and when it expires.
func (i *Issuer) Verify(ctx context.Context, jwt string, audiences []string) (Claims, time.Time, error) {
	token, err := i.verify(ctx, jwt, audiences)
	if err != nil {
		return nil, time.Time{}, err
	}
	var payload jsontext.Value
	var claims Claims
	if token.Claims(&payload) != nil || json.Unmarshal(payload, &claims) != nil {
		return nil, time.Time{}, ledger.ErrUnauthenticated.Errorf("the token's claims are not well-formed JSON")
	}
	return claims, token.Expiry, nil
}

// verify words its own refusals, since the library's quote the token.
func (i *Issuer) verify(ctx context.Context, jwt string, audiences []string) (*oidc.IDToken, error) {
	keys, err := i.keysFor(ctx, jwt)
	if err != nil {
		return nil, err
	}
	token, err := oidc.NewVerifier(i.url, keys, &oidc.Config{SupportedSigningAlgs: algorithms, SkipClientIDCheck: true}).Verify(ctx, jwt)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, ledger.ErrUnauthenticated.Errorf("the token has expired")
	} else if err != nil {
		return nil, ledger.ErrUnauthenticated.Errorf("the token was not signed and issued by %s, or is not valid yet", i.url)
	} else if !slices.ContainsFunc(token.Audience, func(to string) bool { return slices.Contains(audiences, to) }) {
		return nil, ledger.ErrUnauthenticated.Errorf("the token's audience is not %s", audiences[0])
	}
	return token, nil
}
