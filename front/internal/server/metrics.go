package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Metrics counts one server's commits and its store's operations.
type Metrics struct {
	*prometheus.Registry
	committed, refused, unavailable, unknown prometheus.Observer
	Conflicts, Resends                       prometheus.Counter
	reads, writes, deletes                   prometheus.Counter
	Commits                                  atomic.Int64
}

// NewMetrics returns them with a store that keeps its own up to date.
func NewMetrics(s store.Store) (*Metrics, store.Store) {
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "daifuku_commit_seconds", Help: "How long transactions took, by outcome.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 16),
	}, []string{"outcome"})
	operations := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "daifuku_store_operations_total", Help: "Entities read, written and deleted, counted as Datastore bills them.",
	}, []string{"op"})
	m := &Metrics{
		Registry:  prometheus.NewRegistry(),
		committed: latency.WithLabelValues("committed"), refused: latency.WithLabelValues("refused"),
		unavailable: latency.WithLabelValues("unavailable"), unknown: latency.WithLabelValues("outcome_unknown"),
		reads: operations.WithLabelValues("read"), writes: operations.WithLabelValues("write"), deletes: operations.WithLabelValues("delete"),
		Conflicts: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "daifuku_conflicts_total", Help: "Batches that were worked out again, having lost to another server, a used idempotency key or a unique value.",
		}),
		Resends: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "daifuku_resends_total", Help: "Store transactions that were sent again, after an abort or a lost reply.",
		}),
	}
	m.MustRegister(latency, operations, m.Conflicts, m.Resends, prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "daifuku_commits_total", Help: "Commits that this process has made, those of queued work too.",
	}, func() float64 { return float64(m.Commits.Load()) }))
	return m, meteredStore{s, m}
}

// ObserveCommit notes how long a call of Commit took, and how it ended.
func (m *Metrics) ObserveCommit(began time.Time, err error) {
	outcome := m.refused
	switch {
	case err == nil:
		outcome = m.committed
	case errors.Is(err, ledger.ErrOutcomeUnknown):
		outcome = m.unknown
	case errors.Is(err, ledger.ErrUnavailable):
		outcome = m.unavailable
	}
	outcome.Observe(time.Since(began).Seconds())
}

// meteredStore counts what is asked of a store, whether or not it succeeds.
type meteredStore struct {
	store.Store
	*Metrics
}

func (s meteredStore) Lookup(ctx context.Context, keys []store.Key) ([]*store.Entity, error) {
	s.reads.Add(float64(len(keys)))
	return s.Store.Lookup(ctx, keys)
}

func (s meteredStore) Scan(ctx context.Context, r store.Range) ([]*store.Entity, error) {
	found, err := s.Store.Scan(ctx, r)
	if s.reads.Inc(); !r.KeysOnly { // the query itself costs a read
		s.reads.Add(float64(len(found)))
	}
	return found, err
}

func (s meteredStore) LookupAtMost(ctx context.Context, keys []store.Key, docBytes int) ([]*store.Entity, error) {
	s.reads.Add(float64(len(keys)))
	return s.Store.LookupAtMost(ctx, keys, docBytes)
}

func (s meteredStore) Commit(ctx context.Context, mutations []store.Mutation) error {
	writes := len(mutations)
	for i := range mutations {
		m := &mutations[i]
		if m.Old != nil && m.Version == 0 {
			s.reads.Inc()
		}
		if m.Delete {
			if s.deletes.Inc(); !m.Insert && m.Old == nil {
				writes--
			}
		}
	}
	s.writes.Add(float64(writes))
	return s.Store.Commit(ctx, mutations)
}

func (s meteredStore) Delete(ctx context.Context, keys []store.Key) error {
	s.deletes.Add(float64(len(keys)))
	return s.Store.Delete(ctx, keys)
}

// CommitsMade counts those that this process has made.
func (s *Server) CommitsMade() int64 { return s.Metrics.Commits.Load() }
