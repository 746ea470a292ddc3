package embedded

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/pause"
)

// Purge returns once no file holds an overwritten value of these groups' entities of these kinds.
// Each step undoes one way in which Pebble keeps such a value, and waits until it sees that it has.
func (s *Store) Purge(ctx context.Context, groups []string, kinds ...store.Kind) error {
	return s.use(func() error { return s.purge(ctx, rangesOf(groups, kinds)) })
}

// PurgeNames also replaces the manifest, which has the first and the last name of every table that there has been.
func (s *Store) PurgeNames(ctx context.Context, kind store.Kind) error {
	return s.use(func() error {
		if err := s.purge(ctx, rangesOf([]string{""}, []store.Kind{kind})); err != nil {
			return err
		}
		return s.replaceManifests(ctx)
	})
}

// replaceManifests makes edits that change no entity, until Pebble has let go of the manifests that there are now.
func (s *Store) replaceManifests(ctx context.Context) error {
	all, err := s.fileNames("")
	old := slices.DeleteFunc(all, func(name string) bool { return !strings.HasPrefix(name, "MANIFEST-") })
	unused := rangesOf([]string{""}, []store.Kind{"~"})[0]
	for now := old; err == nil && shareAny(old, now); {
		select {
		case <-s.quit:
			return errClosed
		default:
		}
		if err = s.db.RangeKeyUnset(unused.start, unused.end, nil, pebble.NoSync); err == nil {
			err = s.db.Compact(ctx, unused.start, unused.end, false)
		}
		if err = cmp.Or(err, ctx.Err(), s.health.err()); err == nil {
			now, err = s.fileNames("")
		}
	}
	return err
}

func (s *Store) purge(ctx context.Context, spans []keyRange) error {
	s.files.purges.Add(1)
	defer s.files.purges.Add(-1)
	if err := s.awaitReaders(ctx); err != nil {
		return err
	}
	if err := s.replaceLogs(ctx); err != nil {
		return err
	}
	if err := s.replaceTables(ctx, spans); err != nil {
		return err
	}
	return s.awaitRemovals(ctx)
}

// keyRange is the keys from start up to end.
type keyRange struct{ start, end []byte }

func rangesOf(groups []string, kinds []store.Kind) (spans []keyRange) {
	for _, kind := range kinds {
		for _, group := range groups {
			spans = append(spans, keyRange{encodeKey(store.Key{Kind: kind, Group: group}), encodeKey(store.Key{Kind: kind, Group: store.Successor(group)})})
		}
	}
	return spans
}

