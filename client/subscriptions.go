package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/deliver"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Subscribe makes a subscription, and returns it with a webhook's secret. One that exists gets the spec's URL and
// filter, and keeps its place in the feed and its secret. Like all calls about subscriptions, it needs an admin token.
func (c *Client) Subscribe(ctx context.Context, name string, spec ledger.SubscriptionSpec, actor string) (ledger.Subscription, error) {
	body, err := json.Marshal(spec)
	return askOf[ledger.Subscription](ctx, c, err, name, "", request{method: http.MethodPut, header: originHeader(ledger.Origin{Actor: actor}), body: body})
}

func askOf[T any](ctx context.Context, c *Client, unencoded error, name, verb string, r request) (answer T, err error) {
	if unencoded != nil {
		err = ledger.ErrInvalid.Errorf("%v", unencoded)
	}
	if err = cmp.Or(err, ledger.ValidateSubscriptionName(name)); err == nil {
		r.path = "/v1/subscriptions/" + name + verb
		answer, _, err = do[T](ctx, c, r)
	}
	return answer, err
}

// Subscription says where one stands.
func (c *Client) Subscription(ctx context.Context, name string) (ledger.Subscription, error) {
	return askOf[ledger.Subscription](ctx, c, nil, name, "", request{method: http.MethodGet})
}

// Subscriptions lists them by name.
func (c *Client) Subscriptions(ctx context.Context) ([]ledger.Subscription, error) {
	all, err := get[httpwire.Subscriptions](ctx, c, nil, "/v1/subscriptions", "", nil)
	return all.Subscriptions, err
}

// Unsubscribe forgets a subscription, and returns where it stood.
func (c *Client) Unsubscribe(ctx context.Context, name string) (ledger.Subscription, error) {
	return askOf[ledger.Subscription](ctx, c, nil, name, "", request{method: http.MethodDelete})
}

// Steer pauses, resumes or replays a subscription, or has it skip the commit at which it is failing.
func (c *Client) Steer(ctx context.Context, name string, steering ledger.Steering) (ledger.Subscription, error) {
	if steering.Action == ledger.Skip && steering.Group == "" { // so that a retry cannot skip a second
		s, err := c.Subscription(ctx, name)
		if err == nil && s.Failure == nil {
			err = ledger.ErrGuardFailed.Errorf("nothing was skipped: the subscription %s is not failing", name)
		}
		if err != nil {
			return ledger.Subscription{}, err
		}
		steering.Group, steering.Commit = s.Failure.Group, cmp.Or(steering.Commit, s.Failure.Commit)
	}
	body, err := json.Marshal(steering)
	return askOf[ledger.Subscription](ctx, c, err, name, "/"+url.PathEscape(string(steering.Action)), request{method: http.MethodPost, body: body})
}

// Consume subscribes under a name, and calls handle for each commit until ctx ends: at least once, in order within a group, and
// for several groups at once. A commit for which it fails is tried again. Any number of processes may share a name, and take turns.
func (c *Client) Consume(ctx context.Context, name string, spec ledger.SubscriptionSpec, handle func(context.Context, ledger.FeedCommit) error) error {
	spec.Consumer = true
	if _, err := c.Subscribe(ctx, name, spec, ""); err != nil {
		return err
	}
	return deliver.Consume(ctx, func(ctx context.Context, report ledger.DeliveryReport) (ledger.DeliveryTurn, error) {
		body, err := json.Marshal(report)
		return askOf[ledger.DeliveryTurn](ctx, c, err, name, "/report", request{method: http.MethodPost, body: body})
	}, handle)
}
