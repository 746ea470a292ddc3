package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxBodyBytes leaves room for white space and XML around the largest transaction.
	maxBodyBytes = 8 << 20
	// maxMemory bounds the bodies and replies of all requests in progress.
	maxMemory = 64 << 20
	// callOverhead is about what a request costs beside them. It makes the bound 2,048 requests.
	callOverhead = 32 << 10
	// maxBulkReads bounds the pages and trees being read, whose size is not known until they are.
	maxBulkReads = 8
	bulkReadWait = 5 * time.Second
)

var (
	errBodyTooLarge = ledger.ErrTooLarge.Errorf("the request's body is over the limit of %d bytes", maxBodyBytes)
	errOverloaded   = ledger.ErrUnavailable.Errorf("the server is overloaded; try again shortly")
)

// hold takes bytes from the shared budget until the call ends.
func (c *call) hold(bytes int) error {
	if !c.memory.TryAcquire(int64(bytes)) {
		return errOverloaded
	}
	c.held += int64(bytes)
	return nil
}

// meteredBody charges for bytes as they arrive, so that a client cannot reserve what it never sends.
type meteredBody struct {
	*call
	total int
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.r.Body.Read(p)
	if b.total += n; b.total > maxBodyBytes {
		return 0, errBodyTooLarge
	}
	if overloaded := b.hold(n); overloaded != nil {
		return 0, overloaded
	}
	return n, err
}

// bulkRead gives up its place before it sends, so that a slow reader holds only its bytes.
func bulkRead[T any](c *call, root string, read func(context.Context) (T, error)) error {
	ctx, cancel := context.WithTimeout(c.r.Context(), bulkReadWait)
	defer cancel()
	if c.bulkReads.Acquire(ctx, 1) != nil {
		return errOverloaded
	}
	out, err := func() (encoded, error) {
		defer c.bulkReads.Release(1)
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
