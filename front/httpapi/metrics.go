package httpapi

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// statusPatience is within Prometheus's default scrape timeout, so that a store that hangs still gives the other metrics.
const statusPatience = 5 * time.Second

func newMetricsHandler(f *front.Front, w Warehouse, requests prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(f.Metrics(), statusCollector{f, w}, requests,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if measured, ok := w.(interface{ Metrics() prometheus.Collector }); ok {
		registry.MustRegister(measured.Metrics())
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

func (c *call) metrics() error {
	turn := c.scrapes.Claim(c.r.Context())
	if !turn.Take(1) {
		return errOverloaded
	}
	defer turn.Release()
	c.scrape.ServeHTTP(c.w, c.r)
	return nil
}

var (
	readyGauge       = prometheus.NewDesc("daifuku_ready", "1 if /ready answers 200.", nil, nil)
	backlogGauge     = prometheus.NewDesc("daifuku_backlog_commits", "Commits in the outbox.", nil, nil)
	lagGauge         = prometheus.NewDesc("daifuku_oldest_unshipped_seconds", "The age of the oldest commit in the outbox.", nil, nil)
	partialGauge     = prometheus.NewDesc("daifuku_backlog_partial", "1 if the backlog and its age are only floors.", nil, nil)
	warehouseGauge   = prometheus.NewDesc("daifuku_warehouse_up", "1 if the warehouse answered within a second, is this front's, and takes commits.", nil, nil)
	quarantinedGauge = prometheus.NewDesc("daifuku_quarantined_groups", "Groups that are held back, up to 1,000.", nil, nil)
	followUpsGauge   = prometheus.NewDesc("daifuku_queued_followups", "Chains of follow-ups that have a step to run.", nil, nil)
	stuckGauge       = prometheus.NewDesc("daifuku_stuck_followups", "Chains of follow-ups that need a person.", nil, nil)
	requestsGauge    = prometheus.NewDesc("daifuku_queued_change_requests", "Changes asked in SQL that have no outcome yet.", nil, nil)
	warningGauge     = prometheus.NewDesc("daifuku_warning", "1 while the status has a warning of this kind.", []string{"kind"}, nil)
	failingGauge     = prometheus.NewDesc("daifuku_failing_subscriptions", "Webhooks and consumers whose last attempt failed.", nil, nil)
	deliveryGauge    = prometheus.NewDesc("daifuku_subscription_lag_seconds", "The longest wait of a subscription that is not paused.", nil, nil)
	erasuresGauge    = prometheus.NewDesc("daifuku_unfinished_erasures", "Erasing commits whose scrub has not ended.", nil, nil)
)

// statusCollector reads the status at each scrape. It leaves out what it cannot know, since a 0 would say that all is well.
type statusCollector struct {
	front     *front.Front
	warehouse Warehouse
}

func (statusCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		readyGauge, backlogGauge, lagGauge, partialGauge, warehouseGauge, quarantinedGauge, followUpsGauge, stuckGauge, requestsGauge, erasuresGauge, warningGauge,
		failingGauge, deliveryGauge,
	} {
		out <- desc
	}
}

func (s statusCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), statusPatience)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	flag := func(desc *prometheus.Desc, set bool) {
		if set {
			gauge(desc, 1)
		} else {
			gauge(desc, 0)
		}
	}
	flag(readyGauge, s.front.Ready(ctx) == nil)
	status, err := s.warehouse.Status(ctx)
	if err != nil {
		return
	}
	gauge(backlogGauge, float64(status.Backlog))
	gauge(lagGauge, status.LagSeconds)
	for _, kind := range ledger.WarningKinds() {
		if slices.ContainsFunc(status.Warnings, func(w ledger.Warning) bool { return w.Kind == kind }) {
			gauge(warningGauge, 1, string(kind))
		} else if status.Warehouse == "ok" {
			gauge(warningGauge, 0, string(kind))
		}
	}
	if flag(partialGauge, status.Partial); status.Warehouse != "none" {
		flag(warehouseGauge, status.Warehouse == "ok")
	}
	if status.Warehouse == "ok" {
		gauge(quarantinedGauge, float64(len(status.Quarantined)))
		gauge(followUpsGauge, float64(status.Queued.FollowUps))
		gauge(stuckGauge, float64(status.Queued.StuckFollowUps))
		gauge(requestsGauge, float64(status.Queued.Requests))
		gauge(erasuresGauge, float64(status.Queued.Erasures))
		gauge(failingGauge, float64(status.Subscriptions.Failing))
		gauge(deliveryGauge, status.Subscriptions.LagSeconds)
	}
}
