package httpapi

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// logFile returns a logger, and what waits until it has written a fragment and returns all that it has.
func logFile(t *testing.T) (*slog.Logger, func(fragment string) string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, file.Close()) })
	return slog.New(slog.NewTextHandler(file, nil)), func(fragment string) (text string) {
		testenv.Eventually(t, "a log line with "+fragment, func() bool {
			content, _ := os.ReadFile(file.Name())
			text = string(content)
			return strings.Contains(text, fragment)
		})
		return text
	}
}

func TestRequestsAreLoggedCountedAndTraced(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		tokens, recorder := Tokens{}, tracetest.NewSpanRecorder()
		clerk := grant(t, tokens, "clerk", Write)
		logger, logged := logFile(t)
		s := newSite(t, location, Options{Tokens: tokens, AccessLog: true, Logger: logger, TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))})
		const traceID, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
		s.do("PUT /v1/records/A/1", `{"name":"private"}`, clerk, "Traceparent: 00-"+traceID+"-"+callerSpan+"-01").want(201)
		s.do("POST /v1/transactions", `{"ops":[{"op":"check","key":"A/1","if":{"name":"private too"}}]}`, clerk).want(409)
		s.do("GET /v1/find/A?where.name=private", "", clerk).want(503)
		s.do("GET /v1/feed?access_token=dfk_private", "", "Accept: "+eventStream).want(401)
		logged(`code=guard_failed`)
		logged(`route="GET /v1/find/{kind}" status=503`)
		logged(`key=A/1 actor=clerk trace_id=` + traceID)
		all := logged(`level=WARN msg="a token was refused" route="GET /v1/feed" status=401`)
		s.do("GET /metrics", "", clerk).want(200, `daifuku_http_request_seconds_count{route="PUT /v1/records/{key}",status="201"} 1`)

		names, parents := map[string]string{callerSpan: "caller"}, map[string]string{}
		for _, span := range recorder.Ended() {
			if all += fmt.Sprint(span.Attributes(), span.Status(), span.Events()); span.SpanContext().TraceID().String() == traceID {
				names[span.SpanContext().SpanID().String()], parents[span.Name()] = span.Name(), span.Parent().SpanID().String()
			}
		}
		path := []string{"store.commit"}
		for parents[path[0]] != "" {
			path = slices.Insert(path, 0, names[parents[path[0]]])
		}
		if got := strings.Join(path, " > "); got != "caller > PUT /v1/records/{key} > front.commit > store.commit" {
			t.Errorf("got %s", got)
		}
		if strings.Contains(all, "private") || strings.Contains(all, "dfk_") {
			t.Errorf("a document or a token is in %s", all)
		}
	})
}

func TestARefusedTokenIsLoggedWithoutAnAccessLog(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	clerk := grant(t, tokens, "clerk", Read)
	logger, logged := logFile(t)
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, Logger: logger})
	s.do("GET /v1/status", "", clerk).want(200)
	s.do("GET /v1/status", "", bearing("dfk_guess")).want(401)
	if all := logged("not one of this server's"); strings.Count(all, "\n") != 1 {
		t.Errorf("got %s", all)
	}
}
