//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// A server and its load share the cores, so a costly client would slow the server that it calls. The callers here
// are equally cheap: each has a connection of its own, and a request is one write and one read, with no pool and no decoding.

// busyClients is how many call at once.
const busyClients = 64

// httpCaller speaks just enough HTTP/1.1 for replies that have a length.
type httpCaller struct {
	conn          net.Conn
	replies       *bufio.Reader
	request, body []byte
}

// httpCalls gives each client a connection. write appends a whole request.
func httpCalls(tb testing.TB, url string, write func(request []byte, random *rand.Rand) []byte) operation {
	callers := make([]httpCaller, busyClients)
	for i := range callers {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		testenv.Check(tb, err)
		tb.Cleanup(func() { testenv.Check(tb, conn.Close()) })
		callers[i] = httpCaller{conn: conn, replies: bufio.NewReader(conn)}
	}
	return func(client int, random *rand.Rand) error {
		c := &callers[client]
		c.request = write(c.request[:0], random)
		return c.call()
	}
}

func (c *httpCaller) call() error {
	if _, err := c.conn.Write(c.request); err != nil {
		return err
	}
	ok, length := false, 0
	for {
		line, err := c.replies.ReadSlice('\n')
		if err != nil {
			return err
		} else if len(line) == len("\r\n") {
			break
		} else if digits, is := bytes.CutPrefix(line, []byte("Content-Length: ")); is {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(digits))) // a wrong one would spoil the next reply
		}
		ok = ok || bytes.HasPrefix(line, []byte("HTTP/1.1 200 "))
	}
	c.body = append(c.body[:0], make([]byte, length)...)
	if _, err := io.ReadFull(c.replies, c.body); err != nil || ok {
		return err
	}
	return fmt.Errorf("%s was answered with %s", c.request, c.body)
}

// httpDeposits has no idempotency key, since an UPDATE has none.
func httpDeposits(tb testing.TB, url string, accounts int) operation {
	const before, after = `{"ops":[{"op":"increment","key":"Account/`, `","field":"balance","by":1}]}`
	return httpCalls(tb, url, func(request []byte, random *rand.Rand) []byte {
		id := strconv.Itoa(random.IntN(accounts))
		request = append(request, "POST /v1/transactions HTTP/1.1\r\nHost: localhost\r\nContent-Length: "...)
		request = strconv.AppendInt(request, int64(len(before)+len(id)+len(after)), 10)
		return append(append(append(request, "\r\n\r\n"+before...), id...), after...)
	})
}

func httpGets(tb testing.TB, url string, accounts int) operation {
	return httpCalls(tb, url, func(request []byte, random *rand.Rand) []byte {
		request = strconv.AppendInt(append(request, "GET /v1/records/Account/"...), random.Int64N(int64(accounts)), 10)
		return append(request, " HTTP/1.1\r\nHost: localhost\r\n\r\n"...)
	})
}

// sqlCalls prepares a statement on each client's connection, beneath database/sql. Its one parameter is a random account.
func sqlCalls(tb testing.TB, url string, clients, accounts int, statement string) operation {
	connector, err := pq.NewConnector(url)
	testenv.Check(tb, err)
	prepared := make([]driver.StmtExecContext, clients)
	for i := range prepared {
		conn, err := connector.Connect(tb.Context())
		testenv.Check(tb, err)
		tb.Cleanup(func() { testenv.Check(tb, conn.Close()) })
		stmt, err := conn.Prepare(statement)
		testenv.Check(tb, err)
		prepared[i], _ = stmt.(driver.StmtExecContext)
	}
	return func(client int, random *rand.Rand) error {
		// A context that can end would cost a goroutine.
		_, err := prepared[client].ExecContext(context.Background(), []driver.NamedValue{{Ordinal: 1, Value: random.Int64N(int64(accounts))}})
		return err
	}
}
