package embedded

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func thing(i int) store.Mutation {
	return store.Mutation{Entity: store.Entity{Key: store.Key{Kind: "Thing", Name: fmt.Sprint(i)}, Value: []byte("v")}, Insert: true}
}

func count(t *testing.T, s *Store) int {
	found, err := s.Scan(t.Context(), store.Range{Kind: "Thing", Limit: 1000})
	testenv.Check(t, err)
	return len(found)
}

func TestWritesShareAnFsyncAndShowOnlyAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var syncs atomic.Int32
		var gated atomic.Bool
		gate := make(chan struct{})
		s, err := open("/db", errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			isSync := op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData
			if isSync && strings.HasSuffix(op.Path, ".log") && gated.Load() {
				syncs.Add(1)
				<-gate
			}
			return nil
		})))
		testenv.Check(t, err)
		gated.Store(true)
		var writers sync.WaitGroup
		writers.Go(func() { _ = s.Commit(t.Context(), []store.Mutation{thing(0)}) })
		for syncs.Load() == 0 {
			runtime.Gosched()
		}
		for i := 1; i < 20; i++ {
			writers.Go(func() { _ = s.Commit(t.Context(), []store.Mutation{thing(i)}) })
		}
		synctest.Wait()
		if n := count(t, s); n != 0 {
			t.Errorf("%d writes show before their fsync", n)
		}
		close(gate)
		writers.Wait()
		if n := count(t, s); n != 20 || syncs.Load() != 2 {
			t.Errorf("%d writes took %d fsyncs; want 20 in 2", n, syncs.Load())
		}
		testenv.Check(t, s.Close())
	})
}

func TestAcknowledgedWritesSurvivePowerLoss(t *testing.T) {
	disk := vfs.NewCrashableMem()
	s, err := open("/data/db", disk)
	testenv.Check(t, err)
	defer s.Close()
	for i := range 50 {
		testenv.Check(t, s.Commit(t.Context(), []store.Mutation{thing(i)}))
	}
	reopened, err := open("/data/db", disk.CrashClone(vfs.CrashCloneCfg{})) // keeps only what was synced
	testenv.Check(t, err)
	defer reopened.Close()
	if n := count(t, reopened); n != 50 {
		t.Errorf("%d of 50 writes are left", n)
	}
}

func TestSecondOpenerIsSentToTheServer(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir)
	testenv.Check(t, err)
	defer s.Close()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "--url") {
		t.Errorf("got %v", err)
	}
}
