package typed_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

const (
	store                 ledger.Key        = "Store/1"
	shelves               ledger.Collection = "Store/1/Shelf"
	left, right, unplaced ledger.Key        = "Store/1/Shelf/left", "Store/1/Shelf/right", "Store/1/Shelf/new"
)

func restock(ctx context.Context, db typed.DB, key ledger.Key) error {
	shelf, err := typed.Get[Shelf](ctx, db, key)
	if errors.Is(err, ledger.ErrNotFound) {
		return errorOf(typed.Add(ctx, db, key, Shelf{1}))
	} else if err != nil {
		return err
	}
	shelf.Value.Stock++
	return errorOf(typed.Update(ctx, db, shelf))
}

func TestTransactLosesNoUpdate(t *testing.T) {
	eachDB(t, func(t *testing.T, db typed.DB) {
		ctx := t.Context()
		var clients sync.WaitGroup
		for range 12 {
			clients.Go(func() {
				wantError(t, errorOf(typed.Transact(ctx, db, store, func(tx typed.DB) error {
					return errors.Join(restock(ctx, tx, left), restock(ctx, tx, left), restock(ctx, tx, right))
				})), nil)
			})
		}
		clients.Wait()
		if l, r := must(typed.Get[Shelf](ctx, db, left)), must(typed.Get[Shelf](ctx, db, right)); l.Value.Stock != 24 || r.Value.Stock != 12 || r.Commit != 12 {
			t.Errorf("got %+v and %+v", l, r)
		}
	})
}

func TestTransactRerunsWhenWhatItReadChanges(t *testing.T) {
	eachDB(t, func(t *testing.T, db typed.DB) {
		ctx := t.Context()
		get := func(key ledger.Key) func(typed.DB) {
			return func(tx typed.DB) { _, _ = typed.Get[Shelf](ctx, tx, key) }
		}
		errOwn := errors.New("out of stock")
		wantError(t, restock(ctx, db, left), nil)
		for name, tt := range map[string]struct {
			read    func(tx typed.DB)
			changes ledger.Key
			fails   error
			runs    int
		}{
			"a record only read":        {get(left), left, nil, 2},
			"an absence":                {get(unplaced), unplaced, nil, 2},
			"a count":                   {func(tx typed.DB) { must(typed.Count(ctx, tx, shelves)) }, shelves.Key("phantom"), nil, 2},
			"a tree":                    {func(tx typed.DB) { must(tx.Tree(ctx, left)) }, left.Child("Box", "1"), nil, 2},
			"the read behind its error": {get(left), left, errOwn, 2},
			"another key":               {get(left), shelves.Key("other"), nil, 1},
		} {
			runs, mine := 0, ledger.NewKey("Store", "1").Child("Mine", name)
			_, err := typed.Transact(ctx, db, store, func(tx typed.DB) error {
				tt.read(tx)
				if runs++; runs == 1 {
					wantError(t, restock(ctx, db, tt.changes), nil)
				}
				return errors.Join(restock(ctx, tx, mine), tt.fails)
			})
			written, _ := typed.Get[Shelf](ctx, db, mine)
			if runs != tt.runs || !errors.Is(err, tt.fails) || (written.Value.Stock == 1) != (tt.fails == nil) {
				t.Errorf("%s: %d runs, %v, and a stock of %d", name, runs, err, written.Value.Stock)
			}
		}
	})
}

func TestTransactRefusesWhatItCannotKeepSerial(t *testing.T) {
	eachDB(t, func(t *testing.T, db typed.DB) {
		ctx := t.Context()
		for want, work := range map[ledger.Code]func(typed.DB) error{
			ledger.ErrCrossGroup: func(tx typed.DB) error { return errors.Join(restock(ctx, tx, left), restock(ctx, tx, "Store/2")) },
			ledger.ErrInvalid: func(tx typed.DB) error {
				return errors.Join(restock(ctx, tx, left), errorOf(typed.Count(ctx, tx, shelves)))
			},
		} {
			wantError(t, errorOf(typed.Transact(ctx, db, store, work)), want)
		}
		wantError(t, errorOf(typed.Get[Shelf](ctx, db, left)), ledger.ErrNotFound)
	})
}
