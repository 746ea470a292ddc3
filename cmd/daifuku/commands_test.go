package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestRecordCommands(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		db := testenv.Postgres(t)
		s := serve(t, location, db)
		const key = "Customer/大福/Order/1"
		s.run("put", key, `{"n":1}`, "--actor", "till", "--reason", "50% off").prints(`"rev":0,"doc":{"n":1},"seq":1`)
		s.run("put", key, `{"n":2}`).fails(1, "exists")
		s.run("put", "9/1", `{}`).fails(1, "invalid")
		s.run("put", "A/1", `{"n":}`).fails(1, "invalid")
		update := command(t, "put", key, "--rev", "0")
		update.Env, update.Stdin = append(update.Env, "DAIFUKU_URL="+s.url, "DAIFUKU_ACTOR=script"), strings.NewReader("{\"n\": 2}\r\n")
		finish(t, update).prints(`"rev":1`)
		s.run("delete", key, "--rev", "0").fails(1, "revision_mismatch")
		s.run("delete", key, "--actor", "till").prints(`"end":"deleted"`)
		s.run("get", key).fails(1, "deleted")
		s.run("undo", key, "--actor", "boss", "--wait").prints(`"rev":2,"doc":{"n":2}`)
		db.Want("add|till|50% off\nupdate|script|\ndelete|till|\nundo|boss|", `SELECT op, actor, reason FROM daifuku.changes ORDER BY commit_no`)

		s.run("get", key, "--rev", "0").prints(`"doc":{"n":1}`)
		if got := s.run("history", key).prints(); strings.Count(got, "\n") != 3 {
			t.Errorf("the history is %s", got)
		}
		s.run("get", "Customer/nobody", "--tentative").fails(1, "not_found")
		file := writeFile(t, "customers.csv", "id,city\nc1,Nara\n,Nowhere\nc2,Kobe\n")
		if got := s.run("import", file, "--key", "Customer/{id}"); got.Code != 1 || !strings.Contains(got.Stderr, "customers.csv:3") {
			t.Errorf("got %+v", got.Outcome)
		}
		if got := s.run("list", "Customer", "--desc", "--limit", "1").prints("Kobe"); strings.Contains(got, "Nara") {
			t.Errorf("the list is %s", got)
		}
		s.awaitNoBacklog()
		s.run("list", "Customer", "--count").prints("2\n")
		s.run("status").prints("backlog      0 commits")

		db.Rows(`INSERT INTO daifuku.quarantine VALUES ('Customer/c1', 2, 'held by hand')`)
		if got := s.run("status", "--json").fails(1, "quarantine"); !strings.Contains(got.Stdout, "held by hand") {
			t.Errorf("got %+v", got.Outcome)
		}
	})
}

func TestMigrateAndReplicateOnce(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		db := testenv.Postgres(t)
		s := start(t, "serve", "--store", location)
		s.run("put", "A/1", `{}`).prints()
		s.Stop(syscall.SIGTERM, time.Minute)
		run := func(args ...string) outcome {
			return daifuku(t, append(args, "--store", location, "--warehouse", db.URL)...)
		}
		run("migrate", "version").prints("0 (this build's is")
		run("replicate", "--once", "--no-migrate").fails(1, "daifuku migrate up")
		run("migrate", "up").prints()
		run("replicate", "--once", "--no-migrate").prints()
		db.Want("A/1", `SELECT key FROM daifuku.records`)

		daifuku(t, "serve", "--store", t.TempDir(), "--warehouse", db.URL, "--listen", "127.0.0.1:0").fails(1, "belongs to ledger")
		run("migrate", "down", "99").fails(1, "--yes")
		run("migrate", "down", "99", "--yes").prints("0 (")
		run("replicate", "--once").prints()
		db.Want("A/1", `SELECT key FROM daifuku.records`)
	})
}

func TestDevKeepsItsData(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a new directory")
	for i, signal := range []os.Signal{syscall.SIGKILL, syscall.SIGTERM, os.Interrupt} {
		s := start(t, "dev", "--dir", dir)
		s.run("put", "Entry", `{}`).prints()
		s.awaitNoBacklog()
		db := testenv.Connect(t, regexp.MustCompile(`psql '(.*)'`).FindStringSubmatch(s.output())[1])
		db.Want("true", `SELECT count(*) = $1 FROM daifuku.records`, i+1)
		daifuku(t, "dev", "--dir", dir).fails(1, "--url")
		if state := s.Stop(signal, time.Minute); signal != syscall.SIGKILL && (!state.Success() || db.Ping() == nil) {
			t.Errorf("after %v: %v, and PostgreSQL may still run: %s", signal, state, s.output())
		}
	}
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	for args, says := range map[string]string{
		"sevre":                                 `did you mean "serve"`,
		"serve --listen 127.0.0.1:0":            "--store",
		"serve --store s --listen 0.0.0.0:0":    "--allow-anonymous",
		"serve --store s --allow-origin *":      "--tokens",
		"serve --store s --tls-cert c":          "--tls-key",
		"migrate up":                            "--warehouse",
		"get A/1 --rev 1 --max-age 1s":          "together",
		"get A/1 --url localhost":               "http://",
		"import a.csv --key Customer":           "template",
		"token --tokens t --actor a --prefix /": "kind",
	} {
		daifuku(t, strings.Fields(args)...).fails(2, says)
	}
}

func TestUnreachablePartIsNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	down := testenv.NewProxy(t, db.URL)
	down.Set(testenv.Down)
	address := regexp.MustCompile(`:(\w+)@([^/]+)`).FindStringSubmatch(down.URL)
	password, host := address[1], address[2]

	noDatastore := command(t, "replicate", "--once", "--store", "datastore://p", "--warehouse", db.URL)
	noDatastore.Env = append(noDatastore.Env, "DATASTORE_EMULATOR_HOST="+host)
	for _, got := range []outcome{
		finish(t, noDatastore).fails(1, "store datastore://p"),
		daifuku(t, "replicate", "--once", "--store", writeFile(t, "file", ""), "--warehouse", db.URL).fails(1, "cannot open the store"),
		daifuku(t, "replicate", "--once", "--store", db.URL, "--warehouse", db.URL).fails(1, "cannot open the store"),
		daifuku(t, "replicate", "--once", "--store", t.TempDir(), "--warehouse", down.URL).fails(1, "warehouse "+host),
		daifuku(t, "migrate", "up", "--warehouse", down.URL).fails(1, "warehouse "+host),
		daifuku(t, "get", "A/1", "--url", "http://"+host).fails(1, "server at http://"+host),
	} {
		if strings.Contains(got.Stderr, password) {
			t.Errorf("the password is in: %s", got.Stderr)
		}
	}

	s := start(t, "serve", "--store", t.TempDir(), "--warehouse", down.URL)
	s.run("put", "A/1", `{}`).prints()
	status := s.run("status")
	// The warning is the status's own or, once the replicator has published its trouble, that one.
	for _, line := range []string{"backlog      1 commits", "warehouse    unavailable", "stalled: ", ": warehouse " + host} {
		if status.Code != 1 || !strings.Contains(status.Stdout, line) || strings.Contains(status.Stdout, password) {
			t.Errorf("got %+v, want status 1 and %q", status, line)
		}
	}
	testenv.Eventually(t, "the outage is logged", func() bool { return strings.Contains(s.output(), "warehouse "+host) })
	down.Set(testenv.Up)
	s.awaitNoBacklog()
	db.Want("A/1", `SELECT key FROM daifuku.records`)
	if strings.Contains(s.output(), password) {
		t.Errorf("the password is in: %s", s.output())
	}
}
