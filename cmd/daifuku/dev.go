package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type devCommand struct {
	Dir         string `default:".daifuku" help:"Where the store and the cluster are kept."`
	serverFlags `embed:""`
}

func (*devCommand) Help() string {
	return "It takes up the schema file whenever that changes, and starts its PostgreSQL again if that dies."
}

func (c *devCommand) Run(ctx context.Context, g *globals) (err error) {
	options, err := c.frontOptions()
	if err != nil {
		return err
	}
	// The store comes first: its lock also keeps a second dev away from the cluster.
	f, err := openStore(ctx, devStore(c.Dir), options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	e, err := c.listen(ctx, g.Listen)
	if err != nil {
		return err
	}
	defer e.Close()
	address, stop, err := startDevCluster(ctx, c.Dir)
	if err != nil {
		return err
	}
	defer stop()
	w, err := warehouse.Open(address)
	if err != nil {
		return err
	}
	defer w.Close()
	c.tune()

	// A server's own schema is fixed, so each version of the file gets a new server on the same socket.
	watch, ready := &schemaWatch{path: c.Schema, taken: options.Schema, warehouse: w}, func() error { return c.announce(e.url, address) }
	for {
		if changed, err := c.serveUntilChange(ctx, e, f, watch, ready); !changed {
			return err
		}
		if err := f.Close(); err != nil {
			return err
		}
		options.Schema, ready = watch.next, func() error {
			_, err := fmt.Printf("The new schema in %s is in force.\n", c.Schema)
			return err
		}
		var next *front.Front
		if next, err = openStore(ctx, devStore(c.Dir), options); err != nil {
			return err
		}
		f = next
	}
}

func (c *devCommand) serveUntilChange(ctx context.Context, e *endpoint, f *front.Front, watch *schemaWatch, ready func() error) (changed bool, _ error) {
	round, end := context.WithCancel(ctx)
	defer end()
	var watching sync.WaitGroup
	server := &serveCommand{serverFlags: serverFlags{replicatorFlags: c.replicatorFlags}}
	err := server.serve(round, e.lend(round), f, watch.warehouse, func() error {
		watching.Go(func() {
			changed = watch.awaitChange(round, f)
			end()
		})
		return ready()
	})
	end()
	watching.Wait()
	return changed && err == nil && ctx.Err() == nil, err
}

func (c *devCommand) announce(url, warehouse string) error {
	envFile := filepath.Join(c.Dir, "env")
	fmt.Printf("Daifuku is ready. Ctrl-C stops it; the data stays in %s.\n\n  Console and API  %s\n  SQL              psql '%s'\n  For your shell   . %s\n\n",
		c.Dir, url, warehouse, envFile)
	return os.WriteFile(envFile, fmt.Appendf(nil, "export DAIFUKU_URL='%s'\nexport DAIFUKU_WAREHOUSE='%s'\n", url, warehouse), 0o600)
}

func devStore(dir string) string { return filepath.Join(dir, "store") }

// startDevCluster returns the warehouse's address, and keeps it up until stop. Open the store first.
func startDevCluster(ctx context.Context, dir string) (address string, stop func(), _ error) {
	dir = filepath.Join(dir, "postgres")
	cluster, err := localpg.Start(ctx, dir)
	if err != nil {
		return "", nil, err
	}
	// Nobody has the superuser's address, so daifuku roles must work without it.
	if address, err = cluster.Database(ctx, "daifuku", ""); err == nil {
		err = cluster.Exec(ctx, "ALTER ROLE daifuku CREATEROLE")
	}
	if err != nil {
		cluster.Stop()
		return "", nil, err
	}
	return address, inBackground(ctx, func(ctx context.Context) { keepCluster(ctx, cluster, dir) }), nil
}

// keepCluster starts the cluster again whenever it ends, and stops it when ctx does.
func keepCluster(ctx context.Context, cluster *localpg.Cluster, dir string) {
	defer func() { cluster.Stop() }()
	for address := cluster.URL("daifuku"); pause.For(ctx, time.Second) == nil; {
		if cluster.Running() {
			continue
		}
		slog.Warn("PostgreSQL has ended, and is being started again")
		next, err := localpg.Start(ctx, dir)
		if err != nil {
			slog.Error("PostgreSQL does not start, and will be tried again", "error", err)
		} else if cluster = next; cluster.URL("daifuku") != address {
			slog.Error("another program has taken PostgreSQL's port; start daifuku dev again")
		}
	}
}
