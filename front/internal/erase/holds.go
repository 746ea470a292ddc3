package erase

import (
	"context"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// SetHold is Front.Hold or, with releases, Front.ReleaseHold.
func (er *Eraser) SetHold(ctx context.Context, key ledger.Key, releases bool, origin ledger.Origin) (ledger.Hold, error) {
	plan, err := rules.PrepareHold(key, releases, origin)
	if err == nil && !releases {
		err = er.checkKnown(ctx, key)
	}
	if err != nil {
		return ledger.Hold{}, err
	}
	result, err := er.Run(ctx, plan)
	if err != nil {
		return ledger.Hold{}, err
	}
	return ledger.Hold{Key: key, Held: !releases, Group: result.Group, Commit: result.Commit, Hash: result.Hash}, nil
}

// checkKnown keeps a slip in a key from passing for a hold.
func (er *Eraser) checkKnown(ctx context.Context, key ledger.Key) error {
	first := entity.Subtree(key)
	first.Limit = 1
	_, err := server.Bounded(ctx, er.Server, func(ctx context.Context) (bool, error) {
		found, err := er.Store.Scan(ctx, first)
		if err == nil && len(found) == 0 {
			err = ledger.NotFound(key)
		}
		return err == nil, err
	})
	return err
}
