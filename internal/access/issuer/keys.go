package issuer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// The library's own key set would call the provider for every forged token, and trust a withdrawn key until the next one.

const (
	// keysLast is how long a key that has been withdrawn still works, while the provider answers.
	keysLast = time.Minute
	// fetchInterval bounds how often tokens with unknown keys can have the provider called.
	fetchInterval = time.Second
	maxKeyBytes   = 1 << 20
)

// known is what the provider last published.
type known struct {
	keys     []jose.JSONWebKey
	endpoint oauth2.Endpoint
	// triedAt is when the last fetch began, and err is its failure.
	triedAt time.Time
	err     error
}

func (k *known) withID(id string) *oidc.StaticKeySet {
	set := new(oidc.StaticKeySet)
	for _, key := range k.keys {
		if id == "" || key.KeyID == id {
			set.PublicKeys = append(set.PublicKeys, key.Key)
		}
	}
	return set
}

// keysFor waits for the provider only if the token names a key that is not known.
func (i *Issuer) keysFor(ctx context.Context, jwt string) (*oidc.StaticKeySet, error) {
	accepted := make([]jose.SignatureAlgorithm, len(algorithms))
	for n, name := range algorithms {
		accepted[n] = jose.SignatureAlgorithm(name)
	}
	signed, err := jose.ParseSignedCompact(jwt, accepted)
	if err != nil {
		return nil, ledger.ErrUnauthenticated.Errorf("the token is not a JWT that is signed with a public-key algorithm")
	}
	id := signed.Signatures[0].Header.KeyID
	last := i.known.Load()
	if keys := last.withID(id); keys.PublicKeys != nil {
		if time.Since(last.triedAt) > keysLast {
			i.fetching.DoChan("", i.refresh)
		}
		return keys, nil
	}
	if last, err = i.await(ctx); err != nil {
		return nil, err
	}
	return last.withID(id), nil
}

// Reach fetches the provider's keys, and fails if it has never had any.
func (i *Issuer) Reach(ctx context.Context) error {
	_, err := i.await(ctx)
	return err
}

func (i *Issuer) await(ctx context.Context) (*known, error) {
	select {
	case <-i.fetching.DoChan("", i.refresh):
	case <-ctx.Done():
	}
	last := i.known.Load()
	if last.keys == nil {
		return nil, ledger.ErrUnavailable.Errorf("the token cannot be checked, since the issuer %s has not given its keys yet", i.url).Because(last.err)
	}
	return last, nil
}

// refresh keeps the last keys through any failure. It has the type that singleflight asks for.
func (i *Issuer) refresh() (any, error) {
	last := *i.known.Load()
	time.Sleep(fetchInterval - min(time.Since(last.triedAt), fetchInterval))
	began := time.Now()
	next, err := i.fetch(oidc.ClientContext(context.Background(), i.http))
	if err != nil {
		if next = &last; last.err == nil {
			i.log.Warn("the issuer's keys cannot be fetched, so those that are known stand", "keys", len(last.keys), "error", err)
		}
	}
	next.triedAt, next.err = began, err
	i.known.Store(next)
	return nil, err
}

func (i *Issuer) fetch(ctx context.Context) (*known, error) {
	provider, err := oidc.NewProvider(ctx, i.url)
	if err != nil {
		return nil, err
	}
	var published struct {
		KeysURL string            `json:"jwks_uri"`
		Keys    []json.RawMessage `json:"keys"`
	}
	if err := provider.Claims(&published); err != nil {
		return nil, err
	}
	reply, err := i.http.Get(published.KeysURL)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", published.KeysURL, reply.Status)
	} else if err := json.NewDecoder(io.LimitReader(reply.Body, maxKeyBytes)).Decode(&published); err != nil {
		return nil, fmt.Errorf("%s: %w", published.KeysURL, err)
	}
	next := &known{endpoint: provider.Endpoint()}
	for _, text := range published.Keys {
		// One of a type that is not known must not hide the others.
		if key := new(jose.JSONWebKey); key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			next.keys = append(next.keys, *key)
		}
	}
	if next.keys == nil {
		return nil, errors.New("it publishes no key for signing")
	}
	return next, nil
}
