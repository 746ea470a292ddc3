package embedded

import (
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// logFiles stands between Pebble and its write-ahead logs.
//
// An error of a log fails the store here, and never reaches Pebble. If it came while Pebble was changing logs,
// that would panic and then unlock a mutex twice, which ends the process beyond recovery.
type logFiles struct {
	vfs.FS
	health *health
	// purges stops Pebble from writing over an old log, whose tail would keep its old content.
	purges atomic.Int64
}

func (f *logFiles) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := f.FS.Create(name, category)
	if !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return logFile{file, f.health}, f.health.insist(err)
}

func (f *logFiles) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if f.purges.Load() > 0 {
		_ = f.health.insist(f.Remove(old))
		return f.Create(name, category)
	}
	file, err := f.FS.ReuseForWrite(old, name, category)
	return logFile{file, f.health}, f.health.insist(err)
}

type logFile struct {
	vfs.File
	health *health
}

func (f logFile) Write(content []byte) (int, error) {
	n, err := f.File.Write(content)
	return n, f.health.insist(err)
}

func (f logFile) Sync() error     { return f.health.insist(f.File.Sync()) }
func (f logFile) SyncData() error { return f.health.insist(f.File.SyncData()) }
func (f logFile) Close() error    { return f.health.insist(f.File.Close()) }

// insist returns only if err is nil.
func (h *health) insist(err error) error {
	if err != nil {
		h.Fatalf("%v", err)
	}
	return err
}
