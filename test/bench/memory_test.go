//go:build linux

package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// BenchmarkServerMemory gives the binary's peak resident set, with a schema, the embedded store and a warehouse.
// Each store starts with all its groups unshipped. A client updates a random group, or reads one through the cache.
func BenchmarkServerMemory(b *testing.B) {
	s := fullScale()
	table := header("Groups, and backlog at the start", "Clients", "Document", "Answered a second", "Refused", "Peak, MB")
	for _, l := range []serverLoad{
		{groups: 1000, clients: busyClients, length: 10 * s.trial},
		{groups: 1000, clients: 4000, length: 5 * s.trial, overloads: true},
		{groups: 1000, clients: 300, length: 5 * s.trial, overloads: true, noteBytes: 900_000},
	} {
		table += within(b, l.run)
	}
	fmt.Print("\n", table, "\n")
}

type serverLoad struct {
	groups, clients int
	length          time.Duration
	// noteBytes, if set, makes every request write a document of about that size.
	noteBytes int
	overloads bool
}

func (l serverLoad) run(tb testing.TB) string {
	server := startServer(tb, "--store", storeOf(tb, l.groups), "--warehouse", newPostgres(tb).URL, "--schema", schemaFile(tb, accountSchema))
	large := fmt.Appendf(nil, `{"balance":0,"note":%q}`, strings.Repeat("x", l.noteBytes))
	var refused atomic.Int64
	got := drive(tb, l.clients, l.length, func(_ int, random *rand.Rand) (err error) {
		switch n := random.IntN(l.groups); {
		case l.noteBytes > 0:
			err = commit(tb, server, ledger.Op{Op: ledger.Add, Key: "Account", Doc: large})
		case random.IntN(2) == 0:
			err = deposit(tb, server, n)
		default:
			_, err = server.Get(tb.Context(), accountKey(n), ledger.GetOptions{MaxAge: time.Minute})
		}
		if l.overloads && (errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrOutcomeUnknown)) {
			refused.Add(1)
			return nil
		}
		return err
	})
	server.awaitShipped(tb)
	document, share := "230 bytes", float64(refused.Load())/float64(got.done)
	if l.noteBytes > 0 {
		document = fmt.Sprint(l.noteBytes/1000, " KB")
	}
	return row(figure(float64(l.groups)), fmt.Sprint(l.clients), document,
		figure(got.rate()*(1-share)), fmt.Sprintf("%.0f%%", 100*share), figure(peakMB(server.process.Pid())))
}
