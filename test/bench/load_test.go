//go:build linux

package bench

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// operation is one request, by one of several clients, each with its own seeded source.
type operation func(client int, random *rand.Rand) error

// drive has each client send a request as soon as its last is answered. Any error fails the run.
func drive(tb testing.TB, clients int, length time.Duration, do operation) sample {
	return drivePaced(tb, clients, length, 0, do)
}

var seeds atomic.Uint64

// drivePaced keeps all the clients together to a rate, unless that is 0. One that falls behind catches up.
func drivePaced(tb testing.TB, clients int, length time.Duration, rate float64, do operation) sample {
	var latencies histogram
	seed := seeds.Add(1)
	call := func(client int, began time.Time) {
		random := rand.New(rand.NewPCG(seed, uint64(client)))
		for n, sent := client, time.Since(began); ; n += clients {
			if rate > 0 {
				time.Sleep(time.Duration(float64(n)/rate*float64(time.Second)) - sent)
				sent = time.Since(began)
			}
			if err := do(client, random); err != nil {
				tb.Error(err)
				return
			}
			answered := time.Since(began)
			if latencies.add(answered - sent); answered >= length {
				return
			}
			sent = answered
		}
	}
	s := inBulk(tb, 0, func() {
		var running sync.WaitGroup
		began := time.Now()
		for client := range clients {
			running.Go(func() { call(client, began) })
		}
		running.Wait()
	})
	s.done, s.p50, s.p99 = latencies.count(), latencies.quantile(0.5), latencies.quantile(0.99)
	return s
}

// inBulk measures work that does n things at once.
func inBulk(tb testing.TB, n int, work func()) sample {
	settle(tb)
	return sample{done: n, usage: metered(work)}
}

// histogram is exact to 1%.
type histogram [3000]atomic.Int64

const bucketsPerE = 100

func (h *histogram) add(d time.Duration) { h[int(math.Log(float64(max(d, 1)))*bucketsPerE)].Add(1) }

func (h *histogram) count() (n int) {
	for i := range h {
		n += int(h[i].Load())
	}
	return n
}

func (h *histogram) quantile(q float64) time.Duration {
	i := 0
	for rest := math.Ceil(q * float64(h.count())); rest > 0; i++ {
		rest -= float64(h[i].Load())
	}
	return time.Duration(math.Exp((float64(i) - 0.5) / bucketsPerE))
}
