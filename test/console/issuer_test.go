package console_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

// siteWithUsers gives its console no tokens of its own, which alone would leave that open.
func siteWithUsers(t *testing.T) (*site, *testenv.Issuer) {
	issuer := testenv.NewIssuer(t)
	issuer.Visitor = `"sub":"u1","customer":"tea-house"`
	users, err := httpapi.NewAccess(t.Context(), httpapi.AccessOptions{
		Issuer: issuer.URL, Audience: testenv.Audience, ClientID: testenv.ClientID, Grants: []string{"write:Customer/{customer}", "read:Product@sub=u1"},
	})
	testenv.Check(t, err)
	s := newSite(t, setup{schema: shopSchema, access: users})
	s.trade()
	return s, issuer
}

func TestSignInThroughTheIssuer(t *testing.T) {
	browsers.Each(t, func(t *testing.T, engine browsers.Engine) {
		s, _ := siteWithUsers(t)
		b := newTab(s, engine)
		b.open(browse(order))
		b.Screenshot("console-sign-in-issuer")
		b.tabTo("[href^='/console/issuer']")
		b.Type(browsers.Enter)
		b.Shows("main", "side door")
		b.Shows("header", "u1")
		b.open(browse("Customer/kiosk"))
		b.Shows("main", "reaches only Customer/tea-house, Product")
	})
}

func TestUsersOfTheConsole(t *testing.T) {
	t.Parallel()
	s, issuer := siteWithUsers(t)
	forConsole := issuer.Token(`"aud":"` + testenv.ClientID + `",` + issuer.Visitor)
	user := "Cookie: daifuku_token=" + forConsole
	s.get(browse(order)).shows(401).lacks("side door")
	s.get(browse(order), user).shows(200, "side door")
	s.get("/v1/records/"+order, "Authorization: Bearer "+forConsole).shows(401)
	s.get("/", "Cookie: daifuku_token="+issuer.Token(`"sub":"u2"`)).shows(403, "no grant")
	s.get(browse("Product/p1"), user).shows(200).lacks("/console/undo")
	s.do("POST /console/undo?path=Product/p1", url.Values{"match": {"*"}}, user).shows(403, "only over Customer/tea-house")

	// A sign-in that one browser began cannot be ended in another.
	begin := func() (cookie, callback string) {
		sent := s.get("/console/issuer?next=//elsewhere.example").shows(303)
		back := (&site{t: t}).get(sent.header.Get("Location")).header.Get("Location")
		return "Cookie: " + strings.Split(sent.header.Get("Set-Cookie"), ";")[0], strings.TrimPrefix(back, s.url)
	}
	ours, callback := begin()
	theirs, _ := begin()
	s.get(callback).shows(401, "not begun in this browser")
	s.get(callback, theirs).shows(401, "not begun in this browser")
	if to := s.get(callback, ours).shows(303).header.Get("Location"); to != "/" {
		t.Errorf("it went on to %s", to)
	}
	s.get(callback, ours).shows(401, "invalid_grant")
}
