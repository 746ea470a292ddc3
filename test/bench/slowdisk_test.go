//go:build linux

package bench

import (
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// slowEveryFsync delays each fsync and fdatasync of this process and of all that it starts, as a cloud's disk would.
// The kernel holds each such call until this process lets it go, so no side can be told from another, and no other call is touched.
func slowEveryFsync(delay time.Duration) error {
	const load, ifEqual, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	filter := []unix.SockFilter{
		{Code: load}, // the number of the call
		{Code: ifEqual, K: unix.SYS_FSYNC, Jt: 2},
		{Code: ifEqual, K: unix.SYS_FDATASYNC, Jt: 1},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
		{Code: give, K: unix.SECCOMP_RET_USER_NOTIF},
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// A signal must not end the wait, or Go's own would start it again and again.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("slowing fsync needs the seccomp of Linux 5.19: %w", errno)
	}
	go holdCalls(listener, delay)
	return nil
}

// holdCalls has the structs of seccomp_unotify(2). Either ioctl fails only if its caller has gone, or on a signal.
func holdCalls(listener uintptr, delay time.Duration) {
	type answer struct {
		id, value    uint64
		errno, flags uint32
	}
	for {
		var call [10]uint64
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue
		}
		go func(a *answer) {
			// Go's own timers round up to a millisecond.
			for rest, err := unix.NsecToTimespec(int64(delay)), error(unix.EINTR); err != nil; {
				err = unix.Nanosleep(&rest, &rest)
			}
			for errno := unix.EINTR; errno == unix.EINTR; {
				_, _, errno = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(a)))
			}
		}(&answer{id: call[0], flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
	}
}
