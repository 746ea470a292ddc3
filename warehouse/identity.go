package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/daifuku-ledger/daifuku/internal/outbox"
)

// Claim ties an unused warehouse to a front, and returns [ErrUnsuitable] if it is another's.
func (w *Warehouse) Claim(ctx context.Context, front outbox.Identity) error {
	return run(ctx, w, func() error {
		_, err := w.db.ExecContext(ctx, `INSERT INTO daifuku.ledger (ledger_id, epoch) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			front.LedgerID.String(), front.Epoch)
		if err != nil {
			return err
		}
		return checkIdentity(ctx, w.db, front)
	})
}

// checkIdentity runs in every transaction, since the database behind an address can be replaced.
func checkIdentity(ctx context.Context, q querier, front outbox.Identity) error {
	var ledgerID string
	var epoch int64
	err := q.QueryRowContext(ctx, `SELECT encode(uuid_send(ledger_id), 'hex'), epoch FROM daifuku.ledger`).Scan(&ledgerID, &epoch)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return errors.New("it is not tied to a front yet")
	case err != nil:
		return err
	case ledgerID != front.LedgerID.String():
		return fmt.Errorf("%w: it belongs to ledger %s, and this store holds ledger %s; check --store and --warehouse",
			ErrUnsuitable, ledgerID, front.LedgerID)
	case epoch != front.Epoch:
		return fmt.Errorf("%w: it is at epoch %d, and this store at epoch %d", ErrUnsuitable, epoch, front.Epoch)
	}
	return nil
}
