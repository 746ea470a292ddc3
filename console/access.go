package console

import (
	"net/http"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard lets another site link to a page, and do nothing else.
func (c *console) guard(next http.Handler) http.Handler {
	forgery := http.NewCrossOriginProtection()
	refuse := c.handle(func(*visit) error {
		return ledger.ErrForbidden.Errorf("this request came from another site, so it was not carried out")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		site := r.Header.Get("Sec-Fetch-Site")
		embedded := (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
		if embedded || forgery.Check(r) != nil {
			refuse.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// admit checks that a key or a collection is well spelled, and that the visitor may read it.
func (v *visit) admit(path ledger.Key, spelling error) error {
	if refusal := v.who.Refusal(path, false); spelling == nil && refusal != nil {
		return refusal
	}
	return spelling
}

// key returns the record that the request is about, if the visitor is admitted to it.
func (v *visit) key() (ledger.Key, error) {
	key := ledger.Key(v.param("path"))
	return key, v.admit(key, key.Validate())
}

// writableKey is key for a visitor who is to change the record.
func (v *visit) writableKey() (ledger.Key, error) {
	key, err := v.key()
	if refusal := v.who.Refusal(key, true); err == nil && refusal != nil {
		return key, refusal
	}
	return key, err
}

func (v *visit) mayWrite(path ledger.Key) bool { return v.who.Refusal(path, true) == nil }

// needEveryKey is for work in the warehouse's queue, which may name any key.
func (v *visit) needEveryKey(role access.Role) error {
	if v.who.WithinAs(role) != nil {
		return ledger.ErrForbidden.Errorf("this may touch any key, so it needs a token with the role %s and without prefixes", role)
	}
	return v.needWarehouse()
}
