package httpapi

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

var tenantGrants = []string{"write:Tenant/{tenant}", "read:Catalog", "admin@groups=ops", "admin:Tenant/{https://app.example/owns}@realm.roles=a@b"}

func usersOf(t *testing.T, issuer *testenv.Issuer, file string, grants ...string) *Access {
	t.Helper()
	a, err := NewAccess(t.Context(), AccessOptions{TokensFile: file, Issuer: issuer.URL, Audience: testenv.Audience, Grants: grants})
	testenv.Check(t, err)
	return a
}

func bearing(token string) string { return "Authorization: Bearer " + token }

func writeTokens(t *testing.T, path string, tokens ...*Token) {
	t.Helper()
	var content []byte
	for _, token := range tokens {
		line, err := token.Line()
		testenv.Check(t, err)
		content = append(content, line...)
	}
	testenv.Check(t, os.WriteFile(path, content, 0o600))
}

func TestClaimsGiveRights(t *testing.T) {
	t.Parallel()
	issuer := testenv.NewIssuer(t)
	s := newSite(t, t.TempDir(), Options{Access: usersOf(t, issuer, "", tenantGrants...)})
	as := func(claims string) string { return bearing(issuer.Token(`"sub":"u1",` + claims)) }
	s.do("PUT /v1/records/Catalog/1", `{}`, as(`"groups":["staff","ops"]`)).want(201)
	for i, c := range []struct {
		claims, path string
		status       int
	}{
		{`"tenant":"a"`, "Tenant/a", 201},
		{`"tenant":"a"`, "Tenant/ab", 403},
		{`"tenant":"a"`, "Catalog/1", 403},
		{`"tenant":["a","b"]`, "Tenant/b", 201},
		{`"tenant":12345678901234567890`, "Tenant/12345678901234567890", 201},
		{`"tenant":"a/B/1"`, "Tenant/a/B/1", 403},
		{`"tenant":"a/B/1"`, "Tenant/a%2FB%2F1", 201},
		{`"tenant":"a%2Fb"`, "Tenant/a%2Fb", 403},
		{`"tenant":"{sub}"`, "Tenant/u1", 403},
		{`"tenant":"*"`, "Tenant/a", 403},
		{`"tenant":""`, "Tenant/a", 403},
		{`"tenant":[]`, "Tenant/a", 403},
		{`"tenant":null`, "Tenant/null", 403},
		{`"tenant":{"a":1}`, "Tenant/a", 403},
		{`"groups":"devops"`, "Tenant/a", 403},
		{`"https://app.example/owns":"c","realm":{"roles":["a@b"]}`, "Tenant/c", 201},
		{`"https://app.example/owns":"c"`, "Tenant/c", 403},
	} {
		r := s.do(fmt.Sprintf("PUT /v1/records/%s/Order/%d", c.path, i), `{}`, as(c.claims))
		r.request += " with " + c.claims
		r.want(c.status)
	}
	if got := s.origin("Tenant/b", 1); got != (ledger.Origin{Actor: "u1"}) {
		t.Errorf("got %+v", got)
	}
	s.do("GET /v1/records/Tenant", "", as(`"tenant":""`)).want(403)

	// A role over one prefix is none over another that the same user may only read.
	owner := as(`"https://app.example/owns":"c","realm":{"roles":"a@b"}`)
	s.do("GET /v1/records/Catalog/1", "", owner).want(200)
	s.do("POST /v1/erase/Catalog/1", "", owner).want(403, "only over Tenant/c")
	s.do("POST /v1/transactions", `{"ops":[{"op":"put","key":"Catalog/1","doc":{"n":1}}]}`, owner).want(403)
	s.do("POST /v1/verify", "", owner).want(403)
	s.do("GET /v1/status", "", as(`"tenant":[`+strings.Repeat(`"a",`, 1000)+`"b"]`)).want(403, "limit of 1000")
}

