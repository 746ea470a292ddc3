package testenv

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Link is the state of a [Proxy].
type Link int32

const (
	// Up passes bytes on.
	Up Link = iota
	// Down ends every connection, and each new one.
	Down
	// Stalled keeps connections open, and swallows what they send.
	Stalled
)

// Proxy stands before a server of the test's own, so that the test can break the network.
type Proxy struct {
	// URL is the server's, with the proxy's address.
	URL   string
	link  atomic.Int32
	mu    sync.Mutex
	conns []net.Conn
}

// NewProxy starts a proxy for the server at a URL.
func NewProxy(tb testing.TB, serverURL string) *Proxy {
	tb.Helper()
	u, err := url.Parse(serverURL)
	Check(tb, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(tb, err)
	server := u.Host
	u.Host = listener.Addr().String()
	p := &Proxy{URL: u.String()}
	tb.Cleanup(func() {
		_ = listener.Close()
		p.Set(Down)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(client, server)
		}
	}()
	return p
}

// Set changes the link. Any state but Stalled starts without the old connections.
func (p *Proxy) Set(link Link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if link != Stalled {
		for _, conn := range p.conns {
			_ = conn.Close()
		}
		p.conns = nil
	}
	p.link.Store(int32(link))
}

func (p *Proxy) connect(client net.Conn, address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if Link(p.link.Load()) != Down {
		if server, err := net.Dial("tcp", address); err == nil {
			p.conns = append(p.conns, client, server)
			go p.pass(client, server)
			go p.pass(server, client)
			return
		}
	}
	_ = client.Close()
}

func (p *Proxy) pass(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if Link(p.link.Load()) == Up {
			_, _ = to.Write(buffer[:n]) // the other direction's read sees the same fault
		}
		if err != nil {
			return
		}
	}
}
