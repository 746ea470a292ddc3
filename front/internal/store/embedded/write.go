package embedded

import (
	"bytes"
	"context"
	"fmt"
	"runtime"

	"github.com/cockroachdb/pebble/v2"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
)

const (
	// maxSyncBytes bounds the writes that share one fsync.
	maxSyncBytes = 4 << 20
	// maxKeptKeys bounds the map that one group leaves to the next, since clearing it costs its whole size.
	maxKeptKeys = 512
)

// write is one atomic change, waiting for the writer.
type write struct {
	mutations []store.Mutation
	refusal   error
	done      chan error
}

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, mutations []store.Mutation) error {
	return s.submit(ctx, &write{mutations: mutations})
}

// Delete implements [store.Store].
func (s *Store) Delete(ctx context.Context, keys []store.Key) error {
	mutations := make([]store.Mutation, len(keys))
	for i, key := range keys {
		mutations[i].Key, mutations[i].Delete = key, true
	}
	return s.Commit(ctx, mutations)
}

func (s *Store) submit(ctx context.Context, w *write) error {
	if err := s.health.err(); err != nil {
		return err
	}
	w.done = make(chan error, 1)
	select {
	case s.writes <- w:
	case <-s.health.failed:
		return s.health.cause
	case <-s.quit:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-w.done:
		return err
	case <-s.health.failed:
		return fmt.Errorf("%w: %w", store.ErrUnknown, s.health.cause)
	}
}

// writeLoop is the only writer, so nothing comes between a check and its write.
func (s *Store) writeLoop() {
	defer s.health.failOnPanic()
	g := &syncBatch{stored: finder{reader: s.db, expectsNone: true}, staged: map[store.Key]*store.Entity{}}
	for {
		select {
		case w := <-s.writes:
			s.syncTogether(g, w)
		case <-s.quit:
			return
		}
	}
}

// syncBatch is the writes that share an fsync.
type syncBatch struct {
	stored finder
	batch  *pebble.Batch
	writes []*write
	// staged holds what the batch gives each key, or nil if it deletes the key.
	staged     map[store.Key]*store.Entity
	key, value []byte
}

// syncTogether commits first and every write that is already waiting with one fsync.
func (s *Store) syncTogether(g *syncBatch, first *write) {
	g.batch = s.db.NewBatch()
	defer g.batch.Close()
	for w := first; w != nil; {
		g.writes, w.refusal = append(g.writes, w), g.stage(w)
		if w = nil; g.batch.Len() < maxSyncBytes {
			w = s.nextWaiting()
		}
	}
	_ = g.stored.close() // find has given any error to the write that met it
	err := g.batch.Commit(pebble.Sync)
	if err == nil {
		s.publish()
	}
	// Refusals wait too: the write that they lost to may be in this very batch.
	for _, w := range g.writes {
		if err != nil {
			w.refusal = fmt.Errorf("%w: %w", store.ErrUnknown, err)
		}
		w.done <- w.refusal
	}
	clear(g.writes)
	g.writes = g.writes[:0]
	if len(g.staged) > maxKeptKeys {
		g.staged = map[store.Key]*store.Entity{}
	} else {
		clear(g.staged)
	}
}

// nextWaiting first lets the goroutines run that are ready to, since each write that they bring spares part of an fsync.
func (s *Store) nextWaiting() *write {
	for range 2 {
		select {
		case w := <-s.writes:
			return w
		default:
			runtime.Gosched()
		}
	}
	return nil
}

func (g *syncBatch) stage(w *write) error {
	for i := range w.mutations {
		if m := &w.mutations[i]; m.Insert || m.Old != nil {
			if err := g.expect(m.Key, m.Old); err != nil {
				return err
			}
		}
	}
	// Staging only appends to memory. It fails past 4 GiB, far above maxSyncBytes.
	for i := range w.mutations {
		m := &w.mutations[i]
		switch g.key = appendKey(g.key[:0], m.Key); {
		case m.Delete && m.Insert, !m.Delete && m.Old != nil && bytes.Equal(m.Old, m.Value): // only a condition
		case m.Delete:
			_ = g.batch.Delete(g.key, nil)
			g.staged[m.Key] = nil
		default:
			g.value = appendValue(g.value[:0], &m.Entity)
			_ = g.batch.Set(g.key, g.value, nil)
			g.staged[m.Key] = &m.Entity
		}
	}
	return nil
}

// expect returns [store.ErrConflict] unless the key has this Value, where nil is no entity.
func (g *syncBatch) expect(key store.Key, value []byte) (err error) {
	got, isStaged := g.staged[key]
	if !isStaged {
		got, err = g.stored.find(key)
	}
	if err == nil && ((got == nil) != (value == nil) || got != nil && !bytes.Equal(got.Value, value)) {
		return store.ErrConflict
	}
	return err
}
