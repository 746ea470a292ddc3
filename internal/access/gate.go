package access

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/access/issuer"
	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Cookie holds the token of a visitor who has signed in to the console. The API ignores it.
const Cookie = "daifuku_token"

// Gate turns requests into principals.
type Gate struct {
	// File, if set, takes the place of fixed.
	File  *File
	fixed Tokens
	// Users is nil unless an issuer's tokens are taken too.
	Users *Users
	open  bool
}

// Users are the bearers of an issuer's tokens.
type Users struct {
	*issuer.Issuer
	Audience, ActorClaim string
	Grants               []Grant
}

// NewGate admits the bearers of these tokens or, given nil, everybody as [Anonymous].
func NewGate(tokens Tokens) Gate { return Gate{fixed: tokens, open: tokens == nil} }

// Open reports whether everybody is admitted.
func (g Gate) Open() bool { return g.open }

type gateKey struct{}

// Behind returns a context that tells the console which gate its API has.
func Behind(ctx context.Context, g Gate) context.Context { return context.WithValue(ctx, gateKey{}, g) }

// GateOf returns that gate, or else own.
func GateOf(ctx context.Context, own Gate) Gate {
	if g, found := ctx.Value(gateKey{}).(Gate); found {
		return g
	}
	return own
}

func (g Gate) tokens(maxAge time.Duration) Tokens {
	if g.File != nil {
		return g.File.current(maxAge).tokens
	}
	return g.fixed
}

// Admit returns the principal who has a token for the API.
func (g Gate) Admit(ctx context.Context, secret string) (Principal, error) {
	return g.admit(ctx, secret, false)
}

// AdmitVisitor also takes a token that the issuer made for the console.
func (g Gate) AdmitVisitor(ctx context.Context, secret string) (Principal, error) {
	return g.admit(ctx, secret, true)
}

func (g Gate) admit(ctx context.Context, secret string, visiting bool) (Principal, error) {
	if g.open {
		return Anonymous(), nil
	}
	tokens := g.tokens(fileLag)
	token := tokens.named(secret)
	if token == nil && g.Users != nil && strings.Count(secret, ".") == 2 {
		return g.admitUser(ctx, strings.TrimSpace(secret), visiting)
	} else if token == nil {
		token = g.tokens(0).named(secret) // it may just have been made
	}
	switch {
	case token == nil:
		return Principal{}, ledger.ErrUnauthenticated.Errorf("the token is not one of this server's")
	case token.Ended() != "":
		return Principal{}, ledger.ErrUnauthenticated.Errorf("the token of %s is %s", token.Actor, token.Ended())
	}
	p := token.principal()
	if p.stands = func() bool { return reflect.DeepEqual(g.tokens(fileLag).Find(secret), token) }; len(tokens) > 1 || g.Users != nil {
		p.holder = share.Holder(token.SHA256[:])
	}
	return p, nil
}

func (g Gate) admitUser(ctx context.Context, jwt string, visiting bool) (Principal, error) {
	u := g.Users
	audiences := []string{u.Audience}
	if visiting && u.ClientID != "" {
		audiences = append(audiences, u.ClientID)
	}
	claims, expires, err := u.Verify(ctx, jwt, audiences)
	if err != nil {
		return Principal{}, err
	}
	actors := claims.Values(u.ActorClaim)
	switch {
	case len(actors) != 1 || (ledger.Origin{Actor: actors[0]}).ValidateOrigin() != nil:
		return Principal{}, ledger.ErrForbidden.Errorf("the token's claim %q, which names its actor, must be one short text", u.ActorClaim)
	case strings.HasPrefix(actors[0], commitfield.SQLActorPrefix) || g.reserves(actors[0]):
		return Principal{}, ledger.ErrForbidden.Errorf("the actor %q is reserved", actors[0])
	}
	rights, err := rightsOf(u.Grants, claims)
	if err != nil {
		return Principal{}, err
	}
	return Principal{&caller{
		actor: actors[0], rights: rights, holder: share.Holder("user " + actors[0]), stands: func() bool { return time.Now().Before(expires) },
	}}, nil
}

// reserves also counts tokens that have ended, since their commits still bear the name.
func (g Gate) reserves(actor string) bool {
	return g.File != nil && g.File.current(fileLag).actors[actor]
}

// ErrNoToken is for a request that shows none.
var ErrNoToken = ledger.ErrUnauthenticated.Errorf("this server needs the header Authorization: Bearer TOKEN")

// Bearer goes by the header Authorization.
func (g Gate) Bearer(r *http.Request) (Principal, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !g.open && !strings.EqualFold(scheme, "Bearer") {
		return Principal{}, ErrNoToken
	}
	return g.Admit(r.Context(), secret)
}

// Visitor goes by that header, or else by the [Cookie].
func (g Gate) Visitor(r *http.Request) (Principal, error) {
	p, err := g.Bearer(r)
	if cookie, absent := r.Cookie(Cookie); errors.Is(err, ledger.ErrUnauthenticated) && absent == nil {
		return g.AdmitVisitor(r.Context(), cookie.Value)
	}
	return p, err
}
