package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxBodyBytes leaves room for white space and XML around the largest transaction.
	maxBodyBytes = 8 << 20
	// maxUploadBytes bounds the bodies in progress that are over smallBodyBytes. They
	// have a budget of their own, so that slow ones cannot keep small requests out.
	maxUploadBytes = 3 * maxBodyBytes
	smallBodyBytes = 64 << 10
	// maxMemory bounds the small bodies and the replies of the requests in progress.
	maxMemory = 64 << 20
	// callOverhead is about what a request costs beside them. It makes the bound 2,048 requests.
	callOverhead = 32 << 10
	// bodyCopies is how often a body is in memory: as sent, canonical, on its way to the store, and in the reply.
	bodyCopies = 4
	// maxBulkReads bounds the pages and trees being read, whose size is not known until they are.
	maxBulkReads = 8
	// maxSearches is a budget of its own, so that a slow warehouse cannot hold up reads of the front.
	maxSearches = 4
	// maxCounts bounds the counts of root collections, which take the replicator's connections. A list waits countWait for its turn.
	maxCounts, countWait = 4, time.Second
	// maxScrapes bounds the calls for metrics, since each reads the status.
	maxScrapes = 4
	// maxDeliveries bounds the calls about subscriptions, which take the replicator's connections.
	maxDeliveries = 4
	// turnWait is how long an upload or a bulk read waits for room.
	turnWait = 5 * time.Second
)

// maxStreams bounds the feeds that are open. One token may have half. Tests lower it, to fill it with few sockets.
var maxStreams = 4096

var (
	errBodyTooLarge = ledger.ErrTooLarge.Errorf("the request's body is over the limit of %d bytes", maxBodyBytes)
	errOverloaded   = ledger.ErrUnavailable.Errorf("the server is overloaded; try again shortly")
)

// room is the memory of one side: readers and writers each have their own, so that neither can keep the other out.
type room struct{ memory, uploads *share.Budget }

func newRoom() *room { return &room{share.NewBudget(maxMemory), share.NewBudget(maxUploadBytes)} }

// enter decides whose shares the call draws on, and in which room.
func (c *call) enter(writes bool) {
	if holder := c.who.Holder(); holder != "" {
		c.r = c.r.WithContext(share.With(c.r.Context(), holder))
	}
	if c.room = c.readers; writes && c.who.Has(Write) {
		c.room = c.writers
	}
	c.memory, c.upload = c.room.memory.Claim(c.r.Context()), c.room.uploads.Claim(c.r.Context())
}

func (c *call) leave() {
	c.memory.Release()
	c.upload.Release()
}

// hold takes bytes from the call's room until the call ends.
func (c *call) hold(bytes int) error {
	if c.room == nil || !c.memory.Take(bytes) {
		return errOverloaded
	}
	return nil
}

