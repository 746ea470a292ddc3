package main

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestTokensOverTLS(t *testing.T) {
	t.Parallel()
	// httptest has a certificate for loopback, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testenv.Check(t, err)
	pemFile := func(kind string, der []byte) string {
		return writeFile(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	tokens, db := filepath.Join(t.TempDir(), "tokens"), testenv.Postgres(t)
	writer := daifuku(t, "token", "--tokens", tokens, "--actor", "shop", "--prefix", "Shop/1").prints("dfk_")
	reader := daifuku(t, "token", "--tokens", tokens, "--actor", "report", "--role", "read").prints("dfk_")
	s := serve(t, t.TempDir(), db, "--tokens", tokens,
		"--tls-cert", pemFile("CERTIFICATE", lender.Certificate().Raw), "--tls-key", pemFile("PRIVATE KEY", key))

	for _, tt := range []struct {
		token string
		key   ledger.Key
		want  error
	}{
		{"", "Shop/1", ledger.ErrUnauthenticated}, {reader, "Shop/1", ledger.ErrForbidden}, {writer, "Shop/10", ledger.ErrForbidden}, {writer, "Shop/1", nil},
	} {
		c, err := client.New(s.url, client.Options{Token: tt.token, HTTPClient: lender.Client()})
		testenv.Check(t, err)
		tx := ops(add(tt.key, `{}`))
		tx.OnBehalfOf = "guest"
		if _, _, err := c.CommitAndWait(t.Context(), tx); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v, want %v", tt.key, err, tt.want)
		}
	}
	db.Want("Shop/1|shop|guest", `SELECT group_key, actor, on_behalf_of FROM daifuku.commits`)
	s.run("get", "Shop/1", "--token", reader).fails(1, "certificate")
	if strings.Contains(s.output(), "dfk_") {
		t.Errorf("a token is in the log: %s", s.output())
	}
}
