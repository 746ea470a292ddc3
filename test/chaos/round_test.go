//go:build linux

package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// plan is one round: a new ledger, load, faults spread over the load, and a verdict.
type plan struct {
	layout layout
	// The load goes on until there are so many commits, and the last fault is over.
	commits, faults int
	// deck defaults to every fault that the layout can have.
	deck []fault
}

const (
	faultsAtOnce = 3
	// patience is how long without any progress means stuck. It only keeps a broken run from hanging.
	patience = 2 * time.Minute
)

// What a round did, beside its faults.
const (
	commits           = "commits"
	emulatorCommits   = "commits on the emulator"
	operations        = "operations checked by Porcupine"
	appliedUnanswered = "writes applied though a reply was lost"
	analystSums       = "sums by a SQL reader"
	writesAcross      = "transactions across groups"
	sumsAcross        = "sums across groups by a SQL reader"
	sumsOfThePast     = "sums across groups as of a past time"
	atomicJobs        = "atomic jobs"
	liveVerifications = "whole runs of verify under load"
	checkedSearches   = "strong searches checked"
	takenHandles      = "writes refused as not unique"
	trimmedCommits    = "commits trimmed"
	pastReads         = "earlier revisions checked"
	restoredCommits   = "commits restored and verified"
)

type round struct {
	plan
	*cluster
	rng          *rand.Rand
	traffic      *traffic
	work, struck tally[string]
}

func newRound(tb testing.TB, program string, p plan, seed uint64) *round {
	if p.deck == nil {
		p.deck = decks[p.layout]
	}
	r := &round{
		plan: p, cluster: startCluster(tb, program, p.layout), rng: rand.New(rand.NewPCG(seed, 0)),
		work: tally[string]{}, struck: tally[string]{},
	}
	r.rollsBack = slices.ContainsFunc(r.deck, func(f fault) bool { return f.name == warehouseRolledBack.name })
	busyBanks := 16
	if p.layout == onEmulator {
		busyBanks = 4
	}
	r.traffic = newTraffic(r.cluster, r.findings, busyBanks)
	return r
}

func (r *round) clients() int { return 4 * len(r.traffic.busy) }

// play runs the load and the faults, and leaves the verdict in r.findings.
func (r *round) play() {
	ctx, cancel := context.WithCancel(r.tb.Context())
	defer cancel()
	stopTraffic := r.traffic.start(ctx, r.clients(), r.rng)
	watching, stopWatching := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	var verifications, searches, refusals int
	var sums, trims tally[string]
	clubRNG, jobRNG, trimRNG := split(r.rng), split(r.rng), split(r.rng)
	watchers.Go(func() { trims = r.keepTrimming(watching, trimRNG) })
	watchers.Go(func() { r.askAtomicJobs(watching, jobRNG) })
	watchers.Go(func() { searches, refusals = r.keepClubs(watching, clubRNG) })
	watchers.Go(func() { sums = r.readAsAnalyst(watching) })
	watchers.Go(func() { r.cancelIfStuck(watching, cancel) })
	faultsOver, verified := make(chan struct{}), make(chan struct{})
	go func() { verifications = r.verifyUnderLoad(ctx, faultsOver); close(verified) }()

	r.faultsOverCommits(ctx)
	close(faultsOver)
	<-verified
	r.awaitCommits(ctx, r.commits)
	stopTraffic()
	stopWatching()
	watchers.Wait()
	r.work.add(sums)
	r.work.add(trims)
	r.work[liveVerifications] = verifications
	r.work[checkedSearches], r.work[takenHandles] = searches, refusals
	r.conclude()
}

func (r *round) awaitCommits(ctx context.Context, n int) {
	for r.traffic.acked.Load() < int64(n) && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
}

func (r *round) cancelIfStuck(ctx context.Context, cancel func()) {
	for ctx.Err() == nil {
		before := r.traffic.acked.Load()
		if !within(ctx, patience, func() bool { return r.traffic.acked.Load() > before }) && ctx.Err() == nil {
			r.findings.add(stuck, "no write was acknowledged for %s", patience)
			cancel()
		}
	}
}

// faultsOverCommits spreads the faults over the first four fifths of the commits, so that the last verification has load too.
func (r *round) faultsOverCommits(ctx context.Context) {
	r.inflictFaults(ctx, func(nth int) bool {
		r.awaitCommits(ctx, nth*r.commits*4/5/r.faults)
		return true
	})
}

// inflictFaults starts each fault when due has returned, unless that says that it is too late.
func (r *round) inflictFaults(ctx context.Context, due func(nth int) bool) {
	var active errgroup.Group
	active.SetLimit(faultsAtOnce)
	var mu sync.Mutex
	for i, f := range deal(r.deck, r.faults, r.rng) {
		rng := split(r.rng)
		if !due(i + 1) {
			break
		}
		active.Go(func() error {
			err := f.inflict(ctx, r.cluster, rng)
			// Another fault may have been in its way, as when PostgreSQL is down.
			for giveUpAt := time.Now().Add(time.Minute); errors.Is(err, errMissed) && time.Now().Before(giveUpAt) && pause.For(ctx, time.Second) == nil; {
				err = f.inflict(ctx, r.cluster, rng)
			}
			if errors.Is(err, errMissed) || ctx.Err() != nil {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			r.struck[f.name]++
			return err
		})
	}
	if err := active.Wait(); err != nil {
		r.tb.Error(err)
	}
}

// verifyUnderLoad must raise no false alarm. Faults cut most runs short, so it goes on until one begun after them has finished.
func (r *round) verifyUnderLoad(ctx context.Context, faultsOver <-chan struct{}) (finished int) {
	options := ledger.VerifyOptions{Found: func(f ledger.Fault) {
		if !isGarbled(f.Group) && (f.Kind != ledger.FaultMissing || !r.rollsBack) { // until a replicator has noticed, that one is true
			r.findings.add(verifyFailed, "under load: %s", f)
		}
	}}
	for i, failures := 0, 0; ctx.Err() == nil; i++ {
		began, last := time.Now(), isClosed(faultsOver)
		_, err := r.servers[i%len(r.servers)].direct.Verify(ctx, options)
		if err == nil {
			finished++
		}
		if last && err == nil {
			break
		} else if last {
			if failures++; failures == 60 {
				r.findings.add(verifyFailed, "it never finished: %v", err)
				break
			}
			_ = pause.For(ctx, time.Second) // the loop sees that ctx has ended
			continue
		}
		select {
		case <-faultsOver:
		case <-time.After(time.Second + 4*time.Since(began)):
		}
	}
	return finished
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
