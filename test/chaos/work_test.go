//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const workSchema = `
Wallet
  balance: int!
Product
  price: decimal!
  sold: int!
Show
  Hold
    paid: bool!
`

// workRound is a round with another load than the banks'. Most go through the warehouse's queue.
type workRound struct {
	name string
	play func(*round)
	plan plan
}

// leasesEnded hands work out again while its first worker is still at it, as a very slow one would cause.
var leasesEnded = fault{"leases ended", func(ctx context.Context, c *cluster, rng *rand.Rand) error {
	missed := errMissed
	for until := time.Now().Add(time.Second + spell(rng)); time.Now().Before(until) && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		var ended int
		_ = c.db.QueryRowContext(ctx, `WITH ended AS (UPDATE daifuku.queue SET run_at = now(), attempts = 0 WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM daifuku.queue WHERE kind IN ('followup', 'timer', 'request') AND run_at > now() FOR UPDATE SKIP LOCKED)) RETURNING 1)
			SELECT count(*) FROM ended`).Scan(&ended) // PostgreSQL may be down
		if ended > 0 {
			missed = nil
		}
	}
	return missed
}}

func fullDeck(l layout) []fault { return slices.Concat(decks[l], []fault{leasesEnded, leasesEnded}) }

var (
	shortDeck = []fault{leasesEnded, killed("server", servers), postgresCrashed, broken(warehouse, testenv.RepliesLost)}
	shortWork = []workRound{
		{"transfers", (*round).playTransfers, plan{onEmulator, 150, 8, shortDeck}},
		{"price change", (*round).playPriceChange, plan{onDisk, 5000, 4, shortDeck}},
		{"holds", (*round).playHolds, plan{onEmulator, 150, 5, append(shortDeck, warehouseRolledBack)}},
		{"invoices", (*round).playInvoices, plan{onEmulator, 200, 4, append(shortDeck, broken(store, testenv.RepliesLost))}},
		{"old history", (*round).playImport, plan{onDisk, 30_000, 3, nil}},
	}
	longWork = slices.Concat(
		[]workRound{
			{"transfers", (*round).playTransfers, plan{onSmallDisk, 10_000, 56, fullDeck(onSmallDisk)}},
			{"price change", (*round).playPriceChange, plan{onDisk, 100_000, 24, fullDeck(onDisk)}},
		},
		slices.Repeat([]workRound{{"transfers", (*round).playTransfers, plan{onEmulator, 1000, 19, fullDeck(onEmulator)}}}, 10),
		[]workRound{{"holds", (*round).playHolds, plan{onSmallDisk, 10_000, 56, fullDeck(onSmallDisk)}}},
		slices.Repeat([]workRound{{"holds", (*round).playHolds, plan{onEmulator, 1000, 28, fullDeck(onEmulator)}}}, 3),
		[]workRound{
			{"invoices", (*round).playInvoices, plan{onSmallDisk, 10_000, 28, decks[onSmallDisk]}},
			{"invoices", (*round).playInvoices, plan{onEmulator, 1000, 28, decks[onEmulator]}},
			{"old history", (*round).playImport, plan{onDisk, 200_000, 20, nil}},
			{"old history", (*round).playImport, plan{onEmulator, 14_000, 3, nil}},
		})
)

func TestQueuedWorkAppliesOnce(t *testing.T) {
	rounds, program := shortWork, build(t)
	if *long {
		rounds = longWork
	}
	for i, w := range rounds {
		t.Run(fmt.Sprintf("%d %s, %s", i+1, w.name, w.plan.layout), func(t *testing.T) {
			r := newRound(t, program, w.plan, *seed<<16+uint64(i))
			w.play(r)
			t.Logf("%d faults; %s", r.struck.total(), r.work)
			if r.findings.counts.total() > 0 {
				t.Errorf("with -seed %d:\n%s", *seed, r.findings)
				r.showLogs()
			}
			for name, n := range r.work {
				if n == 0 || r.struck.total() == 0 {
					t.Errorf("the round did too little to prove anything: %d %s, %d faults", n, name, r.struck.total())
				}
			}
		})
	}
}

// insist repeats a transaction, which has a key, on any server until it is answered. It reports whether it was committed.
func (r *round) insist(ctx context.Context, tx ledger.Transaction, rng *rand.Rand) (_ ledger.Result, committed bool) {
	for {
		result, err := r.traffic.servers[rng.IntN(len(r.traffic.servers))].Commit(ctx, tx)
		switch {
		case err == nil:
			r.traffic.acked.Add(1)
			return result, true
		case errors.Is(err, ledger.ErrGuardFailed), pause.For(ctx, 50*time.Millisecond) != nil:
			return result, false
		case !errors.Is(err, ledger.ErrUnavailable) && !errors.Is(err, ledger.ErrOutcomeUnknown):
			r.findings.add(wrongAnswer, "write %s: %v", tx.IdempotencyKey, err)
			return result, false
		}
	}
}

// populate adds the records Kind/0, Kind/1 and so on, and waits until they are in their typed table.
func (r *round) populate(ctx context.Context, kind string, n int, doc string) {
	var writers errgroup.Group
	writers.SetLimit(r.clients())
	for i := range n {
		rng := split(r.rng)
		writers.Go(func() error {
			r.insist(ctx, ledger.Transaction{IdempotencyKey: "add", Ops: []ledger.Op{{Op: ledger.Add, Key: numbered(kind, i), Doc: []byte(doc)}}}, rng)
			return nil
		})
	}
	testenv.Check(r.tb, writers.Wait())
	r.awaitShipped(ctx)
	r.traffic.acked.Store(0)
}

func numbered(kind string, i int) ledger.Key { return ledger.NewKey(kind, strconv.Itoa(i)) }

// keepBusy has each client take a step at each tick. stop lets each finish its step.
func (r *round) keepBusy(ctx context.Context, tick time.Duration, step func(id string, rng *rand.Rand)) (stop func()) {
	running, halt := context.WithCancel(ctx)
	var clients sync.WaitGroup
	for range r.clients() {
		rng := split(r.rng)
		clients.Go(func() {
			for pause.For(running, tick) == nil {
				step(strconv.FormatInt(r.traffic.ids.Add(1), 10), rng)
			}
		})
	}
	return func() { halt(); clients.Wait() }
}

// faultsUntilDone returns once the faults are over and the load has made its commits. It cancels a load that is stuck.
func (r *round) faultsUntilDone(ctx context.Context, cancel func()) {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go r.cancelIfStuck(watching, cancel)
	r.faultsOverCommits(ctx)
	r.awaitCommits(ctx, r.commits)
}

// queued counts the work that waits. It is -1 while PostgreSQL is down.
func (r *round) queued(ctx context.Context) int {
	n := -1
	_ = r.db.QueryRowContext(ctx, `SELECT count(*) FROM daifuku.queue`).Scan(&n)
	return n
}

// awaitQueue returns once at most n are queued, and says how many.
func (r *round) awaitQueue(ctx context.Context, n int) (left int) {
	for movedAt := time.Now(); ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		switch now := r.queued(ctx); {
		case now >= 0 && now <= n:
			return now
		case now != left:
			left, movedAt = now, time.Now()
		case time.Since(movedAt) > patience:
			r.findings.add(stuck, "%d rows stayed in the queue for %s", left, patience)
			return 0
		}
	}
	return 0
}

// settle waits until all is shipped and nothing is queued, and stops the nodes.
func (r *round) settle(ctx context.Context) {
	r.awaitShipped(ctx)
	r.awaitQueue(ctx, 0)
	r.awaitShipped(ctx)
	r.awaitDelivered(ctx)
	r.stopNodes()
	r.db.Rows(`ANALYZE`)
}

// count reads one number.
func (r *round) count(query string, args ...any) int {
	n, err := strconv.Atoi(r.db.Rows(query, args...))
	testenv.Check(r.tb, err)
	return n
}
