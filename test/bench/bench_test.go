//go:build linux

package bench

import (
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/process/tune"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestMain(m *testing.M) {
	if address := os.Getenv(bareAddress); address != "" {
		log.Fatal(serveBare(address))
	}
	if flag.Parse(); *fsyncDelay > 0 {
		if err := slowEveryFsync(*fsyncDelay); err != nil {
			log.Fatal(err)
		}
	}
	tune.Threads() // as the server does
	slog.SetLogLoggerLevel(slog.LevelWarn)
	testenv.Main(m)
}

var (
	rounds     = flag.Int("rounds", 5, "how often each side runs")
	trialTime  = flag.Duration("trial", 3*time.Second, "how long a side runs under load")
	million    = flag.Int("records", 1_000_000, "the size of a backlog, a large collection and a report")
	fsyncDelay = flag.Duration("fsync", 0, "how much longer every fsync of every side takes")
)

// scale is how much work a run does.
type scale struct {
	rounds  int
	trial   time.Duration
	records int
}

func fullScale() scale { return scale{*rounds, *trialTime, *million} }

// A suite sets up some work, and returns what it measured.
var suites = []struct {
	name string
	run  func(testing.TB, scale) []outcome
}{
	{"updates", againstPostgres},
	{"sqlite", againstSQLite},
	{"gets", againstBareHandler},
	{"visible", visibleInSQL},
	{"datastore", onDatastore},
	{"drain", draining},
	{"bulk", inAndOut},
	{"million", atSize},
	{"transfers", transfers},
	{"reads", readsAtSize},
	{"indexes", withIndexes},
	{"revenue", revenueReport},
	{"past", pastReport},
	{"limits", withLimits},
}

// BenchmarkSideBySide fails only if some work is wrong. A missed target is printed.
func BenchmarkSideBySide(b *testing.B) {
	var all []outcome
	for _, suite := range suites {
		b.Run(suite.name, func(b *testing.B) { all = append(all, suite.run(b, fullScale())...) })
	}
	fmt.Printf("\n%s\n\n%s\n%s\n", describeMachine(b), ratioTable(all), sideTable(all))
}

// Every side checks its own work, so a tiny run shows that they all still do it. No figure is judged.
func TestEverySideDoesItsWork(t *testing.T) {
	for _, suite := range suites {
		t.Run(suite.name, func(t *testing.T) {
			for _, o := range suite.run(t, scale{rounds: 1, trial: 20 * time.Millisecond, records: 2000}) {
				if o.ours.samples[0].done == 0 {
					t.Errorf("%s: nothing was done", o.work)
				}
			}
		})
	}
}
