package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Trimmer is a [Warehouse] that can also answer /v1/trim and /v1/backups. A *replicator.Replicator is one.
type Trimmer interface {
	Trim(ctx context.Context, options ledger.TrimOptions) (ledger.Trimmed, error)
	RecordBackup(ctx context.Context, began time.Time, actor string) error
}

// askTrimmer reads a request for one, and returns its actor.
func askTrimmer[T any](c *call, root string, into *T) (_ Trimmer, actor string, _ error) {
	body, err := c.body(root)
	if err != nil {
		return nil, "", err
	}
	var asked ledger.Transaction
	if err := cmp.Or(c.readOrigin(&asked), httpwire.Decode(body, into)); err != nil {
		return nil, "", err
	}
	trimmer, able := c.options.Warehouse.(Trimmer)
	if !able {
		return nil, "", errNoWarehouse("trimming")
	}
	return trimmer, asked.Actor, nil
}

// toAdmin words a failure for a caller who may know its cause.
func toAdmin(err error) *ledger.Error {
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return refusal
	}
	return ledger.ErrUnavailable.Errorf("%v", err)
}

func (c *call) trim() error {
	var asked httpwire.Trim
	trimmer, actor, err := askTrimmer(c, "trim", &asked)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(c.r.Context())
	defer cancel()
	c.liftDeadlines()
	options := ledger.TrimOptions{Before: asked.Before, KeepKeys: time.Duration(asked.KeepKeys), Force: asked.Force, DryRun: asked.DryRun, Actor: actor}
	events := &lines[httpwire.TrimEvent]{call: c, hangUp: cancel}
	if strings.Contains(c.r.Header.Get("Accept"), httpwire.JSONLines) {
		options.Progress = func(progress ledger.Progress) { events.emit(httpwire.TrimEvent{Progress: &progress}) }
	}
	switch result, err := trimmer.Trim(ctx, options); {
	case err == nil && options.Progress == nil:
		return send(c, http.StatusOK, "trimmed", result)
	case err == nil:
		events.emit(httpwire.TrimEvent{Result: &result})
	case events.begun:
		events.emit(httpwire.TrimEvent{Result: &result, Error: toAdmin(err)})
	default:
		return toAdmin(err)
	}
	return nil
}

func (c *call) recordBackup() error {
	var backup httpwire.Backup
	trimmer, actor, err := askTrimmer(c, "backup", &backup)
	if err != nil {
		return err
	} else if err := trimmer.RecordBackup(c.r.Context(), backup.At, actor); err != nil {
		return toAdmin(err)
	}
	return send(c, http.StatusOK, "backup", backup)
}
