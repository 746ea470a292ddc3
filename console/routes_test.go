package console

import (
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func openFront(t *testing.T) *front.Front {
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	return f
}

func TestEveryPageNeedsTheRoleInItsRow(t *testing.T) {
	t.Parallel()
	tokens, secrets := access.Tokens{}, map[access.Role]string{"": ""}
	for _, role := range []access.Role{access.Read, access.Write, access.Admin} {
		token, secret, err := access.NewToken("someone", role)
		testenv.Check(t, err)
		tokens[token.SHA256], secrets[role] = token, secret
	}
	enough := map[access.Role][]access.Role{
		access.Anyone: {"", access.Read, access.Write, access.Admin},
		access.Read:   {access.Read, access.Write, access.Admin}, access.Write: {access.Write, access.Admin}, access.Admin: {access.Admin},
	}
	pages := New(t.Context(), openFront(t), Options{Tokens: tokens})
	for _, r := range routes {
		if enough[r.role] == nil {
			t.Errorf("%s names no role", r.pattern)
		}
		method, path, exact := strings.Cut(strings.NewReplacer("{$}", "", "{id}", "1").Replace(r.pattern), " ")
		if !exact {
			method, path = "GET", "/console/nowhere"
		}
		for role, secret := range secrets {
			request := httptest.NewRequestWithContext(t.Context(), method, path+"?path=A/1", strings.NewReader("token="+secrets[access.Read]))
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			request.Header.Set("Authorization", "Bearer "+secret)
			reply := httptest.NewRecorder()
			pages.ServeHTTP(reply, request)
			if refused := reply.Code == 401 || reply.Code == 403; refused == slices.Contains(enough[r.role], role) {
				t.Errorf("%s needs %s, and gave %q the status %d", r.pattern, r.role, role, reply.Code)
			}
		}
	}
}

func TestConsoleHoldsNothingThatCanWipeAGroup(t *testing.T) {
	t.Parallel()
	f := openFront(t)
	if _, found := reflect.TypeOf(f.Port()).MethodByName("Wipe"); !found {
		t.Fatal("this test looks for the wrong name")
	}
	c := newConsole(f, Options{})
	for _, held := range []reflect.Type{reflect.TypeFor[records](), reflect.TypeOf(c.catalog), reflect.TypeOf(c.meter.front)} {
		for _, name := range []string{"Wipe", "Extend", "Port"} {
			if _, found := held.MethodByName(name); found {
				t.Errorf("%s has %s", held, name)
			}
		}
	}
}