// until repeats a step until it reports that it is done, or the store closes.
func (s *Store) until(ctx context.Context, step func() (done bool, _ error)) error {
	for poll := (pause.Backoff{Min: time.Millisecond, Max: 20 * time.Millisecond}); ; {
		if done, err := step(); done || err != nil {
			return err
		}
		select {
		case <-time.After(poll.Next()):
		case <-s.quit:
			return errClosed
		case <-s.health.failed:
			return s.health.cause
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaitReaders waits for those with an earlier snapshot, for whose sake Pebble would copy old values into new tables.
func (s *Store) awaitReaders(ctx context.Context) error {
	s.mu.Lock()
	earlier := slices.Collect(maps.Keys(s.replaced))
	s.mu.Unlock()
	return s.until(ctx, func() (bool, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !slices.ContainsFunc(earlier, func(v *view) bool { return s.replaced[v] }), nil
	})
}

func (s *Store) fileNames(suffix string) ([]string, error) {
	names, err := s.files.List(s.dir)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }), err
}

func shareAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// replaceLogs starts new logs until Pebble has let go of the old ones, of which it keeps some to write over.
func (s *Store) replaceLogs(ctx context.Context) error {
	old, err := s.fileNames(".log")
	if err != nil {
		return err
	}
	return s.until(ctx, func() (bool, error) {
		flushed, err := s.db.AsyncFlush()
		if err != nil {
			return false, err
		}
		select {
		case <-flushed:
		case <-s.quit:
			return false, errClosed
		case <-ctx.Done():
			return false, ctx.Err()
		}
		now, err := s.fileNames(".log")
		return !shareAny(old, now), err
	})
}

// liveTables names the table files in use that overlap a span. The zero span gives them all.
func (s *Store) liveTables(within keyRange) (names []string, _ error) {
	levels, err := s.db.SSTables(pebble.WithKeyRangeFilter(within.start, within.end))
	for _, table := range slices.Concat(levels...) {
		names = append(names, table.BackingSSTNum.String()+".sst")
	}
	return names, err
}

// replaceTables has every table that overlaps a span written afresh. A compaction would pass over a table
// that nothing above it overlaps, so each span first gets a range key, which changes no entity.
func (s *Store) replaceTables(ctx context.Context, spans []keyRange) error {
	var old []string
	for _, sp := range spans {
		names, err := s.liveTables(sp)
		if err != nil {
			return err
		}
		old = append(old, names...)
	}
	slices.Sort(old)
	old = slices.Compact(old)
	return s.until(ctx, func() (bool, error) {
		for _, sp := range spans {
			if err := s.db.RangeKeyUnset(sp.start, sp.end, nil, pebble.NoSync); err != nil {
				return false, err
			}
		}
		for _, sp := range spans {
			if err := s.db.Compact(ctx, sp.start, sp.end, false); err != nil {
				return false, err
			}
		}
		live, err := s.liveTables(keyRange{})
		return !shareAny(old, live), err
	})
}

// awaitRemovals waits for the tables that have been replaced, which stay on disk until their last reader has left.
func (s *Store) awaitRemovals(ctx context.Context) error {
	spare, err := s.fileNames(".sst")
	if err != nil {
		return err
	}
	return s.until(ctx, func() (bool, error) {
		live, err := s.liveTables(keyRange{})
		if err != nil {
			return false, err
		}
		spare = slices.DeleteFunc(spare, func(name string) bool { return slices.Contains(live, name) })
		now, err := s.fileNames(".sst")
		return !shareAny(spare, now), err
	})
}

// EachVersion visits every value that the table files hold for these groups' entities of these
// kinds, overwritten ones too. It reads the files themselves, and so checks [Store.Purge].
func (s *Store) EachVersion(ctx context.Context, groups []string, kinds []store.Kind, visit func(*store.Entity)) error {
	return s.use(func() error { return s.readTables(ctx, rangesOf(groups, kinds), visit) })
}

func (s *Store) readTables(ctx context.Context, wanted []keyRange, visit func(*store.Entity)) error {
	spans := map[string][]keyRange{}
	for _, sp := range wanted {
		names, err := s.liveTables(sp)
		if err != nil {
			return err
		}
		for _, name := range names {
			spans[name] = append(spans[name], sp)
		}
	}
	for name := range spans {
		// A table that has just been replaced is gone, with whatever it held.
		if err := s.readTable(ctx, name, spans[name], visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *Store) readTable(ctx context.Context, name string, spans []keyRange, visit func(*store.Entity)) (err error) {
	file, err := s.files.Open(s.files.PathJoin(s.dir, name))
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	options := new(pebble.Options)
	options.EnsureDefaults()
	table, err := sstable.NewReader(ctx, readable, options.MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	for _, sp := range spans {
		if err = readRange(table, sp, visit); err != nil {
			break
		}
	}
	return errors.Join(err, table.Close())
}

func readRange(table *sstable.Reader, sp keyRange, visit func(*store.Entity)) error {
	iter, err := table.NewIter(sstable.NoTransforms, sp.start, sp.end, sstable.AssertNoBlobHandles)
	if err != nil {
		return err
	}
	for kv := iter.SeekGE(sp.start, 0); kv != nil && err == nil; kv = iter.Next() {
		var value []byte
		if value, _, err = kv.Value(nil); err == nil {
			visit(decode(decodeKey(kv.K.UserKey), value))
		}
	}
	return errors.Join(err, iter.Close())
}

// Shrink implements [store.Exclusive]. Below a tenth of the store, Pebble's own compactions are soon enough.
func (s *Store) Shrink(ctx context.Context, deletedBytes int64) error {
	return s.use(func() error {
		everything := keyRange{[]byte{0}, []byte{0xff}}
		size, err := s.db.EstimateDiskUsage(everything.start, everything.end)
		if err != nil || uint64(deletedBytes) <= size/10 {
			return err
		}
		return s.purge(ctx, []keyRange{everything})
	})
}
