//go:build linux

package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// sample is one trial of one side.
type sample struct {
	done int
	usage
	// p50 and p99 are zero for work that is done in bulk.
	p50, p99 time.Duration
	// note is anything else that was counted.
	note string
}

func (s sample) rate() float64 { return float64(s.done) / s.elapsed.Seconds() }

func (s sample) serverCPUEach() time.Duration { return s.serverCPU / time.Duration(s.done) }
func (s sample) clientCPUEach() time.Duration { return s.clientCPU / time.Duration(s.done) }

// side is one way to do some work. A trial sets it up, measures it and checks the result.
type side struct {
	name    string
	trial   func(testing.TB) sample
	samples []sample
}

// outcome is a row of the report. baseline is nil if the target is a latency.
type outcome struct {
	work           string
	ours, baseline *side
	target         target
}

// target is one of these three, or none.
type target struct {
	rateAtLeast, timeAtMost float64
	p99AtMost               time.Duration
}

// figures are what the target bounds, one for each round.
func (o outcome) figures() (figures []float64) {
	for i, ours := range o.ours.samples {
		switch {
		case o.baseline == nil:
			figures = append(figures, ours.p99.Seconds()*1000)
		case o.target.timeAtMost > 0:
			figures = append(figures, o.baseline.samples[i].rate()/ours.rate())
		default:
			figures = append(figures, ours.rate()/o.baseline.samples[i].rate())
		}
	}
	return figures
}

// margin is how many times better than the target a figure is. It is 0 if there is no target.
func (t target) margin(figure float64) float64 {
	if t.rateAtLeast > 0 {
		return figure / t.rateAtLeast
	}
	return (t.timeAtMost + t.p99AtMost.Seconds()*1000) / figure
}

// alternate runs every side once a round, and reverses the order each time, so that drift favours none.
func alternate(tb testing.TB, rounds int, sides ...*side) {
	for range rounds {
		for _, s := range sides {
			s.samples = append(s.samples, s.try(tb))
		}
		slices.Reverse(sides)
	}
}

// fastest tries each way of running a baseline once.
func fastest(tb testing.TB, ways ...*side) (best *side) {
	bestRate := 0.0
	for _, s := range ways {
		if rate := s.try(tb).rate(); rate >= bestRate {
			best, bestRate = s, rate
		}
	}
	return best
}

func (s *side) try(tb testing.TB) sample {
	got := within(tb, s.trial)
	if isBenchmark(tb) {
		fmt.Printf("  %s: %s/s, p99 %s, CPU %s and %s, %s\n", s.name, figure(got.rate()), duration(got.p99), duration(got.serverCPUEach()), duration(got.clientCPUEach()), got.note)
	}
	return got
}

func isBenchmark(tb testing.TB) bool { return strings.HasPrefix(tb.Name(), "Benchmark") }

// within ends the services and removes the files of some work as soon as it returns.
func within[T any](tb testing.TB, work func(testing.TB) T) T {
	s := &scope{TB: tb}
	defer func() {
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
	}()
	return work(s)
}

type scope struct {
	testing.TB
	cleanups []func()
}

func (s *scope) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *scope) TempDir() string {
	dir := s.TB.TempDir()
	s.Cleanup(func() { testenv.Check(s, os.RemoveAll(dir)) })
	return dir
}

// spread is the median of some figures, and their range.
type spread struct{ low, median, high float64 }

func spreadOf(figures []float64) spread {
	sorted := slices.Sorted(slices.Values(figures))
	n := len(sorted)
	return spread{sorted[0], (sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[n-1]}
}

func (s *side) spreadOf(value func(sample) float64) spread {
	figures := make([]float64, len(s.samples))
	for i, one := range s.samples {
		figures[i] = value(one)
	}
	return spreadOf(figures)
}
