package console

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// signature is the part of a form that says who asks, and why.
type signature struct {
	// AsksName is set where no token gives one.
	AsksName     bool
	Name, Reason string
	// Once is the idempotency key, which keeps a second click from doing it twice.
	Once string
}

// signature keeps what was typed, if the form is shown again.
func (v *visit) signature() signature {
	return signature{AsksName: v.who.Actor() == "", Name: v.param("actor"), Reason: v.param("reason"), Once: cmp.Or(v.param("once"), "console/"+rand.Text())}
}

// actor is the token's, or else the name that was typed, which may be empty.
func (v *visit) actor() (string, error) {
	actor := cmp.Or(v.who.Actor(), strings.TrimSpace(v.param("actor")))
	if strings.HasPrefix(actor, commitfield.SQLActorPrefix) {
		return "", ledger.ErrForbidden.Errorf("a name that starts with %q is reserved for changes asked in SQL", commitfield.SQLActorPrefix)
	}
	return actor, ledger.Origin{Actor: actor}.ValidateOrigin()
}

// unnamed is the actor of a visitor who has no token, and gives no name.
const unnamed = "console"

func (v *visit) origin() (ledger.Origin, error) {
	actor, err := v.actor()
	origin := ledger.Origin{Actor: cmp.Or(actor, unnamed), Reason: strings.TrimSpace(v.param("reason"))}
	if err == nil && origin.Reason == "" {
		err = ledger.ErrInvalid.Errorf("give a reason, in words. It is kept with the change, for whoever asks later")
	}
	return origin, cmp.Or(err, origin.ValidateOrigin())
}

// commit applies one operation, as the form's signature says.
func (v *visit) commit(op ledger.Op) (ledger.Key, error) {
	origin, err := v.origin()
	if err != nil {
		return "", err
	}
	result, err := v.front.Commit(v.ctx, ledger.Transaction{Ops: []ledger.Op{op}, Origin: origin, IdempotencyKey: v.param("once")})
	if err != nil {
		return "", err
	}
	return result.Records[0].Key, nil
}
