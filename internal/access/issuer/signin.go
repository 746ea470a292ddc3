package issuer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Attempt is one visitor's way through the authorization code flow. Their browser keeps Secret, and no server need.
type Attempt struct{ Secret, ReturnTo string }

// NewAttempt has the issuer send the visitor back to a URL.
func NewAttempt(returnTo string) Attempt { return Attempt{oauth2.GenerateVerifier(), returnTo} }

// derived may be seen by others, and tells them nothing of the secret.
func (a Attempt) derived(purpose string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(purpose+" "+a.Secret)))
}

func (i *Issuer) config(ctx context.Context, a Attempt) (_ *oauth2.Config, err error) {
	last := i.known.Load()
	if last.keys == nil {
		if last, err = i.await(ctx); err != nil {
			return nil, err
		}
	}
	return &oauth2.Config{
		ClientID: i.ClientID, ClientSecret: i.ClientSecret, Endpoint: last.endpoint, RedirectURL: a.ReturnTo,
		Scopes: append([]string{oidc.ScopeOpenID}, i.Scopes...),
	}, nil
}

// SignInURL returns where to send the visitor.
func (i *Issuer) SignInURL(ctx context.Context, a Attempt) (string, error) {
	config, err := i.config(ctx, a)
	if err != nil {
		return "", err
	}
	return config.AuthCodeURL(a.derived("state"), oauth2.S256ChallengeOption(a.Secret), oidc.Nonce(a.derived("nonce"))), nil
}

// Redeem returns the ID token for the state and the code with which the visitor has come back.
func (i *Issuer) Redeem(ctx context.Context, a Attempt, state, code string) (jwt string, _ error) {
	notOurs := ledger.ErrUnauthenticated.Errorf("this sign-in was not begun in this browser, or has taken too long")
	if a.Secret == "" || state != a.derived("state") {
		return "", notOurs
	}
	config, err := i.config(ctx, a)
	if err != nil {
		return "", err
	}
	granted, err := config.Exchange(oidc.ClientContext(ctx, i.http), code, oauth2.VerifierOption(a.Secret))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return "", ledger.ErrUnauthenticated.Errorf("the issuer refused the sign-in: %s %.80s", refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return "", ledger.ErrUnavailable.Errorf("the issuer does not answer").Because(err)
	}
	jwt, _ = granted.Extra("id_token").(string)
	token, err := i.verify(ctx, jwt, []string{i.ClientID})
	if err == nil && token.Nonce != a.derived("nonce") {
		return "", notOurs
	}
	return jwt, err
}
