// Invoices is a billing service with no rules of its own: they are all in invoices.daifuku, and so hold for SQL jobs and imports too.
//
//	daifuku dev --schema examples/invoices/invoices.daifuku
//	go run ./examples/invoices
package main

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
	"github.com/daifuku-ledger/daifuku/examples/invoices/model"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type invoice = typed.Item[model.Invoice]

// bill returns the same invoice however often it is called for an order. The ledger gives it its number.
func bill(ctx context.Context, db typed.DB, customer ledger.Key, order string) (invoice, error) {
	draft := model.Invoice{Customer: customer, Total: "19.90"}
	return typed.AddTo(ctx, db, model.InvoiceCollection(customer.Parent()), draft, typed.IdempotencyKey("invoice for "+order))
}

func issue(ctx context.Context, db typed.DB, draft invoice) (invoice, error) {
	draft.Value.Status = model.InvoiceStatusIssued
	return typed.Update(ctx, db, draft, typed.Reason("sent by post"))
}

// pay reads nothing first, since the ledger checks the sum.
func pay(ctx context.Context, db typed.DB, key ledger.Key, amount ledger.Decimal) (invoice, error) {
	return typed.Do[model.Invoice](ctx, db, ledger.Op{Op: ledger.Increment, Key: key, Field: "paid", By: amount}, typed.Reason("bank transfer"))
}

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	tenant, err := typed.AddTo(ctx, db, model.TenantCollection, model.Tenant{Name: "Tea wholesale"})
	if err != nil {
		return err
	}
	customer, err := typed.AddTo(ctx, db, model.CustomerCollection(tenant.Key), model.Customer{Name: "Tea house"})
	if err != nil {
		return err
	}
	var requests errgroup.Group
	for n := range 12 {
		requests.Go(func() error {
			_, err := bill(ctx, db, customer.Key, fmt.Sprint("order-", n%4))
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	issued, err := typed.Latest[model.Invoice](ctx, db, model.InvoiceCollection(tenant.Key))
	if err == nil {
		issued, err = issue(ctx, db, issued)
	}
	if err == nil {
		err = tryMistakes(ctx, db, issued, customer)
	}
	if err == nil {
		_, err = pay(ctx, db, issued.Key, "19.90")
	}
	if err != nil {
		return err
	}
	fmt.Println("the statement from before the payment:")
	for item, err := range typed.All[model.Invoice](ctx, db, issued.Key.Siblings(), ledger.ListOptions{At: issued.CreatedAt, Fields: "number,status,paid"}) {
		if err != nil {
			return err
		}
		fmt.Println(" ", item.Value.Number, item.Value.Status, item.Value.Paid)
	}
	return nil
}

// tryMistakes prints the line that refuses each.
func tryMistakes(ctx context.Context, db typed.DB, issued invoice, customer typed.Item[model.Customer]) error {
	cheaper := issued
	cheaper.Value.Total = "9.90"
	for _, err := range []error{
		errorOf(pay(ctx, db, issued.Key, "20")),
		errorOf(pay(ctx, db, issued.Key, "0.001")),
		errorOf(typed.Update(ctx, db, cheaper)),
		errorOf(typed.Delete(ctx, db, issued)),
		errorOf(typed.Delete(ctx, db, customer)),
	} {
		refusal, _ := errors.AsType[*ledger.Error](err)
		if !errors.Is(err, ledger.ErrSchemaViolation) {
			return errors.Join(errors.New("a mistake was not refused; start the server with invoices.daifuku"), err)
		}
		fmt.Println("refused by", refusal.Violations[0].Rule)
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }
