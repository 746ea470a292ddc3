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
	f, err := openStore(ctx, filepath.Join(c.Dir, "store"), options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	e, err := c.listen(ctx, g.Listen)
	if err != nil {
		return err
	}
	defer e.Close()
	cluster, err := localpg.Start(ctx, filepath.Join(c.Dir, "postgres"))
	if err != nil {
		return err
	}
	defer cluster.Stop()
	address, err := cluster.Database(ctx, "daifuku", "")
	if err != nil {
		return err
	}
	// Nobody has the superuser's address, so daifuku roles must work without it.
	if err := cluster.Exec(ctx, "ALTER ROLE daifuku CREATEROLE"); err != nil {
		return err
	}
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
