package httpapi

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/process/fan"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// batchPatience is for how long a batch starts more of them, so that a slow store cannot make it outlast its caller.
	batchPatience = 10 * time.Second
)

var (
	errBatchFull = ledger.ErrUnavailable.Errorf("the batch's reply has %d bytes of documents already; send this transaction again", ledger.MaxReadBytes)
	errBatchSlow = ledger.ErrUnavailable.Errorf("the batch ran out of time before this transaction began; send it again")
)

// batch is a call of POST /v1/batch. Its goroutines only read the call.
type batch struct {
	*call
	began time.Time
	// replyBytes counts the documents of the results so far.
	replyBytes atomic.Int64
	// failure is the last that had a cause. One line in the log stands for them all.
	failure atomic.Pointer[ledger.Error]
}

func (c *call) commitBatch() error {
	if c.r.Header.Get(httpwire.IdempotencyKey) != "" {
		return ledger.ErrInvalid.Errorf(`a batch takes no header %s; give each transaction its own "idempotency_key"`, httpwire.IdempotencyKey)
	}
	body, err := c.body("batch")
	if err != nil {
		return err
	}
	transactions, err := httpwire.SplitBatch(body)
	if err != nil {
		return err
	}
	results := (&batch{call: c, began: time.Now()}).runAll(transactions)
	var committed []*ledger.Result
	for _, r := range results {
		if r.Result != nil {
			committed = append(committed, r.Result)
		}
	}
	status := c.wait(committed...)
	if c.room == c.readers { // so it has written nothing
		return reply(c, status, "results", httpwire.BatchReply{Results: results})
	}
	return send(c, status, "results", httpwire.BatchReply{Results: results})
}

func (b *batch) runAll(transactions []jsontext.Value) []httpwire.BatchResult {
	// Each one in progress counts as a request does, so under load a batch narrows.
	width := 1
	for width < min(write.BatchWidth, len(transactions)) && b.hold(callOverhead) == nil {
		width++
	}
	results := make([]httpwire.BatchResult, len(transactions))
	fan.Out(len(transactions), width, func(i int) { results[i] = b.answer(transactions[i]) })
	if failure := b.failure.Load(); failure != nil {
		b.logFailure(failure)
	}
	return results
}

func (b *batch) answer(body jsontext.Value) httpwire.BatchResult {
	result, err := b.run(body)
	if err == nil {
		return httpwire.BatchResult{Result: &result, Replayed: result.Replayed}
	}
	refusal, ok := errors.AsType[*ledger.Error](err)
	if !ok {
		refusal = ledger.ErrOutcomeUnknown.Errorf("the server failed").Because(err)
	}
	if n := docBytes(refusal); n > 0 && !b.fits(n) {
		refusal = errBatchFull
	} else if refusal.Cause != nil {
		b.failure.Store(refusal)
	}
	return httpwire.BatchResult{Problem: httpwire.NewProblem(httpwire.StatusOf[refusal.Code], refusal)}
}

func (b *batch) run(body jsontext.Value) (none ledger.Result, _ error) {
	if !b.fits(0) {
		return none, errBatchFull
	} else if time.Since(b.began) > batchPatience {
		return none, errBatchSlow
	}
	tx, err := httpwire.DecodeTransaction(body)
	if err != nil {
		return none, err
	} else if err := b.readOrigin(&tx); err != nil {
		return none, err
	} else if err := b.admitTransaction(tx); err != nil {
		return none, err
	}
	result, err := b.commit(tx)
	if err == nil && !b.fits(resultBytes(&result)) && !writes(tx) { // a write is reported whatever its size
		return none, errBatchFull
	}
	return result, err
}

// fits counts documents into the reply, and reports whether it had room before them. So the first always fit.
func (b *batch) fits(bytes int) bool {
	return b.replyBytes.Add(int64(bytes))-int64(bytes) < ledger.MaxReadBytes
}
