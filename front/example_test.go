package front_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "ledger")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	f, err := front.Open(ctx, dir, front.Options{}) // or "datastore://my-project"
	if err != nil {
		panic(err)
	}
	defer f.Close()

	account := ledger.NewKey("Account", "a1")
	if _, err := f.Commit(ctx, ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: account, Doc: []byte(`{"balance":1.00}`)}}}); err != nil {
		panic(err)
	}
	// The balance and its entry change together, or not at all.
	withdraw := ledger.Transaction{Origin: ledger.Origin{Actor: "till-1"}, Ops: []ledger.Op{
		{Op: ledger.Increment, Key: account, Field: "balance", By: "-0.40", Min: "0"},
		{Op: ledger.Add, Key: ledger.Key(account.Collection("Entry")), Doc: []byte(`{"amount":-0.40}`)},
	}}
	for {
		result, err := f.Commit(ctx, withdraw)
		if err != nil {
			fmt.Println("overdrawn:", errors.Is(err, ledger.ErrGuardFailed))
			break
		}
		fmt.Printf("entry %d leaves %s\n", result.Records[1].Seq, result.Records[0].Doc)
	}
	// Output:
	// entry 1 leaves {"balance":0.60}
	// entry 2 leaves {"balance":0.20}
	// overdrawn: true
}
