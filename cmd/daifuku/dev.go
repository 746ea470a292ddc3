package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type devCommand struct {
	Dir         string `default:".daifuku" help:"Where the store and the cluster are kept."`
	serverFlags `embed:""`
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
	envFile := filepath.Join(c.Dir, "env")
	return (&serveCommand{serverFlags: serverFlags{replicatorFlags: c.replicatorFlags}}).serve(ctx, e, f, w, func() error {
		fmt.Printf("Daifuku is ready. Ctrl-C stops it; the data stays in %s.\n\n  Console and API  %s\n  SQL              psql '%s'\n  For your shell   . %s\n\n",
			c.Dir, e.url, address, envFile)
		return os.WriteFile(envFile, fmt.Appendf(nil, "export DAIFUKU_URL='%s'\nexport DAIFUKU_WAREHOUSE='%s'\n", e.url, address), 0o600)
	})
}

func devStore(dir string) string { return filepath.Join(dir, "store") }

// startDevCluster returns the warehouse's address. Open the store first.
func startDevCluster(ctx context.Context, dir string) (address string, stop func(), _ error) {
	cluster, err := localpg.Start(ctx, filepath.Join(dir, "postgres"))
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
	return address, cluster.Stop, nil
}
