// Package localpg runs a private PostgreSQL cluster from the installed binaries,
// for daifuku dev and for tests. It listens on loopback only, behind a random password.
package localpg

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/internal/process/child"
)

const superuser = "postgres"

// Cluster is a running server.
type Cluster struct {
	address, password string
	process           *child.Process
}

// Start starts the cluster in dir, and creates it first if there is none. It
// keeps its port from one start to the next while that port is free.
func Start(ctx context.Context, dir string) (*Cluster, error) {
	bin, err := BinDir()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	who, err := newOwner(dir)
	if err != nil {
		return nil, err
	}
	defer who.close()
	s := site{bin, dir, who}
	if _, err := os.Stat(s.path("data")); errors.Is(err, os.ErrNotExist) {
		if err := s.create(ctx); err != nil {
			return nil, err
		}
	}
	// After a kill, the last server may take a moment to let go of the directory.
	for attempt := 1; ; attempt++ {
		cluster, err := s.launch(ctx)
		if err == nil || attempt == 10 || pause.For(ctx, 300*time.Millisecond) != nil {
			return cluster, err
		}
	}
}

// site is a cluster's directory, and the means to run it.
type site struct {
	bin, dir string
	owner    *owner
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

// create renames the data into place last, so that a kill leaves no half-made cluster.
func (s site) create(ctx context.Context) error {
	if err := os.RemoveAll(s.path("data.new")); err != nil {
		return err
	}
	// The server's user must read it. The directory keeps everyone else out.
	if err := os.WriteFile(s.path("password"), []byte(rand.Text()), 0o600); err != nil {
		return err
	}
	if err := os.Chmod(s.path("password"), 0o644); err != nil {
		return err
	}
	initdb := s.owner.adopt(exec.CommandContext(ctx, filepath.Join(s.bin, "initdb"),
		"--pgdata", filepath.Join(s.owner.dir, "data.new"), "--pwfile", filepath.Join(s.owner.dir, "password"),
		"--username", superuser, "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale"))
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb failed in %s: %s: %w", s.dir, lastLines(output), err)
	}
	return os.Rename(s.path("data.new"), s.path("data"))
}

func (s site) launch(ctx context.Context) (*Cluster, error) {
	password, err := os.ReadFile(s.path("password"))
	if err != nil {
		return nil, err
	}
	lastPort, _ := os.ReadFile(s.path("port")) // with none, any port will do
	c := &Cluster{password: string(password)}
	if c.address, err = child.FreeAddress(string(lastPort)); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(c.address)
	log, err := os.Create(s.path("log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	server := s.owner.adopt(exec.Command(filepath.Join(s.bin, "postgres"), "-D", filepath.Join(s.owner.dir, "data"),
		"-h", host, "-p", port, "-k", "", "-c", "timezone=UTC", "-c", "max_connections=200"))
	server.Stdout, server.Stderr = log, log
	if c.process, err = child.Start(server); err != nil {
		return nil, err
	}
	if err := c.process.AwaitReady(ctx, c.ping); err != nil {
		c.Stop()
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("PostgreSQL did not start in %s: %w: %s", s.dir, err, lastLines(output))
	}
	if err := os.WriteFile(s.path("port"), []byte(port), 0o600); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) ping(ctx context.Context) error {
	return c.asSuperuser(func(db *sql.DB) error { return db.PingContext(ctx) })
}

func lastLines(output []byte) string {
	lines := strings.Split(string(bytes.TrimSpace(output)), "\n")
	return strings.Join(lines[max(len(lines)-3, 0):], "; ")
}

func (c *Cluster) url(role, database string) string {
	return (&url.URL{
		Scheme: "postgres", User: url.UserPassword(role, c.password), Host: c.address, Path: database, RawQuery: "sslmode=disable",
	}).String()
}

func (c *Cluster) asSuperuser(use func(*sql.DB) error) error {
	db, err := sql.Open("postgres", c.url(superuser, "postgres"))
	if err != nil {
		return err
	}
	defer db.Close()
	return use(db)
}

// Running reports whether the server's process is still there.
func (c *Cluster) Running() bool {
	select {
	case <-c.process.Exited:
		return false
	default:
		return true
	}
}

// Stop shuts the server down cleanly, without waiting for its clients.
func (c *Cluster) Stop() { c.process.Stop(os.Interrupt, 5*time.Second) }

// Crash stops the server in immediate mode, with no checkpoint, so that the next start must recover.
func (c *Cluster) Crash() { c.process.Stop(syscall.SIGQUIT, 10*time.Second) }

// ErrNotInstalled says how to get the server.
var ErrNotInstalled = errors.New("PostgreSQL's server is not installed: run `sudo apt-get install postgresql`, " +
	"`sudo dnf install postgresql-server` or `brew install postgresql@17`, or put initdb on the PATH")

// BinDir returns the directory of initdb and postgres. Packages often keep them off the PATH.
func BinDir() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if initdb, err = filepath.EvalSymlinks(initdb); err == nil {
			return filepath.Dir(initdb), nil
		}
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/[1-9][0-9]/bin/initdb", "/usr/pgsql-[1-9][0-9]/bin/initdb",
		"/opt/homebrew/opt/postgresql@*/bin/initdb", "/usr/local/opt/postgresql@*/bin/initdb",
	} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return filepath.Dir(slices.Max(found)), nil
		}
	}
	return "", ErrNotInstalled
}

// Database returns the URL of a database, as its owner: a role of the same name
// with no special rights. It creates both if need be, the database with these options.
func (c *Cluster) Database(ctx context.Context, name, options string) (string, error) {
	quoted := pq.QuoteIdentifier(name)
	return c.URL(name), c.asSuperuser(func(db *sql.DB) error {
		for _, statement := range []string{
			"CREATE ROLE " + quoted + " LOGIN PASSWORD " + pq.QuoteLiteral(c.password),
			"CREATE DATABASE " + quoted + " OWNER " + quoted + " " + options,
		} {
			if _, err := db.ExecContext(ctx, statement); err != nil && pq.As(err, pqerror.DuplicateObject, pqerror.DuplicateDatabase) == nil {
				return err
			}
		}
		return nil
	})
}

// URL returns the address of a database that [Cluster.Database] has made, as its owner.
func (c *Cluster) URL(name string) string { return c.url(name, name) }

// Exec runs statements as the superuser, each in a transaction of its own.
func (c *Cluster) Exec(ctx context.Context, statements ...string) error {
	return c.asSuperuser(func(db *sql.DB) error {
		for _, statement := range statements {
			if _, err := db.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}
