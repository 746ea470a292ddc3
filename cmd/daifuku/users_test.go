package main

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestTokensChangeWhileAServerRuns(t *testing.T) {
	t.Parallel()
	file, issuer := filepath.Join(t.TempDir(), "tokens"), testenv.NewIssuer(t)
	newToken := func(args ...string) string {
		return strings.TrimSpace(daifuku(t, append([]string{"token", "--tokens", file}, args...)...).prints("dfk_"))
	}
	first := newToken("--actor", "first")
	s := start(t, "serve", "--store", t.TempDir(), "--tokens", file,
		"--oidc-issuer", issuer.URL, "--oidc-audience", testenv.Audience, "--oidc-actor", "email", "--grant", "write:Tenant/{tenant}")
	second := newToken("new", "--actor", "second", "--expires", "30d", "--prefix", "Tenant/a")
	s.run("put", "Tenant/a", "{}", "--token", second).prints(`"rev"`)
	s.run("put", "Tenant/b", "{}", "--token", issuer.Token(`"email":"b@b.example","tenant":"b"`)).prints(`"rev"`)

	daifuku(t, "token", "revoke", "nobody", "--tokens", file).fails(1, "no token has that id or actor")
	daifuku(t, "token", "--tokens", file, "--actor", "late", "--expires", "2020-01-01").fails(2, "still to come")
	id := strings.Fields(strings.Split(daifuku(t, "token", "list", "--tokens", file).prints("never", "Tenant/a"), "\n")[2])[0]
	daifuku(t, "token", "revoke", id, "--tokens", file).prints("revoked 1 token")
	daifuku(t, "token", "list", "--json", "--tokens", file).prints(`"state":"revoked","actor":"second"`)
	testenv.Eventually(t, "the token is refused", func() bool { return strings.Contains(s.run("get", "Tenant/a", "--token", second).Stderr, "is revoked") })
	s.run("get", "Tenant/a", "--token", first).prints(`"rev"`)
	s.run("get", "Tenant/a", "--token", issuer.Token(`"email":"second","tenant":"a"`)).fails(1, "is reserved")
	if log := s.output(); !strings.Contains(log, "a token was refused") || strings.Contains(log, second) {
		t.Errorf("the log is %s", log)
	}

	old := command(t, "token", "--tokens", file)
	old.Env = append(old.Env, "DAIFUKU_TOKEN_ACTOR=third")
	finish(t, old).prints("dfk_")
	daifuku(t, "serve", "--store", t.TempDir(), "--grant", "read").fails(2, "--oidc-issuer")
}

func TestAStopIsAnnouncedAndSendsTheLastTraces(t *testing.T) {
	t.Parallel()
	var traced atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/v1/traces" && strings.Contains(string(body), "store.commit") {
			traced.Store(true)
		}
	}))
	defer collector.Close()
	s := start(t, "serve", "--store", t.TempDir(), "--stop-delay", "5s", "--otlp-endpoint", collector.URL, "--access-log")
	db := s.client(-1)
	testenv.Check(t, db.Ready(t.Context()))
	s.Signal(syscall.SIGTERM)
	testenv.Eventually(t, "/ready fails", func() bool { return errors.Is(db.Ready(t.Context()), ledger.ErrUnavailable) })
	_, err := db.Commit(t.Context(), ops(add("A/1", `{}`)))
	testenv.Check(t, err)
	<-s.Exited
	if !traced.Load() || !strings.Contains(s.output(), `route="POST /v1/transactions" status=200`) {
		t.Errorf("traced is %t, and the log is %s", traced.Load(), s.output())
	}
}
