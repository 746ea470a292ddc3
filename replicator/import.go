package replicator

import (
	"context"
	"iter"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/replicator/internal/restore"
	"github.com/daifuku-ledger/daifuku/schema"
)

// ErrWritten means that a ledger has had an ordinary write, so that its past is closed.
var ErrWritten = restore.ErrWritten

// ErrBadRows means that an import of history wrote nothing, because it rejected rows.
var ErrBadRows = restore.ErrBadRows

// ImportOptions steers an import of history. The zero value is ready to use.
type ImportOptions struct {
	// Actor is who loads the rows. Each commit records that beside its own actor.
	Actor string
	// Schema, if set, must have a place for every key, and accept the last document of each that stays live.
	Schema *schema.Schema
	// DryRun counts the rows and rejects the bad ones, but makes no commit.
	DryRun bool
	// Reject is told of each bad row, and may stop the search for more with an error. Without it the first is in the import's error.
	Reject func(row ledger.PastChange, problem error) error
	// Progress is called every few thousand rows.
	Progress func(ledger.Progress)
}

// Imported counts the rows of a history.
type Imported struct {
	// Added counts those that are new, and Unchanged those that an earlier import has brought.
	Added, Unchanged, Rejected int64
	// Trial says how the live records that the new rows leave suit the schema's other rules.
	Trial ledger.SchemaTrial
	// Unfit counts the new rows that a later one replaces, and that the schema would refuse. They are imported as they are. FirstUnfit names one, and says why.
	Unfit      int64
	FirstUnfit string
}

// ImportHistory makes a commit of each row, with the row's own time and origin, and marks it as imported. The rows may come in
// any order, and are sorted in a temporary directory. Those of a group that share a time keep their order, a microsecond apart.
//
// It returns [ErrWritten] once the ledger has had an ordinary write, and [ErrBadRows] if any row is bad. While it writes, the
// front serves nothing. After a stop or an error, calling it again with the same rows carries on. Do not call it while Run runs.
func (r *Replicator) ImportHistory(ctx context.Context, rows iter.Seq2[ledger.PastChange, error], options ImportOptions) (Imported, error) {
	standing, err := r.restorer.Front.Standing(ctx)
	if err != nil {
		return Imported{}, link.StoreError(err)
	}
	if standing.State != exchange.Importing {
		// With the typed tables in place first, each row is written to them once.
		if err := r.Backfill(ctx); err != nil {
			return Imported{}, err
		} else if err := r.Drain(ctx); err != nil {
			return Imported{}, err
		}
	}
	done, err := r.restorer.Import(ctx, rows, restore.ImportOptions(options))
	if err == nil && !options.DryRun {
		err = r.Backfill(ctx)
	}
	return Imported(done), err
}
