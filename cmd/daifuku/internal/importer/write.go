package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/process/fan"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const transactionRows, transactionBytes = 250, 1 << 20

// write is a row and what to do with it.
type write struct {
	row
	op ledger.Op
}

// piece is the rows of one transaction. They are first taken to be new, and compared with the ledger only if one is not.
type piece struct {
	writes   []write
	compared bool
}

// flush writes a window. Each batch has the next piece of every group, so a collection's rows get their seq in order.
func (im *Importer) flush(ctx context.Context, w *window) error {
	groups := make([][]piece, len(w.groups))
	for i, rows := range w.groups {
		groups[i] = im.split(rows)
	}
	for len(groups) > 0 {
		outcomes, faults := im.commitFirstPieces(ctx, groups), make([]error, len(groups))
		fan.Out(len(groups), parallelGroups, func(i int) {
			var left []piece
			left, faults[i] = im.settle(ctx, groups[i][0], outcomes[i].Err)
			groups[i] = slices.DeleteFunc(append(left, groups[i][1:]...), func(p piece) bool { return len(p.writes) == 0 })
		})
		if err := cmp.Or(faults...); err != nil {
			return err
		}
		groups = slices.DeleteFunc(groups, func(pieces []piece) bool { return len(pieces) == 0 })
	}
	return nil
}

// split takes the kinds that others need first.
func (im *Importer) split(rows []row) (pieces []piece) {
	if im.Schema != nil {
		slices.SortStableFunc(rows, func(a, b row) int { return im.Schema.Kind(b.key.Kind()).Rank() - im.Schema.Kind(a.key.Kind()).Rank() })
	}
	for len(rows) > 0 {
		var writes []write
		for size := 0; len(rows) > 0 && len(writes) < transactionRows && size < transactionBytes; rows = rows[1:] {
			r := rows[0]
			writes, size = append(writes, write{r, ledger.Op{Op: ledger.Add, Key: r.key, Doc: r.doc}}), size+len(r.doc)
		}
		pieces = append(pieces, piece{writes: writes})
	}
	return pieces
}

func (im *Importer) commitFirstPieces(ctx context.Context, groups [][]piece) []ledger.Outcome {
	if im.DryRun {
		return make([]ledger.Outcome, len(groups))
	}
	transactions := make([]ledger.Transaction, len(groups))
	for i, pieces := range groups {
		transactions[i].Origin = im.Origin
		for _, w := range pieces[0].writes {
			transactions[i].Ops = append(transactions[i].Ops, w.op)
		}
	}
	return im.DB.CommitBatch(ctx, transactions)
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

// settle takes what came of a piece's transaction, and returns what is still to be written of it.
func (im *Importer) settle(ctx context.Context, p piece, err error) (left []piece, _ error) {
	refusal, _ := errors.AsType[*ledger.Error](err)
	switch half := len(p.writes) / 2; {
	case im.DryRun:
		needed, err := im.compare(ctx, p.writes, nil)
		im.count(tally(needed))
		return nil, err
	case err == nil:
		im.count(tally(p.writes))
		return nil, nil
	case errors.Is(err, ledger.ErrExists) && !p.compared:
		needed, err := im.compare(ctx, p.writes, refusal.Current)
		return []piece{{needed, true}}, err
	case errors.Is(err, ledger.ErrTooLarge) && half > 0:
		return []piece{{p.writes[:half], p.compared}, {p.writes[half:], p.compared}}, nil
	case refusal != nil && refusal.OpIndex != nil:
		i := *refusal.OpIndex
		if own := slices.DeleteFunc(refusal.Violations, func(v ledger.Violation) bool { return v.OpIndex != i }); len(own) > 0 {
			err = rules.Violated(own)
		}
		return []piece{{slices.Concat(p.writes[:i], p.writes[i+1:]), p.compared}}, im.reject(p.writes[i].row, err)
	}
	return nil, fmt.Errorf("%s: %w", p.writes[0].place, err)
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
		case im.holds(*current, w.row):
			im.count(Summary{Unchanged: 1})
		default:
			w.op.Op, w.op.Rev = ledger.Update, current.Match()
			needed = append(needed, w)
		}
	}
	return needed, nil
}

// holds reports whether a record is what a row would make of it. Cells cannot say whether a number was a string, so that makes no difference.
func (im *Importer) holds(current ledger.Record, r row) bool {
	if same := bytes.Equal(current.Doc, r.doc); same || im.Schema == nil {
		return same
	}
	next := im.Schema.Complete(schema.Write{Key: current.Key, Seq: current.Seq, Before: current.Doc, After: r.doc})
	if same := bytes.Equal(current.Doc, next); same || !r.fromCells || im.Schema.Violations(r.key, current.Doc) != nil {
		return same
	}
	k := im.Schema.Kind(r.key.Kind())
	stored, err := asIfFromCells(k, current.Doc)
	given, unread := asIfFromCells(k, next)
	return err == nil && unread == nil && bytes.Equal(stored, given)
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
