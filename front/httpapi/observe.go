package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/daifuku-ledger/daifuku/internal/tracing"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// observer gives each request its metric, its span and its line in the log. None has a
// query, a header or a refusal's text, since those may hold a token or quote a document.
type observer struct {
	latency *prometheus.HistogramVec
	tracer  trace.Tracer
	// refusals keeps strangers from filling a log that was not asked for.
	refusals *rate.Limiter
}

func newObserver(provider trace.TracerProvider) observer {
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "daifuku_http_request_seconds", Help: "How long requests took, by route and status.", Buckets: prometheus.ExponentialBuckets(0.0005, 4, 9),
	}, []string{"route", "status"})
	latency.WithLabelValues("GET /metrics", "200") // so that the first scrape has the metric
	return observer{latency, provider.Tracer(tracing.Scope), rate.NewLimiter(1, 20)}
}

// The names of what has no row in the table of routes.
const consoleRoute, noRoute = "console", "none"

var asServer = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindServer)}

func (c *call) beginSpan() trace.Span {
	ctx := c.r.Context()
	if c.r.Header["Traceparent"] != nil {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(c.r.Header))
	}
	ctx, span := c.tracer.Start(ctx, noRoute, asServer...)
	if span.IsRecording() {
		c.r = c.r.WithContext(ctx)
	}
	return span
}

func (c *call) observe(began time.Time, span trace.Span) {
	took, status, route := time.Since(began), cmp.Or(c.w.status, http.StatusOK), cmp.Or(c.routeName, noRoute)
	c.latency.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
	if span.IsRecording() {
		span.SetName(route)
		span.SetAttributes(attribute.String("http.route", route), attribute.Int("http.response.status_code", status), attribute.String("daifuku.key", c.shownKey()))
		if status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, string(c.code))
		}
		span.End()
	}
	level, message := slog.LevelInfo, "request"
	if c.turnedAway != nil {
		level, message = slog.LevelWarn, "a token was refused"
	}
	if !c.options.AccessLog && (c.turnedAway == nil || !c.refusals.Allow()) {
		return
	}
	line := []slog.Attr{
		slog.String("route", route), slog.Int("status", status), slog.Float64("ms", float64(took.Microseconds())/1000),
		slog.Int("bytes", c.w.written), slog.String("remote", c.r.RemoteAddr),
	}
	note := func(name, value string) {
		if value != "" {
			line = append(line, slog.String(name, value))
		}
	}
	note("key", c.shownKey())
	note("actor", c.who.Actor())
	if note("code", string(c.code)); c.turnedAway != nil {
		note("why", c.turnedAway.Detail) // which the gate words, and never the caller
	}
	if id := span.SpanContext().TraceID(); id.IsValid() {
		note("trace_id", id.String())
	}
	c.options.Logger.LogAttrs(context.WithoutCancel(c.r.Context()), level, message, line...)
}

// shownKey may be anything that a stranger has sent. One invalid byte would cost a collector its whole batch of spans.
func (c *call) shownKey() string {
	return fmt.Sprintf("%.300s", strings.ToValidUTF8(string(c.key), "?"))
}

// noteRefusal remembers why the gate turned a token away.
func (c *call) noteRefusal(err error) {
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.Code != ledger.ErrUnavailable {
		c.turnedAway = refusal
	}
}
