// This program places an order in a Daifuku ledger, and reads the customer's orders back.
//
//	daifuku dev --schema app.daifuku
//	go run main.go
//
// It uses the HTTP API, as any language can. Go also has a client with typed structs and retries:
// see the packages client and typed of github.com/daifuku-ledger/daifuku.
package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

var server = cmp.Or(os.Getenv("DAIFUKU_URL"), "http://127.0.0.1:7070")

type order struct {
	Number int         `json:"number"`
	Status string      `json:"status"`
	Total  json.Number `json:"total"` // exact, unlike a float64
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	// A write is safe to send again under its idempotency key, so the customer signs up once, however often this runs.
	if _, err := call("PUT", "/v1/records/Customer/tea-house", `{"name": "The tea house", "email": "tea@shop.example"}`, "sign-up"); err != nil {
		return err
	}

	// A transaction applies all its operations, or none. The ledger gives the order its id and its number.
	if _, err := call("POST", "/v1/transactions", `{"reason": "checkout", "ops": [
		{"op": "add", "key": "Customer/tea-house/Order", "doc": {"total": 19.90}},
		{"op": "increment", "key": "Customer/tea-house", "field": "orders", "by": 1}]}`, rand.Text()); err != nil {
		return err
	}

	reply, err := call("GET", "/v1/records/Customer/tea-house/Order?order=desc&limit=5", "", "")
	if err != nil {
		return err
	}
	var page struct{ Records []struct{ Doc order } }
	if err := json.Unmarshal(reply, &page); err != nil {
		return err
	}
	for _, record := range page.Records {
		fmt.Printf("order %d is %s, for %s\n", record.Doc.Number, record.Doc.Status, record.Doc.Total)
	}
	fmt.Printf("See who changed what at %s/console/browse?path=Customer/tea-house\n", server)
	return nil
}

func call(method, path, body, idempotencyKey string) ([]byte, error) {
	request, err := http.NewRequest(method, server+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", idempotencyKey)
		request.Header.Set("Daifuku-Actor", "my-app")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; is daifuku dev running?", err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s", method, path, reply)
	}
	return reply, err
}
