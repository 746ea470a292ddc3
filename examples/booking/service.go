package main

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type guest struct {
	Email string `json:"email"`
}

type room struct {
	Seats int `json:"seats"`
}

type booking struct {
	Guest  ledger.Key `json:"guest"`
	Starts time.Time  `json:"starts"`
	Ends   time.Time  `json:"ends"`
	State  string     `json:"state"`
}

// service is one tenant's. It touches nothing outside that key, so a token with the grant write:Tenant/{tenant} is enough.
type service struct {
	db     *client.Client
	tenant ledger.Key
	// holdFor is how long a guest has to confirm.
	holdFor time.Duration
}

var errTaken = errors.New("the room is taken then")

// signUp returns [ledger.ErrNotUnique] if the address is taken, in any case of its letters.
func (s service) signUp(ctx context.Context, address string) (ledger.Key, error) {
	added, err := typed.AddTo(ctx, s.db, s.tenant.Collection("Guest"), guest{address})
	return added.Key, err
}

func starts(at time.Time) map[string]string {
	return map[string]string{"starts": at.Format(time.RFC3339Nano)}
}

// hold returns errTaken if the booking would overlap another. None of those overlap each other, so only the last one
// to start before it ends can. If another slips into what the search showed, Transact runs the function again.
func (s service) hold(ctx context.Context, room ledger.Key, b booking) (ledger.Key, error) {
	key := room.Child("Booking", rand.Text())
	b.State = "held"
	// The timer is stored with the hold. Once that is confirmed its guard fails, and it does nothing.
	expiry := ledger.Step{After: s.holdFor, Ops: []ledger.Op{{Op: ledger.Delete, Key: key, Rev: ledger.AnyLive(), If: []byte(`{"state": "held"}`)}}}
	_, err := typed.Transact(ctx, s.db, s.tenant, func(tx typed.DB) error {
		for last, err := range typed.FindIn[booking](ctx, tx, "Booking", ledger.FindOptions{Under: room, LT: starts(b.Ends), Sort: []string{"-starts"}, Limit: 1}) {
			if err != nil {
				return err
			} else if last.Value.Ends.After(b.Starts) {
				return errTaken
			}
			break
		}
		_, err := typed.Add(ctx, tx, key, b)
		return err
	}, typed.Then(expiry))
	return key, err
}

// confirm returns [ledger.ErrDeleted] if the hold has expired.
func (s service) confirm(ctx context.Context, key ledger.Key) error {
	_, err := typed.Do[booking](ctx, s.db, ledger.Op{Op: ledger.Patch, Key: key, Rev: ledger.AnyLive(), Doc: []byte(`{"state": "confirmed"}`)})
	return err
}

// between walks a room's bookings that start in a period.
func (s service) between(ctx context.Context, room ledger.Key, from, until time.Time) iter.Seq2[typed.Item[booking], error] {
	return typed.Find[booking](ctx, s.db, "Booking", ledger.FindOptions{Under: room, GTE: starts(from), LT: starts(until), Sort: []string{"starts"}, Strong: true})
}

// latest returns a guest's last n bookings, each with its room.
func (s service) latest(ctx context.Context, guest ledger.Key, n int) (bookings []typed.Item[booking], _ []*typed.Item[room], _ error) {
	var keys []ledger.Key
	mine := ledger.FindOptions{Under: s.tenant, Where: map[string]string{"guest": string(guest)}, Sort: []string{"-starts"}, Strong: true, Limit: n}
	for b, err := range typed.Find[booking](ctx, s.db, "Booking", mine) {
		if err != nil {
			return nil, nil, err
		}
		if bookings, keys = append(bookings, b), append(keys, b.Key.Parent()); len(bookings) == n {
			break
		}
	}
	rooms, err := typed.GetMany[room](ctx, s.db, keys)
	if err != nil {
		return nil, nil, err
	}
	return bookings, rooms, nil
}
