package testenv

import (
	"context"
	"net"
	"os/exec"
	"sync"
	"testing"
)

func TestProxyListensAgainWhileProcessesStart(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	var forks sync.WaitGroup
	defer forks.Wait()
	defer cancel()
	forks.Go(func() {
		for ctx.Err() == nil {
			_ = exec.Command("true").Run() // only the fork matters
		}
	})
	proxy := NewProxy(t, "http://"+server.Addr().String())
	for i := 0; i < 500 && !t.Failed(); i++ {
		proxy.Set(Up)
	}
	conn, err := net.Dial("tcp", proxy.Address)
	Check(t, err)
	Check(t, conn.Close())
}
