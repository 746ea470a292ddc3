// Package tail reads the end of the feed once, for any number of streams.
package tail

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// Interval is how often a reader that has caught up looks again.
	Interval = 200 * time.Millisecond
	// heartbeat is how often followers are woken though there is nothing, so that they can check their tokens.
	heartbeat = time.Second
	// The pages that are kept for slow followers end at either of these.
	keptPages, keptBytes = 64, 8 << 20
	readTimeout          = 30 * time.Second
)

// Read is a feed.
type Read func(context.Context, ledger.FeedOptions) (ledger.FeedPage, error)

// Event is a commit, and its Text as a server-sent event. All followers share it.
type Event struct {
	ledger.FeedCommit
	Mark exchange.FeedMark
	Text []byte
}

// AppendEvent spells a commit as a server-sent event.
func AppendEvent(text []byte, c ledger.FeedCommit, options ...json.Options) ([]byte, error) {
	data, err := json.Marshal(c, options...)
	return fmt.Appendf(text, "id: %s\ndata: %s\n\n", c.Cursor, data), err
}

// Page is all that lies between the End of the one before and its own. It may be empty.
type Page struct {
	Events []Event
	End    exchange.FeedMark
	bytes  int
	erases bool
}

// Tail reads only while it has followers. The zero value is ready to use.
type Tail struct {
	mu      sync.Mutex
	current *reading
}

// reading is one run of the reader, which ends with its last follower or its first error. The Tail's mu guards it.
type reading struct {
	followers int
	stop      context.CancelFunc
	// pages are the latest, and next is the number of the one to come. grown is closed when that has.
	pages []*Page
	next  int
	grown chan struct{}
	err   error
}

// Follower is one stream's place in the pages.
type Follower struct {
	tail *Tail
	*reading
	at int
}

// Join starts the reader if need be. The follower must Leave.
func (t *Tail) Join(read Read) *Follower {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == nil || t.current.followers == 0 || t.current.err != nil {
		ctx, stop := context.WithCancel(context.Background())
		t.current = &reading{stop: stop, grown: make(chan struct{})}
		go t.run(ctx, t.current, read)
	}
	t.current.followers++
	return &Follower{tail: t, reading: t.current}
}

// Leave stops the reader after the last.
func (f *Follower) Leave() {
	f.tail.mu.Lock()
	defer f.tail.mu.Unlock()
	if f.followers--; f.followers == 0 {
		f.stop()
		f.pages = nil
	}
}

// Skip passes over all pages so far, and returns where they end. It is not ready before the first.
func (f *Follower) Skip() (end exchange.FeedMark, ready bool) {
	f.tail.mu.Lock()
	defer f.tail.mu.Unlock()
	if f.at = f.next; len(f.pages) == 0 {
		return end, false
	}
	return f.pages[len(f.pages)-1].End, true
}

// Next waits for the next page. With no error, nil means that it is no longer kept.
func (f *Follower) Next(ctx context.Context) (*Page, error) {
	for {
		f.tail.mu.Lock()
		pages, behind, grown, err := f.pages, f.next-f.at, f.grown, f.err
		f.tail.mu.Unlock()
		switch {
		case behind > len(pages):
			return nil, nil
		case behind > 0:
			f.at++
			return pages[len(pages)-behind], nil
		case err != nil:
			return nil, err
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *Tail) run(ctx context.Context, r *reading, read Read) {
	var addedAt time.Time
	for after := ledger.Now; ctx.Err() == nil; {
		page, err := readPage(ctx, read, after)
		if err != nil || len(page.Events) > 0 || time.Since(addedAt) > heartbeat {
			addedAt = time.Now()
			t.add(r, page, err)
		}
		if err != nil {
			return
		} else if after = page.End.Cursor(); page.End.EndsBatch() {
			_ = pause.For(ctx, Interval)
		}
	}
}

func readPage(ctx context.Context, read Read, after ledger.Cursor) (*Page, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found, err := read(ctx, ledger.FeedOptions{After: after, Limit: ledger.MaxPageSize})
	if err != nil {
		return nil, err
	}
	page := &Page{Events: make([]Event, len(found.Commits))}
	page.End, err = exchange.ParseFeedMark(found.Next)
	for i := 0; i < len(found.Commits) && err == nil; i++ {
		c := found.Commits[i]
		event := &page.Events[i]
		event.FeedCommit, event.Mark = c, exchange.FeedMark{Position: c.Position, CommitRef: exchange.CommitRef{Group: c.Group, No: c.Commit}}
		event.Text, err = AppendEvent(nil, c)
		page.bytes += len(event.Text)
		page.erases = page.erases || slices.ContainsFunc(c.Changes, func(x ledger.FeedChange) bool { return x.Op == ledger.Erase || x.Op == ledger.Redact })
	}
	return page, err
}

// add forgets every earlier page after an erasure, so that a slow follower reads those again from the warehouse.
func (t *Tail) add(r *reading, page *Page, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.err = err; err == nil {
		first := len(r.pages)
		for bytes := page.bytes; first > 0 && !page.erases && len(r.pages)-first < keptPages && bytes < keptBytes; first-- {
			bytes += r.pages[first-1].bytes
		}
		r.pages, r.next = slices.Concat(r.pages[first:], []*Page{page}), r.next+1
	}
	close(r.grown)
	r.grown = make(chan struct{})
}
