package load

import (
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// leaseLasts is how long the shards of a replicator that has died wait for the others.
const leaseLasts = 3 * time.Second

// RenewLease returns a process's share of the outbox, which is divided among all whose lease has not run out.
func (w Loader) RenewLease(ctx context.Context, process ledger.ID) (exchange.Share, error) {
	return pg.Call(ctx, w, func() (share exchange.Share, err error) {
		err = w.Pool.QueryRowContext(ctx, `WITH renewed AS (
				INSERT INTO daifuku.sweepers VALUES ($1, now()) ON CONFLICT (process) DO UPDATE SET renewed_at = now()
			), forgotten AS (
				DELETE FROM daifuku.sweepers WHERE process IN (
					SELECT process FROM daifuku.sweepers WHERE process <> $1 AND renewed_at < now() - interval '1 minute' FOR UPDATE SKIP LOCKED)
			)
			SELECT count(*) FILTER (WHERE process < $1), count(*) + 1 FROM daifuku.sweepers
			WHERE process <> $1 AND abs(extract(epoch FROM now() - renewed_at)) < $2`, process.String(), leaseLasts.Seconds()).Scan(&share.Nth, &share.Of)
		return share, err
	})
}

// EndLease leaves a process's share to the others at once.
func (w Loader) EndLease(ctx context.Context, process ledger.ID) error {
	return pg.Exec(ctx, w, w.Pool, `DELETE FROM daifuku.sweepers WHERE process = $1`, process.String())
}

// SealedThrough returns the time through which a share of so many shards is known to be complete.
func (w Loader) SealedThrough(ctx context.Context, share exchange.Share, shards int) (time.Time, error) {
	from, to := share.Shards(shards)
	return pg.Value[time.Time](ctx, w, w.Pool, `SELECT greatest(complete_through, (
			SELECT min(coalesce(through, 'epoch')) FROM generate_series($1::int, $2::int - 1) shard LEFT JOIN daifuku.swept USING (shard)))
		FROM daifuku.last_position`, from, to)
}

// Seal notes that a share of so many shards is complete through a time, and moves daifuku.complete_through() up to the earliest such
// time of all shards. It does neither if a group is held back, or the warehouse has lost the receipt's batch.
func (w Loader) Seal(ctx context.Context, front exchange.Identity, receipt exchange.Receipt, share exchange.Share, shards int, through time.Time) error {
	from, to := share.Shards(shards)
	// One statement, so that a frozen process cannot hold the row that every batch needs.
	return pg.Exec(ctx, w, w.Pool, `WITH sound AS (
			SELECT least($1, now()) AS through WHERE NOT EXISTS (SELECT FROM daifuku.quarantine)
				AND EXISTS (SELECT FROM daifuku.ledger WHERE ledger_id = $2 AND epoch = $3)
				AND ($4::bigint = 0 OR EXISTS (SELECT FROM daifuku.batch_log WHERE position = $4 AND batch_id = $5))
		), ours AS (
			INSERT INTO daifuku.swept AS s SELECT shard, through FROM sound, generate_series($6::int, $7::int - 1) shard WHERE $7 - $6 < $8::int
			ON CONFLICT (shard) DO UPDATE SET through = greatest(s.through, excluded.through) RETURNING shard
		), reached AS (
			SELECT least(through, (SELECT min(coalesce(s.through, 'epoch')) FROM generate_series(0, $8 - 1) shard LEFT JOIN daifuku.swept s USING (shard)
				WHERE shard < $6 OR shard >= $7)) AS through
			FROM sound, (SELECT count(*) FROM ours) locked_first
		)
		UPDATE daifuku.last_position SET complete_through = through FROM reached WHERE complete_through < through`,
		through, front.LedgerID.String(), front.Epoch, receipt.Position, receipt.Batch.String(), from, to, shards)
}
