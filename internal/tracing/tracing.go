// Package tracing continues the trace of a request, and costs next to nothing where there is none.
package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// Scope is the name of the project's tracer.
const Scope = "github.com/daifuku-ledger/daifuku"

// Spans are of one piece of work, in the trace of each caller that it serves.
type Spans []trace.Span

type sharedKey struct{}

// Of returns those of a context that are being recorded.
func Of(ctx context.Context) Spans {
	if shared, found := ctx.Value(sharedKey{}).(Spans); found {
		return shared
	} else if span := trace.SpanFromContext(ctx); span.IsRecording() {
		return Spans{span}
	}
	return nil
}

// Onto returns a context whose work is traced beneath each.
func (s Spans) Onto(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	return context.WithValue(ctx, sharedKey{}, s)
}

// Begin starts a span beneath each of the context's, for work on so many entities or operations.
func Begin(ctx context.Context, name string, size int) (begun Spans) {
	for _, parent := range Of(ctx) {
		_, span := parent.TracerProvider().Tracer(Scope).Start(trace.ContextWithSpan(ctx, parent), name, trace.WithAttributes(attribute.Int("daifuku.size", size)))
		begun = append(begun, span)
	}
	return begun
}

// End leaves out the error's text, which may quote a document.
func (s Spans) End(err error) {
	for _, span := range s {
		if err != nil {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}
