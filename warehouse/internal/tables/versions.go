// Package tables keeps the typed tables in the schema report: their shape, their rows and their indexes.
// A key's rows always follow from its live revision, so any of them can be written again at any time.
package tables

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

var (
	// ErrSchemaRefused is warehouse.ErrSchemaRefused.
	ErrSchemaRefused = errors.New("the schema change is refused")
	// ErrSchemaBusy is warehouse.ErrSchemaBusy.
	ErrSchemaBusy = errors.New("the schema change must wait")

	errSwapping = fmt.Errorf("%w: the last change is still filling columns that are to replace others", ErrSchemaBusy)
	errDryRun   = errors.New("a dry run")
)

// Keeper makes, fills and checks the typed tables.
type Keeper struct {
	*pg.DB
	schema atomic.Pointer[recordedSchema]
	// stamped is the same for a batch, which does not read the source.
	stamped atomic.Pointer[recordedSchema]
}

// Version is warehouse.SchemaVersion.
type Version struct {
	Number, Latest int
	Changes        []string
}

// Batches queue behind a schema change's locks. They are worth waiting for themselves, but an analyst's query is not.
const lockSchema = `SET LOCAL lock_timeout = '5s'; LOCK TABLE daifuku.schema_log IN EXCLUSIVE MODE; SET LOCAL lock_timeout = '250ms'`

func (w *Keeper) addVersion(ctx context.Context, tx *sql.Tx, s *schema.Schema, version int) (changes []string, _ error) {
	previous, err := w.settledSchema(ctx, tx)
	if err != nil {
		return nil, err
	}
	if changes, err = reshape(ctx, tx, previous, s, false); err != nil {
		return nil, err
	}
	kinds, tables := namesOf(s)
	_, err = tx.ExecContext(ctx, `INSERT INTO daifuku.schema_log (version, source, kinds, tables) VALUES ($1, $2, $3, $4)`, version, s.String(), kinds, tables)
	return changes, err
}

// settledSchema is LatestSchema, or errSwapping if the tables are still on their way to that.
func (w *Keeper) settledSchema(ctx context.Context, tx *sql.Tx) (*schema.Schema, error) {
	var swaps bool
	if err := tx.QueryRowContext(ctx, `SELECT `+swapping).Scan(&swaps); err != nil || swaps {
		return nil, cmp.Or(err, errSwapping)
	}
	return w.LatestSchema(ctx, tx)
}

func findVersion(ctx context.Context, q pg.Querier, s *schema.Schema) (v Version, err error) {
	err = q.QueryRowContext(ctx, `SELECT coalesce(max(version) FILTER (WHERE source = $1), 0), coalesce(max(version), 0) FROM daifuku.schema_log`,
		s.String()).Scan(&v.Number, &v.Latest)
	return v, err
}

func explainSchemaError(err error) error {
	refusal, _ := errors.AsType[*pq.Error](err)
	switch {
	case errors.Is(err, errDryRun):
		return nil
	case refusal == nil:
		return err
	case refusal.Code == pqerror.LockNotAvailable || refusal.Code.Class() == "40":
		return fmt.Errorf("%w for a transaction that uses the typed tables", ErrSchemaBusy)
	case refusal.Code == pqerror.DependentObjectsStillExist:
		return fmt.Errorf("%w: %w: %s; drop that first, or keep the field and add another", ErrSchemaRefused, err, strings.ReplaceAll(refusal.Detail, "\n", ", "))
	case refusal.Code.Class() == "42" || refusal.Code.Class() == "54":
		return fmt.Errorf("%w: %w", ErrSchemaRefused, err)
	}
	return err
}

// recordedSchema is a version, parsed.
type recordedSchema struct {
	*schema.Schema
	source string
}

// LatestSchema parses a version only once.
func (w *Keeper) LatestSchema(ctx context.Context, q pg.Querier) (*schema.Schema, error) {
	var source string
	err := q.QueryRowContext(ctx, `SELECT source FROM daifuku.schema_log ORDER BY version DESC LIMIT 1`).Scan(&source)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if known := w.schema.Load(); known != nil && known.source == source {
		return known.Schema, nil
	}
	s, err := schema.Parse("daifuku.schema_versions", source)
	if err == nil {
		w.schema.Store(&recordedSchema{s, source})
	}
	return s, err
}

// ApplySchema is Warehouse.ApplySchema.
func (w *Keeper) ApplySchema(ctx context.Context, s *schema.Schema, dryRun bool) (Version, error) {
	return pg.Call(ctx, w, func() (v Version, err error) {
		if v, err = findVersion(ctx, w.Pool, s); err != nil || v.Number > 0 {
			return v, err
		}
		err = w.Transact(ctx, sql.LevelReadCommitted, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, lockSchema)
			if err != nil {
				return err
			}
			if v, err = findVersion(ctx, tx, s); err != nil || v.Number > 0 {
				return err
			}
			v.Number, v.Latest = v.Latest+1, v.Latest+1
			if v.Changes, err = w.addVersion(ctx, tx, s, v.Number); err == nil && dryRun {
				return errDryRun
			}
			return err
		})
		return v, explainSchemaError(err)
	})
}

// Schema returns the latest version, or nil.
func (w *Keeper) Schema(ctx context.Context) (*schema.Schema, error) {
	return pg.Call(ctx, w, func() (*schema.Schema, error) { return w.LatestSchema(ctx, w.Pool) })
}
