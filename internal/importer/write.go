package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/ledger"
)

const transactionRows, transactionBytes = 100, 1 << 20

// write is a row and what to do with it.
type write struct {
	row
	op ledger.Op
}

func (im *Importer) writeGroup(ctx context.Context, rows []row) error {
	for len(rows) > 0 {
		var writes []write
		for size := 0; len(rows) > 0 && len(writes) < transactionRows && size < transactionBytes; rows = rows[1:] {
			r := rows[0]
			writes, size = append(writes, write{r, ledger.Op{Op: ledger.Add, Key: r.key, Doc: r.doc}}), size+len(r.doc)
		}
		if err := im.commit(ctx, writes, false); err != nil {
			return err
		}
	}
	return nil
}

// commit first assumes that every key is new, and reads them only if one is not.
func (im *Importer) commit(ctx context.Context, writes []write, compared bool) error {
	if len(writes) == 0 {
		return nil
	}
	tx := ledger.Transaction{Origin: im.Origin}
	var done Summary
	for _, w := range writes {
		if tx.Ops = append(tx.Ops, w.op); w.op.Op == ledger.Add {
			done.Added++
		} else {
			done.Updated++
		}
	}
	_, err := im.DB.Commit(ctx, tx)
	refusal, _ := errors.AsType[*ledger.Error](err)
	switch {
	case err == nil:
		im.count(done)
		return nil
	case errors.Is(err, ledger.ErrExists) && !compared:
		if writes, err = im.compare(ctx, writes); err != nil {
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
		im.reject(writes[i].row, err)
		return im.commit(ctx, slices.Concat(writes[:i], writes[i+1:]), compared)
	}
	return fmt.Errorf("%s: %w", writes[0].place, err)
}

// compare drops the unchanged rows, and turns the changed ones into updates.
func (im *Importer) compare(ctx context.Context, writes []write) (needed []write, _ error) {
	for _, w := range writes {
		current, err := im.DB.Get(ctx, w.key, ledger.GetOptions{})
		switch {
		case errors.Is(err, ledger.ErrNotFound):
			needed = append(needed, w)
		case errors.Is(err, ledger.ErrDeleted), errors.Is(err, ledger.ErrErased):
			im.reject(w.row, fmt.Errorf("%w; an import does not revive it", err))
		case err != nil:
			return nil, fmt.Errorf("%s: %w", w.place, err)
		case bytes.Equal(current.Doc, w.doc):
			im.count(Summary{Unchanged: 1})
		default:
			w.op.Op, w.op.Rev = ledger.Update, current.Match()
			needed = append(needed, w)
		}
	}
	return needed, nil
}
