package embedded

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
)

// maxSyncBytes bounds the writes that share one fsync.
const maxSyncBytes = 4 << 20

// write is one atomic change, waiting for the writer.
type write struct {
	// expect gives the Value that each of some keys must have; nil for no entity.
	expect  []store.Entity
	puts    []store.Mutation
	deletes []store.Key
	done    chan error
}

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, mutations []store.Mutation) error {
	w := &write{puts: mutations}
	for _, m := range mutations {
		if m.Insert {
			w.expect = append(w.expect, store.Entity{Key: m.Key})
		}
	}
	return s.submit(ctx, w)
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, key store.Key, old, next []byte) error {
	return s.submit(ctx, &write{
		expect: []store.Entity{{Key: key, Value: old}},
		puts:   []store.Mutation{{Entity: store.Entity{Key: key, Value: next}}},
	})
}

// Delete implements [store.Store].
func (s *Store) Delete(ctx context.Context, keys []store.Key) error {
	return s.submit(ctx, &write{deletes: keys})
}

func (s *Store) submit(ctx context.Context, w *write) error {
	w.done = make(chan error, 1)
	select {
	case s.writes <- w:
		return <-w.done
	case <-s.quit:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// writeLoop is the only writer, so nothing comes between a check and its write.
func (s *Store) writeLoop() {
	for {
		select {
		case w := <-s.writes:
			s.syncTogether(w)
		case <-s.quit:
			return
		}
	}
}

// syncTogether commits first and every write that is already waiting with one fsync.
func (s *Store) syncTogether(first *write) {
	batch := s.db.NewIndexedBatch()
	defer batch.Close()
	refusals := map[*write]error{}
	for w := first; w != nil; {
		refusals[w] = w.stage(batch)
		if w = nil; batch.Len() < maxSyncBytes {
			select {
			case w = <-s.writes:
			default:
			}
		}
	}
	err := batch.Commit(pebble.Sync)
	if err == nil {
		s.publish()
	}
	// Refusals wait too: the write that they lost to may be in this very batch.
	for w, refusal := range refusals {
		if err != nil {
			refusal = fmt.Errorf("%w: %w", store.ErrUnknown, err)
		}
		w.done <- refusal
	}
}

func (w *write) stage(batch *pebble.Batch) error {
	for _, want := range w.expect {
		got, err := get(batch, want.Key)
		if err != nil {
			return err
		}
		if (got == nil) != (want.Value == nil) || got != nil && !bytes.Equal(got.Value, want.Value) {
			return store.ErrConflict
		}
	}
	// Staging only appends to memory. It fails past 4 GiB, far above maxSyncBytes.
	for _, m := range w.puts {
		_ = batch.Set(encodeKey(m.Key), encode(m.Entity), nil)
	}
	for _, key := range w.deletes {
		_ = batch.Delete(encodeKey(key), nil)
	}
	return nil
}
