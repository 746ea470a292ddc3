package queue

import (
	"context"
	"strings"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// This file is what people do to jobs and chains. Each call is recorded under a visitor's name or, if that is empty, the login's.

// UndoJob asks for all that a job applied to be taken back, and returns the job that will do it.
func (w Queue) UndoJob(ctx context.Context, visitor, job, reason string) (string, error) {
	return operate[string](ctx, w, `daifuku.undo_job($2, $3)`, visitor, job, pg.OrNull(reason))
}

// ApproveJob starts one that is awaiting approval.
func (w Queue) ApproveJob(ctx context.Context, visitor, job string) error {
	_, err := operate[string](ctx, w, `daifuku.approve_job($2)`, visitor, job)
	return err
}

// RejectJob ends one.
func (w Queue) RejectJob(ctx context.Context, visitor, job, reason string) error {
	_, err := operate[string](ctx, w, `daifuku.reject_job($2, $3)`, visitor, job, reason)
	return err
}

// RetryChains tries a chain again or, given "", every stuck one, and returns how many.
// With skip, a chain goes on without the compensation that was refused.
func (w Queue) RetryChains(ctx context.Context, visitor, id string, skip bool) (int64, error) {
	n, err := operate[int64](ctx, w, `daifuku.retry_followups($2, $3)`, visitor, pg.OrNull(id), skip)
	if pq.As(err, pqerror.InvalidTextRepresentation) != nil {
		return 0, nil //nolint:nilerr // no chain has such an id
	}
	return n, err
}

// operate calls a function whose arguments start at $2. For a visitor, the function's refusal is a [ledger.Error] that they may read.
func operate[T any](ctx context.Context, w Queue, call, visitor string, args ...any) (T, error) {
	result, err := pg.Value[T](ctx, w, w.SlowPool, `SELECT `+call+` FROM set_config('daifuku.visitor', $1, true)`, append([]any{visitor}, args...)...)
	refusal := pq.As(err, pqerror.NoDataFound, pqerror.ObjectInUse, pqerror.ObjectNotInPrerequisiteState, pqerror.InvalidParameterValue,
		pqerror.ProgramLimitExceeded, pqerror.InsufficientPrivilege)
	switch {
	case refusal == nil || visitor == "":
		return result, err
	case refusal.Code != pqerror.InsufficientPrivilege:
		return result, ledger.ErrGuardFailed.Errorf("%s", refusal.Message)
	case strings.HasPrefix(refusal.Where, "PL/pgSQL"):
		return result, ledger.ErrForbidden.Errorf("%s", refusal.Message)
	}
	return result, ledger.ErrForbidden.Errorf("this server's database user may not do that; the warehouse's owner can allow it with daifuku roles")
}
