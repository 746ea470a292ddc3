package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func (c *call) put() error {
	if c.tags(ifMatch) == nil {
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
	} else if kind == ledger.Patch && c.mediaType() == "application/json-patch+json" && !canon.IsObject(bytes.TrimSpace(doc)) {
		c.w.Header().Set("Accept-Patch", "application/merge-patch+json")
		return errJSONPatch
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
		if err := httpwire.Decode(body, &undo); err != nil {
			return err
		}
	}
	return c.writeOne(ledger.Op{Op: ledger.Undo, ToRev: undo.ToRev})
}

func (c *call) writeOne(op ledger.Op) (err error) {
	op.Key = c.key
	if op.Rev, err = c.expectedRevision(op.Op); err != nil {
		return err
	}
	tx := ledger.Transaction{Ops: []ledger.Op{op}}
	if err := c.readOrigin(&tx); err != nil {
		return err
	}
	result, status, err := c.commitAndWait(tx)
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
	tx, err := httpwire.DecodeTransaction(body)
	if err != nil {
		return err
	}
	if err := c.readOrigin(&tx); err != nil {
		return err
	} else if err := c.admitTransaction(tx); err != nil {
		return err
	}
	result, status, err := c.commitAndWait(tx)
	if err != nil {
		return err
	} else if !writes(tx) {
		return reply(c, status, "result", result)
	}
	return send(c, status, "result", result)
}

func writes(tx ledger.Transaction) bool {
	return len(tx.Then) > 0 || slices.ContainsFunc(tx.Ops, func(op ledger.Op) bool { return op.Op != ledger.Check })
}

func (c *call) admitTransaction(tx ledger.Transaction) error {
	if err := c.admit(tx.Ops, len(tx.Then) > 0); err != nil {
		return cmp.Or(c.usedKey(tx), err)
	}
	for _, span := range tx.Reads {
		if refusal := c.who.Refusal(span.Path, false); refusal != nil {
			return refusal
		}
	}
	// Follow-ups run with no token, so all their rights are checked now.
	for _, list := range rules.Lists(tx) {
		if err := c.admit(list.Ops, true); err != nil {
			return list.Blame(err)
		}
	}
	return nil
}

// admit checks the token against each operation. In a chain even a check makes a commit on its group.
func (c *call) admit(ops []ledger.Op, chained bool) error {
	for i, op := range ops {
		if refusal := c.who.Refusal(op.Key, chained || op.Op != ledger.Check); refusal != nil {
			refusal.OpIndex = &i
			return refusal
		}
	}
	return nil
}

// usedKey answers [rules.KeyProbe] for a token that reaches only part of the group, and so may not make its check.
// It returns nil unless that token may see the first result, or the store has failed.
func (c *call) usedKey(tx ledger.Transaction) error {
	if !rules.IsKeyProbe(tx) {
		return nil
	}
	group := tx.Ops[0].Key.Group()
	if !slices.ContainsFunc(c.who.Within(), func(prefix string) bool { return ledger.Key(prefix).Within(group) }) {
		return nil
	}
	_, err := c.front.Commit(c.r.Context(), rules.KeyProbe(group, tx.Origin, tx.IdempotencyKey))
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && (refusal.Code == ledger.ErrUnavailable || refusal.First != nil && c.reachesAll(refusal.First)) {
		return refusal
	}
	return nil
}

// reachesAll matters because tokens with different prefixes may have one actor, and so the same idempotency keys.
func (c *call) reachesAll(result *ledger.Result) bool {
	return !slices.ContainsFunc(result.Records, func(r *ledger.Record) bool { return !c.who.Reaches(r.Key) })
}

func (c *call) commit(tx ledger.Transaction) (ledger.Result, error) {
	result, err := c.front.Commit(c.r.Context(), tx)
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.First != nil && !c.reachesAll(refusal.First) {
		refusal.First = nil
	}
	return result, err
}

func (c *call) commitAndWait(tx ledger.Transaction) (result ledger.Result, status int, err error) {
	if result, err = c.commit(tx); err != nil {
		return result, 0, err
	} else if result.Replayed {
		c.w.Header().Set(httpwire.Replayed, "true")
	}
	status = c.wait(&result)
	return result, status, nil
}

// wait does as ?wait= says, and returns the status 200, or 202 if the time ran out.
func (c *call) wait(results ...*ledger.Result) int {
	if c.query.wait == "" {
		return http.StatusOK
	}
	ctx, cancel := context.WithTimeout(c.r.Context(), c.options.WaitTimeout)
	defer cancel()
	status := http.StatusOK
	for _, result := range results {
		if !c.cameInTime(ctx, result) {
			status = http.StatusAccepted
		}
	}
	return status
}

// cameInTime waits, in the case of follow-ups, for their end, and until SQL can see that.
func (c *call) cameInTime(ctx context.Context, result *ledger.Result) bool {
	if c.query.wait == httpwire.WaitWarehouse {
		return c.options.Warehouse.Await(ctx, *result) == nil
	} else if result.FollowUps == nil {
		return true
	}
	standing, last, err := c.front.AwaitFollowUps(ctx, *result)
	result.FollowUps = &standing
	return err == nil && standing.Ended() && c.options.Warehouse.Await(ctx, last) == nil
}
