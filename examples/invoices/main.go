// Invoices numbers a year's invoices 1, 2, 3… without gaps, though requests race
// and repeat. The book is one entity group, and an invoice's seq is its number.
package main

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type invoice struct {
	Order string      `json:"order"`
	Total json.Number `json:"total"` // exact, unlike a float64
}

// issue returns the same invoice however often it is called for an order.
func issue(ctx context.Context, db typed.DB, book ledger.Collection, order string) (typed.Item[invoice], error) {
	return typed.AddTo(ctx, db, book, invoice{Order: order, Total: "19.90"}, typed.IdempotencyKey("invoice for "+order))
}

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	year, err := typed.AddTo(ctx, db, "Book", map[string]int{"year": 2026})
	if err != nil {
		return err
	}
	book := year.Key.Collection("Invoice")
	var requests errgroup.Group
	for n := range 24 {
		requests.Go(func() error {
			_, err := issue(ctx, db, book, fmt.Sprint("order-", n%8))
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	fmt.Print("24 requests for 8 orders made the invoices")
	for item, err := range typed.All[invoice](ctx, db, book, ledger.ListOptions{}) {
		if err != nil {
			return err
		}
		fmt.Printf(" %03d", item.Seq)
	}
	fmt.Println()
	return nil
}
