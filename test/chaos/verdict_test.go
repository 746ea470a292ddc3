//go:build linux

package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// conclude judges a round whose clients have stopped.
func (r *round) conclude() {
	ctx := r.tb.Context()
	for _, b := range r.traffic.banks {
		// The front's last word joins the history.
		if !within(ctx, patience, func() bool { return r.traffic.read(ctx, b, request{verb: readBank}, r.servers[0].direct) }) {
			r.findings.add(stuck, "%s cannot be read", b.key)
			break
		}
	}
	r.awaitShipped(ctx)
	r.awaitQueue(ctx, 0)
	r.stopNodes()
	r.judgeBanks(ctx)
	r.judgeAtomicJobs()
	r.judgeLedger()
}

// judgeLedger checks what must hold whatever the load was.
func (r *round) judgeLedger() {
	r.db.Rows(releaseGarbled) // a replicator that was frozen may have quarantined one again
	r.judgeSideWrites(r.tb.Context())
	r.judgeHandles()
	r.judgeLogs()
	if took := r.verify(r.store); r.findings.counts.total() == 0 {
		r.restore(took)
	}
}

func (r *round) awaitShipped(ctx context.Context) {
	for {
		var status ledger.Status
		var err error
		before, done := r.position(ctx), false
		moved := within(ctx, patience, func() bool {
			status, err = r.servers[0].direct.Status(ctx)
			status.Quarantined = slices.DeleteFunc(status.Quarantined, func(q ledger.Quarantine) bool { return isGarbled(q.Group) })
			done = err == nil && status.Warehouse == "ok" && (status.Backlog == 0 || len(status.Quarantined) > 0)
			return done || r.position(ctx) > before
		})
		for _, q := range status.Quarantined {
			r.findings.add(quarantined, "%s at commit %d: %s", q.Group, q.Commit, q.Problem)
		}
		if !moved {
			r.findings.add(stuck, "nothing was shipped for %s: %+v, %v", patience, status, err)
		}
		if done || !moved {
			return
		}
		time.Sleep(500 * time.Millisecond) // reading a long outbox is work for the server
	}
}

func (r *round) judgeBanks(ctx context.Context) {
	r.db.Rows(`ANALYZE`)
	judged := 0
	for _, b := range r.traffic.banks {
		s, err := r.stored(ctx, b.key)
		testenv.Check(r.tb, err)
		r.work[appliedUnanswered] += judge(b.key, b.history, s, r.findings)
		r.work[operations] += len(b.history)
		for _, c := range s.commits {
			judged += len(slices.DeleteFunc(c.no[:], func(no int64) bool { return no == 0 }))
		}
	}
	if all := r.db.Rows(`SELECT count(*) FROM daifuku.commits WHERE group_key NOT LIKE 'Side/%'`); all != strconv.Itoa(judged) {
		r.findings.add(phantom, "the warehouse holds %s commits, and %d of them are in banks that were opened", all, judged)
	}
	// Only what a client was told counts as work.
	r.work[writesAcross] = int(r.traffic.ackedAcross.Load())
	if r.work[commits] = int(r.traffic.acked.Load()); r.layout == onEmulator {
		r.work[emulatorCommits] = r.work[commits]
	}
}

func (r *round) judgeLogs() {
	u, err := url.Parse(r.db.URL)
	testenv.Check(r.tb, err)
	password, _ := u.User.Password()
	unwanted := regexp.MustCompile(`(?m)^.*(` + canary + `|"balance"|` + password + `|panic|fatal error).*`)
	for _, n := range r.nodes() {
		for _, line := range unwanted.FindAll(n.output(), -1) {
			r.findings.add(badLog, "%s: %.300s", n.name, line)
		}
	}
}

// verify runs the command, which must count the commits that SQL does.
func (r *round) verify(store string) (took time.Duration) {
	output, ok, took := r.command(0, "verify", "--json", "--store", store)
	var result ledger.Verification
	if err := json.Unmarshal(output, &result); !ok || err != nil ||
		strconv.FormatInt(result.Commits, 10) != r.db.Rows(`SELECT count(*) FROM daifuku.commits`) {
		r.findings.add(verifyFailed, "%.400s", output)
	}
	return took
}

// restore rebuilds the front in a directory, whole or without its old history, and kills the first try midway.
func (r *round) restore(killAfter time.Duration) {
	dir := r.tb.TempDir()
	args := []string{"restore", "--store", dir}
	if r.layout != onSmallDisk {
		args, killAfter = append(args, "--keep-history", "20s"), killAfter/4
	}
	r.command(killAfter, args...)
	if output, ok, _ := r.command(0, args...); !ok {
		r.findings.add(verifyFailed, "restore: %.400s", output)
	}
	r.verify(dir)
	r.work[restoredCommits] = r.work[commits]
}

// command runs daifuku on the round's warehouse, and logs what a long run cost.
func (r *round) command(killAfter time.Duration, args ...string) (output []byte, ok bool, took time.Duration) {
	var out bytes.Buffer
	cmd := testenv.Command(r.program, append(args, "--warehouse", r.db.URL)...)
	cmd.Stdout, cmd.Stderr = &out, &out
	began, peak := time.Now(), 0
	process, err := child.Start(cmd)
	testenv.Check(r.tb, err)
	for ; !isClosed(process.Exited); time.Sleep(10 * time.Millisecond) {
		// Not from its exit status, where Linux counts the parent's memory too.
		peak = max(peak, memoryMB(process, "VmHWM"))
		if killAfter > 0 && time.Since(began) > killAfter {
			process.Stop(os.Kill, 0)
		}
	}
	if took = time.Since(began); took > 10*time.Second {
		r.tb.Logf("%s: %s after %s, with at most %d MB", args[0], cmd.ProcessState, took.Round(time.Second), peak)
	}
	return out.Bytes(), cmd.ProcessState.Success(), took
}
