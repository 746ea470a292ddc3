//go:build linux

package chaos

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const importedRevisions = 10

// playImport loads an old history, while the import is killed and PostgreSQL crashes in turn. The servers of a shared store stay up throughout.
func (r *round) playImport() {
	ctx, holdings := r.tb.Context(), r.commits/importedRevisions
	var lines strings.Builder
	for _, i := range r.rng.Perm(r.commits) {
		fmt.Fprintf(&lines, `{"key":"Holding/%d","at":"%d-01-01T00:00:00Z","doc":{"balance":%d}}`+"\n", i%holdings, 2000+i/holdings, i/holdings)
	}
	args := []string{"import", "--history", writeFile(r.tb, "old.jsonl", lines.String()), "--store", r.store}
	resume := r.freeTheStore(ctx)
	for nth := range r.faults {
		r.interruptImport(ctx, args, nth)
	}
	output, ok, _ := r.command(0, args...)
	if resume(); !ok {
		r.findings.add(stuck, "the import does not carry on: %.400s", output)
		return
	}
	if got := r.db.Rows(`SELECT count(*), count(*) FILTER (WHERE balance = _rev AND extract(year FROM _valid_from AT TIME ZONE 'UTC') = 2000 + _rev) FROM report.holding_history`); got != fmt.Sprintf("%d|%[1]d", r.commits) {
		r.findings.add(lost, "of %d rows, the warehouse has so many, and so many in their places: %s", r.commits, got)
	}
	for n := range min(holdings, 20) {
		op := ledger.Op{Op: ledger.Increment, Key: numbered("Holding", n), Field: "balance", By: "1"}
		if result, _ := r.insist(ctx, ledger.Transaction{IdempotencyKey: "after", Ops: []ledger.Op{op}}, r.rng); result.Commit != importedRevisions+1 {
			r.findings.add(wrongAnswer, "the first write to %s after the import is commit %d", op.Key, result.Commit)
		}
	}
	r.settle(ctx)
	r.work[commits] += r.commits
	r.judgeLedger()
}

// freeTheStore keeps the one server of an embedded store down until resume is called.
func (r *round) freeTheStore(ctx context.Context) (resume func()) {
	if r.layout == onEmulator {
		return func() {}
	}
	n := r.servers[0]
	process := n.running(ctx)
	n.gate.Lock()
	process.Stop(os.Interrupt, time.Minute)
	return n.gate.Unlock
}

// interruptImport strikes soon after the import has added to the warehouse.
func (r *round) interruptImport(ctx context.Context, args []string, nth int) {
	loaded := func() int {
		n, _ := strconv.Atoi(r.db.Rows(`SELECT count(*) FROM daifuku.commits`))
		return n
	}
	before := loaded()
	process, err := child.Start(testenv.Command(r.program, slices.Concat(args, []string{"--warehouse", r.db.URL})...))
	testenv.Check(r.tb, err)
	defer process.Stop(os.Kill, 0)
	within(ctx, patience, func() bool { return isClosed(process.Exited) || loaded() > before })
	switch time.Sleep(time.Duration(r.rng.IntN(100)) * time.Millisecond); {
	case isClosed(process.Exited):
	case nth%2 == 0:
		r.struck["import killed"]++
	default:
		testenv.Check(r.tb, postgresCrashed.inflict(ctx, r.cluster, r.rng))
		r.struck[postgresCrashed.name]++
	}
}
