package tables

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
)

// TypedKinds lists the kinds that have typed tables, with about how many records they hold.
func (w *Keeper) TypedKinds(ctx context.Context) (kinds []string, records int64, _ error) {
	kinds, err := pg.Value[pq.StringArray](ctx, w, w.Pool, `SELECT (SELECT kinds FROM daifuku.schema_log ORDER BY version DESC LIMIT 1)`)
	if err == nil {
		records, err = pg.Value[int64](ctx, w, w.SlowPool,
			`SELECT count(*) FROM daifuku.change_log WHERE kind = ANY ($1) AND rev = 0 AND digest IS NOT NULL`, pq.StringArray(kinds))
	}
	return kinds, records, err
}

// InspectTyped compares the typed rows of a kind's next keys with what history gives.
// It takes no lock, and starts again if the schema changes meanwhile.
func (w *Keeper) InspectTyped(ctx context.Context, kind string, after ledger.Key) (exchange.TypedPage, error) {
	return pg.Call(ctx, w, func() (exchange.TypedPage, error) {
		for {
			var before, now int
			var backfilling bool
			const version = `SELECT coalesce(max(version), 0), ` + Unfinished + ` FROM daifuku.schema_log`
			if err := w.Pool.QueryRowContext(ctx, version, kind).Scan(&before, &backfilling); err != nil || backfilling {
				return exchange.TypedPage{Backfilling: backfilling}, err
			}
			var page exchange.TypedPage
			err := w.ReadByIndex(ctx, func(tx *sql.Tx) error { return w.compareTyped(ctx, tx, kind, after, &page) })
			if err := w.Pool.QueryRowContext(ctx, version, kind).Scan(&now, &backfilling); err != nil {
				return page, err
			} else if now != before || backfilling {
				continue
			}
			if refusal := pq.As(err, pqerror.UndefinedTable, pqerror.UndefinedColumn); refusal != nil {
				fault := ledger.FaultDerived.At("", 0, "the typed tables of %s are not as the schema has them: %s", kind, refusal.Message)
				page, err = exchange.TypedPage{Faults: []ledger.Fault{fault}}, nil
			}
			return page, err
		}
	})
}

func (w *Keeper) compareTyped(ctx context.Context, tx *sql.Tx, kind string, after ledger.Key, page *exchange.TypedPage) error {
	s, err := w.LatestSchema(ctx, tx)
	if err != nil || s == nil || s.Kind(kind) == nil {
		return err
	}
	var keys pq.StringArray
	if err := tx.QueryRowContext(ctx, `WITH `+nextKeys+` SELECT keys FROM step`, kind, string(after), stepKeys, stepBytes).Scan(&keys); err != nil {
		return err
	}
	through := pg.AfterAllKeys
	if len(keys) > 0 {
		through = slices.Max(keys)
		page.Next = ledger.Key(through)
	}
	err = pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
		var key ledger.Key
		var tables string
		var commit int64
		var refused bool
		err := rows.Scan(&key, &tables, &commit, &refused)
		fault := ledger.FaultDerived.At(key.Group(), commit, "the rows of %s in %s do not follow from history", key, tables)
		if refused {
			fault.Problem += "; daifuku.problems says why"
		}
		page.Wrong, page.Faults = append(page.Wrong, key), append(page.Faults, fault)
		return err
	}, report.Differences(s.Kind(kind)), string(after), through, stepKeys)
	if len(page.Wrong) == stepKeys {
		page.Next = page.Wrong[stepKeys-1]
		keys = slices.DeleteFunc(keys, func(key string) bool { return key > string(page.Next) })
	}
	page.Records = int64(len(keys))
	return err
}

// Reproject writes these keys' typed rows afresh.
func (w *Keeper) Reproject(ctx context.Context, kind string, keys []ledger.Key) error {
	return pg.Run(ctx, w, func() error {
		_, err := w.projectSome(ctx, (*Projector).projectAfresh, func(context.Context, *sql.Tx) (string, pq.StringArray, error) { return kind, pg.TextArray(keys), nil })
		return err
	})
}

// RebuildTables brings back the tables and columns of the latest schema that were dropped by hand. A replicator then fills them.
func (w *Keeper) RebuildTables(ctx context.Context) error {
	return pg.Run(ctx, w, func() error {
		err := w.Transact(ctx, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, lockSchema); err != nil {
				return err
			}
			s, err := w.settledSchema(ctx, tx)
			if err == nil && s != nil {
				_, err = reshape(ctx, tx, s, s, false)
			}
			return err
		})
		if err = explainSchemaError(err); errors.Is(err, ErrSchemaRefused) || errors.Is(err, errSwapping) {
			return nil // the fault stays, and is reported
		}
		return err
	})
}
