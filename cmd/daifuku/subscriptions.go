package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/alecthomas/kong"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type subscriptionsCommand struct {
	List   subscriptionsList `cmd:"" default:"withargs" help:"List the webhooks and consumers."`
	Put    subscriptionPut   `cmd:"" help:"Make or change a webhook, and print it with its secret."`
	Delete subscriptionName  `cmd:"" help:"Forget one."`
	Pause  subscriptionName  `cmd:"" help:"Keep its commits until it is resumed."`
	Resume subscriptionName  `cmd:"" help:"End a pause, or the wait for the next attempt."`
	Skip   subscriptionName  `cmd:"" help:"Give up the commit at which it is failing."`
	Replay subscriptionFrom  `cmd:"" help:"Move it to another place in the feed."`
}

type (
	subscriptionsList struct {
		JSON bool `name:"json" help:"Print JSON, a subscription a line."`
	}
	subscriptionName struct {
		Name string `arg:"" help:"The subscription's name."`
	}
	subscriptionPut struct {
		Name  string        `arg:"" help:"The subscription's name."`
		To    string        `arg:"" name:"receiver" help:"The URL to which each commit is posted."`
		Under string        `placeholder:"KEY" help:"Only the changes at and beneath this key or collection."`
		Kinds []string      `name:"kind" aliases:"kinds" env:"DAIFUKU_KINDS" placeholder:"KIND" help:"Only the changes of this kind. May be repeated."`
		From  ledger.Cursor `default:"now" help:"Where a new one starts: now, start, or a cursor or a position of the feed."`
	}
	subscriptionFrom struct {
		Name string        `arg:"" help:"The subscription's name."`
		From ledger.Cursor `required:"" placeholder:"PLACE" help:"start, now, or a cursor or a position of the feed."`
	}
)

func (c *subscriptionsList) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	all, err := db.Subscriptions(ctx)
	return cmp.Or(err, printList(all, c.JSON, []string{"NAME", "TO", "STATE", "LAG", "FAILURE"}, func(s ledger.Subscription) []string {
		to, failure := "a consumer", ""
		if u, err := url.Parse(s.URL); err == nil && s.URL != "" {
			to = u.Host
		}
		if f := s.Failure; f != nil {
			failure = fmt.Sprintf("%s, commit %d, attempt %d: %s", f.Group, f.Commit, f.Attempts, f.Error)
		}
		return []string{s.Name, to, string(s.State), fmt.Sprintf("%.1f s", s.LagSeconds), failure}
	}))
}

func (c *subscriptionPut) Run(ctx context.Context, g *globals) error {
	return g.printSubscription(func(db *client.Client) (ledger.Subscription, error) {
		return db.Subscribe(ctx, c.Name, ledger.SubscriptionSpec{URL: c.To, Under: ledger.Key(c.Under), Kinds: c.Kinds, From: c.From}, new(originFlags).origin().Actor)
	})
}

func (c *subscriptionName) Run(ctx context.Context, g *globals, command *kong.Context) error {
	return g.printSubscription(func(db *client.Client) (ledger.Subscription, error) {
		if action := command.Selected().Name; action != "delete" {
			return db.Steer(ctx, c.Name, ledger.Steering{Action: ledger.SubscriptionAction(action)})
		}
		return db.Unsubscribe(ctx, c.Name)
	})
}

func (c *subscriptionFrom) Run(ctx context.Context, g *globals) error {
	return g.printSubscription(func(db *client.Client) (ledger.Subscription, error) {
		return db.Steer(ctx, c.Name, ledger.Steering{Action: ledger.Replay, From: c.From})
	})
}

func (g *globals) printSubscription(ask func(*client.Client) (ledger.Subscription, error)) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	s, err := ask(db)
	if err != nil {
		return err
	}
	return printJSON(s)
}
