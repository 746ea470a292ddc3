package typed_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type Shelf struct {
	Stock int `json:"stock"`
}

func Example() {
	ctx := context.Background()
	db, closeLedger := openLedger()
	defer closeLedger()

	shelf := must(typed.Add(ctx, db, ledger.NewKey("Shelf", "s1"), Shelf{Stock: 10}))
	shelf.Value.Stock = 100
	shelf = must(typed.Update(ctx, db, shelf, typed.Reason("stocktaking")))
	must(typed.Undo(ctx, db, shelf, typed.Reason("a typing error")))

	for revision, err := range typed.History[Shelf](ctx, db, shelf.Key) {
		fmt.Println(revision.Rev, must(revision, err).Value.Stock, revision.Live())
	}
	// Output:
	// 0 10 false
	// 1 100 false
	// 2 10 true
}

func ExampleTransact() {
	ctx := context.Background()
	db, closeLedger := openLedger()
	defer closeLedger()
	store := ledger.NewKey("Store", "main")
	back, window := store.Child("Shelf", "back"), store.Child("Shelf", "window")
	must(typed.Add(ctx, db, back, Shelf{Stock: 5}))
	must(typed.Add(ctx, db, window, Shelf{}))

	moveThree := func(tx typed.DB) error {
		from, fromErr := typed.Get[Shelf](ctx, tx, back)
		to, toErr := typed.Get[Shelf](ctx, tx, window)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		} else if from.Value.Stock < 3 {
			return fmt.Errorf("only %d left", from.Value.Stock)
		}
		from.Value.Stock -= 3
		to.Value.Stock += 3
		_, fromErr = typed.Update(ctx, tx, from)
		_, toErr = typed.Update(ctx, tx, to)
		return errors.Join(fromErr, toErr)
	}
	for range 2 {
		_, err := typed.Transact(ctx, db, store, moveThree, typed.Actor("night-shift"))
		fmt.Println(err)
	}
	for shelf, err := range typed.All[Shelf](ctx, db, store.Collection("Shelf"), ledger.ListOptions{}) {
		fmt.Println(shelf.Seq, shelf.Key.ID(), must(shelf, err).Value.Stock)
	}
	// Output:
	// <nil>
	// only 2 left
	// 1 back 2
	// 2 window 3
}

// openLedger opens an embedded store. A *client.Client would serve as well.
func openLedger() (db typed.DB, closeLedger func()) {
	dir := must(os.MkdirTemp("", "ledger"))
	f := must(front.Open(context.Background(), dir, front.Options{}))
	return f, func() { _, _ = f.Close(), os.RemoveAll(dir) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
