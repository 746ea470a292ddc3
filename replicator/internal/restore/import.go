package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/core/fit"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/replicator/internal/pile"
	"github.com/daifuku-ledger/daifuku/schema"
)

// An import of history is a restore that adds to the warehouse on the way. The front is closed, and each commit reaches the warehouse
// before it, so whatever a stop leaves is a front that is behind. That is what a restore mends, and an import begins as one.

var (
	// ErrWritten is replicator.ErrWritten.
	ErrWritten = errors.New("history can be imported only before a ledger's first ordinary write")
	// ErrBadRows is replicator.ErrBadRows.
	ErrBadRows = errors.New("no row was imported, since some are bad")
)

// ImportOptions is replicator.ImportOptions.
type ImportOptions struct {
	Actor    string
	Schema   *schema.Schema
	DryRun   bool
	Reject   func(ledger.PastChange, error) error
	Progress func(ledger.Progress)
}

// Imported is replicator.Imported.
type Imported struct {
	Added, Unchanged, Rejected int64
	Trial                      ledger.SchemaTrial
	Unfit                      int64
	FirstUnfit                 string
}

type importation struct {
	*restoration
	options ImportOptions
	loading rules.Loading
	pile    *pile.Pile
	done    Imported
}

// Import is Replicator.ImportHistory. An open front must have been drained.
func (s *Side) Import(ctx context.Context, rows iter.Seq2[ledger.PastChange, error], options ImportOptions) (_ Imported, err error) {
	x := &importation{
		restoration: &restoration{Side: s, closedAs: exchange.Importing, position: math.MaxInt64, meter: compare.Meter{Report: options.Progress}, aside: new(asideFile)},
		options:     options, loading: rules.Loading{By: options.Actor},
	}
	if x.pile, err = pile.New(); err != nil {
		return x.done, err
	}
	defer func() { err = errors.Join(err, x.pile.Close()) }()
	if err := inTurn(ctx, x.admitImport, x.refuseWritten, func(ctx context.Context) error { return x.sort(ctx, rows) }, x.judge); err != nil {
		return x.done, err
	} else if options.DryRun || x.done.Added == 0 && x.standing.State == exchange.Open {
		return x.done, nil
	}
	// A write may have come since the first look. The rebuild ships it, so the second look finds it.
	err = inTurn(ctx, x.startEpoch, x.rebuild, x.refuseWritten, x.load)
	if err == nil || errors.Is(err, ErrWritten) {
		err = errors.Join(err, inTurn(ctx, x.reindex, x.reopen))
	}
	return x.done, err
}

func (x *importation) admitImport(ctx context.Context) (err error) {
	if x.standing, err = x.Front.Standing(ctx); err != nil {
		return link.StoreError(err)
	} else if x.held, err = x.HeldLedger(ctx); err != nil {
		return err
	} else if x.standing.LedgerID != x.held.LedgerID {
		return errOtherLedger("the store", x.standing, x.held)
	} else if x.standing.Epoch < x.held.Epoch {
		return errors.New("the ledger has been restored into another store since this one was used")
	}
	x.loading.At, err = x.Warehouse.Now(ctx)
	return cmp.Or(ledger.Origin{Actor: x.loading.By}.ValidateOrigin(), err)
}

func (x *importation) refuseWritten(ctx context.Context) error {
	written, err := x.Imports.OrdinaryCommit(ctx)
	if err == nil && written.No > 0 {
		return fmt.Errorf("%w, and commit %d of %s is one", ErrWritten, written.No, written.Group)
	}
	return err
}

func (x *importation) reject(row ledger.PastChange, fault error) error {
	if x.done.Rejected++; x.options.Reject == nil {
		return fmt.Errorf("%w: %s:%d: %w", ErrBadRows, row.Source, row.Line, fault)
	}
	return x.options.Reject(row, fault)
}

func (x *importation) verdict() error {
	if x.done.Rejected > 0 {
		return ErrBadRows
	}
	return nil
}

func (x *importation) sort(ctx context.Context, rows iter.Seq2[ledger.PastChange, error]) error {
	for row, err := range rows {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if fault := x.admitRow(&row); fault != nil {
			err = x.reject(row, fault)
		} else {
			err = x.pile.Add(row)
		}
		if err != nil {
			return err
		}
	}
	return x.verdict()
}

// admitRow says what is wrong with a row on its own, and makes its document canonical.
func (x *importation) admitRow(row *ledger.PastChange) error {
	switch {
	case row.At.IsZero():
		return errors.New("it has no time")
	case row.At.After(x.loading.At):
		return fmt.Errorf("its time, %s, is in the future", row.At.Format(time.RFC3339Nano))
	case row.At.UnixMicro() <= 0:
		return fmt.Errorf("its time, %s, is not after the start of 1970, where a ledger's clock begins", row.At.Format(time.RFC3339Nano))
	case row.Deleted == (row.Doc != nil):
		return errors.New("it needs either a document or the mark of a delete, and not both")
	}
	if !row.Deleted {
		doc, err := ledger.Canonical(row.Doc)
		if err != nil {
			return err
		}
		row.Doc = doc
	}
	return cmp.Or(row.Key.Validate(), row.Origin().ValidateOrigin())
}

// judge makes every commit and keeps none. A row that was left out could not be put in its place later, so one bad row stops them all.
func (x *importation) judge(ctx context.Context) error {
	x.meter.Start("checking the rows", x.pile.Len())
	w := &weaver{importation: x, rejects: x.reject}
	if x.options.Schema != nil {
		w.trial = fit.New(x.options.Schema)
	}
	err := w.weave(ctx, func(commits []*ledger.Commit) error {
		x.done.Added += int64(len(commits))
		return nil
	})
	if x.done.Unchanged = w.unchanged; w.trial != nil {
		x.done.Trial = w.trial.Result()
	}
	return cmp.Or(err, x.verdict())
}

// load makes one handful of commits while the warehouse takes the one before, and the front the one before that.
func (x *importation) load(ctx context.Context) error {
	x.meter.Start("importing", x.pile.Len())
	stages, ctx := errgroup.WithContext(ctx)
	pass := func(to chan<- []*ledger.Commit, commits []*ledger.Commit) error {
		select {
		case to <- commits:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	made, shipped := make(chan []*ledger.Commit), make(chan []*ledger.Commit)
	stages.Go(func() error {
		defer close(made)
		w := &weaver{importation: x, rejects: func(row ledger.PastChange, fault error) error {
			return fmt.Errorf("%s:%d: %w; is a second import running?", row.Source, row.Line, fault)
		}}
		return w.weave(ctx, func(commits []*ledger.Commit) error { return pass(made, commits) })
	})
	stages.Go(func() error {
		defer close(shipped)
		for commits := range made {
			if err := x.shipWhole(ctx, x.Side, commits); err != nil {
				return err
			} else if err := pass(shipped, commits); err != nil {
				return err
			}
		}
		return nil
	})
	stages.Go(func() error {
		for commits := range shipped {
			if err := x.Contents.Extend(ctx, commits); err != nil {
				return link.StoreError(err)
			}
		}
		return nil
	})
	return stages.Wait()
}
