package warehouse

import (
	"context"
	"net"
	"sync"
	"time"
)

// sockets is the set of open connections, kept so that Close can interrupt them.
type sockets struct {
	mu   sync.Mutex
	open map[net.Conn]struct{}
}

func newSockets() *sockets { return &sockets{open: map[net.Conn]struct{}{}} }

func (s *sockets) add(conn net.Conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		_ = conn.Close()
		return net.ErrClosed
	}
	s.open[conn] = struct{}{}
	return nil
}

func (s *sockets) remove(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, conn)
}

func (s *sockets) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.open {
		_ = conn.Close()
	}
	s.open = nil
}

// dialer gives lib/pq sockets that time out when silent, unless timeout is 0.
type dialer struct {
	sockets *sockets
	timeout time.Duration
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, connectTimeout)
}

func (d dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return d.DialContext(ctx, network, address)
}

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if err := d.sockets.add(conn); err != nil {
		return nil, err
	}
	return &socket{Conn: conn, dialer: d}, nil
}

type socket struct {
	net.Conn
	dialer
	// connecting is set while lib/pq has a deadline of its own, for the handshake.
	connecting bool
}

func (s *socket) SetDeadline(t time.Time) error {
	s.connecting = !t.IsZero()
	return s.Conn.SetDeadline(t)
}

// extend moves both deadlines, because during a COPY a read waits while writes go on.
func (s *socket) extend() {
	if s.timeout > 0 && !s.connecting {
		_ = s.Conn.SetDeadline(time.Now().Add(s.timeout)) // on a closed socket the I/O fails anyway
	}
}

func (s *socket) Read(b []byte) (int, error) {
	s.extend()
	return s.Conn.Read(b)
}

func (s *socket) Write(b []byte) (int, error) {
	s.extend()
	return s.Conn.Write(b)
}

func (s *socket) Close() error {
	s.sockets.remove(s.Conn)
	return s.Conn.Close()
}
