package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/japanese"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestSchemaErrorsComeOneALine(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "bad.daifuku", "A\n  n: itn\n  r: ref(B)\n")
	for _, args := range [][]string{{"schema", "check", file}, {"schema", "go", file}, {"serve", "--store", t.TempDir(), "--schema", file}} {
		got := daifuku(t, args...)
		if got.Code != 1 || got.Stdout != "" || !strings.HasPrefix(got.Stderr, file+":2:6: ") || !strings.Contains(got.Stderr, "\n"+file+":3:10: ") {
			t.Errorf("%q: got %+v", args, got.Outcome)
		}
	}
}

func TestATeamStartsWithNoSchemaAndThenChangesIt(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		db := testenv.Postgres(t)
		s := serve(t, location, db)
		s.run("put", "A/1", `{"n":"x7","order":1}`).prints()
		s.run("put", "A/2", `{"n":1.0}`, "--wait").prints()
		s.run("find", "A", "n=1").prints(`"key":"A/2"`)
		s.awaitNoBacklog()
		draft := daifuku(t, "schema", "infer", "--warehouse", db.URL).prints("n: json!", "order: int\n")
		s.Stop(os.Interrupt, time.Minute)

		first := writeFile(t, "first.daifuku", strings.Replace(draft, "json!", "int", 1)+"  m: int\n  on: date\n  at: time\n")
		s = serve(t, location, db, "--schema", first)
		s.run("put", "A/3", `{"on":"0000-06-01","nope":1}`).fails(1, "schema_violation: A/3: on must be a date such as 2026-01-31, not \"0000-06-01\"; nope is not")
		s.run("put", "A/3", `{"n":9007199254740993,"m":1,"at":"2026-12-31T23:59:59.9999999Z"}`).prints()
		s.run("put", "A/4", `{"at":"2026-01-01T00:00:00+16:00"}`).prints()
		_, err := s.client(time.Minute).Commit(t.Context(), ops(patch("A/3", `{"m":2}`)))
		testenv.Check(t, err)
		s.awaitNoBacklog()
		db.Want("A/1|||1|\nA/2|1|||\nA/3|9007199254740993|2||2026-12-31 23\nA/4||||2025-12-31 08",
			`SELECT _key, n, m, a.order, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24') FROM report.a ORDER BY 1`)
		db.Want("A/1|0|n", `SELECT key, rev, path FROM daifuku.problems`)
		s.run("export").prints(`"m":2,"n":9007199254740993}`)
		s.run("find", "A", "n=9007199254740993").prints(`"key":"A/3","rev":1`)
		s.Stop(os.Interrupt, time.Minute)

		db.Rows(`CREATE VIEW mine AS SELECT n FROM report.a`)
		second := writeFile(t, "second.daifuku", "A\n  n: string\n")
		const reason = "view mine depends on column n"
		daifuku(t, "schema", "apply", second, "--dry-run", "--warehouse", db.URL).fails(1, reason)
		daifuku(t, "serve", "--store", location, "--warehouse", db.URL, "--listen", "127.0.0.1:0", "--schema", second).fails(1, reason)
		db.Rows(`DROP VIEW mine`)
		daifuku(t, "replicate", "--once", "--store", location, "--warehouse", db.URL, "--schema", second).prints()
		db.Want("x7", `SELECT n FROM report.a WHERE _id = '1'`)
		daifuku(t, "schema", "apply", first, "--warehouse", db.URL).fails(1, "has moved on to 2")
	})
}

func TestExportAndImportRoundTrip(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "a.daifuku", "A\n  \"=s\": string as s\n  n: decimal\n  j: json\n  g\n    t: time\n  B\n    l: int[]\n")
	const lines = `{"key":"A/%2F=1","doc":{"=s":"=1+1","g":{"t":"2026-01-01T00:00:00+09:00"},"j":"-","n":-1.10}}
{"key":"A/%2F=1/B/z","doc":{"l":[9007199254740993,"7"]}}
{"key":"A/%2F=1/B/a","doc":{"l":[]}}
{"key":"A/2","doc":{"=s":"'@x\\u0000\n\"<>` + "\u2028" + `"}}
{"key":"A/3","doc":{"=s":" -1"}}
`
	fresh := func() *server { return start(t, "serve", "--store", t.TempDir(), "--schema", file) }
	s := fresh()
	s.run("import", writeFile(t, "a.jsonl", lines)).prints("5 added")
	if got := s.run("export").prints(); got != lines {
		t.Errorf("got:\n%s", got)
	}
	s.run("export", "A", "--format", "csv").prints("_key,'=s,n,j,g.t\nA/%2F=1,'=1+1,-1.10,\"\"\"-\"\"\",2026", `A/2,"''@x`, "A/3,' -1,,,\n")

	other := fresh()
	other.run("import", writeFile(t, "a.csv", s.run("export", "--format", "csv", "--bom").prints())).prints("5 added")
	if got := other.run("export").prints(); got != lines {
		t.Errorf("through CSV, got:\n%s", got)
	}
}

