package write

import (
	"cmp"
	"context"
	"errors"

	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// GetTentatively is Front.Get with Tentative: a check whose state nobody confirms. So it costs nothing
// if the group's state is cached, and otherwise caches that for the write which follows.
func (w *Writer) GetTentatively(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error) {
	if w.Alone() || !w.Meta.Last().TakesWrites() || cmp.Or(key.Validate(), options.Validate(), ctx.Err()) != nil {
		return w.Get(ctx, key, options)
	}
	plan, err := rules.Prepare(ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Check, Key: key}}}, ledger.ID{}, ledger.ID{})
	if err != nil {
		return ledger.Record{}, err
	}
	a := w.submit(ctx, w.callDeadline.context(), &request{plan: plan, tentative: true})
	if refusal, refused := errors.AsType[*ledger.Error](a.err); refused && refusal.OpIndex != nil {
		refusal.OpIndex = nil
	}
	if a.err != nil {
		return ledger.Record{}, server.AsLedgerError(a.err)
	}
	return *a.result.Records[0], nil
}

func (r *request) needsConfirming() bool { return !r.tentative }
