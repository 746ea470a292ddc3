package main

import (
	"context"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type treeChanger func(*client.Client, context.Context, ledger.Key, ledger.Origin) (ledger.TreeChange, error)

// changeTree is delete or undo with --subtree.
func (f *writeFlags) changeTree(ctx context.Context, g *globals, key keyArg, namesRevision bool, change treeChanger) error {
	if namesRevision || f.IdempotencyKey != "" {
		return usagef("--subtree takes no revision, and no --idempotency-key, since it is safe to repeat")
	}
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	done, err := change(db, ctx, ledger.Key(key), f.origin())
	if err == nil && f.Wait {
		// A transaction that only checks waits for its group's last commit.
		_, err = f.commit(ctx, db, ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Check, Key: ledger.Key(key).Child(rules.NoKind, "-"), Absent: true}}})
	}
	if err != nil {
		return err
	}
	return printJSON(done)
}
