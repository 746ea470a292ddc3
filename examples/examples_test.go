package examples_test

import (
	"errors"
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/generate"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var install = sync.OnceValues(func() (string, error) { return testenv.Install("./examples/...", "./cmd/daifuku") })

func program(t *testing.T, name string) string {
	t.Helper()
	dir, err := install()
	testenv.Check(t, err)
	return filepath.Join(dir, name)
}

// serve returns the URL of a server with a warehouse. The schema may be nil.
func serve(t *testing.T, location string, s *schema.Schema) string {
	f, err := front.Open(t.Context(), location, front.Options{Schema: s})
	testenv.Check(t, err)
	w, err := warehouse.Open(testenv.Postgres(t).URL)
	testenv.Check(t, err)
	r := replicator.New(f, w, replicator.Options{Logger: slog.New(slog.DiscardHandler), WebhookHosts: "127.0.0.1"})
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{Warehouse: r, WaitTimeout: time.Minute}))
	t.Cleanup(func() {
		server.Close()
		running.Wait()
		testenv.Check(t, errors.Join(f.Close(), w.Close()))
	})
	return server.URL
}

func TestExamples(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		url := serve(t, location, nil)
		for name, want := range map[string]string{
			"seats": "20 booked, 30 turned away, 0 free\n",
			"club":  "10 members, the newest is number 10\n10 members, the newest is number 11\n",
			"order": "the order is confirmed, its follow-ups are done, and the stock is [8 8 1]\n" +
				"the order is refused, its follow-ups are compensated, and the stock is [8 8 1]\n",
		} {
			cmd := testenv.Command(program(t, name))
			cmd.Env = append(cmd.Env, "DAIFUKU_URL="+url)
			if got := testenv.Run(t, cmd); got != (testenv.Outcome{Stdout: want}) {
				t.Errorf("%s: got %+v, want %s", name, got, want)
			}
		}
	})
}

func TestBooking(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		s, err := schema.Load("booking/booking.daifuku")
		testenv.Check(t, err)
		cmd := testenv.Command(program(t, "booking"))
		cmd.Env = append(cmd.Env, "DAIFUKU_URL="+serve(t, location, s))
		const want = "1 of 10 signed up with the address\n3 of 12 got an hour in the room\nthe webhook has told of each\nthe hold from 12:00 has expired\n" +
			"booked from 10:00\nbooked from 11:00\nmy latest: 11:00, with 12 seats\nmy latest: 10:00, with 12 seats\n"
		if got := testenv.Run(t, cmd); got != (testenv.Outcome{Stdout: want}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestInvoices(t *testing.T) {
	const file = "invoices/invoices.daifuku"
	committed, err := os.ReadFile("invoices/model/model.go")
	testenv.Check(t, err)
	s, err := schema.Load(file)
	testenv.Check(t, err)
	if generated, err := generate.Go(s, "model"); err != nil || string(generated) != string(committed) {
		t.Errorf("the model is out of date; run make generate. %v", err)
	}
	testenv.EachStore(t, func(t *testing.T, location string) {
		cmd := testenv.Command(program(t, "invoices"))
		cmd.Env = append(cmd.Env, "DAIFUKU_URL="+serve(t, location, s))
		const want = `refused by check(paid <= total)
refused by paid: decimal(0..) scale(2) = 0
refused by frozen(total, customer) unless status = draft
refused by keep unless status = draft
refused by customer: ref(Customer) exists
the statement from before the payment:
  1001 draft 0
  1002 draft 0
  1003 draft 0
  1004 issued 0
`
		if got := testenv.Run(t, cmd); got != (testenv.Outcome{Stdout: want}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestWeeklyReport(t *testing.T) {
	t.Parallel()
	file, err := filepath.Abs("weekly/weekly.daifuku")
	testenv.Check(t, err)
	for command, generated := range map[string]string{"go": "weekly/model/model.go", "map": "weekly/weekly.svg"} {
		committed, err := os.ReadFile(generated)
		testenv.Check(t, err)
		if got := testenv.Run(t, testenv.Command(program(t, "daifuku"), "schema", command, file)); got.Stdout != string(committed) {
			t.Errorf("%s is out of date; run make generate. %s", generated, got.Stderr)
		}
	}
	s, err := schema.Load(file)
	testenv.Check(t, err)
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Schema: s})
	testenv.Check(t, err)
	defer f.Close()
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{}))
	defer server.Close()
	cmd := testenv.Command(program(t, "weekly"))
	cmd.Env = append(cmd.Env, "DAIFUKU_URL="+server.URL)
	got := testenv.Run(t, cmd)
	for _, want := range []string{"activities[1].project must be a key", "activities[1].hours must be from 0 to 24, not 75", "revision 1 is submitted, with 2"} {
		if got.Code != 0 || !strings.Contains(got.Stdout, want) {
			t.Errorf("got %+v, want it to hold %q", got, want)
		}
	}
	db := testenv.Postgres(t)
	w, err := warehouse.Open(db.URL)
	testenv.Check(t, err)
	defer w.Close()
	r := replicator.New(f, w, replicator.Options{Schema: s})
	testenv.Check(t, errors.Join(r.Drain(t.Context()), r.Backfill(t.Context())))
	runManual(t, db, "../docs/tables.md")
}

func TestDemo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stop := func() { testenv.Run(t, exec.Command("shop/demo.sh", "stop", dir)) }
	defer stop()
	got := testenv.Run(t, exec.Command("shop/demo.sh", program(t, "daifuku"), program(t, "shop"), dir))
	words := strings.Join(strings.Fields(got.Stdout), " ")
	for _, want := range []string{"red bean 3 100 240.00", "total 4 176 466.60", "delete 1 open 103.00 support-desk cancelled by phone", "undo 2 open"} {
		if got.Code != 0 || !strings.Contains(words, want) {
			t.Fatalf("got %+v, want it to hold %q", got, want)
		}
	}
	db := testenv.Connect(t, regexp.MustCompile(`psql '(.*)'`).FindStringSubmatch(got.Stdout)[1])
	db.Want("12", `SELECT count(*) FROM daifuku.changes`)
	runManual(t, db, "../docs/sql.md")
	if stop(); db.Ping() == nil {
		t.Error("PostgreSQL outlived the demo")
	}
}

// runManual runs a page's queries, each of which must find something.
func runManual(t *testing.T, db *testenv.Database, page string) {
	t.Helper()
	manual, err := os.ReadFile(page)
	testenv.Check(t, err)
	for _, block := range strings.Split(string(manual), "```sql\n")[1:] {
		if query, _, _ := strings.Cut(block, "```"); db.Rows(query) == "" {
			t.Errorf("the manual's query finds nothing: %s", query)
		}
	}
}
