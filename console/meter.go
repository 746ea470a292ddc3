package console

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	sampleEvery = 2 * time.Second
	keptFor     = 5 * time.Minute
	// watchedFor is how long a look at the overview keeps the status being read from a store that bills for it.
	watchedFor = 30 * time.Second
)

type sample struct {
	at      time.Time
	commits int64
	// status is nil if it was not read, or could not be.
	status *ledger.Status
}

// meter keeps the last minutes of the overview's figures, for all who look.
type meter struct {
	front  catalog
	status func(context.Context) (ledger.Status, error)

	mu       sync.Mutex
	samples  []sample
	lookedAt time.Time
}

func newMeter(front catalog, status func(context.Context) (ledger.Status, error)) *meter {
	m := &meter{front: front, status: status}
	m.record(nil)
	return m
}

func (m *meter) run(ctx context.Context) {
	for pause.For(ctx, sampleEvery) == nil {
		m.mu.Lock()
		wanted := m.front.Alone() || time.Since(m.lookedAt) < watchedFor
		m.mu.Unlock()
		if wanted {
			_, _ = m.read(ctx) // a failure shows as a gap
		} else {
			m.record(nil)
		}
	}
}

// read takes a sample with the status.
func (m *meter) read(ctx context.Context) (ledger.Status, error) {
	status, err := m.status(ctx)
	if err != nil {
		m.record(nil)
	} else {
		m.record(&ledger.Status{Backlog: status.Backlog, LagSeconds: status.LagSeconds, Partial: status.Partial})
	}
	return status, err
}

func (m *meter) record(status *ledger.Status) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	// A rate over a moment would be noise.
	if last := len(m.samples) - 1; last >= 0 && now.Sub(m.samples[last].at) < sampleEvery/2 {
		m.samples[last].status = cmp.Or(status, m.samples[last].status)
		return
	}
	m.samples = slices.DeleteFunc(m.samples, func(s sample) bool { return now.Sub(s.at) > keptFor })
	m.samples = append(m.samples, sample{now, m.front.CommitsMade(), status})
}

// look returns the samples, of which there is at least one, oldest first.
func (m *meter) look() []sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lookedAt = time.Now()
	return slices.Clone(m.samples)
}
