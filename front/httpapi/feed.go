package httpapi

import (
	"context"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Feeder is a [Warehouse] that can also answer /v1/feed. A *replicator.Replicator is one.
type Feeder interface {
	Feed(ctx context.Context, options ledger.FeedOptions) (ledger.FeedPage, error)
}

// narrowFeeder is a Feeder that need not read what a token may not see.
type narrowFeeder interface {
	FeedWithin(ctx context.Context, options ledger.FeedOptions, within []string) (ledger.FeedPage, error)
}

// feedReader is one caller's view of the feed.
type feedReader struct {
	feeder Feeder
	asked  ledger.FeedOptions
	filter exchange.FeedFilter
}

func (c *call) feed() error {
	options := ledger.FeedOptions{After: c.query.list.After, Limit: c.query.list.Limit, Under: c.query.under, Kind: c.query.kind}
	if err := options.Validate(); err != nil {
		return err
	}
	feeder, able := c.options.Warehouse.(Feeder)
	reader := &feedReader{feeder, options, exchange.FilterOf(options, c.who.Within())}
	switch {
	case options.Under != "" && len(reader.filter.Within) == 0:
		return c.who.Refusal(options.Under, false)
	case !able:
		return errNoWarehouse("the feed")
	case c.streaming:
		return c.stream(reader)
	}
	return budgetedRead(c, c.searches, "feed", reader.read)
}

func (r *feedReader) read(ctx context.Context) (page ledger.FeedPage, err error) {
	if narrow, able := r.feeder.(narrowFeeder); able {
		return narrow.FeedWithin(ctx, r.asked, r.filter.Within)
	}
	page, err = r.feeder.Feed(ctx, r.asked)
	all := page.Commits
	page.Commits = nil
	for _, commit := range all {
		if commit, shown := r.filter.Apply(commit); shown {
			page.Commits = append(page.Commits, commit)
		}
	}
	return page, err
}
