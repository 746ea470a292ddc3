package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	pb "cloud.google.com/go/datastore/apiv1/datastorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
)

const maxDeletes = 500

// Commit implements [store.Store], in one round trip unless a mutation has an Old and not its Version.
func (s *Store) Commit(ctx context.Context, mutations []store.Mutation) error {
	const attempts = 3
	versions, err := s.versionsExpected(ctx, mutations, true)
	if err != nil {
		return err
	}
	for range attempts {
		err := s.commitAt(ctx, mutations, versions)
		if err == nil || versions == nil || errors.Is(err, store.ErrUnknown) || errors.Is(err, store.ErrConflict) {
			return err
		}
		// The protocol does not say with which code a stale version fails. And a write that changed nothing may have moved it on.
		after, unread := s.versionsExpected(ctx, mutations, false)
		if errors.Is(unread, store.ErrConflict) {
			return fmt.Errorf("%w: %w", store.ErrConflict, err)
		} else if unread != nil || maps.Equal(after, versions) {
			return err
		}
		versions = after
	}
	return store.ErrAborted
}

func (s *Store) commitAt(ctx context.Context, mutations []store.Mutation, versions map[store.Key]int64) error {
	encoded, places := make([]*pb.Mutation, 0, len(mutations)), make([]int, len(mutations))
	for i, m := range mutations {
		encoded = s.appendMutation(encoded, m, versions[m.Key])
		places[i] = len(encoded) - 1
	}
	response, err := s.transact(ctx, encoded)
	results := response.GetMutationResults()
	if err != nil {
		return classify(err)
	} else if slices.ContainsFunc(results, (*pb.MutationResult).GetConflictDetected) {
		return store.ErrConflict
	}
	for i := 0; i < len(mutations) && places[i] < len(results); i++ {
		mutations[i].Written = results[places[i]].GetVersion()
	}
	return nil
}

// versionsExpected returns Datastore's version of each entity that has the Old of its mutation, or ErrConflict
// if one has not. With trust it takes a mutation's own word for that.
func (s *Store) versionsExpected(ctx context.Context, mutations []store.Mutation, trust bool) (versions map[store.Key]int64, _ error) {
	var keys []store.Key
	var olds [][]byte
	for i := range mutations {
		m := &mutations[i]
		if m.Old == nil {
			continue
		} else if versions == nil {
			versions = map[store.Key]int64{}
		}
		if versions[m.Key] = m.Version; m.Version == 0 || !trust {
			keys, olds = append(keys, m.Key), append(olds, m.Old)
		}
	}
	found, err := s.Lookup(ctx, keys)
	for i, e := range found {
		if e == nil || !bytes.Equal(e.Value, olds[i]) {
			return nil, store.ErrConflict
		}
		versions[e.Key] = e.Version
	}
	return versions, err
}

func (s *Store) appendMutation(encoded []*pb.Mutation, m store.Mutation, version int64) []*pb.Mutation {
	next := new(pb.Mutation)
	if m.Insert && m.Delete { // Datastore applies two mutations of one key in order
		encoded = append(encoded, &pb.Mutation{Operation: &pb.Mutation_Insert{Insert: s.encode(m.Entity)}})
	}
	switch {
	case m.Delete:
		next.Operation = &pb.Mutation_Delete{Delete: s.encodeKey(m.Key)}
	case m.Insert:
		next.Operation = &pb.Mutation_Insert{Insert: s.encode(m.Entity)}
	case m.Old != nil:
		next.Operation = &pb.Mutation_Update{Update: s.encode(m.Entity)}
	default:
		next.Operation = &pb.Mutation_Upsert{Upsert: s.encode(m.Entity)}
	}
	if m.Old != nil {
		// Without FAIL, a stale version skips the mutation and reports success.
		next.ConflictDetectionStrategy, next.ConflictResolutionStrategy = &pb.Mutation_BaseVersion{BaseVersion: version}, pb.Mutation_FAIL
	}
	return append(encoded, next)
}

// Delete implements [store.Store].
func (s *Store) Delete(ctx context.Context, keys []store.Key) error {
	for chunk := range slices.Chunk(keys, maxDeletes) {
		request := s.commitRequest(pb.CommitRequest_NON_TRANSACTIONAL, nil)
		for _, key := range chunk {
			request.Mutations = append(request.Mutations, &pb.Mutation{Operation: &pb.Mutation_Delete{Delete: s.encodeKey(key)}})
		}
		if _, err := call(ctx, s, s.client.Commit, request); err != nil {
			return classify(err)
		}
	}
	return nil
}

func (s *Store) transact(ctx context.Context, mutations []*pb.Mutation) (*pb.CommitResponse, error) {
	request := s.commitRequest(pb.CommitRequest_TRANSACTIONAL, mutations)
	request.TransactionSelector = &pb.CommitRequest_SingleUseTransaction{SingleUseTransaction: &pb.TransactionOptions{
		Mode: &pb.TransactionOptions_ReadWrite_{ReadWrite: &pb.TransactionOptions_ReadWrite{}},
	}}
	return call(ctx, s, s.client.Commit, request)
}

func (s *Store) commitRequest(mode pb.CommitRequest_Mode, mutations []*pb.Mutation) *pb.CommitRequest {
	return &pb.CommitRequest{
		ProjectId: s.partition.GetProjectId(), DatabaseId: s.partition.GetDatabaseId(), Mode: mode, Mutations: mutations,
	}
}

// classify counts a commit as unknown unless its code proves that nothing was applied.
func classify(err error) error {
	switch status.Code(err) {
	case codes.OK:
		return nil
	case codes.AlreadyExists:
		return store.ErrConflict
	case codes.Aborted:
		return fmt.Errorf("%w: %w", store.ErrAborted, err)
	case codes.InvalidArgument, codes.FailedPrecondition, codes.PermissionDenied, codes.Unauthenticated, codes.NotFound:
		return err
	case codes.ResourceExhausted, codes.Internal:
		return fmt.Errorf("%w: %w: %w", store.ErrUnknown, store.ErrStrained, err)
	default:
		return fmt.Errorf("%w: %w", store.ErrUnknown, err)
	}
}
