package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Eraser is a [Warehouse] that can also say when an erasure is done. A *replicator.Replicator is one.
type Eraser interface {
	// Mentions reports whether queued work holds a document for a key.
	Mentions(ctx context.Context, key ledger.Key, subtree bool) (bool, error)
	AwaitErasure(ctx context.Context, erased ledger.Erased) error
}

func (c *call) erase() error {
	var asked ledger.Transaction
	if err := c.readOrigin(&asked); err != nil {
		return err
	}
	c.liftDeadlines()
	ctx, options := c.r.Context(), ledger.EraseOptions{Subtree: c.query.subtree, Personal: c.query.personal, Origin: asked.Origin}
	eraser, able := c.options.Warehouse.(Eraser)
	// Once begun it is finished, whether or not its caller stays.
	lasting := context.WithoutCancel(ctx)
	erased, err := c.front.Erase(lasting, c.key, options)
	if able && errors.Is(err, ledger.ErrNotFound) {
		if options.EvenIfAbsent, err = eraser.Mentions(ctx, c.key, options.Subtree); err == nil {
			erased, err = c.front.Erase(lasting, c.key, options)
		}
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.WaitTimeout)
	defer cancel()
	if erased.Done = able && eraser.AwaitErasure(ctx, erased) == nil; !erased.Done {
		return send(c, http.StatusAccepted, "erased", erased)
	}
	return send(c, http.StatusOK, "erased", erased)
}

func (c *call) placeHold() error   { return c.setHold(c.front.Hold) }
func (c *call) releaseHold() error { return c.setHold(c.front.ReleaseHold) }

func (c *call) setHold(set func(context.Context, ledger.Key, ledger.Origin) (ledger.Hold, error)) error {
	var asked ledger.Transaction
	if err := c.readOrigin(&asked); err != nil {
		return err
	}
	hold, err := set(c.r.Context(), c.key, asked.Origin)
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, "hold", hold)
}

// Verifier is a [Warehouse] that can also answer /v1/verify. A *replicator.Replicator is one.
type Verifier interface {
	Verify(ctx context.Context, options ledger.VerifyOptions) (ledger.Verification, error)
}

func (c *call) verify() error {
	verifier, able := c.options.Warehouse.(Verifier)
	switch {
	case !able:
		return ledger.ErrUnavailable.Errorf("this server was started without --warehouse; give daifuku verify both --store and --warehouse").ForGood()
	case !c.verifying.TryLock():
		return ledger.ErrUnavailable.Errorf("this server is already verifying; try again when that has ended")
	}
	defer c.verifying.Unlock()
	ctx, cancel := context.WithCancel(c.r.Context())
	defer cancel()
	c.liftDeadlines()
	events := &lines[httpwire.VerifyEvent]{call: c, hangUp: cancel}
	emit := events.emit
	result, err := verifier.Verify(ctx, ledger.VerifyOptions{
		Repair:   c.query.repair,
		Found:    func(fault ledger.Fault) { emit(httpwire.VerifyEvent{Fault: &fault}) },
		Progress: func(progress ledger.Progress) { emit(httpwire.VerifyEvent{Progress: &progress}) },
	})
	switch {
	case err == nil:
		emit(httpwire.VerifyEvent{Result: &result})
	case events.begun:
		emit(httpwire.VerifyEvent{Result: &result, Error: err.Error()})
	default:
		return ledger.ErrUnavailable.Errorf("%v", err) // only an admin sees it
	}
	return nil
}

// lines is a reply with an event a line.
type lines[Event any] struct {
	*call
	hangUp func()
	// begun means that it is too late for any status but 200.
	begun bool
}

func (l *lines[Event]) emit(event Event) {
	if !l.begun {
		l.begun = true
		l.w.Header().Set("Content-Type", httpwire.JSONLines)
	}
	if line, err := json.Marshal(event, jsontext.AllowInvalidUTF8(true)); err != nil || !l.push(append(line, '\n')) {
		l.hangUp()
	}
}
