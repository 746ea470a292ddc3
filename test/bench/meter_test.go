//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// usage is what a trial took.
type usage struct {
	elapsed time.Duration
	// serverCPU is that of the processes that the benchmark has started. clientCPU is its own, with any library that it calls.
	serverCPU, clientCPU time.Duration
}

// settle keeps a trial from paying for the files and the garbage of the one before.
func settle(tb testing.TB) {
	if isBenchmark(tb) {
		syscall.Sync()
		runtime.GC()
	}
}

func metered(work func()) usage {
	servers, own := cpuSoFar()
	began := time.Now()
	work()
	u := usage{elapsed: time.Since(began)}
	u.serverCPU, u.clientCPU = cpuSoFar()
	u.serverCPU, u.clientCPU = u.serverCPU-servers, u.clientCPU-own
	return u
}

// peakMB is a process's largest resident set.
func peakMB(pid int) float64 {
	var kB float64
	_, rest, _ := strings.Cut(readProc(fmt.Sprintf("/proc/%d/status", pid)), "\nVmHWM:")
	_, _ = fmt.Sscan(rest, &kB) // 0 for a process that has ended
	return kB * 1024 / 1e6
}

// readProc gives nothing for a process that has ended.
func readProc(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// stat returns the numbers in a process's stat file, by their places in proc(5).
func stat(pid int) (fields [18]int) {
	text := readProc(fmt.Sprintf("/proc/%d/stat", pid))
	for i, field := range strings.Fields(text[strings.LastIndexByte(text, ')')+1:]) {
		if i+3 < len(fields) {
			fields[i+3], _ = strconv.Atoi(field)
		}
	}
	return fields
}

func descendants(root int) []int {
	const parentField = 4
	children := map[int][]int{}
	dirs, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		parent := stat(pid)[parentField]
		children[parent] = append(children[parent], pid)
	}
	family := []int{root}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family[1:]
}

// cpuSoFar counts a child that has ended as its parent's server. Those of this process are commands, such as psql, and count as clients.
func cpuSoFar() (servers, clients time.Duration) {
	of := func(pid int) time.Duration {
		s := stat(pid)
		return 10 * time.Millisecond * time.Duration(s[14]+s[15]+s[16]+s[17])
	}
	for _, pid := range descendants(os.Getpid()) {
		servers += of(pid)
	}
	return servers, of(os.Getpid())
}

// describeMachine includes the time of an fsync, on which several ratios depend.
func describeMachine(tb testing.TB) string {
	file, err := os.Create(filepath.Join(tb.TempDir(), "log"))
	testenv.Check(tb, err)
	defer file.Close()
	var syncs histogram
	for range 500 {
		began := time.Now()
		_, err := file.WriteAt(make([]byte, 8192), 0)
		testenv.Check(tb, err)
		testenv.Check(tb, syscall.Fdatasync(int(file.Fd())))
		syncs.add(time.Since(began))
	}
	model := strings.TrimPrefix(regexp.MustCompile(`model name\t: .*`).FindString(readProc("/proc/cpuinfo")), "model name\t: ")
	return fmt.Sprintf("%d cores of %s; fsync takes %s; %s", runtime.NumCPU(), model, duration(syncs.quantile(0.5)), runtime.Version())
}
