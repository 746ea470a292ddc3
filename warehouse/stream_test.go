package warehouse_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestNoCallbackOutlastsACancelledCall(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.put("A/1", `{"n":1}`, "A/2", `{"n":2}`)
	w := b.w.Port()
	for name, read := range map[string]func(context.Context, func() error) error{
		"Audit": func(ctx context.Context, visit func() error) error {
			return w.Audit(ctx, audit.Query{Through: newYear.Add(time.Hour)}, func(audit.Row) error { return visit() })
		},
		"Heads": func(ctx context.Context, visit func() error) error {
			return w.Heads(ctx, func(audit.Header) error { return nil }, func(audit.Head) error { return visit() })
		},
		"the header of Heads": func(ctx context.Context, visit func() error) error {
			return w.Heads(ctx, func(audit.Header) error { return visit() }, func(audit.Head) error { return nil })
		},
		"EachLive": func(ctx context.Context, visit func() error) error {
			return w.EachLive(ctx, func(ledger.Record) { _ = visit() })
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var visiting atomic.Bool
		returned := make(chan struct{})
		err := read(ctx, func() error {
			visiting.Store(true)
			defer visiting.Store(false)
			cancel()
			select {
			case <-returned:
			case <-time.After(100 * time.Millisecond): // the call's chance to return too soon
			}
			return ctx.Err()
		})
		if visiting.Load() || err != nil && !errors.Is(err, context.Canceled) {
			t.Errorf("%s returned %v; its callback was running: %t", name, err, visiting.Load())
		}
		close(returned)
	}
}
