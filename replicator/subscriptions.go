package replicator

import (
	"cmp"
	"context"

	"github.com/daifuku-ledger/daifuku/internal/deliver"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// board is what subscriptions need of the warehouse.
type board interface {
	Subscribe(ctx context.Context, front exchange.Identity, name string, spec ledger.SubscriptionSpec, actor string) (ledger.Subscription, error)
	Subscription(ctx context.Context, front exchange.Identity, name string) (ledger.Subscription, error)
	Subscriptions(ctx context.Context, front exchange.Identity) ([]ledger.Subscription, error)
	Unsubscribe(ctx context.Context, front exchange.Identity, name string) error
	Steer(ctx context.Context, front exchange.Identity, name string, steering ledger.Steering) error
	ReportDelivery(ctx context.Context, front exchange.Identity, name string, webhook bool, report ledger.DeliveryReport) (ledger.DeliveryTurn, error)
	Deliveries(ctx context.Context) (ledger.Deliveries, []ledger.Warning, error)
}

// Subscribe makes a subscription, and returns it with a webhook's secret. The URL's host must be among [Options.WebhookHosts].
// One that exists gets the spec's URL and filter, and keeps its place in the feed and its secret. The actor is noted in daifuku.subscriptions.
func (r *Replicator) Subscribe(ctx context.Context, name string, spec ledger.SubscriptionSpec, actor string) (ledger.Subscription, error) {
	err := cmp.Or(spec.Validate(), ledger.Origin{Actor: actor}.ValidateOrigin())
	if err == nil && !spec.Consumer {
		err = r.webhooks.Hosts.Check(spec.URL)
	}
	if err != nil {
		return ledger.Subscription{}, err
	}
	return askOf(ctx, r, name, func(identity exchange.Identity) (ledger.Subscription, error) {
		return r.board.Subscribe(ctx, identity, name, spec, actor)
	})
}

// askOf is ask about a subscription.
func askOf[T any](ctx context.Context, r *Replicator, name string, question func(exchange.Identity) (T, error)) (answer T, _ error) {
	if err := ledger.ValidateSubscriptionName(name); err != nil {
		return answer, err
	}
	return ask(ctx, r, question)
}

// Subscription says where one stands.
func (r *Replicator) Subscription(ctx context.Context, name string) (ledger.Subscription, error) {
	return askOf(ctx, r, name, func(identity exchange.Identity) (ledger.Subscription, error) {
		return r.board.Subscription(ctx, identity, name)
	})
}

// Subscriptions lists them by name.
func (r *Replicator) Subscriptions(ctx context.Context) ([]ledger.Subscription, error) {
	return ask(ctx, r, func(identity exchange.Identity) ([]ledger.Subscription, error) {
		return r.board.Subscriptions(ctx, identity)
	})
}

// Unsubscribe forgets a subscription, and returns where it stood.
func (r *Replicator) Unsubscribe(ctx context.Context, name string) (ledger.Subscription, error) {
	return askOf(ctx, r, name, func(identity exchange.Identity) (ledger.Subscription, error) {
		last, err := r.board.Subscription(ctx, identity, name)
		if err != nil {
			return last, err
		}
		return last, r.board.Unsubscribe(ctx, identity, name)
	})
}

// Steer pauses, resumes or replays a subscription, or has it skip the commit at which it is failing.
func (r *Replicator) Steer(ctx context.Context, name string, steering ledger.Steering) (ledger.Subscription, error) {
	return askOf(ctx, r, name, func(identity exchange.Identity) (ledger.Subscription, error) {
		if err := r.board.Steer(ctx, identity, name, steering); err != nil {
			return ledger.Subscription{}, err
		}
		return r.board.Subscription(ctx, identity, name)
	})
}

// ReportDelivery takes a consumer's report. [Replicator.Consume] is the way to use it.
func (r *Replicator) ReportDelivery(ctx context.Context, name string, report ledger.DeliveryReport) (ledger.DeliveryTurn, error) {
	return askOf(ctx, r, name, func(identity exchange.Identity) (ledger.DeliveryTurn, error) {
		return r.board.ReportDelivery(ctx, identity, name, false, report)
	})
}

// Consume subscribes under a name, and calls handle for each commit until ctx ends: at least once, in order within a group, and
// for several groups at once. A commit for which it fails is tried again. Any number of processes may share a name, and take turns.
func (r *Replicator) Consume(ctx context.Context, name string, spec ledger.SubscriptionSpec, handle func(context.Context, ledger.FeedCommit) error) error {
	spec.Consumer = true
	if _, err := r.link.Prepare(ctx); err != nil {
		return err
	} else if _, err := r.Subscribe(ctx, name, spec, ""); err != nil {
		return err
	}
	return deliver.Consume(ctx, func(ctx context.Context, report ledger.DeliveryReport) (ledger.DeliveryTurn, error) {
		return r.ReportDelivery(ctx, name, report)
	}, handle)
}
