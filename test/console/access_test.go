package console_test

import (
	"bufio"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// grant adds a token, and returns its secret.
func grant(t *testing.T, tokens httpapi.Tokens, actor string, role httpapi.Role, prefixes ...string) string {
	t.Helper()
	token, secret, err := httpapi.NewToken(actor, role, prefixes...)
	testenv.Check(t, err)
	tokens[token.SHA256] = token
	return secret
}

// cookies returns what adds a token, and gives the header of a visitor who has signed in with it.
func cookies(t *testing.T, tokens httpapi.Tokens) func(actor string, role httpapi.Role, prefixes ...string) string {
	return func(actor string, role httpapi.Role, prefixes ...string) string {
		return "Cookie: daifuku_token=" + grant(t, tokens, actor, role, prefixes...)
	}
}

func TestPagesObeyTokens(t *testing.T) {
	t.Parallel()
	tokens := httpapi.Tokens{}
	as := cookies(t, tokens)
	reader, writer := as("reader", httpapi.Read), as("writer", httpapi.Write, order)
	neighbour := as("neighbour", httpapi.Admin, "Customer/tea", "Customer/tea-house/Order/100", "Product/p1")
	nowhere := as("nowhere", httpapi.Read)
	tokens.Find(strings.TrimPrefix(nowhere, "Cookie: daifuku_token=")).Prefixes = []string{}
	s := newSite(t, setup{schema: shopSchema, tokens: tokens})
	s.trade()
	s.exec(`INSERT INTO daifuku.quarantine VALUES ('Customer/tea-house', 9, 'its hash differs')`)

	// Each shows a reader the fragment. The neighbour gets this status, and never the fragment.
	for path, want := range map[string]struct {
		fragment string
		status   int
	}{
		"/":                                     {"its hash differs", 200},
		"/?":                                    {"Customer/kiosk", 200},
		"/console/browse":                       {"3 live records", 200},
		browse("Customer"):                      {"The tea house", 200},
		browse("Order"):                         {"side door", 200},
		browse("Customer/tea-house/Order"):      {"side door", 403},
		"/console/export?path=Order&format=csv": {"side door", 200},
		"/console/export?path=Customer/tea-house/Order&format=csv": {"side door", 403},
		"/console/background":                   {"Customer/kiosk", 200},
		browse(order):                           {"side door", 403},
		"/console/json?path=" + order:           {"side door", 403},
		"/console/audit":                        {"side door", 200},
		"/console/audit?under=" + order:         {"side door", 200},
		"/console/audit?correlation=order-1002": {"Product/p2", 200},
		"/console/download?format=json":         {"side door", 200},
		"/console/jobs":                         {"winter prices", 403},
		"/console/jobs/" + s.db.Rows(`SELECT job FROM daifuku.jobs`): {"Product/p2", 403},
	} {
		s.await(path, want.fragment, reader).shows(200)
		s.get(path, neighbour).shows(want.status).lacks(want.fragment)
		s.get(path).shows(401, "Sign in").lacks(want.fragment)
		s.get(path, "Cookie: daifuku_token=dfk_wrong").shows(401)
	}
	// A program can build a token whose prefixes are empty. The API lets it reach nothing.
	for path, fragment := range map[string]string{"/console/browse": "live record", "/console/audit": "side door", "/console/download?format=json": "side door"} {
		s.get(path, nowhere).shows(200).lacks(fragment)
	}
	for _, text := range []string{order, "1001", "support-desk", s.db.Rows(`SELECT job FROM daifuku.jobs`)[:8], s.db.Rows(`SELECT chain FROM daifuku.followups WHERE state = 'stuck'`)} {
		s.get("/console/search?q="+text, reader).shows(303)
		s.get("/console/search?q="+text, neighbour).shows(200, "Nothing was found")
	}
	s.get("/console/charts").shows(401)
	s.get("/console/schema").shows(401)
	s.get("/console/audit?correlation=order-1002", neighbour).shows(200, "Product/p1, commit 2")
	s.get("/v1/records/"+order, reader).shows(401) // so no other site can spend the cookie on the API

	const undo = "/console/undo?path=" + order
	s.get(browse(order), reader).lacks("/console/undo")
	s.get(undo, reader).shows(403, "may only read")
	for _, request := range []string{"GET /console/edit?path=Product/p1", "POST /console/edit?path=Product", "POST /console/delete?path=Product/p1&match=*", "POST /console/jobs/abcdef/undo"} {
		s.do(request, url.Values{"save": {""}, "reason": {"mine"}}, writer).shows(403)
	}
	confirmation := s.get(undo, writer)
	s.submit(confirmation, url.Values{}).shows(401)
	s.submit(confirmation, url.Values{}, reader).shows(403)
	s.submit(confirmation, url.Values{}, neighbour).shows(403)
	s.get(browse(order), reader).lacks("rev 3")
	s.submit(confirmation, url.Values{"actor": {"somebody else"}}, writer).shows(303)
	s.get(browse(order), reader).shows(200, "undo rev 3 by writer").lacks("somebody else")
}

func TestSignInStaysOnTheSite(t *testing.T) {
	t.Parallel()
	tokens := httpapi.Tokens{}
	secret := grant(t, tokens, "reader", httpapi.Read)
	s := newSite(t, setup{tokens: tokens, noWarehouse: true})
	s.get("/", "Authorization: Bearer "+secret).shows(200, "reader read")
	s.do("POST /console/sign-in", url.Values{"token": {"dfk_wrong"}}).shows(401, "not one of this server's").lacks("dfk_wrong")
	s.do("POST /console/sign-in?token="+secret, nil).shows(401)
	for next, want := range map[string]string{
		"/console/browse?path=A/1": "/console/browse?path=A/1", "//other.example": "/", "https://other.example": "/", `/console/../\other.example`: "/",
	} {
		p := s.do("POST /console/sign-in", url.Values{"token": {" " + secret + "\n"}, "next": {next}}, "X-Forwarded-Proto: https").shows(303)
		if to, cookie := p.header.Get("Location"), p.header.Get("Set-Cookie"); to != want || !strings.HasSuffix(cookie, "HttpOnly; Secure; SameSite=Lax") {
			t.Errorf("next=%s leads to %s, with the cookie %s", next, to, cookie)
		}
	}
}

func TestOtherSitesCanOnlyLink(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{noWarehouse: true})
	s.write("", "", ops(op("add", "A/1", `{}`)))
	confirmation := s.get("/console/undo?path=A/1")
	for _, header := range []string{"Origin: https://other.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Host: rebound.example"} {
		s.submit(confirmation, url.Values{}, header, "Sec-Fetch-Dest: document").shows(403)
	}
	if _, err := s.Get(t.Context(), "A/1", ledger.GetOptions{}); err != nil {
		t.Errorf("a forged undo was carried out: %v", err)
	}
	s.get(browse("A/1"), "Host: rebound.example").shows(403)
	s.get(browse("A/1"), "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: image").shows(403)
	s.get(browse("A/1"), "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document").shows(200)
}

func TestARefusedFormReachesAClientThatSendsAllOfItFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/console/undo", strings.NewReader(strings.Repeat("x", 32<<20)))
	testenv.Check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	conn, err := net.Dial("tcp", request.URL.Host)
	testenv.Check(t, err)
	defer conn.Close()
	testenv.Check(t, request.Write(conn))
	reply, err := http.ReadResponse(bufio.NewReader(conn), request)
	testenv.Check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusBadRequest {
		t.Errorf("got %s", reply.Status)
	}
}
