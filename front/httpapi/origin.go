package httpapi

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// readOrigin fills in who and why, from the headers and the token. A body may have said some of it already.
func (c *call) readOrigin(tx *ledger.Transaction) error {
	for _, field := range [...]struct {
		header string
		value  *string
	}{{httpwire.Actor, &tx.Actor}, {httpwire.Reason, &tx.Reason}, {httpwire.CorrelationID, &tx.CorrelationID}, {httpwire.IdempotencyKey, &tx.IdempotencyKey}} {
		said, err := c.readHeader(field.header)
		if err != nil {
			return err
		} else if said != "" && *field.value != "" && said != *field.value {
			return ledger.ErrInvalid.Errorf("the body and the header %s give different values", field.header)
		}
		*field.value = cmp.Or(said, *field.value)
	}
	if strings.HasPrefix(tx.Actor, commitfield.SQLActorPrefix) {
		return ledger.ErrForbidden.Errorf("an actor that starts with %q is reserved for changes asked in SQL", commitfield.SQLActorPrefix)
	} else if c.who.Actor() != "" {
		tx.Actor, tx.OnBehalfOf = c.who.Actor(), tx.Actor
	}
	return nil
}

func (c *call) readHeader(name string) (string, error) {
	if name == httpwire.IdempotencyKey {
		return c.r.Header.Get(name), nil
	}
	text, err := url.PathUnescape(c.r.Header.Get(name))
	if err != nil {
		return "", ledger.ErrInvalid.Errorf("the header %s must be percent-encoded UTF-8, with %%25 for a percent sign: %v", name, err)
	}
	return text, nil
}
