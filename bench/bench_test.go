// Package bench holds the benchmarks behind docs/performance.md. Run them with make bench.
package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const counter = "Counter/1"

var increment = ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Increment, Key: counter, Field: "n", By: "1"}}}

func eachStore(b *testing.B, run func(b *testing.B, store string)) {
	for _, store := range slices.Sorted(maps.Keys(testenv.Stores)) {
		b.Run("store="+store, func(b *testing.B) { run(b, store) })
	}
}

// openCounter returns a new ledger that holds the counter.
func openCounter(b *testing.B, store string) *front.Front {
	f, err := front.Open(b.Context(), testenv.Stores[store](b), front.Options{})
	testenv.Check(b, err)
	b.Cleanup(func() { testenv.Check(b, f.Close()) })
	_, err = f.Commit(b.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: counter, Doc: []byte(`{}`)}}})
	testenv.Check(b, err)
	return f
}

// BenchmarkOneGroup has every client increment one record. It fails if any write does, or is lost.
func BenchmarkOneGroup(b *testing.B) {
	eachStore(b, func(b *testing.B, store string) {
		for _, clients := range []int{1, 32} {
			b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
				f := openCounter(b, store)
				var started atomic.Int64
				var writers sync.WaitGroup
				b.ResetTimer()
				for range clients {
					writers.Go(func() {
						for started.Add(1) <= int64(b.N) {
							if _, err := f.Commit(b.Context(), increment); err != nil {
								b.Error(err)
							}
						}
					})
				}
				writers.Wait()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commits/s")
				if record, err := f.Get(b.Context(), counter, ledger.GetOptions{}); string(record.Doc) != fmt.Sprintf(`{"n":%d}`, b.N) {
					b.Errorf("after %d increments the counter is %s, %v", b.N, record.Doc, err)
				}
			})
		}
	})
}

// BenchmarkVisibleInSQL times one client's writes from their acknowledgement until SQL can see them.
func BenchmarkVisibleInSQL(b *testing.B) {
	eachStore(b, func(b *testing.B, store string) {
		f := openCounter(b, store)
		w, err := warehouse.Open(testenv.Postgres(b).URL)
		testenv.Check(b, err)
		defer w.Close()
		r := replicator.New(f, w, replicator.Options{})
		testenv.Check(b, r.Drain(b.Context()))
		ctx, stop := context.WithCancel(b.Context())
		var running sync.WaitGroup
		running.Go(func() { r.Run(ctx) })
		defer running.Wait()
		defer stop()

		var lags []time.Duration
		for b.Loop() {
			result, err := f.Commit(ctx, increment)
			testenv.Check(b, err)
			acknowledged := time.Now()
			testenv.Check(b, r.Await(ctx, result))
			lags = append(lags, time.Since(acknowledged))
		}
		slices.Sort(lags)
		b.ReportMetric(lags[len(lags)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(lags[len(lags)*99/100].Seconds()*1000, "p99-ms")
	})
}
