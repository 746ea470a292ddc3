package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	eventStream = "text/event-stream"
	lastEventID = "Last-Event-ID"
	accessToken = "access_token"
	// feedInterval is how often a stream that has caught up looks again.
	feedInterval = 200 * time.Millisecond
	// keepAlive is within the idle timeout of most proxies.
	keepAlive = 15 * time.Second
)

var errTooManyStreams = ledger.ErrUnavailable.Errorf("the server is overloaded with streams of the feed; close one, or try again shortly")

// Feeder is a [Warehouse] that can also answer /v1/feed. A *replicator.Replicator is one.
type Feeder interface {
	Feed(ctx context.Context, options ledger.FeedOptions) (ledger.FeedPage, error)
}

func (c *call) feed() error {
	feeder, able := c.options.Warehouse.(Feeder)
	if !able {
		return errNoWarehouse("the feed")
	}
	options := ledger.FeedOptions{After: c.query.list.After, Limit: c.query.list.Limit}
	read := func(ctx context.Context) (ledger.FeedPage, error) {
		page, err := feeder.Feed(ctx, options)
		page.Commits = c.keepReached(page.Commits)
		return page, err
	}
	if !c.streaming {
		return budgetedRead(c, c.searches, "feed", read)
	}
	place := c.streams.Claim(c.r.Context())
	if !place.Take(1) {
		return errTooManyStreams
	}
	defer place.Release()
	options.After = cmp.Or(ledger.Cursor(c.r.Header.Get(lastEventID)), options.After)
	return c.stream(&options.After, read)
}

// postponeStream answers a fault that will pass with an empty stream, since a browser's EventSource
// gives up for good at any status but 200. A new stream that is one too many is refused as usual.
func (c *call) postponeStream(fault *ledger.Error) (answered bool) {
	if !c.streaming || fault == errTooManyStreams && c.r.Header.Get(lastEventID) == "" {
		return false
	}
	c.write(http.StatusOK, encoded{eventStream, fmt.Appendf(nil, "retry: 1000\n: %q\n\n", fault.Detail)})
	return true
}

// keepReached leaves what the token reaches.
func (c *call) keepReached(commits []ledger.FeedCommit) (kept []ledger.FeedCommit) {
	for _, commit := range commits {
		commit.Changes = slices.DeleteFunc(commit.Changes, func(x ledger.FeedChange) bool { return !c.who.Reaches(x.Key) })
		if len(commit.Changes) > 0 || c.who.Reaches(commit.Group) {
			kept = append(kept, commit)
		}
	}
	return kept
}

// stream ends at any error after the first page. The client then connects again with its last id, and is told.
func (c *call) stream(after *ledger.Cursor, read func(context.Context) (ledger.FeedPage, error)) error {
	ctx := c.r.Context()
	c.liftDeadlines()
	for sentAt := (time.Time{}); ; {
		events, next, err := c.nextEvents(ctx, read)
		switch {
		case err != nil && sentAt.IsZero():
			return err
		case err != nil:
			return nil //nolint:nilerr // the reply has begun
		case len(events) == 0 && time.Since(sentAt) > keepAlive:
			events = []byte(":\n\n")
		}
		if len(events) > 0 {
			c.w.Header().Set("Content-Type", eventStream)
			if sentAt = time.Now(); !c.sendEvents(events) {
				return nil
			}
		}
		if next == *after {
			_ = pause.For(ctx, feedInterval) // the next read sees that ctx has ended
		}
		*after = next
	}
}

func (c *call) nextEvents(ctx context.Context, read func(context.Context) (ledger.FeedPage, error)) (events []byte, next ledger.Cursor, _ error) {
	turn := c.searches.Claim(ctx)
	if err := c.await(&turn, 1); err != nil {
		return nil, "", err
	}
	defer turn.Release()
	page, err := read(ctx)
	for i := 0; i < len(page.Commits) && err == nil; i++ {
		var data []byte
		data, err = json.Marshal(page.Commits[i])
		events = fmt.Appendf(events, "id: %s\ndata: %s\n\n", page.Commits[i].Cursor, data)
	}
	return events, page.Next, err
}

// sendEvents counts them against the memory of all replies, for as long as the client takes over them.
func (c *call) sendEvents(events []byte) bool {
	size := min(len(events), maxMemory/2)
	if !c.memory.Take(size) {
		return false
	}
	defer c.memory.GiveBack(size)
	return c.push(events)
}
