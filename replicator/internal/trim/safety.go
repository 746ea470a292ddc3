package trim

import (
	"context"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// safety is how far the warehouse's history is taken to have a second copy, once the front has given up its own.
type safety struct {
	through time.Time
	// recorded means that this is by a backup, and not by the margin.
	recorded bool
}

func (t *Trimmer) safety(ctx context.Context, now time.Time) (safety, error) {
	began, err := t.Warehouse.LastBackup(ctx)
	if began.IsZero() {
		return safety{through: now.Add(-ledger.TrimMargin)}, err
	}
	return safety{began, true}, err
}

func (s safety) String() string {
	through := s.through.UTC().Format(time.RFC3339)
	if s.recorded {
		return "the last backup of the warehouse that has been recorded began at " + through
	}
	return fmt.Sprintf("no backup of the warehouse has been recorded, so the last %d days stay, from %s", ledger.TrimMargin/(24*time.Hour), through)
}

func (s safety) refusal() error {
	return ledger.ErrGuardFailed.Errorf("nothing was trimmed, since the warehouse would have the only copy: %s. "+
		"Give an earlier time, record a later backup with daifuku backed-up, or force it", s)
}

// RecordBackup is Replicator.RecordBackup.
func (t *Trimmer) RecordBackup(ctx context.Context, began time.Time, actor string) error {
	if began.IsZero() {
		return ledger.ErrInvalid.Errorf(`a backup needs "at": the time at which it began`)
	} else if err := (ledger.Origin{Actor: actor}).ValidateOrigin(); err != nil {
		return err
	} else if _, err := t.Prepare(ctx); err != nil {
		return err
	}
	now, err := t.Warehouse.Now(ctx)
	if err != nil {
		return err
	} else if began.After(now) {
		return ledger.ErrInvalid.Errorf("the backup cannot have begun at %s, since the warehouse's clock shows %s",
			began.UTC().Format(time.RFC3339Nano), now.UTC().Format(time.RFC3339Nano))
	}
	return t.Warehouse.RecordBackup(ctx, began, actor)
}
