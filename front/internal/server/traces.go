package server

import (
	"context"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/tracing"
)

// Traced returns a store whose calls join the traces of their callers.
func Traced(s store.Store) store.Store { return tracedStore{s} }

type tracedStore struct{ store.Store }

func (s tracedStore) Lookup(ctx context.Context, keys []store.Key) ([]*store.Entity, error) {
	spans := tracing.Begin(ctx, "store.lookup", len(keys))
	found, err := s.Store.Lookup(ctx, keys)
	spans.End(err)
	return found, err
}

func (s tracedStore) LookupAtMost(ctx context.Context, keys []store.Key, docBytes int) ([]*store.Entity, error) {
	spans := tracing.Begin(ctx, "store.lookup", len(keys))
	found, err := s.Store.LookupAtMost(ctx, keys, docBytes)
	spans.End(err)
	return found, err
}

func (s tracedStore) Scan(ctx context.Context, r store.Range) ([]*store.Entity, error) {
	spans := tracing.Begin(ctx, "store.scan", r.Limit)
	found, err := s.Store.Scan(ctx, r)
	spans.End(err)
	return found, err
}

func (s tracedStore) Commit(ctx context.Context, mutations []store.Mutation) error {
	spans := tracing.Begin(ctx, "store.commit", len(mutations))
	err := s.Store.Commit(ctx, mutations)
	spans.End(err)
	return err
}
