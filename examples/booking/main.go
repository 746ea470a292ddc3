// Booking is a small booking service with many tenants: an address signs up once, no two bookings of a room overlap,
// a hold expires unless it is confirmed, and a webhook tells of each confirmation. It needs an admin's rights on a server such as:
//
//	daifuku dev --schema examples/booking/booking.daifuku --allow-webhook-host 127.0.0.1
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	if source, err := db.Schema(ctx); err != nil || !strings.Contains(source, "enum(held, confirmed)") {
		return errors.Join(err, errors.New("start the server with --schema examples/booking/booking.daifuku"))
	}
	s, address := service{db, ledger.NewKey("Tenant", rand.Text()), 5 * time.Second}, rand.Text()+"@example.com"
	confirmations, stop, err := subscribe(ctx, db, s.tenant)
	if err != nil {
		return err
	}
	defer stop()
	guests, err := race(10, ledger.ErrNotUnique, func(i int) (ledger.Key, error) {
		return s.signUp(ctx, []string{address, strings.ToLower(address)}[i%2])
	})
	if err != nil {
		return err
	}
	fmt.Printf("%d of 10 signed up with the address\n", len(guests))

	hall, morning := s.tenant.Child("Room", "hall"), time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)
	if _, err := typed.Put(ctx, db, hall, room{Seats: 12}); err != nil {
		return err
	}
	hourAt := func(n int) booking {
		starts := morning.Add(time.Duration(n) * time.Hour)
		return booking{Guest: guests[0], Starts: starts, Ends: starts.Add(time.Hour)}
	}
	forgotten, err := s.hold(ctx, hall, hourAt(3))
	if err != nil {
		return err
	}
	booked, err := race(12, errTaken, func(i int) (ledger.Key, error) {
		key, err := s.hold(ctx, hall, hourAt(i%3))
		if err != nil {
			return key, err
		}
		return key, s.confirm(ctx, key)
	})
	if err != nil {
		return err
	}
	fmt.Printf("%d of 12 got an hour in the room\n", len(booked))
	for range booked {
		<-confirmations
	}
	fmt.Println("the webhook has told of each")

	for err == nil {
		time.Sleep(100 * time.Millisecond)
		_, err = typed.Get[booking](ctx, db, forgotten)
	}
	if !errors.Is(err, ledger.ErrDeleted) {
		return err
	}
	fmt.Println("the hold from 12:00 has expired")
	return report(ctx, s, guests[0], hall, morning)
}

func report(ctx context.Context, s service, me, hall ledger.Key, morning time.Time) error {
	for b, err := range s.between(ctx, hall, morning.Add(time.Hour), morning.Add(24*time.Hour)) {
		if err != nil {
			return err
		}
		fmt.Println("booked from", b.Value.Starts.Format("15:04"))
	}
	latest, rooms, err := s.latest(ctx, me, 2)
	for i, b := range latest {
		fmt.Printf("my latest: %s, with %d seats\n", b.Value.Starts.Format("15:04"), rooms[i].Value.Seats)
	}
	return err
}

// race makes n attempts at once, and returns the keys of those that were not refused.
func race(n int, refusal error, attempt func(i int) (ledger.Key, error)) ([]ledger.Key, error) {
	won := make([]ledger.Key, n)
	var racers errgroup.Group
	for i := range n {
		racers.Go(func() error {
			key, err := attempt(i)
			if err == nil {
				won[i] = key
			} else if errors.Is(err, refusal) {
				return nil
			}
			return err
		})
	}
	err := racers.Wait()
	return slices.DeleteFunc(won, func(key ledger.Key) bool { return key == "" }), err
}
