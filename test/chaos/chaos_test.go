//go:build linux

package chaos

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

var (
	long = flag.Bool("long", false, "run at full length, as make chaos and make chaos-bugs do")
	seed = flag.Uint64("seed", 1, "the seed of the load and of the faults")
)

func TestMain(m *testing.M) { testenv.Main(m) }

// campaign is some rounds, and the least that they must do between them to prove anything.
type campaign struct {
	plans []plan
	// faults is the least number in all. Every kind must strike too.
	faults int
	work   tally[string]
}

var (
	shortCampaign = campaign{
		plans:  []plan{{layout: onSmallDisk, commits: 3000, faults: 18}, {layout: onEmulator, commits: 500, faults: 25}},
		faults: 43,
		work: tally[string]{
			commits: 3500, emulatorCommits: 500, operations: 3500, restoredCommits: 3500,
			appliedUnanswered: 1, analystSums: 100, liveVerifications: 2, checkedSearches: 100, takenHandles: 20,
			writesAcross: 1000, sumsAcross: 100, sumsOfThePast: 10, atomicJobs: 5, trimmedCommits: 1000, pastReads: 20,
		},
	}
	longCampaign = campaign{
		plans: slices.Concat(
			[]plan{{layout: onDisk, commits: 400_000, faults: 112}},
			slices.Repeat([]plan{{layout: onSmallDisk, commits: 20_000, faults: 18}}, 4),
			slices.Repeat([]plan{{layout: onEmulator, commits: 2500, faults: 17}}, 20)),
		faults: 500,
		work: tally[string]{
			commits: 530_000, emulatorCommits: 50_000, operations: 530_000, restoredCommits: 530_000,
			appliedUnanswered: 500, analystSums: 5000, liveVerifications: 25, checkedSearches: 5000, takenHandles: 1000,
			writesAcross: 200_000, sumsAcross: 5000, sumsOfThePast: 500, atomicJobs: 500, trimmedCommits: 250_000, pastReads: 2000,
		},
	}
)

// shortfalls names what was not done enough.
func (c campaign) shortfalls(work, struck tally[string]) (short []string) {
	for name, least := range c.work {
		if work[name] < least {
			short = append(short, fmt.Sprintf("%d %s, not %d", work[name], name, least))
		}
	}
	if struck.total() < c.faults {
		short = append(short, fmt.Sprintf("%d faults, not %d", struck.total(), c.faults))
	}
	for _, p := range c.plans {
		for _, f := range decks[p.layout] {
			if struck[f.name] == 0 {
				short = append(short, "never "+f.name)
			}
		}
	}
	slices.Sort(short)
	return slices.Compact(short)
}

func TestNothingIsLostDuplicatedOrTorn(t *testing.T) {
	c := shortCampaign
	if *long {
		c = longCampaign
	}
	program := build(t)
	work, struck, found := tally[string]{}, tally[string]{}, tally[finding]{lost: 0, duplicated: 0, torn: 0, unerased: 0}
	var played []plan
	var inAll, onDatastore time.Duration
	for i, p := range c.plans {
		t.Run(fmt.Sprintf("%d %s", i+1, p.layout), func(t *testing.T) {
			r, began := newRound(t, program, p, *seed<<16+uint64(i)), time.Now()
			r.play()
			if inAll += time.Since(began); p.layout == onEmulator {
				onDatastore += time.Since(began)
			}
			t.Logf("%d faults; %s", r.struck.total(), r.work)
			if r.findings.counts.total() > 0 {
				t.Errorf("with -seed %d:\n%s", *seed, r.findings)
				r.showLogs()
			}
			work.add(r.work)
			struck.add(r.struck)
			found.add(r.findings.counts)
			played = append(played, p)
		})
	}
	t.Logf("work: %s\n%d faults: %s\nfound: %s", work, struck.total(), struck, found)
	if t.Logf("%s of %s were on Datastore", onDatastore.Round(time.Second), inAll.Round(time.Second)); *long && 3*onDatastore < inAll {
		t.Error("that is less than a third, and only there do several servers meet")
	}
	if len(played) < len(c.plans) && !*long && !t.Failed() {
		t.Skip("some rounds were left out")
	}
	if short := c.shortfalls(work, struck); len(short) > 0 {
		t.Errorf("the run did too little to prove anything: %q", short)
	}
}

func (r *round) showLogs() {
	for _, n := range r.nodes() {
		output := n.output()
		r.tb.Logf("the end of the log of %s:\n%s", n.name, output[max(len(output)-4000, 0):])
	}
}
