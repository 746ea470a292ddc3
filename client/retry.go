package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	// replayed, if not nil, is set to whether the last reply was marked as a repeat's.
	replayed *bool
}

// attempt is what came of sending a request once.
type attempt struct {
	status int
	err    error
	// transient means that the same request may fare better later, after retryAfter at the soonest.
	transient  bool
	retryAfter time.Duration
	// inDoubt means that a write may have been applied.
	inDoubt bool
}

// answered means that the server has said all there is to say.
func (a attempt) answered() bool {
	refusal, refused := errors.AsType[*ledger.Error](a.err)
	return a.err == nil || refused && !a.transient && !refusal.Permanent
}

// retries paces the attempts of one call.
type retries struct {
	giveUpAt time.Time
	delay    pause.Backoff
}

func (c *Client) newRetries() *retries {
	return &retries{time.Now().Add(c.options.RetryFor), pause.Backoff{Min: 50 * time.Millisecond, Max: 2 * time.Second}}
}

// next waits for the time of another attempt, and reports whether there is to be one.
func (r *retries) next(ctx context.Context, retryAfter time.Duration) bool {
	wait := retryAfter + r.delay.Next()
	return time.Now().Add(wait).Before(r.giveUpAt) && pause.For(ctx, wait) == nil
}

func do[T any](ctx context.Context, c *Client, r request) (value T, status int, err error) {
	for retries, inDoubt := c.newRetries(), false; ; {
		a := c.send(ctx, r, func(body []byte) error { return json.Unmarshal(body, &value) })
		if a.answered() {
			return value, a.status, a.err
		}
		// A later "nothing was written" speaks only of its own attempt.
		if inDoubt = inDoubt || a.inDoubt; !a.transient || !retries.next(ctx, a.retryAfter) {
			return value, a.status, c.giveUp(a.err, inDoubt, r.header.Get(httpwire.IdempotencyKey))
		}
	}
}

// giveUp words the last attempt's failure. Only a write has an idempotency key.
func (c *Client) giveUp(cause error, inDoubt bool, key string) error {
	_, refused := errors.AsType[*ledger.Error](cause)
	switch inDoubt = inDoubt && key != ""; {
	case !inDoubt && refused:
		return cause
	case !inDoubt:
		return c.noAnswer(cause)
	case refused:
		cause = errors.New(cause.Error()) // so that it no longer matches ErrUnavailable
	}
	return ledger.ErrOutcomeUnknown.Errorf("the server at %s did not confirm the write; "+
		"repeat it under the idempotency key %q", c.base.Redacted(), key).Because(cause)
}

func (c *Client) noAnswer(cause error) error {
	return ledger.ErrUnavailable.Errorf("no answer from a Daifuku server at %s", c.base.Redacted()).Because(cause)
}

func (c *Client) newRequest(ctx context.Context, r request) (*http.Request, error) {
	target := c.base.String() + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, r.header)
	if c.options.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.options.Token)
	}
	return request, nil
}

func (c *Client) send(ctx context.Context, r request, decode func([]byte) error) attempt {
	// A custom transport may not trace, so a request counts as sent unless it is seen to get no connection.
	var sought, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := c.newRequest(ctx, r)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return attempt{err: err}
	}
	response, err := c.options.HTTPClient.Do(request)
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return attempt{err: err, transient: !untrusted, inDoubt: connected.Load() || !sought.Load()}
	}
	defer response.Body.Close()
	if r.replayed != nil {
		*r.replayed = response.Header.Get(httpwire.Replayed) == "true"
	}
	return readResponse(response, decode)
}

func readResponse(response *http.Response, decode func([]byte) error) attempt {
	a := attempt{status: response.StatusCode}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		a.err, a.transient, a.inDoubt = err, true, true
		return a
	}
	if a.status < http.StatusMultipleChoices {
		if err := decode(body); err != nil {
			a.err, a.inDoubt = fmt.Errorf("the reply is not a ledger's: %w", err), true
		}
		return a
	}
	if refusal := new(ledger.Error); json.Unmarshal(body, refusal) == nil && refusal.Code != "" {
		a = refusedAttempt(a.status, refusal)
	} else {
		// Something in between answered, and cannot know what the server did.
		a.err, a.transient, a.inDoubt = errors.New("HTTP "+response.Status), passes(a.status), a.status >= http.StatusInternalServerError
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // absent means now
	a.retryAfter = time.Duration(seconds) * time.Second
	return a
}

func refusedAttempt(status int, refusal *ledger.Error) attempt {
	return attempt{status: status, err: refusal, transient: passes(status) && !refusal.Permanent, inDoubt: refusal.Code == ledger.ErrOutcomeUnknown}
}

// passes reports whether a status is that of a failure which may pass.
func passes(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

// patient returns a client whose attempts have no timeout.
func (c *Client) patient() *Client {
	patient := *c
	patient.options.HTTPClient = new(*c.options.HTTPClient)
	patient.options.HTTPClient.Timeout = 0
	return &patient
}
