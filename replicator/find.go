package replicator

import (
	"context"
	"errors"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Find searches the warehouse, which trails the front by the backlog. If within is
// not nil, the search keeps to what is at and beneath those keys and collections.
func (r *Replicator) Find(ctx context.Context, kind string, options ledger.FindOptions, within []string) (ledger.RecordPage, error) {
	identity, err := r.outbox.Identity(ctx)
	if err != nil {
		return ledger.RecordPage{}, searchError(err)
	}
	page, err := r.warehouse.Find(ctx, identity, kind, options, within)
	return page, searchError(err)
}

func searchError(err error) error {
	if refusal, ok := errors.AsType[*ledger.Error](err); ok {
		return refusal
	} else if err != nil {
		return ledger.ErrUnavailable.Errorf("the warehouse, which answers searches, is unavailable").Because(err)
	}
	return nil
}