func TestADraftsTableHoldsAWideRecord(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	s := serve(t, t.TempDir(), db)
	for kind, value := range map[string]string{"Text": `"twenty-three characters"`, "Mixed": ""} {
		doc := canon.Object{}
		for n := range 600 {
			doc[fmt.Sprintf("f%03d", n)] = []byte(cmp.Or(value, []string{`"` + strings.Repeat("long text ", 12) + `"`, "7", "true", "1234567.891", `"2026-01-31"`, "{}"}[n%6]))
		}
		s.run("put", kind+"/1", string(doc.Bytes()), "--wait").prints()
	}
	draft := daifuku(t, "schema", "infer", "--warehouse", db.URL).prints("f599: string! nocolumn", "of Text are marked nocolumn")
	daifuku(t, "schema", "apply", writeFile(t, "a.daifuku", draft), "--warehouse", db.URL).prints()
	db.Want("twenty-three characters|120|7|0", `SELECT text.f300, length(mixed.f000), mixed.f301, (SELECT count(*) FROM daifuku.problems) FROM report.text, report.mixed`)
}

func TestImportTakesItsFlagsAndExportWarns(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--store", t.TempDir())
	saved, err := japanese.ShiftJIS.NewEncoder().String("品名,値段,備考\n\"①\\\"髙\",\"1,200円\",-\n")
	testenv.Check(t, err)
	s.run("import", writeFile(t, "a.csv", saved), "--key", "A/{_row}", "--encoding", "CP932", "--quoting", "backslash", "--null=-", "--null", "NA",
		"--schema", writeFile(t, "a.daifuku", "A\n  品名: string\n  値段: decimal\n  備考: string\n")).prints("1 added")
	s.run("export").prints(`{"key":"A/1","doc":{"値段":1200,"品名":"①\"髙"}}`)
	if got := s.run("export", "--format", "csv"); got.Code != 0 || !strings.Contains(got.Stderr, `CSV cannot carry 1 value, the first being "値段" of A/1`) {
		t.Errorf("got %+v", got.Outcome)
	}
}

func TestBadRowsGoToARejectsFile(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--store", t.TempDir(), "--schema", writeFile(t, "a.daifuku", "A\n  n: int"))
	input, dir := writeFile(t, "rows.csv", "id,n\n1,x\n2,5\n"), t.TempDir()
	rejects := filepath.Join(dir, "rows.rejects.jsonl")
	load := func(flags ...string) outcome {
		cmd := command(t, append([]string{"import", input, "--key", "A/{id}", "--url", s.url}, flags...)...)
		cmd.Dir = dir
		return finish(t, cmd)
	}
	if got := load("--dry-run"); got.Code != 1 || !strings.HasPrefix(got.Stdout, "dry run, nothing written: 1 added") || !strings.HasPrefix(got.Stderr, input+":2: ") {
		t.Errorf("got %+v", got.Outcome)
	} else if _, err := os.Stat(rejects); err == nil {
		t.Error("a dry run made the file")
	}
	if got := load(); got.Code != 1 || !strings.HasPrefix(got.Stdout, "1 added") || !strings.Contains(got.Stderr, "all listed in rows.rejects.jsonl") {
		t.Errorf("got %+v", got.Outcome)
	}
	if kept, err := os.ReadFile(rejects); err != nil || !strings.Contains(string(kept), `"line":2,"problem":"schema_violation: A/1: n must be`) || !strings.HasSuffix(string(kept), `"row":"1,x"}`+"\n") {
		t.Errorf("got %s, %v", kept, err)
	}
	load("--rejects", input).fails(2, "both an input and the rejects file")
	load("--encoding", "klingon").fails(2, "--encoding takes")
}
