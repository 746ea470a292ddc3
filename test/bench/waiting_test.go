//go:build linux

package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// BenchmarkWaiting loads the binary, on the embedded store, with what mostly waits: timers, streams and webhooks.
func BenchmarkWaiting(b *testing.B) {
	b.Run("timers", manyTimers)
	b.Run("streams", manyStreams)
	b.Run("webhooks", webhookPace)
}

const waitingTrial = 20 * time.Second

func holdFor(group int, wait time.Duration) ledger.Transaction {
	add := ledger.Op{Op: ledger.Add, Key: ledger.Key(accountKey(group).Collection("Hold")), Doc: []byte(`{}`)}
	return ledger.Transaction{Ops: []ledger.Op{add}, Then: []ledger.Step{{After: wait, Ops: []ledger.Op{add}}}}
}

// idleShare is the part of one core that all processes take while nothing is asked.
func idleShare() string {
	idle := metered(func() { time.Sleep(waitingTrial) })
	return fmt.Sprintf("%.1f%%", 100*(idle.serverCPU+idle.clientCPU).Seconds()/waitingTrial.Seconds())
}

// manyTimers sets 200 a second that are soon due, beside others that are not.
func manyTimers(b *testing.B) {
	const groups = 10_000
	fmt.Print("\n", header("Timers that wait", "Idle CPU", "Fired", "Late: p50", "p99", "most", "In SQL, p99", "Status"))
	for _, waiting := range []int{0, 1_000_000} {
		b.Run(fmt.Sprint(waiting), func(b *testing.B) {
			dir, db := b.TempDir(), newPostgres(b)
			within(b, func(tb testing.TB) bool {
				f := openFront(tb, dir, "")
				each(tb, waiting, func(n int) error {
					_, err := f.Commit(tb.Context(), holdFor(n%groups, 24*time.Hour+time.Duration(n)*time.Second))
					return err
				})
				return true
			})
			server := startServer(b, "--store", dir, "--warehouse", db.URL)
			server.awaitShipped(b)
			db.Want(fmt.Sprint(waiting), `SELECT count(*) FROM daifuku.timers`)
			db.Rows(`VACUUM ANALYZE`) // or autovacuum would, in the time that counts as idle
			idle, began := idleShare(), time.Now()
			drivePaced(b, 8, waitingTrial, 200, func(_ int, random *rand.Rand) error {
				_, err := server.Commit(b.Context(), holdFor(random.IntN(groups), 2*time.Second))
				return err
			})
			time.Sleep(5 * time.Second)
			db.Want("0", `SELECT count(*) FROM daifuku.timers WHERE due_at < now()`)
			late := db.Rows(`SELECT count(*), round(percentile_disc(0.5) WITHIN GROUP (ORDER BY ran)) || ' ms', round(percentile_disc(0.99) WITHIN GROUP (ORDER BY ran)) || ' ms',
					round(max(ran)) || ' ms', round(percentile_disc(0.99) WITHIN GROUP (ORDER BY shown)) || ' ms'
				FROM (SELECT 1000 * extract(epoch FROM max(committed_at) - min(committed_at)) - 2000 AS ran, 1000 * extract(epoch FROM max(replicated_at) - min(committed_at)) - 2000 AS shown
					FROM daifuku.commits WHERE committed_at > $1 GROUP BY correlation_id HAVING count(*) = 2) chains`, began)
			began = time.Now()
			status, err := server.Status(b.Context())
			if err != nil || status.Warehouse != "ok" {
				b.Fatalf("got %+v, %v", status, err)
			}
			fmt.Print(row(append(append([]string{figure(float64(waiting)), idle}, strings.Split(late, "|")...), duration(time.Since(began)))...))
		})
	}
}

// transactionsIn is a count that PostgreSQL brings up to date about once a second.
func transactionsIn(tb testing.TB, db *testenv.Database) float64 {
	n, err := strconv.ParseFloat(db.Rows(`SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()`), 64)
	testenv.Check(tb, err)
	return n
}

// manyStreams has every stream take all of 20 commits a second.
func manyStreams(b *testing.B) {
	fmt.Print("\n", header("Streams", "Events", "After the commit: p50", "p99", "SQL transactions a second", "Peak, MB"))
	for _, streams := range []int{1, 2000} {
		b.Run(fmt.Sprint(streams), func(b *testing.B) {
			db := newPostgres(b)
			server := startServer(b, "--store", b.TempDir(), "--warehouse", db.URL)
			server.awaitShipped(b)
			ctx, stop := context.WithCancel(b.Context())
			var readers sync.WaitGroup
			var delays histogram
			for range streams {
				request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.url+"/v1/feed?after=now", nil)
				testenv.Check(b, err)
				request.Header.Set("Accept", "text/event-stream")
				reply, err := http.DefaultClient.Do(request)
				testenv.Check(b, err)
				readers.Go(func() { readEvents(reply.Body, &delays) })
			}
			time.Sleep(2 * time.Second)
			before := transactionsIn(b, db)
			written := drivePaced(b, 1, waitingTrial, 20, func(_ int, random *rand.Rand) error {
				return commit(b, server, addAccount("Account", random.IntN(1000)))
			})
			asked := (transactionsIn(b, db) - before) / waitingTrial.Seconds()
			testenv.Eventually(b, "every stream has every commit", func() bool { return delays.count() == streams*written.done })
			stop()
			readers.Wait()
			fmt.Print(row(figure(float64(streams)), figure(float64(delays.count())), duration(delays.quantile(0.5)), duration(delays.quantile(0.99)), figure(asked), figure(peakMB(server.process.Pid()))))
		})
	}
}

func readEvents(stream io.ReadCloser, delays *histogram) {
	defer stream.Close()
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if _, rest, isEvent := strings.Cut(lines.Text(), `"committed_at":"`); isEvent {
			text, _, _ := strings.Cut(rest, `"`)
			at, _ := time.Parse(time.RFC3339, text) // or else the delay shows it
			delays.add(time.Since(at))
		}
	}
}

// webhookPace has one subscription work off a backlog, to a receiver that answers at once.
func webhookPace(b *testing.B) {
	const commits = 20_000
	fmt.Print("\n", header("Groups", "Commits posted a second"))
	for _, groups := range []int{1, 1000} {
		b.Run(fmt.Sprint(groups), func(b *testing.B) {
			server := startServer(b, "--store", b.TempDir(), "--warehouse", newPostgres(b).URL, "--allow-webhook-host", "127.0.0.1")
			each(b, commits, func(n int) error {
				return commit(b, server, addAccount(ledger.Key(accountKey(n%groups).Collection("Entry")), n))
			})
			server.awaitShipped(b)
			arrived := make(chan ledger.Hash, commits)
			receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if c := new(ledger.FeedCommit); json.UnmarshalRead(r.Body, c) == nil {
					arrived <- c.Hash
				}
			}))
			defer receiver.Close()
			took := inBulk(b, commits, func() {
				_, err := server.Subscribe(b.Context(), "all", ledger.SubscriptionSpec{URL: receiver.URL, From: ledger.Start}, "")
				testenv.Check(b, err)
				for seen := map[ledger.Hash]bool{}; len(seen) < commits; {
					seen[<-arrived] = true
				}
			})
			fmt.Print(row(figure(float64(groups)), figure(took.rate())))
		})
	}
}
