// Package child runs a server as a child process that does not outlive its parent.
package child

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// Process is a running child.
type Process struct {
	cmd *exec.Cmd
	// Exited is closed once it has ended.
	Exited <-chan struct{}
}

// Start starts cmd in its own process group, so that Ctrl-C reaches only the
// parent, which can then stop things in order. On Linux the child is interrupted if the parent dies.
func Start(cmd *exec.Cmd) (*Process, error) {
	detach(cmd)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Linux signals the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // ProcessState has the outcome
			close(exited)
		}
	}()
	return &Process{cmd, exited}, <-started
}

// startTimeout is how long a server may take to become ready.
const startTimeout = time.Minute

// AwaitReady asks until ready returns nil, the child ends or time runs out. In the last case it returns ready's error.
func (p *Process) AwaitReady(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.Exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Pid returns the child's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal does nothing to a child that has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Stop sends a signal, and kills the child if it is still there after patience.
func (p *Process) Stop(signal os.Signal, patience time.Duration) *os.ProcessState {
	p.Signal(signal)
	select {
	case <-p.Exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.Exited
	}
	return p.cmd.ProcessState
}

// FreeAddress returns an address on loopback for a child to listen on, at the preferred port if that is given and free.
func FreeAddress(preferredPort string) (_ string, err error) {
	for range 100 {
		// Below the ports that the system hands out, so that it does not give this one away first.
		port := cmp.Or(preferredPort, strconv.Itoa(20_000+rand.IntN(12_000)))
		if _, taken := handedOut.LoadOrStore(port, true); taken && preferredPort == "" {
			err = errors.New("no port is free")
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", port)); err == nil {
			return listener.Addr().String(), listener.Close()
		}
		preferredPort = ""
	}
	return "", err
}

// handedOut has the ports that FreeAddress has tried, since their takers may not be listening yet.
var handedOut sync.Map
