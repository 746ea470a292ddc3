package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Subscriber is a [Warehouse] that can also answer /v1/subscriptions. A *replicator.Replicator is one.
type Subscriber interface {
	Subscribe(ctx context.Context, name string, spec ledger.SubscriptionSpec, actor string) (ledger.Subscription, error)
	Subscription(ctx context.Context, name string) (ledger.Subscription, error)
	Subscriptions(ctx context.Context) ([]ledger.Subscription, error)
	Unsubscribe(ctx context.Context, name string) (ledger.Subscription, error)
	Steer(ctx context.Context, name string, steering ledger.Steering) (ledger.Subscription, error)
	ReportDelivery(ctx context.Context, name string, report ledger.DeliveryReport) (ledger.DeliveryTurn, error)
}

// subscriptionRoutes are rows of the table in routes.go.
func subscriptionRoutes() []route {
	rows := []route{
		{method: http.MethodPut, handle: (*call).subscribe, id: "subscribe", summary: "Make or change a webhook or a consumer", headers: []string{httpwire.Actor}, body: "SubscriptionSpec"},
		{method: http.MethodGet, handle: (*call).subscription, id: "subscription", summary: "See where a subscription stands"},
		{method: http.MethodDelete, handle: (*call).unsubscribe, id: "unsubscribe", summary: "Forget a subscription"},
		{verb: "/pause", handle: (*call).steer, id: "pause", summary: "Keep its commits until it is resumed"},
		{verb: "/resume", handle: (*call).steer, id: "resume", summary: "End a pause, or the wait for the next attempt"},
		{verb: "/skip", handle: (*call).steer, id: "skip", summary: "Give up the commit at which it is failing", body: "Skip"},
		{verb: "/replay", handle: (*call).steer, id: "replay", summary: "Move it to another place in the feed", body: "Replay"},
		{verb: "/report", handle: (*call).reportDelivery, id: "reportDelivery", summary: "Take, renew or end a consumer's turn", body: "DeliveryReport", reply: "DeliveryTurn"},
	}
	for i := range rows {
		r := &rows[i]
		r.method, r.path, r.target, r.reply = cmp.Or(r.method, http.MethodPost), "/v1/subscriptions/", aName, cmp.Or(r.reply, "Subscription")
		r.role, r.everyKey, r.statuses = Admin, true, []int{200}
	}
	return append(rows, route{
		method: http.MethodGet, path: "/v1/subscriptions", role: Admin, everyKey: true, handle: (*call).subscriptions,
		id: "subscriptions", summary: "List the webhooks and consumers", reply: "Subscriptions", statuses: []int{200},
	})
}

// askSubscriber answers whatever the load, since most of these have changed something by then.
func askSubscriber[T any](c *call, root string, ask func(ctx context.Context, s Subscriber, name string) (T, error)) error {
	subscriber, able := c.options.Warehouse.(Subscriber)
	if !able {
		return errNoWarehouse("a subscription")
	}
	ctx := c.r.Context()
	turn := c.deliveries.Claim(ctx)
	if err := c.await(&turn, 1); err != nil {
		return err
	}
	answer, err := ask(ctx, subscriber, string(c.key))
	if turn.Release(); err != nil {
		return err
	}
	return send(c, http.StatusOK, root, answer)
}

func (c *call) subscribe() error {
	var asked ledger.Transaction
	spec, err := readJSON[ledger.SubscriptionSpec](c, "subscription")
	if err = cmp.Or(err, c.readOrigin(&asked)); err != nil {
		return err
	}
	return askSubscriber(c, "subscription", func(ctx context.Context, s Subscriber, name string) (ledger.Subscription, error) {
		return s.Subscribe(ctx, name, spec, asked.Actor)
	})
}

func (c *call) subscription() error {
	return askSubscriber(c, "subscription", func(ctx context.Context, s Subscriber, name string) (ledger.Subscription, error) {
		return s.Subscription(ctx, name)
	})
}

func (c *call) subscriptions() error {
	return askSubscriber(c, "subscriptions", func(ctx context.Context, s Subscriber, _ string) (all httpwire.Subscriptions, err error) {
		all.Subscriptions, err = s.Subscriptions(ctx)
		return all, err
	})
}

func (c *call) unsubscribe() error {
	return askSubscriber(c, "subscription", func(ctx context.Context, s Subscriber, name string) (ledger.Subscription, error) {
		return s.Unsubscribe(ctx, name)
	})
}

func (c *call) steer() error {
	path := c.r.URL.Path
	steering := ledger.Steering{Action: ledger.SubscriptionAction(path[strings.LastIndex(path, "/")+1:])}
	body, err := c.body(string(steering.Action))
	if body != nil {
		err = httpwire.Decode(body, &steering)
	}
	if err != nil {
		return err
	}
	return askSubscriber(c, "subscription", func(ctx context.Context, s Subscriber, name string) (ledger.Subscription, error) {
		return s.Steer(ctx, name, steering)
	})
}

func (c *call) reportDelivery() error {
	report, err := readJSON[ledger.DeliveryReport](c, "report")
	if err != nil {
		return err
	}
	return askSubscriber(c, "turn", func(ctx context.Context, s Subscriber, name string) (ledger.DeliveryTurn, error) {
		return s.ReportDelivery(ctx, name, report)
	})
}
