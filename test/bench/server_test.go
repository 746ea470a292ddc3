//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

var install = sync.OnceValues(func() (string, error) { return testenv.Install("./cmd/daifuku") })

func binary(tb testing.TB) string {
	dir, err := install()
	testenv.Check(tb, err)
	return filepath.Join(dir, "daifuku")
}

// server is daifuku serve, with a client that does not retry.
type server struct {
	*client.Client
	process *child.Process
	url     string
}

func startServer(tb testing.TB, flags ...string) *server {
	address, err := child.FreeAddress("")
	testenv.Check(tb, err)
	s := &server{url: "http://" + address}
	s.process, err = child.Start(testenv.Command(binary(tb), append([]string{"serve", "--listen", address}, flags...)...))
	testenv.Check(tb, err)
	tb.Cleanup(func() { s.process.Stop(os.Interrupt, time.Minute) })
	s.Client, err = client.New(s.url, client.Options{RetryFor: -1})
	testenv.Check(tb, err)
	testenv.Check(tb, s.process.AwaitReady(tb.Context(), s.Ready))
	return s
}

func (s *server) peak() string {
	return fmt.Sprintf("daifuku serve peaked at %.0f MB", peakMB(s.process.Pid()))
}

func (s *server) awaitShipped(tb testing.TB) {
	for status, err := s.Status(tb.Context()); err != nil || status.Backlog > 0; status, err = s.Status(tb.Context()) {
		testenv.Check(tb, err)
		time.Sleep(250 * time.Millisecond)
	}
}

func schemaFile(tb testing.TB, source string) string {
	path := filepath.Join(tb.TempDir(), "bench.daifuku")
	testenv.Check(tb, os.WriteFile(path, []byte(source), 0o600))
	return path
}
