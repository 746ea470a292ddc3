package access_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestWhatIsUnsetGrantsNothing(t *testing.T) {
	var nobody access.Principal
	for _, role := range []access.Role{"", "owner", access.Read, access.Write, access.Admin} {
		if nobody.Has(role) || nobody.Lacks(role) == nil {
			t.Errorf("the zero principal has the role %q", role)
		}
	}
	if within := nobody.Within(); within == nil || len(within) > 0 || nobody.Reaches("") || nobody.Refusal("A/1", false) == nil {
		t.Errorf("the zero principal reaches %#v", within)
	}
	if access.Anonymous().Has("") || (&access.Token{Actor: "a", Role: "owner"}).Refusal("A/1", false) == nil {
		t.Error("a role that is not one grants something")
	}
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
	r.Header.Set("Authorization", "Bearer ")
	for _, gate := range []access.Gate{{}, access.NewGate(access.Tokens{})} {
		visitor, _ := gate.Visitor(r)
		if who, err := gate.Bearer(r); err == nil || who != nobody || visitor != nobody {
			t.Errorf("%+v admits %+v", gate, who)
		}
	}
	if _, _, err := access.NewToken("a", access.Anyone); err == nil {
		t.Error("a token was given the role of public routes")
	}
}

func TestNilTokensAdmitEverybodyAsAnonymous(t *testing.T) {
	who, err := access.NewGate(nil).Bearer(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	if err != nil || who != access.Anonymous() || !who.Has(access.Admin) || who.Within() != nil || who.Actor() != "" {
		t.Errorf("got %+v, %v", who, err)
	}
	if refusal := (*access.Token)(nil).Refusal("A/1", true); refusal != nil {
		t.Errorf("a nil token got %v", refusal)
	}
}

func TestOnlyTheConsoleTakesTheCookie(t *testing.T) {
	token, secret, err := access.NewToken("clerk", access.Write, "A/c1")
	testenv.Check(t, err)
	gate := access.NewGate(access.Tokens{token.SHA256: token})
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
	r.AddCookie(&http.Cookie{Name: access.Cookie, Value: secret})
	if _, err := gate.Bearer(r); err == nil {
		t.Error("the API took a cookie")
	}
	who, err := gate.Visitor(r)
	testenv.Check(t, err)
	if who.Actor() != "clerk" || !who.Has(access.Read) || who.Has(access.Admin) || !who.Reaches("A/c1/B/1") || who.Reaches("A/c10") {
		t.Errorf("got %+v", who)
	}
}
