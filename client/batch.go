package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// batchBytes bounds a request, unless it is of one transaction. It is well below the server's limit, so that uploads seldom wait for room.
const batchBytes = 2 << 20

// batched is a transaction that has no outcome yet.
type batched struct {
	outcome *ledger.Outcome
	body    []byte
	key     string
	// ownKey means that the caller gave the key.
	ownKey bool
	// failure is the last attempt's, and inDoubt speaks of every attempt.
	failure error
	inDoubt bool
}

// CommitBatch runs independent transactions at the same time, in no order, and returns what Commit would have for each.
// It takes any number, and sends them in few requests. It retries those that can be retried, until none has got an answer for RetryFor.
func (c *Client) CommitBatch(ctx context.Context, transactions []ledger.Transaction) []ledger.Outcome {
	outcomes := make([]ledger.Outcome, len(transactions))
	var queue []*batched
	for i, tx := range transactions {
		b := &batched{outcome: &outcomes[i], key: cmp.Or(tx.IdempotencyKey, commitfield.MadeUpPrefix+rand.Text()), ownKey: tx.IdempotencyKey != ""}
		headers := httpwire.InPlaceOfHeaders{IdempotencyKey: b.key, Actor: cmp.Or(tx.OnBehalfOf, tx.Actor), CorrelationID: tx.CorrelationID}
		if b.body, outcomes[i].Err = encodeTransaction(tx, headers); outcomes[i].Err == nil {
			queue = append(queue, b)
		}
	}
	for retries := c.newRetries(); len(queue) > 0; {
		sent := oneRequest(queue)
		again, retryAfter := c.sendBatch(ctx, sent)
		queue = queue[len(sent)-len(again):]
		copy(queue, again)
		if len(again) < len(sent) {
			retries = c.newRetries()
		}
		if len(again) > 0 && !retries.next(ctx, retryAfter) {
			for _, b := range queue {
				b.outcome.Err = c.giveUp(cmp.Or(b.failure, errNotSent), b.inDoubt, b.key)
			}
			break
		}
	}
	return outcomes
}

var errNotSent error = ledger.ErrUnavailable.Errorf("the transaction was not sent, since those before it got no answer")

func oneRequest(queue []*batched) []*batched {
	n, size := 1, len(queue[0].body)
	for ; n < min(len(queue), httpwire.MaxBatch) && size+len(queue[n].body) <= batchBytes; n++ {
		size += len(queue[n].body)
	}
	return queue[:n]
}

// sendBatch makes one attempt, and returns the transactions that are worth another.
func (c *Client) sendBatch(ctx context.Context, sent []*batched) (again []*batched, retryAfter time.Duration) {
	bodies := make([][]byte, len(sent))
	for i, b := range sent {
		bodies[i] = b.body
	}
	r := request{
		method: http.MethodPost, path: "/v1/batch", header: http.Header{"Content-Type": {"application/json"}},
		body: slices.Concat([]byte(`{"transactions":[`), bytes.Join(bodies, []byte(",")), []byte("]}")),
	}
	var reply httpwire.BatchReply
	whole := c.send(ctx, r, func(body []byte) error {
		if err := json.Unmarshal(body, &reply); err != nil {
			return err
		} else if len(reply.Results) != len(sent) || slices.ContainsFunc(reply.Results, saysNothing) {
			return fmt.Errorf("it does not answer each of %d transactions", len(sent))
		}
		return nil
	})
	for i, b := range sent {
		a := whole
		if whole.err == nil {
			a = b.take(reply.Results[i])
		}
		switch b.failure, b.inDoubt = a.err, b.inDoubt || a.inDoubt; {
		case a.answered():
			b.outcome.Err = a.err
		case a.transient:
			again = append(again, b)
		default:
			b.outcome.Err = c.giveUp(a.err, b.inDoubt, b.key)
		}
	}
	return again, whole.retryAfter
}

func saysNothing(r httpwire.BatchResult) bool {
	return r.Result == nil && (r.Problem == nil || r.Error == nil)
}

func (b *batched) take(r httpwire.BatchResult) attempt {
	if r.Result == nil {
		return refusedAttempt(r.Status, r.Error)
	}
	b.outcome.Result = *r.Result
	// Under a key of the client's own making, only this call can have made the commit.
	b.outcome.Replayed = r.Replayed && b.ownKey
	return attempt{}
}
