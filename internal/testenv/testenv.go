// Package testenv gives tests real services: a PostgreSQL cluster, Google's
// Datastore emulator, memcached and PgBouncer. Each starts when a test first asks for it.
//
// Without any but PostgreSQL their tests are skipped, except in CI, where they fail.
package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/schema"
)

var (
	mu       sync.Mutex
	cleanups []func()
)

// Main is the TestMain of a package that uses any service, or starts goroutines. It fails the package if any outlives its tests.
func Main(m *testing.M) {
	// Set before any test runs, so that no client ever looks for cloud credentials.
	address, err := child.FreeAddress("")
	if err == nil {
		err = os.Setenv(emulatorVariable, address)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	if left := leaks(leakPatience); code == 0 && left != "" {
		fmt.Fprintf(os.Stderr, "FAIL: goroutines outlived the tests:\n\n%s\n", left)
		code = 1
	}
	os.Exit(code)
}

// leakPatience outlasts a call that was abandoned on a stalled connection.
const leakPatience = 15 * time.Second

// lasting matches the goroutines that are kept for a whole process: the standard library's, and the benchmarks' slow disk.
var lasting = regexp.MustCompile(`(?m)^(os/signal\.|net/http\.\(\*persistConn\)|testing\.\(\*M\)\.Run|\S+/bench\.holdCalls)`)

// leaks returns the stacks of the other goroutines that do not end in time.
func leaks(patience time.Duration) string {
	dump := make([]byte, 16<<20)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		others := strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")[1:]
		if others = slices.DeleteFunc(others, lasting.MatchString); len(others) == 0 || time.Now().After(deadline) {
			return strings.Join(others, "\n\n")
		}
	}
}

func atExit(cleanup func()) {
	mu.Lock()
	defer mu.Unlock()
	cleanups = append(cleanups, cleanup)
}

// TempDir returns a directory that lasts until the package's tests end.
func TempDir() (string, error) {
	dir, err := os.MkdirTemp("", "daifuku-test-")
	if err == nil {
		atExit(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// serve starts a server, and waits until it accepts connections.
func serve(cmd *exec.Cmd, address string) (stop func(), err error) {
	process, err := child.Start(cmd)
	if err != nil {
		return nil, err
	}
	stop = func() { process.Stop(os.Kill, 0) }
	err = process.AwaitReady(context.Background(), func(context.Context) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		stop()
		return nil, fmt.Errorf("%s did not listen on %s: %w", cmd.Path, address, err)
	}
	return stop, nil
}

// Eventually polls until done returns true. Its deadline only keeps a broken test from hanging.
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Check fails the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Schema parses a schema that must be valid.
func Schema(tb testing.TB, source string) *schema.Schema {
	tb.Helper()
	s, err := schema.Parse("test.daifuku", source)
	Check(tb, err)
	return s
}
