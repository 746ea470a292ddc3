package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/daifuku-ledger/daifuku/ledger"
)

type eraseCommand struct {
	Key         keyArg `arg:"" help:"Such as Customer/c1."`
	Subtree     bool   `help:"Also erase every record beneath it."`
	Personal    bool   `help:"Remove only the fields that the schema marks as personal. Records stay live, and keep every other value."`
	Yes         bool   `help:"Do not ask. An erasure cannot be undone."`
	originFlags `embed:""`
}

const beyondReach = "keys, actors, reasons and correlation ids; copies in other records; backups, retired stores, exports and " +
	"what the feed's readers have; offline clients, until they sync; database logs and freed disk space, until they are reused"

func (*eraseCommand) Help() string { return "It cannot reach " + beyondReach + "." }

func (c *eraseCommand) Run(ctx context.Context, g *globals) error {
	db, err := g.connect(briefly)
	if err = cmp.Or(err, ledger.Key(c.Key).Validate()); err != nil {
		return err
	}
	if err := c.confirm(ctx); err != nil {
		return err
	}
	erased, err := db.Erase(ctx, ledger.Key(c.Key), ledger.EraseOptions{Subtree: c.Subtree, Personal: c.Personal, Origin: c.origin()})
	if errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrOutcomeUnknown) {
		return fmt.Errorf("%w; the erasure may be unfinished, and running it again carries on", err)
	} else if err != nil {
		return err
	}
	fmt.Printf("erased %s, as commit %d of %s\nbeyond its reach: %s\n", c.partOf(counted(erased.Keys, "key")), erased.Commit, erased.Group, beyondReach)
	if !erased.Done {
		return errors.New("the front is done, but the warehouse has not confirmed; a replicator finishes it, and daifuku.erasures then shows it as done")
	}
	return nil
}

func (c *eraseCommand) partOf(what string) string {
	if c.Personal {
		return "the personal fields of " + what
	}
	return what
}

func (c *eraseCommand) confirm(ctx context.Context) error {
	what := c.partOf("every revision of " + string(c.Key))
	if c.Subtree {
		what += " and of every record beneath it"
	}
	if c.Yes {
		return nil
	} else if !term.IsTerminal(int(os.Stdin.Fd())) {
		return fmt.Errorf("nothing was erased; add --yes to remove %s for good", what)
	}
	fmt.Fprintf(os.Stderr, "This removes %s for good. Type yes to go on: ", what)
	defer context.AfterFunc(ctx, func() { os.Exit(1) })() // a read of the terminal cannot be cancelled
	if answer, _ := bufio.NewReader(os.Stdin).ReadString('\n'); strings.TrimSpace(answer) != "yes" {
		return errors.New("nothing was erased")
	}
	return nil
}
