package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Service is a program that a machine may lack.
type Service struct {
	// Tests says what is left out without it.
	Tests string
	// Find returns its path, or says how to get it.
	Find func() (string, error)
}

// The services that tests can do without.
var (
	emulator  = Service{"every test on Cloud Datastore; only the embedded store was tested", findEmulator}
	memcached = Service{"the tests of the shared cache", onPath("memcached")}
	pgBouncer = Service{"the tests through a connection pooler", onPath("/usr/sbin/pgbouncer", "pgbouncer")}
	Chromium  = Service{"the tests in Chromium", onPath(os.Getenv("CHROMIUM"), "google-chrome", "chromium-browser", "chromium")}
	Firefox   = Service{"the tests in Firefox", onPath(os.Getenv("FIREFOX"), "firefox", "firefox-esr")}
	Scripts   = Service{"the manual's examples", findInterpreters}
	NPM       = Service{"the typed client in TypeScript", onPath("npm")}
	Unshare   = Service{"the fault harness on the embedded store", findUnshare}
	Compiler  = Service{"the benchmark against SQLite", onPath("clang", "gcc")}
	Optional  = []Service{emulator, memcached, pgBouncer, Chromium, Firefox, Scripts, NPM, Unshare, Compiler}
)

// Need returns the service's path. If it is missing it skips the test, or in CI fails it.
func (s Service) Need(tb testing.TB) string {
	tb.Helper()
	path, missing := s.Find()
	if missing != nil && os.Getenv("CI") != "" {
		tb.Fatal(missing)
	} else if missing != nil {
		tb.Skip(missing)
	}
	return path
}

// onPath finds the first of some names. The last is also that of its package.
func onPath(names ...string) func() (string, error) {
	return func() (string, error) {
		for _, name := range names {
			if path, err := exec.LookPath(name); err == nil {
				return path, nil
			}
		}
		return "", fmt.Errorf("%s is not installed: run `apt-get install %[1]s` or `brew install %[1]s`", names[len(names)-1])
	}
}

func findInterpreters() (string, error) {
	lookFor := func(name string) error { _, err := exec.LookPath(name); return err }
	return "", errors.Join(lookFor("curl"), lookFor("python3"), lookFor("node"))
}

func findUnshare() (string, error) {
	cmd := exec.Command("unshare", "--user", "--map-root-user", "--mount", "true")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("a disk to fill needs Linux's unshare, and user namespaces: %w %s", err, output)
	}
	return cmd.Path, nil
}
