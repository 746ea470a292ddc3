package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/replicator"
)

type replicateCommand struct {
	schemaFlag `embed:""`
	keepFlags  `embed:""`
	Once       bool   `help:"Ship what has been committed so far, finish queued work and any backfill, and exit."`
	NoMigrate  bool   `help:"Do not migrate the warehouse."`
	Memcached  string `placeholder:"HOST:PORT" help:"The servers' shared cache, so that an erasure whose server died is finished there too."`
	Monitor    string `placeholder:"HOST:PORT" help:"Serve /metrics, /health and /ready here, to anyone. As a Cloud Run service, the default is :$$PORT."`
}

func (c *replicateCommand) Run(ctx context.Context, g *globals) error {
	s, err := c.load()
	if err != nil {
		return err
	}
	if os.Getenv("K_SERVICE") != "" && !c.Once {
		c.Monitor = cmp.Or(c.Monitor, givenPort()) // Cloud Run stops a service that does not listen
	}
	if err := g.tryOnWarehouse(ctx, s); err != nil {
		return err
	}
	return g.withReplicator(ctx, front.Options{Schema: s, Memcached: c.Memcached}, c.onto(replicator.Options{Schema: s, NoMigrate: c.NoMigrate}), func(f *front.Front, r *replicator.Replicator) error {
		if c.Monitor != "" {
			listener, err := net.Listen("tcp", c.Monitor)
			if err != nil {
				return fmt.Errorf("--monitor: %w", err)
			}
			server := httpapi.NewServer(httpapi.New(f, httpapi.Options{Warehouse: r, MonitorOnly: true}))
			defer server.Close()
			go func() { _ = server.Serve(listener) }() // replication matters more than its metrics
			slog.Info("serving", "url", "http://"+listener.Addr().String())
		}
		if err := r.Prepare(ctx); isRefusal(err) {
			return err
		}
		if c.Once {
			drained := r.Drain(ctx)
			if drained != nil && !errors.Is(drained, replicator.ErrQuarantined) {
				return drained
			}
			return errors.Join(drained, r.Finish(ctx), r.Backfill(ctx))
		}
		slog.Info("replicating")
		r.Run(ctx)
		return nil
	})
}
