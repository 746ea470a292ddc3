// Club counts a club's members without a counter of its own: every child
// collection keeps its live count. A transaction on that count enforces a limit.
package main

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type club struct {
	Places int64 `json:"places"`
}

type member struct {
	Plan string `json:"plan"`
}

var errFull = errors.New("the club is full")

// join runs again by itself if another member gets in between the count and the add.
func join(ctx context.Context, db typed.DB, key ledger.Key) error {
	_, err := typed.Transact(ctx, db, key, func(tx typed.DB) error {
		c, err := typed.Get[club](ctx, tx, key)
		if err != nil {
			return err
		}
		count, err := typed.Count(ctx, tx, key.Collection("Member"))
		if err != nil {
			return err
		} else if count >= c.Value.Places {
			return errFull
		}
		_, err = typed.AddTo(ctx, tx, key.Collection("Member"), member{Plan: "yearly"})
		return err
	})
	return err
}

// report prints the count and the newest member, which cost the same at any size.
func report(ctx context.Context, db typed.DB, members ledger.Collection) (typed.Item[member], error) {
	count, countErr := typed.Count(ctx, db, members)
	newest, err := typed.Latest[member](ctx, db, members)
	if err = errors.Join(countErr, err); err == nil {
		fmt.Printf("%d members, the newest is number %d\n", count, newest.Seq)
	}
	return newest, err
}

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	c, err := typed.AddTo(ctx, db, "Club", club{Places: 10})
	if err != nil {
		return err
	}
	var applicants errgroup.Group
	for range 15 {
		applicants.Go(func() error {
			if err := join(ctx, db, c.Key); !errors.Is(err, errFull) {
				return err
			}
			return nil
		})
	}
	if err := applicants.Wait(); err != nil {
		return err
	}
	members := c.Key.Collection("Member")
	newest, err := report(ctx, db, members)
	if err != nil {
		return err
	}
	// A leaver frees a place, but not a number.
	if _, err := typed.Delete(ctx, db, newest, typed.Reason("moved away")); err != nil {
		return err
	}
	if err := join(ctx, db, c.Key); err != nil {
		return err
	}
	_, err = report(ctx, db, members)
	return err
}
