package embedded

import (
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// fullFor refuses to sync the files whose names hold a text, while full is set.
func fullFor(disk vfs.FS, name string, full *atomic.Bool) vfs.FS {
	return errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isSync := op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData; isSync && strings.Contains(op.Path, name) && full.Load() {
			return syscall.ENOSPC
		}
		return nil
	}))
}

func TestFullDiskFailsTheStoreAndNotTheProcess(t *testing.T) {
	for name, tt := range map[string]struct {
		file    string
		provoke func(*Store) error
	}{
		"a write": {".log", func(s *Store) error { return s.Commit(t.Context(), []store.Mutation{thing(1)}) }},
		"a flush": {"MANIFEST", func(s *Store) error { return s.health.unlessFailed(s.db.Flush) }},
		"a purge": {".log", func(s *Store) error { return s.PurgeNames(t.Context(), thing(0).Key.Kind) }},
	} {
		var full atomic.Bool
		var log strings.Builder
		disk, told := vfs.NewCrashableMem(), make(chan error, 1)
		s, err := open("/db", fullFor(disk, tt.file, &full))
		testenv.Check(t, err)
		s.Watch(slog.New(slog.NewTextHandler(&log, nil)), func(err error) { told <- err })
		testenv.Check(t, s.Commit(t.Context(), []store.Mutation{thing(0)}))

		full.Store(true)
		first := tt.provoke(s)
		if name == "a write" && !errors.Is(first, store.ErrUnknown) {
			t.Errorf("the write that met the fault gave %v", first)
		}
		full.Store(false)
		_, read := store.Get(t.Context(), s, thing(0).Key)
		for i, err := range []error{first, <-told, read, s.Commit(t.Context(), []store.Mutation{thing(2)}), s.Close()} {
			if !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "no space") {
				t.Errorf("%s, error %d: got %v", name, i, err)
			}
		}
		if !strings.Contains(log.String(), "no space") {
			t.Errorf("%s: the log has %q", name, log.String())
		}
		restarted, err := open("/db", disk.CrashClone(vfs.CrashCloneCfg{}))
		testenv.Check(t, err)
		if n := count(t, restarted); n != 1 {
			t.Errorf("%s: %d writes are left, want the one that was acknowledged", name, n)
		}
		testenv.Check(t, restarted.Close())
	}
}

func TestFullDiskFailsOpen(t *testing.T) {
	var full atomic.Bool
	full.Store(true)
	if _, err := open("/db", fullFor(vfs.NewMem(), "MANIFEST", &full)); err == nil || !strings.Contains(err.Error(), "no space") {
		t.Errorf("got %v", err)
	}
}
