package replicator

import (
	"context"

	"github.com/daifuku-ledger/daifuku/internal/outbox"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// retire deletes the markers whose commits the warehouse holds, hash and all. It
// trusts nothing from memory, and first saves a receipt that covers them: if the
// warehouse later loses those commits, it loses the receipt's batch too, and that shows.
func (p *pass) retire(ctx context.Context, markers []outbox.Marker) error {
	places := make([]outbox.Place, len(markers))
	for i, m := range markers {
		places[i] = m.Place()
	}
	held, err := p.coveredHoldings(ctx, places)
	if err != nil {
		return err
	}
	var done []outbox.Marker
	for _, m := range markers {
		hash, ok := held[m.Place()]
		if hash == m.Hash {
			done = append(done, m)
			continue
		}
		p.unfinished = true
		if ok {
			if err := p.warehouse.Quarantine(ctx, ledger.Quarantine{Group: m.Group, Commit: m.Last, Problem: outbox.Forked}); err != nil {
				return err
			}
		}
	}
	if len(done) == 0 {
		return nil
	}
	return storeError(p.outbox.Delete(ctx, done))
}

// coveredHoldings returns the hashes held at these places, once the front's receipt covers them.
func (p *pass) coveredHoldings(ctx context.Context, places []outbox.Place) (map[outbox.Place]ledger.Hash, error) {
	for {
		// The receipt comes first, or one saved in between would look lost.
		saved, err := p.outbox.Receipt(ctx)
		if err != nil {
			return nil, storeError(err)
		}
		holdings, err := p.warehouse.Holdings(ctx, p.identity, saved, places)
		if err != nil {
			return nil, err
		}
		next, covers := holdings.Latest, false
		switch {
		case !holdings.HasReceipt:
			p.options.Logger.Warn("the warehouse has lost commits, as after a restore from a backup; every group will be checked")
			p.metrics.refills.Inc()
			next.Resync = ledger.NewID()
		case saved.Resync != ledger.ID{}:
			if err := p.outbox.MarkAll(ctx, saved.Resync); err != nil {
				return nil, storeError(err)
			}
			p.unfinished = true
		case len(holdings.Hashes) == 0 || saved == next:
			p.receiptChecked = true
			return holdings.Hashes, nil
		default:
			covers = true
		}
		swapped, err := p.outbox.SwapReceipt(ctx, saved, next)
		if err != nil {
			return nil, storeError(err)
		}
		if swapped && covers {
			p.receiptChecked = true
			return holdings.Hashes, nil
		}
	}
}
