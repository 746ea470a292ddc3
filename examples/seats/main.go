// Seats sells a show's last seats to more buyers than there are seats, all at once.
// An increment with a minimum needs no revision, no lock and no retry loop.
package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type show struct {
	Free int `json:"free"`
}

// book takes a seat and writes the booking, or does neither. Its seq is the seat's number.
func book(ctx context.Context, db typed.DB, show ledger.Key, buyer string) error {
	_, err := db.Commit(ctx, ledger.Transaction{Origin: ledger.Origin{Actor: buyer}, Ops: []ledger.Op{
		{Op: ledger.Increment, Key: show, Field: "free", By: "-1", Min: "0"},
		{Op: ledger.Add, Key: show.Child("Booking", buyer), Doc: []byte(`{}`)},
	}})
	return err
}

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	tonight, err := typed.AddTo(ctx, db, "Show", show{Free: 20})
	if err != nil {
		return err
	}
	var turnedAway atomic.Int64
	var buyers errgroup.Group
	for n := range 50 {
		buyers.Go(func() error {
			err := book(ctx, db, tonight.Key, fmt.Sprint("buyer-", n))
			if errors.Is(err, ledger.ErrGuardFailed) {
				turnedAway.Add(1)
				return nil
			}
			return err
		})
	}
	if err := buyers.Wait(); err != nil {
		return err
	}
	booked, err := typed.Count(ctx, db, tonight.Key.Collection("Booking"))
	if err != nil {
		return err
	}
	if tonight, err = typed.Get[show](ctx, db, tonight.Key); err != nil {
		return err
	}
	fmt.Printf("%d booked, %d turned away, %d free\n", booked, turnedAway.Load(), tonight.Value.Free)
	return nil
}
