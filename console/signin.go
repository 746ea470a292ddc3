package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/access/issuer"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	callbackPath = "/console/callback"
	// attemptCookie holds, for so many seconds, the secret of a sign-in through the issuer, and where to go afterwards.
	attemptCookie, attemptSeconds = "daifuku_sign_in", 600
	// maxTokenBytes is what a browser keeps in a cookie.
	maxTokenBytes = 4000
)

type signInPage struct {
	// Next is where to go afterwards.
	Next, Refusal string
	HasIssuer     bool
}

func (v *visit) askToSignIn(next string, why error) error {
	refusal, ok := errors.AsType[*ledger.Error](why)
	if !ok || refusal.Code == ledger.ErrUnavailable {
		return why
	}
	page := signInPage{Next: next, HasIssuer: v.issuer() != nil}
	if refusal != access.ErrNoToken {
		page.Refusal = refusal.Detail
	}
	v.status = httpwire.StatusOf[refusal.Code]
	v.w.Header().Set("WWW-Authenticate", "Bearer")
	return render(v, "signin", "Sign in", page)
}

// returnAddress is the page to show after a sign-in. For a form that was sent, that is the page which had it.
func (v *visit) returnAddress() string {
	if from, err := url.Parse(v.r.Referer()); v.r.Method == http.MethodPost && err == nil {
		return from.RequestURI()
	}
	return v.r.URL.RequestURI()
}

func (v *visit) signIn() error {
	return v.enter(strings.TrimSpace(v.r.PostFormValue("token")), v.r.PostFormValue("next"))
}

func (v *visit) enter(secret, next string) error {
	if _, err := v.gate.AdmitVisitor(v.ctx, secret); err != nil {
		return v.askToSignIn(next, err)
	} else if len(secret) > maxTokenBytes {
		return ledger.ErrTooLarge.Errorf("the token is over the %d bytes that a browser keeps; have the issuer put fewer claims in it", maxTokenBytes)
	}
	v.setCookie(access.Cookie, secret, 0)
	// Only a page of ours, however it is spelled: a browser reads /\host as another site.
	if to, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/console/") || path.Clean(to.Path) != to.Path || strings.Contains(to.Path, `\`) {
		next = "/"
	}
	return v.redirect(next)
}

func (v *visit) signOut() error {
	v.setCookie(access.Cookie, "", -1)
	return v.redirect("/")
}

func (v *visit) isSecure() bool {
	return v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https"
}

func (v *visit) setCookie(name, value string, maxAge int) {
	http.SetCookie(v.w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.isSecure()})
}

// issuer is nil unless visitors can sign in through one.
func (v *visit) issuer() *issuer.Issuer {
	if users := v.gate.Users; users != nil && users.ClientID != "" {
		return users.Issuer
	}
	return nil
}

func (v *visit) callbackURL() string {
	host := cmp.Or(v.r.Header.Get("X-Forwarded-Host"), v.r.Host) // the issuer takes only an address that it knows
	if v.isSecure() {
		return "https://" + host + callbackPath
	}
	return "http://" + host + callbackPath
}

var errNoIssuer = ledger.ErrNotFound.Errorf("this server was started without --oidc-client-id")

func (v *visit) goToIssuer() error {
	if v.issuer() == nil {
		return errNoIssuer
	}
	attempt := issuer.NewAttempt(v.callbackURL())
	to, err := v.issuer().SignInURL(v.ctx, attempt)
	if err != nil {
		return err
	}
	v.setCookie(attemptCookie, url.Values{"secret": {attempt.Secret}, "next": {v.param("next")}}.Encode(), attemptSeconds)
	return v.redirect(to)
}

func (v *visit) returnFromIssuer() error {
	if v.issuer() == nil {
		return errNoIssuer
	}
	var kept url.Values
	if cookie, err := v.r.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // what is unreadable has no secret
	}
	v.setCookie(attemptCookie, "", -1)
	if code := v.param("error"); code != "" {
		return v.askToSignIn(kept.Get("next"), ledger.ErrUnauthenticated.Errorf("the issuer refused the sign-in: %.40q", code))
	}
	jwt, err := v.issuer().Redeem(v.ctx, issuer.Attempt{Secret: kept.Get("secret"), ReturnTo: v.callbackURL()}, v.param("state"), v.param("code"))
	if err != nil {
		return v.askToSignIn(kept.Get("next"), err)
	}
	return v.enter(jwt, kept.Get("next"))
}
