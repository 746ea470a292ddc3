// Package child runs a server as a child process that does not outlive its parent.
package child

import (
	"net"
	"os"
	"os/exec"
	"runtime"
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

// Stop sends a signal, and kills the child if it is still there after patience.
func (p *Process) Stop(signal os.Signal, patience time.Duration) *os.ProcessState {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	select {
	case <-p.Exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.Exited
	}
	return p.cmd.ProcessState
}

// FreeAddress returns preferred if it can be listened on, or else a free port on loopback.
func FreeAddress(preferred string) (string, error) {
	listener, err := net.Listen("tcp", preferred)
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
	}
	return listener.Addr().String(), listener.Close()
}
