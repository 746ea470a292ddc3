package console

import (
	"mime/multipart"
	"net/http"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	// maxFormBytes has room for the longest reason and key, percent-encoded.
	maxFormBytes = 64 << 10
)

// guard lets another site link to a page, and do nothing else.
func (c *console) guard(next http.Handler) http.Handler {
	forgery := http.NewCrossOriginProtection()
	refuse := func(err error) http.Handler { return c.handle(func(*visit) error { return err }) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		site := r.Header.Get("Sec-Fetch-Site")
		embedded := (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if embedded || forgery.Check(r) != nil {
			refuse(ledger.ErrForbidden.Errorf("this request came from another site, so it was not carried out")).ServeHTTP(w, r)
		} else if err := r.ParseForm(); err != nil {
			refuse(ledger.ErrInvalid.Errorf("the address or the form cannot be read: %v", err)).ServeHTTP(w, r)
		} else {
			// Without this, FormValue would go on to read a multipart body.
			r.MultipartForm = new(multipart.Form)
			next.ServeHTTP(w, r)
		}
	})
}

func (r route) serve(v *visit) (err error) {
	if r.role != access.Anyone {
		if v.who, err = v.gate.Visitor(v.r); err != nil {
			return v.askToSignIn(v.r.URL.RequestURI(), err)
		}
	}
	if refusal := v.who.Lacks(r.role); refusal != nil {
		return refusal
	}
	return r.page(v)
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
