//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// backlog is a closed store of which nothing has been shipped. Each revision is a commit of its own.
type backlog struct {
	dir       string
	revisions int
	// rows is a directory with the warehouse's rows of those revisions, as COPY's text.
	rows string
}

var historyTables = []string{"commit_log", "change_log"}

func draining(tb testing.TB, s scale) []outcome {
	b := backlog{tb.TempDir(), s.records, tb.TempDir()}
	within(tb, func(tb testing.TB) bool {
		f, accounts := openFront(tb, b.dir, ""), s.records/100
		openAccounts(tb, f, accounts)
		each(tb, s.records-accounts, func(i int) error { return deposit(tb, f, rand.New(rand.NewPCG(1, uint64(i))).IntN(accounts)) })
		return true
	})
	ours, typed, copying, inserting := b.drain("", ""), b.drain(", with typed tables", accountSchema), b.bareCopy(), b.inserts(s)
	stored := b.drain(", with typed tables and stored history", accountSchema+storedHistory)
	alternate(tb, (s.rounds+1)/2, ours, copying, inserting, typed, stored)
	return []outcome{
		{"Draining a backlog: against a bare COPY", ours, copying, target{rateAtLeast: 0.6}},
		{"The same, also filling typed tables", typed, copying, target{}},
		{"Stored history: draining with it against without", stored, typed, target{}},
		{"Draining a backlog: against an INSERT for each event", ours, inserting, target{rateAtLeast: 20}},
		{"The limit: the bare COPY itself", copying, inserting, target{}},
	}
}

func (b backlog) file(table string) string { return filepath.Join(b.rows, table) }

// drain ends when the outbox is empty. The first one keeps its rows for the baselines.
func (b backlog) drain(name, schemaSource string) *side {
	return &side{name: "Daifuku, draining" + name, trial: func(tb testing.TB) sample {
		dir := tb.TempDir()
		testenv.Check(tb, os.CopyFS(dir, os.DirFS(b.dir)))
		r, db := join(tb, openFront(tb, dir, schemaSource), schemaSource)
		s := inBulk(tb, b.revisions, func() { testenv.Check(tb, r.Drain(tb.Context())) })
		db.Want(fmt.Sprint(b.revisions), `SELECT count(*) FROM daifuku.change_log`)
		if status, err := r.Status(tb.Context()); err != nil || status.Backlog > 0 {
			tb.Errorf("after draining: %+v, %v", status, err)
		}
		if _, err := os.Stat(b.file(historyTables[0])); err != nil {
			b.psqlCopy(tb, db, "TO")
		}
		return s
	}}
}

// psqlCopy moves both tables in one transaction.
func (b backlog) psqlCopy(tb testing.TB, db *testenv.Database, direction string) {
	bin, err := localpg.BinDir()
	testenv.Check(tb, err)
	psql := exec.Command(filepath.Join(bin, "psql"), "-X", "--single-transaction", "--set", "ON_ERROR_STOP=1", db.URL)
	psql.Dir = b.rows
	for _, table := range historyTables {
		psql.Args = append(psql.Args, "-c", fmt.Sprintf(`\copy daifuku.%s %s %[1]s`, table, direction))
	}
	if got := testenv.Run(tb, psql); got.Code != 0 {
		tb.Fatalf("psql: %+v", got)
	}
}

func emptyWarehouse(tb testing.TB) *testenv.Database {
	_, db := join(tb, openFront(tb, tb.TempDir(), ""), "")
	return db
}

func (b backlog) bareCopy() *side {
	return &side{name: "psql's COPY from files, in one transaction", trial: func(tb testing.TB) sample {
		db := emptyWarehouse(tb)
		s := inBulk(tb, b.revisions, func() { b.psqlCopy(tb, db, "FROM") })
		db.Want(fmt.Sprint(b.revisions), `SELECT count(*) FROM daifuku.change_log`)
		return s
	}}
}

// inserts writes an event's two rows with one prepared statement, for the first of the backlog.
func (b backlog) inserts(s scale) *side {
	return &side{name: "INSERT … ON CONFLICT, each committed alone", trial: func(tb testing.TB) sample {
		db := emptyWarehouse(tb)
		var files []*bufio.Scanner
		var statements []string
		parameters := 0
		for _, table := range historyTables {
			file, err := os.Open(b.file(table))
			testenv.Check(tb, err)
			defer file.Close()
			files = append(files, bufio.NewScanner(file))
			values := db.Rows(`SELECT string_agg('$' || attnum + $2, ', ' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = $1::regclass AND attnum > 0`, "daifuku."+table, parameters)
			parameters += strings.Count(values, "$")
			statements = append(statements, fmt.Sprintf("INSERT INTO daifuku.%s VALUES (%s) ON CONFLICT DO NOTHING", table, values))
		}
		statement, err := db.Prepare(fmt.Sprintf("WITH first AS (%s) %s", statements[0], statements[1]))
		testenv.Check(tb, err)
		defer statement.Close()
		got := drive(tb, 1, s.trial, func(int, *rand.Rand) error {
			var values []any
			for _, file := range files {
				if !file.Scan() {
					return fmt.Errorf("a trial of %s is too long for a backlog of %d", s.trial, b.revisions)
				}
				values = append(values, copyValues(file.Text())...)
			}
			_, err := statement.Exec(values...)
			return err
		})
		db.Want(fmt.Sprint(got.done), `SELECT count(*) FROM daifuku.change_log`)
		return got
	}}
}

// copyValues reads a line of COPY's text in which only bytea has a backslash.
func copyValues(line string) (values []any) {
	for field := range strings.SplitSeq(line, "\t") {
		if field == `\N` {
			values = append(values, nil)
		} else {
			values = append(values, strings.Replace(field, `\\`, `\`, 1))
		}
	}
	return values
}
