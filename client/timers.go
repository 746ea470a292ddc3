package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Timers returns a page of the timers that wait, soonest first. The warehouse answers, and trails the front by the backlog.
func (c *Client) Timers(ctx context.Context, options ledger.TimerOptions) (ledger.TimerPage, error) {
	query := pageQuery(options.Limit, options.After)
	setNonZero(query, "under", options.Under)
	return get[ledger.TimerPage](ctx, c, nil, "/v1/timers", "", query)
}

// CancelTimer ends the chain that a commit began at its next timer, which then never runs. It returns
// [ledger.ErrGuardFailed] if every timer has run. The state is pending until the steps before the timer have run.
func (c *Client) CancelTimer(ctx context.Context, group ledger.Key, commit int64, origin ledger.Origin) (ledger.FollowUps, error) {
	if err := cmp.Or(group.ValidateGroup(), origin.ValidateOrigin()); err != nil {
		return ledger.FollowUps{}, err
	}
	standing, _, err := do[ledger.FollowUps](ctx, c, request{
		method: http.MethodDelete, path: "/v1/timers/" + httpwire.EscapePath(group), query: url.Values{"commit": {strconv.FormatInt(commit, 10)}}, header: originHeader(origin),
	})
	return standing, err
}