func TestTokensThatAreRefused(t *testing.T) {
	t.Parallel()
	issuer, other := testenv.NewIssuer(t), testenv.NewIssuer(t)
	file := filepath.Join(t.TempDir(), "tokens")
	shop, secret, err := NewToken("web-shop", Read)
	testenv.Check(t, err)
	writeTokens(t, file, shop)
	s := newSite(t, t.TempDir(), Options{Access: usersOf(t, issuer, file, "read@team=a")})
	const good = `"sub":"u1","team":"a"`
	parts, encode := strings.Split(issuer.Token(good), "."), base64.RawURLEncoding.EncodeToString
	for name, c := range map[string]struct {
		token  string
		status int
	}{
		"good":                 {issuer.Token(good), 200},
		"one of two audiences": {issuer.Token(good + `,"aud":["other","ledger"]`), 200},
		"the file's":           {secret, 200},
		"expired":              {issuer.Token(good + `,"exp":1`), 401},
		"without an end":       {issuer.Token(good + `,"exp":null`), 401},
		"not valid yet":        {issuer.Token(good + `,"nbf":99999999999`), 401},
		"for another API":      {issuer.Token(good + `,"aud":"other"`), 401},
		"from another issuer":  {issuer.Token(good + `,"iss":"https://other.example"`), 401},
		"by another key":       {other.Token(fmt.Sprintf(`%s,"iss":%q`, good, issuer.URL)), 401},
		"unsigned":             {encode([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".", 401},
		"by a shared secret":   {encode([]byte(`{"alg":"HS256"}`)) + "." + parts[1] + "." + parts[2], 401},
		"edited":               {parts[0] + "." + strings.Split(issuer.Token(`"sub":"u2","team":"a"`), ".")[1] + "." + parts[2], 401},
		"with no grant":        {issuer.Token(`"sub":"u1"`), 403},
		"with no actor":        {issuer.Token(`"team":"a"`), 403},
		"as a token's actor":   {issuer.Token(good + `,"sub":"web-shop"`), 403},
		"as SQL":               {issuer.Token(good + `,"sub":"sql:ana"`), 403},
	} {
		r := s.do("GET /v1/status", "", bearing(c.token))
		r.request = name
		r.want(c.status)
	}
}

func TestKeysRotateAndOutlastAnOutage(t *testing.T) {
	t.Parallel()
	issuer := testenv.NewIssuer(t)
	issuer.SetDown(true)
	s := newSite(t, t.TempDir(), Options{Access: usersOf(t, issuer, "", "read")})
	first := bearing(issuer.Token(`"sub":"u1"`))
	s.do("GET /v1/status", "", first).want(503, "has not given its keys")
	issuer.SetDown(false)
	s.do("GET /v1/status", "", first).want(200)

	issuer.SetDown(true)
	issuer.Rotate()
	second := bearing(issuer.Token(`"sub":"u1"`))
	s.do("GET /v1/status", "", second).want(401)
	s.do("GET /v1/status", "", first).want(200)
	issuer.SetDown(false)
	s.do("GET /v1/status", "", second).want(200)

	before, began := issuer.Fetches(), time.Now()
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() { s.do("GET /v1/status", "", first).want(401) })
	}
	callers.Wait()
	if n := issuer.Fetches() - before; n > 1+int(time.Since(began)/time.Second) {
		t.Errorf("tokens under a withdrawn key had the issuer called %d times", n)
	}
}

func TestTokensFileIsReadAgain(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tokens")
	first, firstSecret, _ := NewToken("first", Read)
	second, secondSecret, _ := NewToken("second", Read)
	writeTokens(t, file, first)
	a, err := NewAccess(t.Context(), AccessOptions{TokensFile: file})
	testenv.Check(t, err)
	s := newSite(t, t.TempDir(), Options{Access: a})
	refused := func(secret string) func() bool {
		return func() bool { return s.do("GET /v1/status", "", bearing(secret)).status == 401 }
	}
	writeTokens(t, file, first, second)
	s.do("GET /v1/status", "", bearing(secondSecret)).want(200)

	testenv.Check(t, os.WriteFile(file, []byte("{half"), 0o600))
	s.do("GET /v1/status", "", bearing("dfk_guess")).want(401)
	s.do("GET /v1/status", "", bearing(firstSecret)).want(200)

	first.Expires = time.Now()
	writeTokens(t, file, first, second)
	testenv.Eventually(t, "the expiry", refused(firstSecret))
	s.do("GET /v1/status", "", bearing(firstSecret)).want(401, "is expired")
	writeTokens(t, file)
	testenv.Eventually(t, "an empty file to admit nobody", refused(secondSecret))
}

func TestAccessThatIsRefused(t *testing.T) {
	t.Parallel()
	with := func(issuer, grant string) AccessOptions {
		return AccessOptions{Issuer: issuer, Audience: "a", Grants: []string{grant}}
	}
	const safe = "http://127.0.0.1:1"
	for want, options := range map[string]AccessOptions{
		"none is given":      {Grants: []string{"read"}},
		"at least one grant": {Issuer: safe, Audience: "a"},
		"an https URL":       with("http://login.example", "read"),
		`"owner" is not`:     with(safe, "owner"),
		`"read:" is not`:     with(safe, "read:"),
		`"read@ops" is not`:  with(safe, "read@ops"),
		"t-{tenant}\": a claim stands for a whole id": with(safe, "read:Tenant/t-{tenant}"),
		"{kind}\": a claim stands for a whole id":     with(safe, "read:{kind}"),
		"must be a letter":                            with(safe, "read:1st/{tenant}"),
	} {
		if _, err := NewAccess(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
