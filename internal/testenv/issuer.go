package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
)

// The names by which an Issuer knows the API and the console.
const (
	Audience = "ledger"
	ClientID = "console"
)

// Issuer is an OpenID Connect provider on loopback. It signs any visitor in as Visitor, with no form.
type Issuer struct {
	URL string
	// Visitor is claims as [Issuer.Token] takes them.
	Visitor string
	tb      testing.TB

	mu      sync.Mutex
	key     jose.JSONWebKey
	down    bool
	fetches int
	// asked has the query of each sign-in, by its code.
	asked map[string]url.Values
}

// NewIssuer starts one for the length of a test.
func NewIssuer(tb testing.TB) *Issuer {
	i := &Issuer{tb: tb, asked: map[string]url.Values{}}
	i.Rotate()
	server := httptest.NewUnstartedServer(i)
	i.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	tb.Cleanup(server.Close)
	return i
}

// Rotate replaces its key, and withdraws the last.
func (i *Issuer) Rotate() {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Check(i.tb, err)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.key = jose.JSONWebKey{Key: key, KeyID: rand.Text(), Use: "sig"}
}

// SetDown makes it answer 503, or ends that.
func (i *Issuer) SetDown(down bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.down = down
}

// Fetches counts the requests for its keys.
func (i *Issuer) Fetches() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.fetches
}

// Token returns a JWT for the API that lasts an hour. The claims are the inside of a JSON object, and may replace iss, aud and exp.
func (i *Issuer) Token(claims string) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.sign(claims)
}

func (i *Issuer) sign(claims string) string {
	var all map[string]json.RawMessage
	Check(i.tb, json.Unmarshal(fmt.Appendf(nil, `{"iss":%q,"aud":%q,"exp":%d,%s}`, i.URL, Audience, time.Now().Add(time.Hour).Unix(), claims), &all))
	payload, err := json.Marshal(all)
	Check(i.tb, err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: i.key}, nil)
	Check(i.tb, err)
	signed, err := signer.Sign(payload)
	Check(i.tb, err)
	jwt, err := signed.CompactSerialize()
	Check(i.tb, err)
	return jwt
}

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch asked := i.asked[r.FormValue("code")]; {
	case i.down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/.well-known/openid-configuration":
		_, _ = fmt.Fprintf(w, `{"issuer":"%[1]s","jwks_uri":"%[1]s/keys","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token"}`, i.URL)
	case r.URL.Path == "/keys":
		i.fetches++
		public, _ := i.key.Public().MarshalJSON()
		_, _ = fmt.Fprintf(w, `{"keys":[{"kty":"unheard-of"},%s]}`, public)
	case r.URL.Path == "/authorize" && r.FormValue("client_id") == ClientID:
		code := rand.Text()
		i.asked[code] = r.Form
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	case r.URL.Path == "/token" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == asked.Get("code_challenge"):
		delete(i.asked, r.FormValue("code"))
		jwt := i.sign(fmt.Sprintf(`"aud":%q,"nonce":%q,%s`, ClientID, asked.Get("nonce"), i.Visitor))
		_, _ = fmt.Fprintf(w, `{"access_token":"opaque","token_type":"Bearer","id_token":%q}`, jwt)
	default:
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprint(w, `{"error":"invalid_grant"}`)
	}
}
