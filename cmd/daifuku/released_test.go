package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// keepWriting adds one to a counter again and again, through whichever server is current, and returns how often once it is stopped.
func keepWriting(t *testing.T, db *atomic.Pointer[client.Client]) (stop func() int) {
	var stopping atomic.Bool
	var writing sync.WaitGroup
	acknowledged := 0
	writing.Go(func() {
		for t.Context().Err() == nil {
			tx := ops(ledger.Op{Op: ledger.Increment, Key: "Till/1", Field: "n", By: "1"})
			tx.IdempotencyKey = fmt.Sprint("sale-", acknowledged)
			isLast := stopping.Load()
			if _, err := db.Load().Commit(t.Context(), tx); err == nil {
				if acknowledged++; isLast {
					return
				}
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	t.Cleanup(writing.Wait)
	return func() int {
		stopping.Store(true)
		writing.Wait()
		return acknowledged
	}
}

func TestTheUpgradeGoesAsTheManualSays(t *testing.T) {
	page, err := os.ReadFile("../../docs/upgrading.md")
	testenv.Check(t, err)
	postgres, err := localpg.BinDir()
	testenv.Check(t, err)
	testenv.EachStore(t, func(t *testing.T, store string) {
		db, file := testenv.Postgres(t), writeFile(t, "app.daifuku", "Till\n  n: int\n")
		dir, owner, isDirectory := filepath.Dir(file), db.Rows(`SELECT session_user`), !strings.Contains(store, "://")
		admin, _ := db.AsNewUser("SUPERUSER")
		admin.Rows(`ALTER ROLE ` + owner + ` CREATEROLE`)
		old := startCommand(t, released(t, "serve", "--store", store, "--warehouse", db.URL, "--schema", file))
		old.run("put", "Till/1", `{"n":0}`, "--wait").prints()
		var writer atomic.Pointer[client.Client]
		writer.Store(old.client(-1))
		stopWriting := keepWriting(t, &writer)

		current, output := old, ""
		shell := func(program *exec.Cmd, script string) *exec.Cmd {
			cmd := testenv.Command("bash", "-euc", script)
			cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+program.Dir+":"+postgres+":"+os.Getenv("PATH"),
				"STORE="+store, "DAIFUKU_URL="+current.url, "DAIFUKU_WAREHOUSE="+db.URL, "DAIFUKU_ROLE_PREFIX="+owner)
			return cmd
		}
		for _, block := range regexp.MustCompile("(?ms)^(?:<!-- ([^\n]*) -->\n)?```\\w+\n(.*?)\n```$").FindAllStringSubmatch(string(page), -1) {
			switch comment, text := block[1], block[2]; comment {
			case "with the old release":
				finish(t, shell(released(t), text)).prints("no faults")
			case "with the server stopped":
				if isDirectory {
					old.Stop(os.Interrupt, time.Minute)
					finish(t, shell(released(t), text)).prints()
				}
			case "it keeps running":
				current = startCommand(t, shell(command(t), "exec "+text))
				writer.Store(current.client(-1))
				old.Stop(os.Interrupt, time.Minute)
				current.run("put", "Till/2", `{}`).prints()
				testenv.Eventually(t, "SQL has caught up", func() bool { return db.Rows(`SELECT count(*) FROM report.till`) == "2" })
			case "prints":
				if !strings.Contains(output, text) {
					t.Errorf("the page promises %q, and got %q", text, output)
				}
			default:
				output = finish(t, shell(command(t), text)).prints("no faults")
			}
		}
		sales := stopWriting()
		current.awaitNoBacklog()
		db.Want(fmt.Sprintf("%d|%[1]d", sales), `SELECT n, _rev FROM report.till WHERE _id = '1'`)
		if output == "" || current == old {
			t.Error("the page lacks a step")
		}
		if isDirectory {
			earlier := testenv.Postgres(t)
			finish(t, shell(released(t), `psql -X -q -f warehouse.sql '`+earlier.URL+`'`)).prints()
			back := startCommand(t, released(t, "serve", "--store", filepath.Join(dir, "store-backup"), "--warehouse", earlier.URL, "--schema", file))
			back.awaitNoBacklog()
			back.run("verify").prints("no faults")
		}
	})
}

// eachReleasedFlag walks that release's commands by its completion.
func eachReleasedFlag(t *testing.T, path string, visit func(words []string)) {
	complete := func(typed string) []string {
		cmd := released(t)
		cmd.Env = append(cmd.Env, "COMP_LINE=daifuku "+typed)
		return strings.Fields(finish(t, cmd).prints())
	}
	for _, flag := range complete(path + "--") {
		visit(strings.Fields(path + flag))
	}
	for _, name := range complete(path) {
		if strings.Contains(finish(t, released(t, strings.Fields(path+"--help")...)).Stdout, path+name+" ") && strings.Count(path, " ") < 2 && name[0] != '-' {
			eachReleasedFlag(t, path+name+" ", visit)
		}
	}
}

// routesOf lists each route's method and path, alone and with each of its parameters.
func routesOf(t *testing.T, s *server) (routes []string) {
	reply, err := http.Get(s.url + "/openapi.json")
	testenv.Check(t, err)
	defer reply.Body.Close()
	var described struct {
		Paths map[string]map[string]struct {
			Parameters []struct {
				Ref string `json:"$ref"`
			}
		}
	}
	testenv.Check(t, json.NewDecoder(reply.Body).Decode(&described))
	for path, operations := range described.Paths {
		for method, operation := range operations {
			routes = append(routes, method+" "+path)
			for _, parameter := range operation.Parameters {
				routes = append(routes, method+" "+path+" "+parameter.Ref)
			}
		}
	}
	return routes
}

// sqlNames lists the columns of views and typed tables, and the functions that have a description.
const sqlNames = `SELECT format('%s %s %s %s', c.oid::regclass, attnum, attname, atttypid::regtype) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
	WHERE relnamespace::regnamespace::text IN ('daifuku', 'report', 'ops') AND (relkind = 'v' OR relkind = 'r' AND relnamespace = 'report'::regnamespace)
	UNION ALL SELECT format('%s(%s)', oid::regproc, pg_get_function_arguments(oid)) FROM pg_proc
	WHERE pronamespace::regnamespace::text IN ('daifuku', 'report') AND (obj_description(oid) IS NOT NULL OR proname ~ '^request_(add|patch|delete)$|_as_of$')`

func TestEveryReleasedNameIsStillThere(t *testing.T) {
	t.Parallel()
	flags := 0
	eachReleasedFlag(t, "", func(words []string) {
		parser, err := newParser(t.Context(), new(commandLine))
		testenv.Check(t, err)
		if flags++; words[len(words)-1] == "--help" {
			return
		} else if _, err := parser.Parse(words); err != nil && regexp.MustCompile(`unknown flag|unexpected argument`).MatchString(err.Error()) {
			t.Errorf("%q: %v", words, err)
		}
	})

	file, was, is := writeFile(t, "app.daifuku", "Order\n  total: decimal\n  lines[]\n    n: int\n"), testenv.Postgres(t), testenv.Postgres(t)
	old := startCommand(t, released(t, "serve", "--store", t.TempDir(), "--warehouse", was.URL, "--schema", file, "--wait-timeout", "1m"))
	now := serve(t, t.TempDir(), is, "--schema", file)
	for _, db := range []*testenv.Database{was, is} {
		testenv.Eventually(t, "it has its tables", func() bool { return db.Rows(`SELECT to_regclass('ops.order')`) != "" })
	}
	promised := append(routesOf(t, old), strings.Split(was.Rows(sqlNames), "\n")...)
	kept := append(routesOf(t, now), strings.Split(is.Rows(sqlNames), "\n")...)
	for _, name := range promised {
		if !slices.Contains(kept, name) {
			t.Errorf("this has gone: %s", name)
		}
	}
	if t.Logf("%d flags, and %d names of routes and SQL", flags, len(promised)); flags < 300 || len(promised) < 300 {
		t.Error("the walk has missed most of them")
	}
}
