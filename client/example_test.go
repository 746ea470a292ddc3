package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

func Example() {
	ctx := context.Background()
	url, stop := startServer() // as `daifuku dev` would
	defer stop()

	db := must(client.New(url, client.Options{}))
	type Customer struct {
		City string `json:"city"`
	}
	first := must(typed.Add(ctx, db, ledger.NewKey("Customer", "c1"), Customer{City: "Nara"}))

	first.Value.City = "Kobe"
	moved := must(typed.Update(ctx, db, first, typed.Actor("support"), typed.Reason("moved house")))
	fmt.Println(moved.Rev, moved.Value.City)

	_, err := typed.Update(ctx, db, first)
	fmt.Println("stale:", errors.Is(err, ledger.ErrRevisionMismatch))
	// Output:
	// 1 Kobe
	// stale: true
}

func startServer() (url string, stop func()) {
	dir := must(os.MkdirTemp("", "ledger"))
	f := must(front.Open(context.Background(), dir, front.Options{}))
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{}))
	return server.URL, func() {
		server.Close()
		_, _ = f.Close(), os.RemoveAll(dir)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
