package httpapi

import (
	"context"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func (c *call) deleteTree() error { return c.changeTree(c.front.DeleteTree) }
func (c *call) undoTree() error   { return c.changeTree(c.front.UndoTree) }

func (c *call) changeTree(change func(context.Context, ledger.Key, ledger.Origin) (ledger.TreeChange, error)) error {
	var asked ledger.Transaction
	if err := c.readOrigin(&asked); err != nil {
		return err
	}
	c.liftDeadlines()
	// Once begun it is finished, whether or not its caller stays.
	done, err := change(context.WithoutCancel(c.r.Context()), c.key, asked.Origin)
	if err != nil {
		return err
	}
	return send(c, c.wait(&ledger.Result{Group: done.Group, Commit: done.Commit, Hash: done.Hash}), "changed", done)
}
