package main

import (
	"context"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
)

// accessFlags say whom a server admits.
type accessFlags struct {
	Tokens       string   `group:"Callers" placeholder:"FILE" help:"Serve bearers of these tokens; see daifuku token. It is read again when it changes."`
	Issuer       string   `group:"Callers" name:"oidc-issuer" placeholder:"URL" and:"oidc" help:"Serve bearers of this OpenID Connect provider's JWTs."`
	Audience     string   `group:"Callers" name:"oidc-audience" placeholder:"NAME" and:"oidc" help:"The audience that those must name."`
	Grant        []string `group:"Callers" sep:"none" placeholder:"ROLE[:PREFIX][@CLAIM=VALUE]" and:"oidc" help:"What they may do, such as write:Tenant/{tenant}. May be repeated."`
	ActorClaim   string   `group:"Callers" name:"oidc-actor" placeholder:"CLAIM" help:"The claim that names a user in commits. The default is sub."`
	ClientID     string   `group:"Callers" name:"oidc-client-id" placeholder:"ID" help:"Let the console sign in through the provider, as this client. Its redirect URL is /console/callback."`
	ClientSecret string   `group:"Callers" name:"oidc-client-secret" placeholder:"SECRET" help:"That client's secret, if it has one."`
	Scope        []string `group:"Callers" name:"oidc-scope" default:"profile,email" help:"The scopes that the console asks for, beside openid."`
}

func (f *accessFlags) guarded() bool { return f.Tokens != "" || f.Issuer != "" }

// access is nil for a server that admits everybody.
func (f *accessFlags) access(ctx context.Context) (*httpapi.Access, error) {
	if !f.guarded() && f.Audience+f.ActorClaim+f.ClientID == "" && len(f.Grant) == 0 {
		return nil, nil
	}
	return httpapi.NewAccess(ctx, httpapi.AccessOptions{
		TokensFile: f.Tokens, Issuer: f.Issuer, Audience: f.Audience, Grants: f.Grant, ActorClaim: f.ActorClaim,
		ClientID: f.ClientID, ClientSecret: f.ClientSecret, Scopes: f.Scope,
	})
}
