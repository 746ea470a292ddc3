package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// These namespaces are kept for work that the ledger starts itself.
const (
	reservedActorPrefix       = "sql:"
	reservedIdempotencyPrefix = "daifuku:"
)

func (c *call) put() error {
	if c.r.Header["If-Match"] == nil {
		return c.add()
	}
	return c.writeDoc(ledger.Update)
}

func (c *call) add() error    { return c.writeDoc(ledger.Add) }
func (c *call) patch() error  { return c.writeDoc(ledger.Patch) }
func (c *call) delete() error { return c.writeOne(ledger.Op{Op: ledger.Delete}) }

func (c *call) writeDoc(kind ledger.OpKind) error {
	doc, err := c.body("doc")
	if err != nil {
		return err
	}
	return c.writeOne(ledger.Op{Op: kind, Doc: doc, Force: c.query.force})
}

func (c *call) undo() error {
	body, err := c.body("undo")
	if err != nil {
		return err
	}
	var undo struct {
		ToRev *int64 `json:"to_rev"`
	}
	if body != nil {
		if err := decode(body, &undo); err != nil {
			return err
		}
	}
	return c.writeOne(ledger.Op{Op: ledger.Undo, ToRev: undo.ToRev})
}

func (c *call) writeOne(op ledger.Op) (err error) {
	op.Key = c.key
	if tags := c.r.Header["If-Match"]; tags != nil {
		if op.Rev, err = ledger.ParseMatch(tagText(strings.Join(tags, ","))); err != nil {
			return ledger.ErrInvalid.Errorf(`If-Match must be one tag, such as "2" or "2-deleted", or *`).For(c.key)
		}
	} else if op.Op != ledger.Add {
		return ledger.ErrRevisionRequired.Errorf(`%s needs If-Match: the record's ETag, such as "2", or * for whichever revision is live`,
			op.Op).For(c.key)
	}
	result, status, err := c.commit(ledger.Transaction{Ops: []ledger.Op{op}})
	if err != nil {
		return err
	}
	record := *result.Records[0]
	c.setETag(record)
	if op.Op == ledger.Add {
		c.w.Header().Set("Location", "/v1/records/"+httpwire.EscapePath(record.Key))
		if status == http.StatusOK {
			status = http.StatusCreated
		}
	}
	return send(c, status, "record", record)
}

func (c *call) transact() error {
	body, err := c.body("transaction")
	if err != nil {
		return err
	}
	tx, err := decodeTransaction(body)
	if err != nil {
		return err
	}
	writes := slices.ContainsFunc(tx.Ops, func(op ledger.Op) bool { return op.Op != ledger.Check })
	for i, op := range tx.Ops {
		if refusal := c.refusal(op.Key, op.Op != ledger.Check); refusal != nil {
			refusal.OpIndex = &i
			return refusal
		}
	}
	result, status, err := c.commit(tx)
	if err != nil {
		return err
	} else if !writes {
		return reply(c, status, "result", result)
	}
	return send(c, status, "result", result)
}

// commit returns the status 200, or 202 if a wait ran out.
func (c *call) commit(tx ledger.Transaction) (result ledger.Result, status int, err error) {
	if err := c.readOrigin(&tx); err != nil {
		return result, 0, err
	}
	if result, err = c.front.Commit(c.r.Context(), tx); err != nil || !c.query.wait {
		return result, http.StatusOK, err
	}
	ctx, cancel := context.WithTimeout(c.r.Context(), c.options.WaitTimeout)
	defer cancel()
	if shipped := c.options.Warehouse.Await(ctx, result) == nil; !shipped {
		return result, http.StatusAccepted, nil
	}
	return result, http.StatusOK, nil
}

// readOrigin fills in who and why, from the headers and the token.
func (c *call) readOrigin(tx *ledger.Transaction) (err error) {
	var actor, reason string
	for name, field := range map[string]*string{httpwire.Actor: &actor, httpwire.Reason: &reason, httpwire.CorrelationID: &tx.CorrelationID} {
		if *field, err = url.PathUnescape(c.r.Header.Get(name)); err != nil {
			return ledger.ErrInvalid.Errorf("the header %s must be percent-encoded UTF-8, with %%25 for a percent sign: %v", name, err)
		}
	}
	tx.IdempotencyKey = c.r.Header.Get(httpwire.IdempotencyKey)
	switch {
	case strings.HasPrefix(actor, reservedActorPrefix):
		return ledger.ErrForbidden.Errorf("an actor that starts with %q is reserved for changes asked in SQL", reservedActorPrefix)
	case strings.HasPrefix(tx.IdempotencyKey, reservedIdempotencyPrefix):
		return ledger.ErrInvalid.Errorf("an idempotency key that starts with %q is reserved", reservedIdempotencyPrefix)
	case reason != "" && tx.Reason != "" && reason != tx.Reason:
		return ledger.ErrInvalid.Errorf("the body and the header %s give different reasons", httpwire.Reason)
	case reason != "":
		tx.Reason = reason
	}
	if tx.Actor = actor; c.token != nil {
		tx.Actor, tx.OnBehalfOf = c.token.Actor, actor
	}
	return nil
}
