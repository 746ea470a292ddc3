package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func (s *server) fetch(path string) (statusAndBody string) {
	s.t.Helper()
	reply, err := http.Get(s.url + path)
	testenv.Check(s.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	testenv.Check(s.t, err)
	return reply.Status + "\n" + string(body)
}

func TestReplicatorsMonitorServesNothingElse(t *testing.T) {
	t.Parallel()
	s := start(t, "replicate", "--monitor", "127.0.0.1:0", "--store", t.TempDir(), "--warehouse", testenv.Postgres(t).URL)
	for path, want := range map[string]string{"/metrics": "\ndaifuku_sweep_failures_total 0\n", "/ready": "200 OK", "/v1/records/A": "404 Not Found"} {
		if got := s.fetch(path); !strings.Contains(got, want) {
			t.Errorf("%s: got %.300s", path, got)
		}
	}
}

func TestManualAndAlertsNameTheRealMetrics(t *testing.T) {
	t.Parallel()
	namesIn := func(text string) []string {
		text = strings.NewReplacer("_bucket", "", "_count", "", "_sum", "").Replace(text)
		names := regexp.MustCompile(`daifuku_\w+`).FindAllString(text, -1)
		slices.Sort(names)
		return slices.Compact(names)
	}
	namesInDoc := func(name string) []string {
		text, err := os.ReadFile("../../docs/" + name)
		testenv.Check(t, err)
		return namesIn(string(text))
	}
	s := serve(t, t.TempDir(), testenv.Postgres(t))
	var served []string
	testenv.Eventually(t, "the warehouse is up", func() bool {
		metrics := s.fetch("/metrics")
		served = namesIn(metrics)
		return strings.Contains(metrics, "\ndaifuku_warehouse_up 1\n")
	})
	if documented := namesInDoc("monitoring.md"); !slices.Equal(documented, served) {
		t.Errorf("the manual has %q, and the server %q", documented, served)
	}
	for _, name := range namesInDoc("alerts.yml") {
		if !slices.Contains(served, name) {
			t.Errorf("an alert watches %s, which is not served", name)
		}
	}
}

func TestLogJSON(t *testing.T) {
	t.Parallel()
	o := daifuku(t, "replicate", "--once", "--log-json", "--monitor", "127.0.0.1:0", "--store", t.TempDir(), "--warehouse", testenv.Postgres(t).URL)
	var line struct{ Level, Msg string }
	if first, _, _ := strings.Cut(o.Stderr, "\n"); o.Code != 0 || json.Unmarshal([]byte(first), &line) != nil || line.Level != "INFO" || line.Msg != "serving" {
		t.Errorf("got %+v", o.Outcome)
	}
}
