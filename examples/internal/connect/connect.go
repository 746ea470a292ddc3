// Package connect is the start-up that the examples share.
package connect

import (
	"cmp"
	"context"
	"log"
	"os"

	"github.com/daifuku-ledger/daifuku/client"
)

// Main runs an example against the server that DAIFUKU_URL names, or that of `daifuku dev`.
func Main(example func(context.Context, *client.Client) error) {
	url := cmp.Or(os.Getenv("DAIFUKU_URL"), "http://127.0.0.1:7070")
	db, err := client.New(url, client.Options{Token: os.Getenv("DAIFUKU_TOKEN")})
	if err == nil {
		err = example(context.Background(), db)
	}
	if err != nil {
		log.Fatal(err)
	}
}
