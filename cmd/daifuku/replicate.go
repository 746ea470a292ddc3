package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/schema"
)

// replicatorFlags are shared by the commands that replicate as they run.
type replicatorFlags struct {
	keepFlags        `embed:""`
	AllowWebhookHost []string `placeholder:"HOST[:PORT]" help:"Let webhooks be sent to this host. May be repeated."`
}

func (f replicatorFlags) options(s *schema.Schema, noMigrate bool) (replicator.Options, error) {
	for _, host := range f.AllowWebhookHost {
		if u, err := url.Parse("//" + host); err != nil || u.Host != host || host == "" || strings.Contains(host, "*") {
			return replicator.Options{}, usagef("--allow-webhook-host takes a host such as hooks.example or 127.0.0.1:9000, not %q", host)
		}
	}
	return replicator.Options{
		Schema: s, NoMigrate: noMigrate, KeepHistory: time.Duration(f.KeepHistory), KeepKeys: time.Duration(f.KeepKeys), WebhookHosts: strings.Join(f.AllowWebhookHost, ","),
	}, nil
}

type replicateCommand struct {
	schemaFlag      `embed:""`
	replicatorFlags `embed:""`
	Once            bool   `help:"Ship what has been committed so far, finish queued work and any backfill, and exit."`
	NoMigrate       bool   `help:"Do not migrate the warehouse."`
	Memcached       string `placeholder:"HOST:PORT" help:"The servers' shared cache, so that an erasure whose server died is finished there too."`
	Monitor         string `placeholder:"HOST:PORT" help:"Serve /metrics, /health and /ready here, to anyone. As a Cloud Run service, the default is :$$PORT."`
}

func (c *replicateCommand) Run(ctx context.Context, g *globals) error {
	s, err := c.load()
	if err != nil {
		return err
	}
	options, err := c.options(s, c.NoMigrate)
	if err != nil {
		return err
	}
	if os.Getenv("K_SERVICE") != "" && !c.Once {
		c.Monitor = cmp.Or(c.Monitor, givenPort()) // Cloud Run stops a service that does not listen
	}
	if err := g.tryOnWarehouse(ctx, s); err != nil {
		return err
	}
	return g.withReplicator(ctx, front.Options{Schema: s, Memcached: c.Memcached}, options, func(f *front.Front, r *replicator.Replicator) error {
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
