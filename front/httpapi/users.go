package httpapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/access/issuer"
)

// AccessOptions says whom a server admits. It needs TokensFile, Issuer or both.
type AccessOptions struct {
	// TokensFile is read again whenever it has changed.
	TokensFile string
	// Issuer is the URL of an OpenID Connect provider, whose JWTs are taken if they are addressed to Audience.
	Issuer, Audience string
	// Grants give its users their rights. Each is ROLE[:PREFIX][@CLAIM=VALUE], and an id in PREFIX may be {CLAIM}.
	Grants []string
	// ActorClaim names a user in commits. The default is sub.
	ActorClaim string
	// ClientID, if set, lets the console sign in through the issuer. It asks for Scopes beside openid, and a public client has no ClientSecret.
	ClientID, ClientSecret string
	Scopes                 []string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Access is the callers of an API and of its console. The zero value admits nobody.
type Access struct{ gate access.Gate }

// NewAccess reads the file, and asks the issuer for its keys. If the issuer does not answer, it is asked again when a user calls.
func NewAccess(ctx context.Context, options AccessOptions) (_ *Access, err error) {
	a, log := new(Access), cmp.Or(options.Logger, slog.Default())
	switch forUsers := options.Audience+options.ActorClaim+options.ClientID != "" || len(options.Grants) > 0; {
	case options.Issuer == "" && (forUsers || options.TokensFile == ""):
		return nil, errors.New("an audience, a grant and a client id are for the users of an issuer, and none is given")
	case options.Issuer != "" && (options.Audience == "" || len(options.Grants) == 0):
		return nil, errors.New("an issuer needs an audience, and at least one grant")
	case options.TokensFile != "":
		if a.gate.File, err = access.OpenFile(options.TokensFile, log); err != nil {
			return nil, err
		}
	}
	if options.Issuer == "" {
		return a, nil
	}
	users := &access.Users{Audience: options.Audience, ActorClaim: cmp.Or(options.ActorClaim, "sub"), Grants: make([]access.Grant, len(options.Grants))}
	for i, text := range options.Grants {
		if users.Grants[i], err = access.ParseGrant(text); err != nil {
			return nil, err
		}
	}
	client := issuer.Client{ClientID: options.ClientID, ClientSecret: options.ClientSecret, Scopes: options.Scopes}
	if users.Issuer, err = issuer.New(options.Issuer, client, log); err != nil {
		return nil, err
	}
	_ = users.Reach(ctx) // it has logged why
	a.gate.Users = users
	return a, nil
}
