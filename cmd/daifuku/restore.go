package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/replicator"
)

type restoreCommand struct {
	From       string `placeholder:"STORE" help:"The front that the ledger is moving from. It is drained, and retired."`
	SetAside   string `placeholder:"FILE" help:"Where a group has forked, keep the warehouse's branch, and append the front's to this file."`
	Force      bool   `help:"Retire the warehouse's present front even if it is alive."`
	Rehearse   bool   `help:"Build and verify a front in an empty store, and change nothing in the warehouse."`
	AcceptLoss bool   `help:"Go on though trimmed commits are lost. The front's records are kept, by new commits. It needs --set-aside."`
	keepFlags  `embed:""`
}

func (*restoreCommand) Help() string {
	return "Stop the servers first. --store is the front to fill: empty, older or damaged. If it stops, run it again. " +
		"The warehouse then refuses any other front, so try it first with --rehearse."
}

func (c *restoreCommand) Run(ctx context.Context, g *globals) (err error) {
	var bar stageBar
	options := replicator.RestoreOptions{
		SetAside: c.SetAside, Force: c.Force, Rehearse: c.Rehearse, AcceptLoss: c.AcceptLoss,
		KeepHistory: time.Duration(c.KeepHistory), KeepKeys: time.Duration(c.KeepKeys), Progress: bar.show,
	}
	if c.Rehearse && (c.From != "" || c.SetAside != "" || c.Force) {
		return usagef("--rehearse changes nothing but an empty store, so it goes with none of --from, --set-aside and --force")
	} else if c.AcceptLoss && c.SetAside == "" {
		return usagef("--accept-loss needs --set-aside FILE, for the commits that can no longer be shipped")
	}
	if c.From != "" {
		if filepath.Clean(c.From) == filepath.Clean(g.Store) {
			return usagef("--from and --store are the same; to restore a front in place, leave out --from")
		}
		if options.From, err = front.Open(ctx, c.From, front.Options{MustExist: true, LeaveAsIs: true}); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		defer func() { err = errors.Join(err, options.From.Close()) }()
	}
	// A restore that is refused must not have stopped anyone. One that goes ahead upgrades the front itself.
	return g.withReplicator(ctx, front.Options{LeaveAsIs: true}, replicator.Options{}, func(_ *front.Front, r *replicator.Replicator) error {
		done, err := r.Restore(ctx, options)
		switch bar.clear(); {
		case errors.Is(err, replicator.ErrForked):
			return fmt.Errorf("%w; daifuku unshipped prints them, and --set-aside FILE moves them to a file and keeps the warehouse's branch", err)
		case errors.Is(err, replicator.ErrLost):
			return fmt.Errorf("%w. Bring back a later backup of the warehouse, or else give --accept-loss --set-aside FILE", err)
		case errors.Is(err, replicator.ErrFrontAlive):
			return fmt.Errorf("%w; nothing was changed. Use --rehearse to try a restore, --from to move the ledger, or else stop that front or give --force", err)
		case err != nil && done.Epoch > 0:
			return fmt.Errorf("%w; the restore is unfinished, and running it again carries on", err)
		case err != nil:
			return err
		case c.Rehearse:
			fmt.Printf("restored %s and verified %d; the warehouse is unchanged, and this front can only be read\n", counted(done.Restored, "commit"), done.Verified)
			return nil
		}
		fmt.Printf("restored %s; the front is open, at epoch %d\n", counted(done.Restored, "commit"), done.Epoch)
		if done.Trimmed > 0 {
			fmt.Printf("left %s to the warehouse\n", counted(done.Trimmed, "older commit"))
		}
		if done.CarriedOver > 0 {
			fmt.Printf("gave up %s, and kept the records of %s\n", counted(done.Lost, "lost commit"), counted(done.CarriedOver, "group"))
		}
		if done.Shipped > 0 {
			fmt.Printf("shipped %s that the warehouse lacked\n", counted(done.Shipped, "commit"))
		}
		if done.Rebuilt > 0 {
			fmt.Printf("rebuilt %s\n", counted(done.Rebuilt, "forked or damaged group"))
		}
		if done.BrokenIndexes > 0 {
			fmt.Printf("records break %s, and all were kept; daifuku status lists them\n", counted(done.BrokenIndexes, "unique line"))
		}
		if done.SetAside > 0 {
			fmt.Printf("set aside %s in %s, outside the ledger\n", counted(done.SetAside, "commit"), c.SetAside)
		}
		return nil
	})
}

type unshippedCommand struct{}

func (unshippedCommand) Run(ctx context.Context, g *globals) error {
	return g.withReplicator(ctx, front.Options{MustExist: true, LeaveAsIs: true}, replicator.Options{}, func(_ *front.Front, r *replicator.Replicator) error {
		out := bufio.NewWriter(os.Stdout)
		_, err := r.Unshipped(ctx, out)
		return errors.Join(err, out.Flush())
	})
}
