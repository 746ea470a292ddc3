package httpapi

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// grant adds a token, and returns its header.
func grant(t *testing.T, tokens Tokens, actor string, role Role, prefixes ...string) string {
	t.Helper()
	token, secret, err := NewToken(actor, role, prefixes...)
	testenv.Check(t, err)
	tokens[token.SHA256] = token
	return "Authorization: Bearer " + secret
}

// The router's own table drives this, so a new route cannot be left out.
func TestEveryRouteObeysTokens(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	owner := grant(t, tokens, "owner", Write, "A/c10")
	reader := grant(t, tokens, "reader", Read)
	neighbour := grant(t, tokens, "neighbour", Admin, "A/c1", "A/c10/Other", "A/c10/B/1/C")
	s := newSite(t, t.TempDir(), Options{Tokens: tokens})
	for _, r := range routes {
		request := r.method + " " + r.path + map[target]string{aRecord: "A/c10/B/1", aGroup: "A/c10", aCollection: "A/c10/B", aKind: "B", aName: "n"}[r.target] + r.verb
		scoped := slices.Contains(r.parameters, "under")
		if scoped {
			request += "?under=A/c10/B/2"
		}
		body := map[string]string{
			"Doc": `{}`, "Transaction": `{"ops":[{"op":"add","key":"A/c10/B","doc":{}}]}`, "TaskSpec": `{"name":"t","collection":"A/c10/B"}`,
			"Keys": `{"keys":["A/c10/B/1"]}`, "Batch": `{"transactions":[]}`,
		}[r.body]
		refused := func(headers ...string) int {
			before := s.commits()
			status := s.do(request, body, headers...).status
			if status != 401 && status != 403 {
				return 0
			} else if s.commits() != before {
				t.Errorf("%s was refused, but wrote", request)
			}
			return status
		}
		var want [5]int
		if r.role != access.Anyone {
			want[0], want[1] = 401, 401
		}
		if r.target != nothing || scoped || r.method != http.MethodGet {
			want[2] = 403
		}
		if r.method != http.MethodGet {
			want[3] = 403
		}
		if strings.HasPrefix(r.path, "/v1/subscriptions") {
			want[2], want[3], want[4] = 403, 403, 403
		}
		switch r.id {
		case "verify", "erase", "hold", "releaseHold", "applySchema", "trySchema", "trim", "recordBackup":
			want[4] = 403
		case "startTask", "getMany":
			want[3] = 0
		case "reportTask", "batch": // they name no key here; see TestTaskBelongsToItsActor and TestBatchHoldsEachTransactionToTheToken
			want[2], want[3] = 0, 0
		}
		if got := [5]int{refused(), refused("Authorization: Bearer dfk_guess"), refused(neighbour), refused(reader), refused(owner)}; got != want {
			t.Errorf("%s: nobody, a guess, a neighbour, a reader and the owner got %v, want %v", request, got, want)
		}
	}
	s.do("GET /v1/records/A", "", owner).want(403)
	s.do("POST /v1/transactions", `{"ops":[{"op":"add","key":"A/c10/Other/1","doc":{}},{"op":"check","key":"A/c10/B/1"}]}`, neighbour).
		want(403, `"op_index":1`)
	s.do("PUT /v1/records/A/c10", `{}`, owner, "Daifuku-Actor: guest").want(201, `"commit":6`)
	if got := s.origin("A/c10", 6); got != (ledger.Origin{Actor: "owner", OnBehalfOf: "guest"}) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryRouteNeedsTheRoleInItsRow(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	callers := map[Role]string{}
	for _, role := range []Role{Read, Write, Admin} {
		callers[role] = grant(t, tokens, string(role), role)
	}
	enough := map[Role][]Role{access.Anyone: {Read, Write, Admin}, Read: {Read, Write, Admin}, Write: {Write, Admin}, Admin: {Admin}}
	s := newSite(t, t.TempDir(), Options{Tokens: tokens})
	for _, r := range routes {
		if enough[r.role] == nil {
			t.Errorf("%s names no role", r.id)
		}
		request := r.method + " " + r.path + map[target]string{aRecord: "A/1", aGroup: "A/1", aCollection: "A", aKind: "A", aName: "n"}[r.target] + r.verb
		for role, header := range callers {
			if refused := s.do(request, "", header).status == 403; refused == slices.Contains(enough[r.role], role) {
				t.Errorf("%s needs %s, and for %s refused is %t", request, r.role, role, refused)
			}
		}
	}
	if err := (&call{who: access.Anonymous()}).authorize(&route{}); !errors.Is(err, ledger.ErrForbidden) {
		t.Errorf("a route that names no role gave %v", err)
	}
}

type withQuarantines struct{ noWarehouse }

func (withQuarantines) Status(context.Context) (ledger.Status, error) {
	return ledger.Status{Warehouse: "ok", Quarantined: []ledger.Quarantine{{Group: "A/1"}, {Group: "A/2"}}}, nil
}

func TestStatusNamesOnlyGroupsInReach(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	header := grant(t, tokens, "one", Read, "A/1")
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, Warehouse: withQuarantines{}})
	if got := parse[ledger.Status](s.do("GET /v1/status", "", header)).Quarantined; len(got) != 1 || got[0].Group != "A/1" {
		t.Errorf("got %+v", got)
	}
}

func TestOpenServerKeepsWebPagesOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{AllowOrigins: []string{"https://app.example"}, AllowHosts: []string{"ledger.example"}})
	for header, want := range map[string]int{
		"Host: localhost:1": 201, "Host: [::1]:1": 201, "Host: Ledger.example": 201, "Origin: " + s.server.URL: 201, "Origin: https://app.example": 201,
		"Host: rebound.example": 403, "Host: localhost.example": 403,
		"Origin: https://other.example": 403, "Origin: null": 403, "Origin: http://app.example": 403, "Origin: http://localhost:1": 403,
	} {
		r := s.do("POST /v1/records/A", `{}`, header)
		r.request = header
		r.want(want)
	}
	if got := s.commits(); got != 5 {
		t.Errorf("%d commits", got)
	}
	s.do("OPTIONS /v1/records/A/1", "", "Origin: https://app.example").want(204).wantHeader("Access-Control-Allow-Origin", "https://app.example")
	s.do("OPTIONS /v1/records/A/1", "", "Origin: https://other.example").want(403).wantHeader("Access-Control-Allow-Origin", "")
}

func TestTokensFile(t *testing.T) {
	t.Parallel()
	token, secret, err := NewToken("shop", Write, "Shop/1")
	testenv.Check(t, err)
	line, err := token.Line()
	testenv.Check(t, err)
	good := string(line)
	if strings.Contains(good, secret) {
		t.Errorf("the file holds the secret: %s", good)
	}
	for content, want := range map[string]string{
		"\ufeff# shop\r\n\r\n" + strings.TrimSpace(good) + "\r\n": "",
		"# none\n":  "no token",
		good + good: ":2: an earlier line",
		secret:      ":1: not a token",
		strings.Replace(good, "prefixes", "prefix", 1): ":1: not a token",
		strings.Replace(good, `"Shop/1"`, "", 1):       "is empty",
		strings.Replace(good, "Shop/1", "Shop/1/", 1):  "kind",
		strings.Replace(good, "write", "root", 1):      "role",
	} {
		path := filepath.Join(t.TempDir(), "tokens")
		testenv.Check(t, os.WriteFile(path, []byte(content), 0o600))
		tokens, err := LoadTokens(path)
		if want == "" && tokens[token.SHA256] == nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
