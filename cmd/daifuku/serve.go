package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/console"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/process/tune"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// Beside --stop-delay and the last traces, a stop takes at most the sum of these, and a second for the front: under 8 seconds.
const (
	finishRequests = 3 * time.Second
	answerCutOnes  = time.Second
	lastShipment   = 1500 * time.Millisecond
)

const (
	// firstContact is how long a start waits to learn whether the warehouse is the wrong one, or refuses the schema.
	firstContact = 3 * time.Second
	// firstBackfill lets a small ledger's typed tables be whole by the time that it serves.
	firstBackfill = time.Second
)

// goMemory leaves room under 200 MB for the read cache, the embedded store's cache and the program itself.
const goMemory = 52 << 20

type serveCommand struct {
	serverFlags  `embed:""`
	signingFlags `embed:""`
	NoReplicate  bool `help:"Leave replication to another process."`
	NoMigrate    bool `help:"Do not migrate the warehouse; wait until daifuku migrate up has."`
}

func (c *serveCommand) Run(ctx context.Context, g *globals) (err error) {
	options, err := c.frontOptions()
	if err != nil {
		return err
	}
	var w *warehouse.Warehouse
	if g.Warehouse != "" {
		if w, err = g.openWarehouse(); err != nil {
			return err
		}
		defer w.Close()
	} else if c.keepFlags != (keepFlags{}) {
		return usagef("--keep-history and --keep-keys need --warehouse")
	}
	e, err := c.listen(ctx, cmp.Or(g.Listen, givenPort()))
	if err != nil {
		return err
	}
	defer e.Close()
	if err := g.tryOnWarehouse(ctx, options.Schema); err != nil {
		return err
	}
	f, err := g.openFront(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	c.tune()
	return c.serve(ctx, e, f, w, func() error { return nil })
}

func (f *serverFlags) tune() {
	tune.Threads()
	tune.Memory(goMemory + int64(f.CacheMB)<<20)
}

// serve runs until ctx ends. w may be nil.
func (c *serveCommand) serve(ctx context.Context, e *endpoint, f *front.Front, w *warehouse.Warehouse, ready func() error) error {
	// A front that is retired or half restored will not mend by itself.
	if err := f.Ready(ctx); err != nil {
		return err
	}
	sign, err := c.signer(w)
	if err != nil {
		return err
	}
	trySchema := planTrial(ctx, f, w)
	if w != nil {
		options, err := c.options(f.Port().OwnSchema, c.NoMigrate)
		if err != nil {
			return err
		}
		r := replicator.New(f, w, options)
		e.api.Warehouse = r
		contact, cancel := context.WithTimeout(ctx, firstContact)
		defer cancel()
		switch err := r.Prepare(contact); {
		case c.NoReplicate && lacksRights(err):
			slog.Warn("leaving the warehouse's tables to its owner", "error", err)
		case isRefusal(err):
			return err
		case err == nil:
			brief, cancel := context.WithTimeout(ctx, firstBackfill)
			_ = r.Backfill(brief) // a replicator does the rest, and reports any fault
			cancel()
		case c.NoReplicate:
			slog.Warn("serving without the warehouse for now", "error", err)
		}
		if !c.NoReplicate {
			defer startReplicating(ctx, r)()
		} else {
			defer inBackground(ctx, r.Announce)()
			if f.Schema() != nil {
				go keepSchema(ctx, firstContact, w, r.Prepare)
			}
		}
	}
	if e.console {
		e.api.Console = console.New(ctx, f, console.Options{Warehouse: w})
	}
	flushTraces, err := e.trace(ctx)
	if err != nil {
		return err
	}
	defer flushTraces()
	if err := ready(); err != nil {
		return err
	}
	slog.Info("serving", "url", e.url)
	defer inBackground(ctx, trySchema)()
	defer inBackground(ctx, sign)()
	return serveHTTP(ctx, e, f)
}

// isRefusal tells what waiting will not mend from an outage.
func isRefusal(err error) bool {
	return errors.Is(err, warehouse.ErrUnsuitable) || errors.Is(err, warehouse.ErrSchemaRefused)
}

func lacksRights(err error) bool { return pq.As(err, pqerror.InsufficientPrivilege) != nil }

// keepSchema lets a server that does not replicate bring its schema to a warehouse that was away, busy or replaced.
// It asks the warehouse first, since prepare also reads the store, where reads are billed.
func keepSchema(ctx context.Context, every time.Duration, w *warehouse.Warehouse, prepare func(context.Context) error) {
	held := func() string {
		if s, err := w.Port().Schema(ctx); err == nil && s != nil {
			return s.String()
		}
		return ""
	}
	// settled is what the warehouse held after the last success: this server's schema, or a later one.
	var settled string
	for refused := false; pause.For(ctx, every) == nil; {
		if settled != "" && held() == settled {
			continue
		}
		err := prepare(ctx)
		if err == nil {
			settled = held()
		}
		if isRefusal(err) && !refused {
			slog.Error("the typed tables are behind the schema", "error", err)
		}
		refused = isRefusal(err)
	}
}

// inBackground goes on after ctx ends, until stop, since requests that are draining may need it.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(running)
	}()
	return func() {
		cancel()
		<-done
	}
}

func startReplicating(ctx context.Context, r *replicator.Replicator) (stop func()) {
	stopRunning := inBackground(ctx, r.Run)
	return func() {
		stopRunning()
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastShipment)
		defer cancel()
		if err := r.Drain(last); err != nil {
			slog.Warn("commits may be left in the outbox, for the next replicator to ship", "error", err)
		}
	}
}

func serveHTTP(ctx context.Context, e *endpoint, f *front.Front) error {
	lasting := context.WithoutCancel(ctx)
	requests, cutRequests := context.WithCancel(lasting)
	defer cutRequests()
	server := httpapi.NewServer(httpapi.New(f, e.api))
	server.BaseContext = func(net.Listener) context.Context { return requests }
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(e) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("stopping")
	time.Sleep(e.stopDelay)
	defer time.AfterFunc(finishRequests, cutRequests).Stop()
	patience, cancel := context.WithTimeout(lasting, finishRequests+answerCutOnes)
	defer cancel()
	if server.Shutdown(patience) != nil {
		_ = server.Close() // only clients that have stalled are left
	}
	return nil
}
