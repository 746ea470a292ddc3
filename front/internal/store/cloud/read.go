package cloud

import (
	"context"
	"fmt"
	"math"
	"time"

	pb "cloud.google.com/go/datastore/apiv1/datastorepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/pause"
)

const (
	maxLookupKeys = 1000
	readAttempts  = 4
	// callTimeout bounds a call whose caller gave it more time, or no deadline.
	callTimeout = 20 * time.Second
)

type rpc[Request, Response any] func(context.Context, Request, ...grpc.CallOption) (Response, error)

func call[Request, Response any](ctx context.Context, s *Store, send rpc[Request, Response], request Request) (Response, error) {
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, s.headers), callTimeout)
	defer cancel()
	return send(ctx, request)
}

// read retries briefly. A longer outage is the caller's to report.
func read[Request, Response any](ctx context.Context, s *Store, send rpc[Request, Response], request Request) (response Response, err error) {
	err = pause.Retry(ctx, pause.Backoff{Min: 50 * time.Millisecond, Max: time.Second}, readAttempts, func() (bool, error) {
		response, err = call(ctx, s, send, request)
		return transient(status.Code(err)), err
	})
	return response, err
}

func transient(code codes.Code) bool {
	switch code {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Internal, codes.ResourceExhausted, codes.Aborted:
		return true
	default:
		return false
	}
}

// Lookup implements [store.Store].
func (s *Store) Lookup(ctx context.Context, keys []store.Key) ([]*store.Entity, error) {
	return s.LookupAtMost(ctx, keys, math.MaxInt)
}

// LookupAtMost implements [store.Store]. Datastore defers the keys that would make a reply large, and those are then left unread.
func (s *Store) LookupAtMost(ctx context.Context, keys []store.Key, docBytes int) ([]*store.Entity, error) {
	results, err := s.lookup(ctx, keys, docBytes)
	if err != nil {
		return nil, err
	}
	found := make([]*store.Entity, len(keys))
	for i, key := range keys {
		if result := results[key]; result != nil {
			found[i] = decode(result)
		}
	}
	return found, nil
}

// lookup asks again for deferred keys. Datastore answers in any order.
func (s *Store) lookup(ctx context.Context, keys []store.Key, docBytes int) (map[store.Key]*pb.EntityResult, error) {
	results := make(map[store.Key]*pb.EntityResult, len(keys))
	var wanted []*pb.Key
	for _, key := range keys {
		if _, repeated := results[key]; !repeated {
			results[key] = nil
			wanted = append(wanted, s.encodeKey(key))
		}
	}
	for len(wanted) > 0 {
		n, sent := min(len(wanted), maxLookupKeys), time.Now()
		response, err := read(ctx, s, s.client.Lookup, &pb.LookupRequest{
			ProjectId: s.partition.GetProjectId(), DatabaseId: s.partition.GetDatabaseId(), Keys: wanted[:n],
		})
		if err != nil {
			return nil, err
		}
		if at := response.GetReadTime(); at != nil && s.onTime != nil {
			s.onTime(sent, at.AsTime())
		}
		for _, result := range response.GetFound() {
			results[decodeKey(result.GetEntity().GetKey())] = result
			if docBytes -= len(result.GetEntity().GetProperties()[docProperty].GetBlobValue()); docBytes < 0 {
				return nil, store.ErrTooMuch
			}
		}
		wanted = append(wanted[n:], response.GetDeferred()...)
	}
	return results, nil
}

// Scan implements [store.Store]. It filters on keys, not on an ancestor, so it takes no part in any transaction.
func (s *Store) Scan(ctx context.Context, r store.Range) ([]*store.Entity, error) {
	query := s.rangeQuery(r)
	var found []*store.Entity
	for len(found) < r.Limit {
		query.Limit = wrapperspb.Int32(int32(r.Limit - len(found)))
		response, err := read(ctx, s, s.client.RunQuery, &pb.RunQueryRequest{
			ProjectId: s.partition.GetProjectId(), DatabaseId: s.partition.GetDatabaseId(), PartitionId: s.partition,
			QueryType: &pb.RunQueryRequest_Query{Query: query},
		})
		if r.Descending && status.Code(err) == codes.FailedPrecondition {
			return nil, fmt.Errorf("%w: %w", store.ErrNoIndex, err)
		} else if err != nil {
			return nil, err
		}
		batch := response.GetBatch()
		for _, result := range batch.GetEntityResults() {
			found = append(found, decode(result))
		}
		if batch.GetMoreResults() != pb.QueryResultBatch_NOT_FINISHED {
			break
		}
		query.StartCursor = batch.GetEndCursor()
	}
	return found, nil
}

func (s *Store) rangeQuery(r store.Range) *pb.Query {
	byKey := &pb.PropertyReference{Name: "__key__"}
	order := &pb.PropertyOrder{Property: byKey, Direction: pb.PropertyOrder_ASCENDING}
	if r.Descending {
		order.Direction = pb.PropertyOrder_DESCENDING
	}
	bound := func(op pb.PropertyFilter_Operator, key store.Key) *pb.Filter {
		return &pb.Filter{FilterType: &pb.Filter_PropertyFilter{PropertyFilter: &pb.PropertyFilter{
			Property: byKey, Op: op, Value: &pb.Value{ValueType: &pb.Value_KeyValue{KeyValue: s.encodeKey(key)}},
		}}}
	}
	bounds := []*pb.Filter{bound(pb.PropertyFilter_GREATER_THAN_OR_EQUAL, store.Key{Kind: r.Kind, Group: r.Group, Name: r.From})}
	if end, open := r.End(); !open {
		bounds = append(bounds, bound(pb.PropertyFilter_LESS_THAN, end))
	}
	var projection []*pb.Projection
	if r.KeysOnly {
		projection = []*pb.Projection{{Property: byKey}}
	}
	return &pb.Query{
		Projection: projection,
		Kind:       []*pb.KindExpression{{Name: kindPrefix + string(r.Kind)}},
		Order:      []*pb.PropertyOrder{order},
		Filter: &pb.Filter{FilterType: &pb.Filter_CompositeFilter{
			CompositeFilter: &pb.CompositeFilter{Op: pb.CompositeFilter_AND, Filters: bounds},
		}},
	}
}
