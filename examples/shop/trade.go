package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

type order struct {
	Status string `json:"status"`
	Lines  []line `json:"lines"`
}

type line struct {
	Sweet    string      `json:"sweet"`
	Price    json.Number `json:"price"`
	Quantity int         `json:"quantity"`
}

func redBean(n int) line    { return line{"red bean", "2.40", n} }
func strawberry(n int) line { return line{"strawberry", "3.10", n} }
func matcha(n int) line     { return line{"matcha", "2.85", n} }

// Each customer is an entity group, so customers never wait for each other.
const (
	troubled  ledger.Key = "Customer/tea-house/Order/1001"
	weekly    ledger.Key = "Customer/tea-house/Order/1002"
	kiosk     ledger.Key = "Customer/station-kiosk/Order/1003"
	banquet   ledger.Key = "Customer/hotel/Order/1004"
	breakfast ledger.Key = "Customer/hotel/Order/1005"
)

// day is a run of writes that stops at the first error.
type day struct {
	ctx context.Context
	db  typed.DB
	err error
}

func trade(ctx context.Context, db typed.DB) error {
	d := &day{ctx: ctx, db: db}
	d.place(troubled, redBean(20), strawberry(10))
	if errors.Is(d.err, ledger.ErrExists) {
		fmt.Print("These orders are in the ledger already.\n\n")
		return nil
	}
	d.place(weekly, matcha(24))
	d.place(kiosk, redBean(40), matcha(12))
	d.place(banquet, strawberry(200))
	d.place(breakfast, redBean(30), strawberry(30))

	d.change(troubled, "support-desk", "ten more, by phone", func(o *order) { o.Lines[0].Quantity += 10 })
	d.cancel(banquet, "the banquet is off")
	d.restore(d.cancel(troubled, "cancelled by phone"), "that was another customer")
	for _, key := range []ledger.Key{troubled, kiosk, breakfast} {
		d.change(key, "dispatch", "on the morning van", func(o *order) { o.Status = "shipped" })
	}
	return d.err
}

func (d *day) place(key ledger.Key, lines ...line) {
	if d.err == nil {
		_, d.err = typed.Add(d.ctx, d.db, key, order{"open", lines}, typed.Actor("web-shop"), typed.Reason("checkout"))
	}
}

func (d *day) get(key ledger.Key) (item typed.Item[order]) {
	if d.err == nil {
		item, d.err = typed.Get[order](d.ctx, d.db, key)
	}
	return item
}

func (d *day) change(key ledger.Key, actor, reason string, edit func(*order)) {
	if item := d.get(key); d.err == nil {
		edit(&item.Value)
		_, d.err = typed.Update(d.ctx, d.db, item, typed.Actor(actor), typed.Reason(reason))
	}
}

func (d *day) cancel(key ledger.Key, reason string) (cancelled typed.Item[order]) {
	if item := d.get(key); d.err == nil {
		cancelled, d.err = typed.Delete(d.ctx, d.db, item, typed.Actor("support-desk"), typed.Reason(reason))
	}
	return cancelled
}

func (d *day) restore(cancelled typed.Item[order], reason string) {
	if d.err == nil {
		_, d.err = typed.Undo(d.ctx, d.db, cancelled, typed.Actor("supervisor"), typed.Reason(reason))
	}
}
