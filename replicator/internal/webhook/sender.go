package webhook

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/daifuku-ledger/daifuku/internal/deliver"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// Warehouse is what webhooks need of a warehouse.
type Warehouse interface {
	ReadyWebhooks(ctx context.Context) ([]string, error)
	Endpoint(ctx context.Context, name string) (exchange.Endpoint, error)
	ReportDelivery(ctx context.Context, front exchange.Identity, name string, webhook bool, report ledger.DeliveryReport) (ledger.DeliveryTurn, error)
}

// Sender gives each webhook that has commits to come a goroutine, so that a dead receiver delays no other.
type Sender struct {
	*link.Link
	Warehouse Warehouse
	Hosts     Hosts
	// Requests counts them by outcome.
	Requests          *prometheus.CounterVec
	delivered, failed prometheus.Counter

	client *http.Client
	// These leave most connections to shipping. Taking turns is apart, so that it cannot keep those in progress from being renewed.
	taking, reporting *semaphore.Weighted
}

// New starts nothing.
func New(l *link.Link, w Warehouse, hosts Hosts) *Sender {
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "daifuku_webhook_requests_total", Help: "Commits posted to webhooks, by outcome."}, []string{"outcome"})
	return &Sender{
		Link: l, Warehouse: w, Hosts: hosts, client: newClient(), taking: semaphore.NewWeighted(2), reporting: semaphore.NewWeighted(2),
		Requests: requests, delivered: requests.WithLabelValues("delivered"), failed: requests.WithLabelValues("failed"),
	}
}

// Run sends until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	outage := s.NewOutage(ledger.WarnSubscription, "webhooks cannot be read from the warehouse", "webhooks are being read again")
	defer outage.Forget()
	var serving sync.WaitGroup
	defer serving.Wait()
	var busy sync.Map
	for pause.For(ctx, deliver.Interval) == nil {
		// Without an identity the sweep is preparing the warehouse, and reports any outage. An older one of ours would hide its cause.
		identity := s.Tied()
		if identity == nil {
			outage.Forget()
			continue
		}
		names, err := s.Warehouse.ReadyWebhooks(ctx)
		if ctx.Err() == nil {
			outage.Note(err)
		}
		for _, name := range names {
			if _, taken := busy.LoadOrStore(name, true); !taken {
				serving.Go(func() {
					defer busy.Delete(name)
					if err := s.serve(ctx, *identity, name); err != nil && ctx.Err() == nil && !errors.Is(err, ledger.ErrNotFound) {
						s.Log.Warn("a webhook's turn was cut short, and will be taken again", "subscription", name, "error", err)
					}
				})
			}
		}
	}
}

// serve takes one webhook's turns for as long as there are any.
func (s *Sender) serve(ctx context.Context, identity exchange.Identity, name string) error {
	report := func(ctx context.Context, r ledger.DeliveryReport) (ledger.DeliveryTurn, error) {
		limit := s.reporting
		if r.Lease == (ledger.ID{}) {
			limit = s.taking
		}
		if err := limit.Acquire(ctx, 1); err != nil {
			return ledger.DeliveryTurn{}, err
		}
		defer limit.Release(1)
		return s.Warehouse.ReportDelivery(ctx, identity, name, true, r)
	}
	for {
		turn, err := report(ctx, ledger.DeliveryReport{})
		if err != nil || len(turn.Commits) == 0 {
			return err
		}
		to, err := s.Warehouse.Endpoint(ctx, name)
		if err != nil {
			return err
		}
		err = deliver.Run(ctx, turn, report, func(ctx context.Context, c ledger.FeedCommit) error {
			err := s.post(ctx, name, to, c)
			if err != nil {
				s.failed.Inc()
			} else {
				s.delivered.Inc()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}
