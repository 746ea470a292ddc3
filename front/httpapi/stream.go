package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/daifuku-ledger/daifuku/front/httpapi/internal/tail"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	eventStream = "text/event-stream"
	lastEventID = "Last-Event-ID"
	accessToken = "access_token"
	// keepAlive is within the idle timeout of most proxies.
	keepAlive = 15 * time.Second
)

var (
	errTooManyStreams = ledger.ErrUnavailable.Errorf("the server is overloaded with streams of the feed; close one, or try again shortly")
	errTokenEnded     = ledger.ErrUnauthenticated.Errorf("the token has ended")
)

// postponeStream answers a fault that will pass with an empty stream, since a browser's EventSource
// gives up for good at any status but 200. A new stream that is one too many is refused as usual.
func (c *call) postponeStream(fault *ledger.Error) (answered bool) {
	if !c.streaming || fault == errTooManyStreams && c.r.Header.Get(lastEventID) == "" {
		return false
	}
	c.write(http.StatusOK, encoded{eventStream, fmt.Appendf(nil, "retry: 1000\n: %q\n\n", fault.Detail)})
	return true
}

// stream reads the warehouse by itself until it has caught up, and then follows the one reader that all streams share.
type stream struct {
	*call
	*feedReader
	// sentAt is zero until the reply has begun.
	sentAt time.Time
	// unsent means that events wait to be flushed.
	unsent bool
	// needsPlace means that the id of its last event is not enough to resume from: it may have none, or one from long ago.
	needsPlace bool
}

// stream ends at any error after the first page. The client then connects again with its last id, and is told.
func (c *call) stream(reader *feedReader) error {
	place := c.streams.Claim(c.r.Context())
	if !place.Take(1) {
		return errTooManyStreams
	}
	defer place.Release()
	c.memory.Release() // streams have a limit of their own
	c.liftDeadlines()
	reader.asked.After = cmp.Or(ledger.Cursor(c.r.Header.Get(lastEventID)), reader.asked.After, "0")
	follower := c.tail.Join(reader.feeder.Feed)
	defer follower.Leave()
	s := &stream{call: c, feedReader: reader, needsPlace: c.query.list.After == ledger.Now || c.query.under != "" || c.query.kind != ""}
	var err error
	for err == nil {
		err = s.catchUp(follower)
	}
	if s.sentAt.IsZero() {
		return err
	}
	return nil
}

// catchUp sends one page of its own and, if that reaches what the shared reader has yet to pass on, all that this brings.
func (s *stream) catchUp(follower *tail.Follower) error {
	ctx, before := s.r.Context(), s.asked.After
	shared, ready := follower.Skip()
	if err := s.sendOwnPage(ctx); err != nil {
		return err
	}
	own, notOurs := exchange.ParseFeedMark(s.asked.After)
	stoodStill := s.asked.After == before
	if ready && notOurs == nil && (stoodStill || !own.Before(shared)) {
		return s.follow(ctx, follower, own)
	} else if stoodStill {
		return pause.For(ctx, tail.Interval)
	}
	return nil
}

func (s *stream) sendOwnPage(ctx context.Context) error {
	turn := s.searches.Claim(ctx)
	if err := s.await(&turn, 1); err != nil {
		return err
	}
	page, err := s.read(ctx)
	var events []byte
	for i := 0; i < len(page.Commits) && err == nil; i++ {
		events, err = tail.AppendEvent(events, page.Commits[i], s.spelling)
	}
	if turn.Release(); err != nil {
		return err
	}
	// They count against the memory of all replies, for as long as the client takes over them.
	size := min(len(events), maxMemory/2)
	if !s.memory.Take(size) {
		return errOverloaded
	}
	defer s.memory.GiveBack(size)
	s.asked.After = page.Next
	if err := s.send(events); err != nil {
		return err
	}
	return s.flush()
}

// follow returns nil if the stream has fallen too far behind.
func (s *stream) follow(ctx context.Context, follower *tail.Follower, own exchange.FeedMark) error {
	for {
		page, err := follower.Next(ctx)
		if page == nil {
			return err
		}
		for _, event := range page.Events {
			commit, shown := s.filter.Apply(event.FeedCommit)
			if !shown || !own.Before(event.Mark) {
				continue
			}
			text := event.Text
			if len(commit.Changes) < len(event.Changes) || s.spelling != nil {
				text, err = tail.AppendEvent(nil, commit, s.spelling)
			}
			if err == nil {
				err = s.send(text)
			}
			if err != nil {
				return err
			}
		}
		if own.Before(page.End) {
			own, s.asked.After = page.End, page.End.Cursor()
		}
		if err := s.flush(); err != nil {
			return err
		}
	}
}

func (s *stream) send(events []byte) error {
	switch {
	case !s.who.Stands():
		return errTokenEnded
	case len(events) == 0:
		return nil
	case s.sentAt.IsZero():
		s.w.Header().Set("Content-Type", eventStream)
		s.w.Header().Set(gzhttp.HeaderNoCompression, "true") // a compressor would take more memory than all else
	}
	s.sentAt, s.unsent = time.Now(), true
	_, err := s.w.Write(events)
	return err
}

// flush tells a client that has had nothing for a while where it stands, so that it resumes there. It names no commit, which may be hidden from it.
func (s *stream) flush() error {
	var filler []byte
	if time.Since(s.sentAt) > keepAlive {
		filler = []byte(":\n\n")
		if at, err := exchange.ParseFeedMark(s.asked.After); err == nil && at.EndsBatch() && s.needsPlace {
			filler = fmt.Appendf(nil, "id: %s\n%s\n", at.Cursor(), s.emptyEvent())
		}
	}
	if err := s.send(filler); err != nil || !s.unsent {
		return err
	}
	s.unsent = false
	return s.w.FlushError()
}

// emptyEvent makes Firefox keep an id, which it otherwise does only for an event. No other client is sent data that is not a commit.
func (s *stream) emptyEvent() string {
	if strings.Contains(s.r.UserAgent(), "Gecko/") {
		return "event: place\ndata\n"
	}
	return ""
}
