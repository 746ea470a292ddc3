//go:build linux

package bench

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// againstBareHandler sets strong gets of any account against a server that only repeats one of those replies, headers and all.
func againstBareHandler(tb testing.TB, s scale) []outcome {
	accounts := s.manyAccounts()
	server := startServer(tb, "--store", storeOf(tb, accounts))
	reply, err := http.Get(server.url + "/v1/records/Account/7")
	testenv.Check(tb, err)
	defer reply.Body.Close()
	sent, err := httputil.DumpResponse(reply, true)
	testenv.Check(tb, err)

	gets := func(name, url string) *side {
		return &side{name: name, trial: func(tb testing.TB) sample {
			get := httpGets(tb, url, accounts)
			drive(tb, busyClients, s.trial/3, get)
			return drive(tb, busyClients, s.trial, get)
		}}
	}
	ours, bare := gets("Daifuku, gets", server.url), gets("A bare net/http handler", startBareServer(tb, string(sent)))
	alternate(tb, s.rounds, ours, bare)
	return []outcome{{"Gets over HTTP: against a bare handler that sends the same bytes", ours, bare, target{rateAtLeast: 0.8}}}
}

// bareAddress, in its environment, makes this program the bare server. Its reply comes on standard input.
const bareAddress = "BENCH_BARE_ADDRESS"

func startBareServer(tb testing.TB, reply string) (url string) {
	address, err := child.FreeAddress("")
	testenv.Check(tb, err)
	cmd := testenv.Command(os.Args[0])
	cmd.Env, cmd.Stdin = append(cmd.Env, bareAddress+"="+address), strings.NewReader(reply)
	process, err := child.Start(cmd)
	testenv.Check(tb, err)
	tb.Cleanup(func() { process.Stop(os.Interrupt, time.Minute) })
	testenv.Check(tb, process.AwaitReady(tb.Context(), func(context.Context) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
	return "http://" + address
}

func serveBare(address string) error {
	reply, err := http.ReadResponse(bufio.NewReader(os.Stdin), nil)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(reply.Body)
	if err := errors.Join(err, reply.Body.Close()); err != nil {
		return err
	}
	header := reply.Header
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		if _, err := w.Write(body); err != nil {
			log.Print(err)
		}
	}))
}