// readBody lets a large body wait its turn unread, and then gives it all the room it may need.
// Sharing room out byte by byte would leave many bodies half read, and none done.
func (c *call) readBody() ([]byte, error) {
	most := c.r.ContentLength
	if most > maxBodyBytes {
		return nil, errBodyTooLarge
	} else if most < 0 {
		most = maxBodyBytes
	}
	start, err := io.ReadAll(io.LimitReader(c.r.Body, smallBodyBytes+1))
	if err != nil {
		return nil, err
	} else if len(start) <= smallBodyBytes {
		return start, c.hold(bodyCopies * len(start))
	}
	if err := c.hold(len(start)); err != nil {
		return nil, err
	}
	if err := c.await(&c.upload, int(most)); err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(slices.Grow(start, max(int(c.r.ContentLength)-len(start), 0)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(c.r.Body, maxBodyBytes+1-int64(len(start)))); err != nil {
		return nil, err
	} else if body.Len() > maxBodyBytes {
		return nil, errBodyTooLarge
	}
	return body.Bytes(), nil
}

// await takes n from a budget that is worth a short wait.
func (c *call) await(claim *share.Claim, n int) error {
	ctx, cancel := context.WithTimeout(c.r.Context(), turnWait)
	defer cancel()
	if !claim.Await(ctx, n) {
		return errOverloaded
	}
	return nil
}

func bulkRead[T any](c *call, root string, read func(context.Context) (T, error)) error {
	return budgetedRead(c, c.bulkReads, root, read)
}

// budgetedRead gives up its place before it sends, so that a slow reader holds only its bytes.
func budgetedRead[T any](c *call, budget *share.Budget, root string, read func(context.Context) (T, error)) error {
	turn := budget.Claim(c.r.Context())
	if err := c.await(&turn, 1); err != nil {
		return err
	}
	out, err := func() (encoded, error) {
		defer turn.Release()
		value, err := read(c.r.Context())
		if err != nil {
			return encoded{}, err
		}
		return encodeHeld(c, root, value)
	}()
	if err == nil {
		c.write(http.StatusOK, out)
	}
	return err
}

const (
	// A client is dropped if it takes no piece of its reply for stallTimeout.
	pieceBytes   = 64 << 10
	stallTimeout = 10 * time.Second
	// bufferedBytes is less than net/http holds back of a reply.
	bufferedBytes = 1 << 10
	// replyTimeout bounds a whole reply, or one part of a stream.
	replyTimeout = 90 * time.Second
	// requestTimeout bounds the sending of a request.
	requestTimeout = 30 * time.Second
	// maxDiscardedBytes bounds what is read of a body that has been refused.
	maxDiscardedBytes = 8 * maxBodyBytes
)

// pacedWriter drops a client that has stopped reading. It leaves no deadline between writes, since under HTTP/2
// one would end a stream that is only idle. Errors in setting one are ignored: a test's recorder has none.
type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	// status is 0 unless one was given, and written counts bytes before compression.
	status, written int
}

func (w *pacedWriter) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *pacedWriter) Write(content []byte) (written int, _ error) {
	if w.written+len(content) <= bufferedBytes { // it goes out with the next flush, which has a deadline
		written, err := w.ResponseWriter.Write(content)
		w.written += written
		return written, err
	}
	giveUpAt := time.Now().Add(replyTimeout)
	for piece := range slices.Chunk(content, pieceBytes) {
		w.allow(min(stallTimeout, time.Until(giveUpAt)))
		n, err := w.ResponseWriter.Write(piece)
		if written, w.written = written+n, w.written+n; err != nil {
			return written, err
		}
	}
	_ = w.control.SetWriteDeadline(time.Time{})
	return written, nil
}

// FlushError is what http.ResponseController calls.
func (w *pacedWriter) FlushError() error {
	w.allow(stallTimeout)
	err := w.control.Flush()
	if err == nil {
		_ = w.control.SetWriteDeadline(time.Time{})
	}
	return err
}

func (w *pacedWriter) allow(patience time.Duration) {
	_ = w.control.SetWriteDeadline(time.Now().Add(patience))
}

// discardBody sends a refusal, and then reads the rest of the request. Hanging up on a client
// that is still sending would reset the connection, and it would never see why.
func (c *call) discardBody() {
	if c.r.ContentLength == 0 || c.r.ProtoMajor > 1 || c.w.FlushError() != nil {
		return
	}
	_ = c.w.control.SetReadDeadline(time.Now().Add(requestTimeout))
	_, _ = io.CopyN(io.Discard, c.r.Body, maxDiscardedBytes)
}

// liftDeadlines is for a call that takes as long as it needs.
func (c *call) liftDeadlines() {
	_, _ = c.w.control.SetReadDeadline(time.Time{}), c.w.control.SetWriteDeadline(time.Time{})
}

// push sends part of a stream, and reports whether the client took it.
func (c *call) push(part []byte) bool {
	_, err := c.w.Write(part)
	return err == nil && c.w.FlushError() == nil
}
