package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// signingFlags make a server sign checkpoints on a schedule.
type signingFlags struct {
	CheckpointKey   string        `placeholder:"FILE" help:"Sign checkpoints with this private key."`
	CheckpointDir   string        `placeholder:"DIR" help:"Write them to this directory."`
	CheckpointEvery time.Duration `default:"24h" help:"How often."`
}

// checkpointName sorts by time. The schedule goes by these names, so it outlasts a restart, and servers that share a directory share it too.
const checkpointName = "20060102T150405Z.checkpoint"

// signer returns what signs them until its context ends. w may be nil.
func (f *signingFlags) signer(w *warehouse.Warehouse) (func(context.Context), error) {
	switch {
	case f.CheckpointKey == "" && f.CheckpointDir == "":
		return func(context.Context) {}, nil
	case f.CheckpointKey == "" || f.CheckpointDir == "" || w == nil:
		return nil, usagef("to sign checkpoints, give all of --checkpoint-key, --checkpoint-dir and --warehouse")
	case f.CheckpointEvery < time.Second:
		return nil, usagef("--checkpoint-every must be at least 1s")
	}
	key, err := audit.ReadPrivateKey(f.CheckpointKey)
	if err == nil {
		err = os.MkdirAll(f.CheckpointDir, 0o750)
	}
	return func(ctx context.Context) {
		for ctx.Err() == nil {
			wait, err := f.untilDue()
			if err == nil && wait <= 0 {
				err = f.sign(ctx, key, w)
			}
			if err != nil && ctx.Err() == nil {
				slog.Error("no checkpoint was signed; trying again", "error", err)
				wait = min(f.CheckpointEvery, time.Minute)
			}
			_ = pause.For(ctx, wait)
		}
	}, err
}

// untilDue passes over a name from the future, which would stop the schedule.
func (f *signingFlags) untilDue() (wait time.Duration, _ error) {
	files, err := os.ReadDir(f.CheckpointDir)
	for _, file := range files {
		if made, err := time.Parse(checkpointName, file.Name()); err == nil && time.Until(made) < time.Minute {
			wait = time.Until(made.Add(f.CheckpointEvery))
		}
	}
	return wait, err
}

// sign gives a file its name only once it is whole.
func (f *signingFlags) sign(ctx context.Context, key ed25519.PrivateKey, w *warehouse.Warehouse) error {
	path := filepath.Join(f.CheckpointDir, time.Now().UTC().Format(checkpointName))
	file, err := os.CreateTemp(f.CheckpointDir, ".unfinished-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, commits, err := writeCheckpoint(ctx, file, key, w)
	if err = errors.Join(err, file.Chmod(0o640), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err == nil {
		slog.Info("signed a checkpoint", "file", path, "commits", commits)
	}
	return err
}
