// Package embedded keeps the front's entities in a directory, with Pebble.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

var errClosed = errors.New("the store is closed")

// Store has one owner at a time.
type Store struct {
	dir    string
	run    uint32
	db     *pebble.DB
	lock   *pebble.Lock
	files  *logFiles
	health *health
	writes chan *write
	quit   chan struct{}
	// users counts the writer and every read in progress.
	users sync.WaitGroup

	mu sync.Mutex
	// synced is what reads see, and nil once closed. Pebble itself shows a write before its fsync.
	synced *view
	// replaced holds the earlier views that are still being read.
	replaced map[*view]bool
}

type view struct {
	*pebble.Snapshot
	holders int
}

// Open opens or creates the store in dir.
func Open(dir string) (*Store, error) { return open(dir, vfs.Default) }

// InMemory creates one that ends with the process.
func InMemory() (*Store, error) { return open("ledger", vfs.NewMem()) }

// Exists reports whether dir holds a store.
func Exists(dir string) bool {
	found, err := pebble.Peek(dir, vfs.Default)
	return err == nil && found.Exists
}

func open(dir string, files vfs.FS) (*Store, error) {
	if err := makeDurableDir(files, filepath.Clean(dir)); err != nil {
		return nil, err
	}
	lock, err := pebble.LockDirectory(dir, files)
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return nil, err
	} else if err != nil {
		return nil, errors.New("another process has it open; reach that server with --url")
	}
	health := newHealth()
	logs := &logFiles{FS: files, health: health}
	options := &pebble.Options{
		FS: logs, Lock: lock, Logger: health,
		// Pinned, so that a newer Pebble never changes the files unasked.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize:          40 << 20, // the memtables are charged to it too
		MemTableSize:       8 << 20,
		// Every flush overlaps all of the level below, since writes are spread over the groups. So that is rewritten for six at once, not two.
		L0CompactionThreshold: 12, L0StopWritesThreshold: 24,
		// Pebble then starts a new manifest once the old has as many edits as there are tables. PurgeNames waits for that.
		MaxManifestFileSize: 1,
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // deeper levels inherit it
	var db *pebble.DB
	err = health.unlessFailed(func() (err error) {
		db, err = pebble.Open(dir, options)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &Store{
		dir: dir, run: rand.Uint32(), db: db, lock: lock, files: logs, health: health, writes: make(chan *write), quit: make(chan struct{}),
		synced: &view{Snapshot: db.NewSnapshot(), holders: 1}, replaced: map[*view]bool{},
	}
	s.users.Go(s.writeLoop)
	return s, nil
}

// String has a random part, since two containers may have the same host name and path.
func (s *Store) String() string {
	host, _ := os.Hostname()
	dir, _ := filepath.Abs(s.dir)
	return fmt.Sprintf("%s on %s, run %08x", dir, host, s.run)
}

// makeDurableDir syncs each directory that gains an entry, or a power cut could take the whole store.
func makeDurableDir(files vfs.FS, dir string) error {
	parent := filepath.Dir(dir)
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDurableDir(files, parent); err != nil {
		return err
	}
	if err := files.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	handle, err := files.OpenDir(parent)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}

// Close waits for reads and writes in progress.
func (s *Store) Close() error {
	s.mu.Lock()
	last := s.synced
	s.synced = nil
	s.mu.Unlock()
	if last == nil {
		return nil
	}
	close(s.quit)
	return s.health.unlessFailed(func() error {
		s.users.Wait()
		s.release(last)
		return errors.Join(s.db.Close(), s.lock.Close())
	})
}

// use keeps the store open while it works on Pebble's files.
func (s *Store) use(work func() error) error {
	return s.health.unlessFailed(func() error {
		s.mu.Lock()
		if s.synced == nil {
			s.mu.Unlock()
			return errClosed
		}
		s.users.Add(1)
		s.mu.Unlock()
		defer s.users.Done()
		return work()
	})
}

func (s *Store) read(ctx context.Context, use func(pebble.Reader) error) error {
	if err := cmp.Or(ctx.Err(), s.health.err()); err != nil {
		return err
	}
	s.mu.Lock()
	v := s.synced
	if v == nil {
		s.mu.Unlock()
		return errClosed
	}
	v.holders++
	s.users.Add(1)
	s.mu.Unlock()
	defer s.users.Done()
	defer s.release(v)
	return use(v.Snapshot)
}

func (s *Store) release(v *view) {
	s.mu.Lock()
	v.holders--
	unused := v.holders == 0
	s.mu.Unlock()
	if unused && s.health.err() == nil { // a Pebble that has failed may hold its mutex for good
		_ = v.Close() // it fails only if closed twice
		s.mu.Lock()
		delete(s.replaced, v)
		s.mu.Unlock()
	}
}

// publish shows readers all that has been synced.
func (s *Store) publish() {
	next := &view{Snapshot: s.db.NewSnapshot(), holders: 1}
	s.mu.Lock()
	if s.synced != nil {
		s.synced, next = next, s.synced
		s.replaced[next] = true
	}
	s.mu.Unlock()
	s.release(next)
}
