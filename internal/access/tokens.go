package access

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Role is httpapi.Role. Like Token and Tokens it is promised under that name, with every method that it exports.
type Role string

// The roles.
const (
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
	// Anyone is for a route that needs no token. No token has this role.
	Anyone Role = "anyone"
)

// Token is what a bearer of one secret may do, and as whom.
type Token struct {
	Actor string `json:"actor"`
	Role  Role   `json:"role"`
	// Prefixes are the keys and collections that it reaches, with all beneath them. Nil means all.
	Prefixes []string `json:"prefixes,omitzero"`
	// SHA256 is the hash of the secret, which is stored nowhere.
	SHA256 ledger.Hash `json:"sha256"`
	// Expires, if set, is when it stops working.
	Expires time.Time `json:"expires,omitzero"`
	// Revoked means that it has been taken back. Its line stays, so that no user of an issuer can take its actor's name.
	Revoked bool `json:"revoked,omitzero"`
}

// Tokens maps each secret's hash to its token.
type Tokens map[ledger.Hash]*Token

// NewToken returns a token and its secret. The secret is random, so a fast hash is enough.
func NewToken(actor string, role Role, prefixes ...string) (_ *Token, secret string, _ error) {
	secret = "dfk_" + rand.Text()
	token := &Token{Actor: actor, Role: role, Prefixes: prefixes, SHA256: sha256.Sum256([]byte(secret))}
	return token, secret, token.validate()
}

// Line returns the token's line in a tokens file.
func (t *Token) Line() ([]byte, error) {
	line, err := json.Marshal(t)
	return append(line, '\n'), err
}

// Ended returns "revoked" or "expired", or "" for a token that works.
func (t *Token) Ended() string {
	if t.Revoked {
		return "revoked"
	} else if !t.Expires.IsZero() && !time.Now().Before(t.Expires) {
		return "expired"
	}
	return ""
}

func (t *Token) principal() Principal {
	return Principal{&caller{actor: t.Actor, rights: []right{{t.Role, t.Prefixes}}}}
}

func (t *Token) validate() error {
	switch {
	case t.Actor == "" || strings.HasPrefix(t.Actor, commitfield.SQLActorPrefix):
		return fmt.Errorf("a token needs an actor, which may not start with %q", commitfield.SQLActorPrefix)
	case rank(t.Role) <= rank(Anyone):
		return fmt.Errorf("the role %q is not read, write or admin", t.Role)
	case t.SHA256 == ledger.Hash{}:
		return errors.New("a token needs the sha256 of its secret")
	case t.Prefixes != nil && len(t.Prefixes) == 0:
		return errors.New(`"prefixes" is empty; leave it out to reach every key`)
	}
	err := ledger.Origin{Actor: t.Actor}.ValidateOrigin()
	for _, prefix := range t.Prefixes {
		err = cmp.Or(err, validatePrefix(prefix))
	}
	return err
}

func validatePrefix(prefix string) error {
	if key := ledger.Key(prefix); !key.IsCollection() {
		return key.Validate()
	}
	return ledger.Collection(prefix).Validate()
}

// Find returns the token that has this secret, or nil if there is none or it has ended.
func (tokens Tokens) Find(secret string) *Token {
	if token := tokens.named(secret); token != nil && token.Ended() == "" {
		return token
	}
	return nil
}

func (tokens Tokens) named(secret string) *Token {
	return tokens[sha256.Sum256([]byte(strings.TrimSpace(secret)))]
}

// Refusal returns nil if the token may read, or write, at and beneath path. A nil token, as on a server
// without any, may do anything. Prefixes match whole segments: Customer/c1 does not reach Customer/c10.
func (t *Token) Refusal(path ledger.Key, writes bool) *ledger.Error {
	if t == nil {
		return Anonymous().Refusal(path, writes)
	}
	return t.principal().Refusal(path, writes)
}
