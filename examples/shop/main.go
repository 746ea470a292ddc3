// Shop is the demo. It places, changes and cancels a sweet shop's orders through
// the front, and then reports on them in SQL from DAIFUKU_WAREHOUSE.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
)

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	warehouse := os.Getenv("DAIFUKU_WAREHOUSE")
	if warehouse == "" {
		return errors.New("set DAIFUKU_WAREHOUSE; `daifuku dev` writes it to .daifuku/env")
	}
	if err := trade(ctx, db); err != nil {
		return err
	}
	if err := awaitWarehouse(ctx, db); err != nil {
		return err
	}
	return report(ctx, warehouse)
}

func awaitWarehouse(ctx context.Context, db *client.Client) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		status, err := db.Status(ctx)
		if err != nil || status.Backlog == 0 {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("%d commits have not reached the warehouse; see daifuku status", status.Backlog)
		}
	}
}
