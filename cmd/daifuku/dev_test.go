package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestAFirstHourWithInitAndDev(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my app")
	daifuku(t, "init", dir).prints("daifuku dev --schema app.daifuku")
	daifuku(t, "init", dir).fails(1, "is there already")
	file := filepath.Join(dir, "app.daifuku")
	s := start(t, "dev", "--dir", filepath.Join(dir, ".daifuku"), "--schema", file, "--wait-timeout", "1m")
	for _, want := range []string{"order 1001 is open, for 19.90\n", "order 1002 is open, for 19.90\norder 1001"} {
		program := exec.Command("go", "run", "main.go")
		program.Dir, program.Env = dir, append(os.Environ(), "DAIFUKU_URL="+s.url, "GOPROXY=off")
		finish(t, program).prints(want)
	}
	db := testenv.Connect(t, regexp.MustCompile(`psql '(.*)'`).FindStringSubmatch(s.output())[1])

	save := func(source, answer string) {
		t.Helper()
		before := strings.Count(s.output(), answer)
		testenv.Check(t, os.WriteFile(file, []byte(source), 0o600))
		testenv.Eventually(t, "dev says "+answer, func() bool {
			if status, err := s.client(-1).Status(t.Context()); err != nil {
				t.Fatalf("it did not go on answering: %+v, %v", status, err)
			}
			return strings.Count(s.output(), answer) > before
		})
	}
	const inForce = "app.daifuku is in force"
	first := string(starterSchema)
	save(first+"Shelf\n  jars: int\n", inForce)
	s.run("put", "Shelf/1", `{"jars":3}`, "--wait").prints()
	db.Want("3", `SELECT jars FROM report.shelf`)
	save(first+"Shelf\n  jars: innt\n", "app.daifuku:14:")
	db.Rows(`CREATE VIEW public.mine AS SELECT jars FROM report.shelf`)
	save(first, "mine")
	s.run("put", "Shelf/2", `{}`).prints()

	// Once the view has gone, the first version comes back. Then the last rule goes, and then a schema with none changes.
	db.Rows(`DROP VIEW public.mine`)
	testenv.Eventually(t, "the edit is taken back", func() bool { return strings.Count(s.output(), inForce) == 2 })
	s.run("put", "Shelf/3", `{}`).fails(1, "no kind Shelf")
	for i, kind := range []string{"Box", "Crate", "Box"} {
		save(kind+"\n  n: int\n", inForce)
		s.run("put", kind+"/"+strconv.Itoa(i), `{"n":1}`, "--wait").prints()
	}
	db.Want("2", `SELECT count(*) FROM report.box`)

	pidFile, err := os.ReadFile(filepath.Join(dir, ".daifuku/postgres/data/postmaster.pid"))
	testenv.Check(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	testenv.Check(t, err)
	testenv.Check(t, syscall.Kill(pid, syscall.SIGKILL))
	testenv.Eventually(t, "dev notices", func() bool { return strings.Contains(s.output(), "being started again") })
	s.run("put", "Box/after", `{"n":1}`, "--wait").prints()
	s.run("verify").prints("no faults")
}
