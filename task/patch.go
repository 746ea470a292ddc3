package task

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/api/enforced"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// writesAtOnce is for each worker. Writes to one group that overlap share a round trip.
const writesAtOnce = 16

// PatchOptions describes a bulk patch.
type PatchOptions struct {
	Options
	// Patch is a JSON Merge Patch. If is optional, and keeps to the records whose fields equal its own.
	Patch, If json.RawMessage
	// Origin goes on each commit. The correlation id defaults to the task's id.
	Origin ledger.Origin
	// Refused is given each record that the ledger will not patch, and the task goes on.
	// If it is nil, a refusal ends the run. Calls may overlap.
	Refused func(*ledger.Error)
}

// Patch patches every live record of a collection that it would change, each at most once. It leaves other fields
// as the application writes them. It returns how many records this process patched.
func Patch(ctx context.Context, db DB, options PatchOptions) (_ ledger.TaskStatus, patched int64, err error) {
	p := &patcher{db: db, PatchOptions: options}
	if p.Patch, err = ledger.Canonical(p.Patch); err == nil && p.If != nil {
		p.If, err = ledger.Canonical(p.If)
	}
	if err == nil {
		p.schema, err = enforced.Schema(ctx, db)
	}
	if err != nil {
		return ledger.TaskStatus{}, 0, err
	}
	// With the actor, since that is the scope of an idempotency key. An erasure in the collection removes this hash,
	// and a name made of it, since either would confirm a guess: daifuku.scrub_work knows both by their form.
	p.Params = fmt.Sprintf("patch %x", sha256.Sum256(fmt.Appendf(nil, "%s %s %q", p.Patch, p.If, p.Origin.Actor)))
	p.Name = cmp.Or(p.Name, defaultName("patch", p.TaskSpec))
	status, err := Run(ctx, db, p.Options, p.patchRange)
	return status, p.patched.Load(), err
}

// defaultName is the same for the same work, so that repeating a command resumes it.
func defaultName(verb string, spec ledger.TaskSpec) string {
	sum := sha256.Sum256([]byte(string(spec.Collection) + "\n" + spec.Params))
	return fmt.Sprintf("%s-%x", verb, sum[:6])
}

type patcher struct {
	PatchOptions
	db      DB
	schema  rules.Schema
	patched atomic.Int64
}

func (p *patcher) patchRange(ctx context.Context, r *Range) error {
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(writesAtOnce)
	for record, err := range r.Records(writing) {
		if err != nil || writing.Err() != nil {
			return cmp.Or(writers.Wait(), err, ctx.Err())
		}
		if p.wouldChange(record) {
			writers.Go(func() error { return p.patch(writing, r, record.Key) })
		}
	}
	return writers.Wait()
}

func (p *patcher) wouldChange(record ledger.Record) bool {
	doc, patch := []byte(record.Doc), []byte(p.Patch)
	if p.schema != nil {
		k := p.schema.Kind(record.Key.Kind())
		doc, patch = k.Renamed(doc), k.Renamed(patch)
	}
	return rules.CheckFields(p.schema, p.If, record) == nil && !bytes.Equal(canon.MergePatch(doc, patch), doc)
}

func (p *patcher) patch(ctx context.Context, r *Range, key ledger.Key) error {
	tx := ledger.Transaction{
		Ops:    []ledger.Op{{Op: ledger.Patch, Key: key, Rev: ledger.AnyLive(), Doc: p.Patch, If: p.If}},
		Origin: p.Origin, IdempotencyKey: r.IdempotencyKey(key),
	}
	tx.CorrelationID = cmp.Or(tx.CorrelationID, r.task.ID.UUID())
	_, err := p.db.Commit(ctx, tx)
	refusal, refused := errors.AsType[*ledger.Error](err)
	if !refused {
		if err == nil {
			p.patched.Add(1)
		}
		return err
	}
	switch refusal.Code {
	case ledger.ErrGuardFailed, ledger.ErrDeleted, ledger.ErrErased, ledger.ErrIdempotencyMismatch:
		return nil // it has changed since it was read, or another process has patched it
	case ledger.ErrSchemaViolation, ledger.ErrNotUnique, ledger.ErrTooLarge:
		if p.Refused != nil {
			p.Refused(refusal)
			return nil
		}
	default:
	}
	return err
}
