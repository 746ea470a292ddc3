package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const transactionRows, transactionBytes = 250, 1 << 20

// write is a row and what to do with it.
type write struct {
	row
	op ledger.Op
}

// writeGroup takes the kinds that others need first.
func (im *Importer) writeGroup(ctx context.Context, rows []row) error {
	if im.Schema != nil {
		slices.SortStableFunc(rows, func(a, b row) int { return im.Schema.Kind(b.key.Kind()).Rank() - im.Schema.Kind(a.key.Kind()).Rank() })
	}
	for len(rows) > 0 {
		var writes []write
		for size := 0; len(rows) > 0 && len(writes) < transactionRows && size < transactionBytes; rows = rows[1:] {
			r := rows[0]
			writes, size = append(writes, write{r, ledger.Op{Op: ledger.Add, Key: r.key, Doc: r.doc}}), size+len(r.doc)
		}
		var err error
		if !im.DryRun {
			err = im.commit(ctx, writes, false)
		} else if writes, err = im.compare(ctx, writes, nil); err == nil {
			im.count(tally(writes))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func tally(writes []write) (s Summary) {
	for _, w := range writes {
		if w.op.Op == ledger.Add {
			s.Added++
		} else {
			s.Updated++
		}
	}
	return s
}

// commit first assumes that every key is new, and reads them only if one is not.
func (im *Importer) commit(ctx context.Context, writes []write, compared bool) error {
	if len(writes) == 0 {
		return nil
	}
	tx := ledger.Transaction{Origin: im.Origin}
	for _, w := range writes {
		tx.Ops = append(tx.Ops, w.op)
	}
	_, err := im.DB.Commit(ctx, tx)
	refusal, _ := errors.AsType[*ledger.Error](err)
	switch {
	case err == nil:
		im.count(tally(writes))
		return nil
	case errors.Is(err, ledger.ErrExists) && !compared:
		if writes, err = im.compare(ctx, writes, refusal.Current); err != nil {
			return err
		}
		return im.commit(ctx, writes, true)
	case errors.Is(err, ledger.ErrTooLarge) && len(writes) > 1:
		if err := im.commit(ctx, writes[:len(writes)/2], compared); err != nil {
			return err
		}
		return im.commit(ctx, writes[len(writes)/2:], compared)
	case refusal != nil && refusal.OpIndex != nil:
		i := *refusal.OpIndex
		if own := slices.DeleteFunc(refusal.Violations, func(v ledger.Violation) bool { return v.OpIndex != i }); len(own) > 0 {
			err = rules.Violated(own)
		}
		if err := im.reject(writes[i].row, err); err != nil {
			return err
		}
		return im.commit(ctx, slices.Concat(writes[:i], writes[i+1:]), compared)
	}
	return fmt.Errorf("%s: %w", writes[0].place, err)
}

// compare drops the unchanged rows, and turns the changed ones into updates. known may be one row's latest record.
func (im *Importer) compare(ctx context.Context, writes []write, known *ledger.Record) (needed []write, err error) {
	latest := []*ledger.Record{known}
	if known == nil || len(writes) > 1 {
		if latest, err = im.readLatest(ctx, writes); err != nil {
			return nil, err
		}
	}
	for i, w := range writes {
		switch current := latest[i]; {
		case current == nil:
			needed = append(needed, w)
		case current.Gone() != nil:
			if err := im.reject(w.row, fmt.Errorf("%w; an import does not revive it", current.Gone())); err != nil {
				return nil, err
			}
		case im.holds(*current, w.doc):
			im.count(Summary{Unchanged: 1})
		default:
			w.op.Op, w.op.Rev = ledger.Update, current.Match()
			needed = append(needed, w)
		}
	}
	return needed, nil
}

// holds reports whether a record is what a row would make of it.
func (im *Importer) holds(current ledger.Record, doc []byte) bool {
	if same := bytes.Equal(current.Doc, doc); same || im.Schema == nil {
		return same
	}
	return bytes.Equal(current.Doc, im.Schema.Complete(schema.Write{Key: current.Key, Seq: current.Seq, Before: current.Doc, After: doc}))
}

// readLatest returns each row's record, live or deleted, or nil. The keys are
// most often all live, and then one transaction of checks, which writes nothing, reads them.
func (im *Importer) readLatest(ctx context.Context, writes []write) ([]*ledger.Record, error) {
	if len(writes) > 1 {
		var checks ledger.Transaction
		for _, w := range writes {
			checks.Ops = append(checks.Ops, ledger.Op{Op: ledger.Check, Key: w.key})
		}
		if result, err := im.DB.Commit(ctx, checks); err == nil {
			return result.Records, nil
		}
	}
	latest := make([]*ledger.Record, len(writes))
	for i, w := range writes {
		record, err := im.DB.Get(ctx, w.key, ledger.GetOptions{})
		switch refusal, _ := errors.AsType[*ledger.Error](err); {
		case err == nil:
			latest[i] = &record
		case refusal != nil && (refusal.Current != nil || refusal.Code == ledger.ErrNotFound):
			latest[i] = refusal.Current
		default:
			return nil, fmt.Errorf("%s: %w", w.place, err)
		}
	}
	return latest, nil
}
