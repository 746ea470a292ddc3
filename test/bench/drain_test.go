//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// draining ships a backlog in which every revision is a new key, and so writes a typed row.
func draining(tb testing.TB, s scale) []outcome {
	b, rows := backlog{storeOf(tb, s.records/4), s.records / 4}, tb.TempDir()
	within(tb, func(tb testing.TB) bool {
		db, _ := b.drainInto(tb, accountSchema)
		copyShares(tb, db, rows, `\copy (SELECT * FROM %[1]s WHERE abs(hashtext(%[2]s)) %% %[3]d = %[4]d) TO %[1]s.%[4]d`)
		return true
	})
	copying := &side{name: "COPY of the same rows, on three connections", trial: func(tb testing.TB) sample {
		_, db := join(tb, openFront(tb, tb.TempDir(), accountSchema), accountSchema)
		got := inBulk(tb, b.revisions, func() { copyShares(tb, db, rows, `\copy %[1]s FROM %[1]s.%[4]d`) })
		b.check(db, accountSchema)
		return got
	}}
	ours, stored := b.drain(" into typed tables", accountSchema), b.drain(" with stored history", accountSchema+storedHistory)
	alternate(tb, (s.rounds+1)/2, copying, ours, stored)
	return []outcome{
		{"Draining into typed tables, a new key in each revision: against COPY", ours, copying, target{rateAtLeast: 0.6}},
		{"Draining with stored history: against without", stored, ours, target{}},
	}
}

// backlog is a closed store of which nothing has been shipped. Each revision is a commit of its own.
type backlog struct {
	dir       string
	revisions int
}

func (b backlog) drain(name, schemaSource string) *side {
	return &side{name: "Daifuku, draining" + name, trial: func(tb testing.TB) sample {
		_, got := b.drainInto(tb, schemaSource)
		return got
	}}
}

// drainInto ends when the outbox is empty.
func (b backlog) drainInto(tb testing.TB, schemaSource string) (*testenv.Database, sample) {
	dir := tb.TempDir()
	testenv.Check(tb, os.CopyFS(dir, os.DirFS(b.dir)))
	r, db := join(tb, openFront(tb, dir, schemaSource), schemaSource)
	got := inBulk(tb, b.revisions, func() { testenv.Check(tb, r.Drain(tb.Context())) })
	if status, err := r.Status(tb.Context()); err != nil || status.Backlog > 0 {
		tb.Errorf("after draining: %+v, %v", status, err)
	}
	b.check(db, schemaSource)
	return db, got
}

func (b backlog) check(db *testenv.Database, schemaSource string) {
	if db.Want(fmt.Sprint(b.revisions), `SELECT count(*) FROM daifuku.change_log`); schemaSource != "" {
		db.Want(fmt.Sprint(b.revisions), `SELECT count(balance) FROM report.account`)
	}
}

// copyShares runs a command for each table that a drain fills, on as many connections as the replicator has, each with a share of the groups.
// Its format is given the table, the column of the group, the number of shares and the share.
func copyShares(tb testing.TB, db *testenv.Database, dir, format string) {
	const connections = 3
	var shares errgroup.Group
	for share := range connections {
		var commands []string
		for _, t := range [][2]string{{"daifuku.cursors", "group_key"}, {"daifuku.commit_log", "group_key"}, {"daifuku.change_log", "group_key"}, {"report.account", "_key"}} {
			commands = append(commands, fmt.Sprintf(format, t[0], t[1], connections, share))
		}
		shares.Go(func() error { return psql(db, dir, commands...) })
	}
	testenv.Check(tb, shares.Wait())
}

// psql runs commands in one transaction, with its files in dir.
func psql(db *testenv.Database, dir string, commands ...string) error {
	bin, err := localpg.BinDir()
	if err != nil {
		return err
	}
	cmd := exec.Command(filepath.Join(bin, "psql"), "-X", "--single-transaction", "--set", "ON_ERROR_STOP=1", db.URL)
	for _, command := range commands {
		cmd.Dir, cmd.Args = dir, append(cmd.Args, "-c", command)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("psql: %s: %w", output, err)
	}
	return nil
}
