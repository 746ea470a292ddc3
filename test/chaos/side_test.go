//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// Some faults make writes of their own, to groups of this kind, beside the round's load.
const sideSchema = `
Side
  note: string
  points: int[]
  unique(note)
  stored history
  Locked
`

const wholeSchema = bankSchema + workSchema + invoiceSchema + sideSchema + memberSchema

func sideGroup(rng *rand.Rand) ledger.Key { return ledger.Key(fmt.Sprintf("Side/%016x", rng.Uint64())) }

// writeAside repeats a write until a server acknowledges it. The judge later looks for it in the warehouse.
func (c *cluster) writeAside(ctx context.Context, rng *rand.Rand, op ledger.Op) (ledger.Result, error) {
	return c.writeThrough(ctx, func() *node { return c.servers[rng.IntN(len(c.servers))] }, op)
}

func (c *cluster) writeThrough(ctx context.Context, server func() *node, op ledger.Op) (result ledger.Result, _ error) {
	tx := ledger.Transaction{IdempotencyKey: ledger.NewID().String(), Ops: []ledger.Op{op}}
	if !within(ctx, patience, func() bool {
		attempt, cancel := context.WithTimeout(ctx, clientPatience)
		defer cancel()
		var err error
		result, err = server().direct.Commit(attempt, tx)
		return err == nil
	}) {
		return result, errMissed
	}
	c.noteSideWrite(result)
	return result, nil
}

func (c *cluster) noteSideWrite(result ledger.Result) {
	c.sideMu.Lock()
	defer c.sideMu.Unlock()
	c.sideWrites = append(c.sideWrites, result)
}

func add(key ledger.Key, doc string) ledger.Op {
	return ledger.Op{Op: ledger.Add, Key: key, Doc: []byte(doc)}
}

// holds reports whether a query gives true. It gives false while PostgreSQL is down.
func (c *cluster) holds(ctx context.Context, query string, args ...any) (yes bool) {
	_ = c.db.QueryRowContext(ctx, query, args...).Scan(&yes)
	return yes
}

// exec repeats statements until PostgreSQL is there to take them.
func (c *cluster) exec(ctx context.Context, statements string) (err error) {
	within(context.WithoutCancel(ctx), patience, func() bool {
		_, err = c.db.ExecContext(context.WithoutCancel(ctx), statements)
		return err == nil
	})
	return err
}

// wantFlow writes to a new group, which must reach SQL although some fault holds others back.
func (c *cluster) wantFlow(ctx context.Context, rng *rand.Rand, despite string) error {
	probe, err := c.writeAside(ctx, rng, add(sideGroup(rng), `{}`))
	if err == nil && !within(ctx, patience, func() bool { return c.holds(ctx, `SELECT true FROM report.side WHERE _key = $1`, probe.Group) }) && ctx.Err() == nil {
		c.findings.add(heldUp, "%s did not reach SQL beside %s", probe.Group, despite)
	}
	return err
}

// wantWarning waits for a server's status to warn of something, unless over says that another fault has ended this one.
func (c *cluster) wantWarning(ctx context.Context, n *node, kind ledger.WarningKind, cause string, over func() bool) error {
	var status ledger.Status
	var err error
	warned := false
	ended := within(ctx, patience, func() bool {
		time.Sleep(250 * time.Millisecond) // reading a long outbox is work for the server
		attempt, cancel := context.WithTimeout(ctx, clientPatience)
		defer cancel()
		status, err = n.direct.Status(attempt)
		warned = slices.ContainsFunc(status.Warnings, func(w ledger.Warning) bool { return w.Kind == kind && strings.Contains(w.Problem, cause) })
		return warned || over()
	})
	if !ended && ctx.Err() == nil {
		c.findings.add(silent, "%s never warned of %s (%s): %+v, %v", n.name, kind, cause, status, err)
	} else if !warned {
		return errors.Join(errMissed, err)
	}
	return nil
}

// judgeSideWrites comes when all is shipped.
func (c *cluster) judgeSideWrites(ctx context.Context) {
	for _, w := range c.sideWrites {
		if !c.holds(ctx, `SELECT true FROM daifuku.commits WHERE group_key = $1 AND commit_no = $2 AND hash = $3`, w.Group, w.Commit, w.Hash[:]) {
			c.findings.add(lost, "commit %d of %s was acknowledged, and the warehouse does not hold it", w.Commit, w.Group)
		}
	}
}
