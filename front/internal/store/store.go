// Package store is the front's storage port. It is shaped around Datastore:
// lookups by key, ranges of keys, and atomic commits that can have conditions.
package store

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// Kind is a kind of entity.
type Kind string

// Head is the kind of a group's root entity, whose name is the group.
const Head Kind = "Head"

// BatchSize is how many mutations a commit should have, where the work can be cut. One large transaction may pass it alone.
const BatchSize = 500

// Key names an entity. An entity with a Group is a child of that group's Head;
// one without is a root.
type Key struct {
	Kind  Kind
	Group string
	Name  string
}

// Entity is what a key holds. Doc is apart from Value because a document alone
// may fill Datastore's largest property.
type Entity struct {
	Key   Key
	Value []byte
	Doc   []byte
	// Version is the store's own number for this write of the entity, or 0 if it has none.
	Version int64
}

// Size is an upper bound on the entity's bytes in a request.
func (e *Entity) Size() int {
	const framing = 320 // project, namespace, kinds and property names
	return framing + len(e.Key.Group) + len(e.Key.Name) + len(e.Value) + len(e.Doc)
}

// Mutation writes an entity. A commit holds at most one for a key.
type Mutation struct {
	Entity
	// Insert fails the whole commit if the key exists.
	Insert bool
	// Old, if set, fails the whole commit unless the key has this Value. On Datastore it costs a second
	// round trip, unless Version is the one that Old had.
	Old []byte
	// Delete removes the entity instead. With Insert, it only insists that there is none.
	Delete bool
	// Written is set, by a commit that succeeds, to the entity's new Version.
	Written int64
}

// Expecting returns m on the condition that its key still holds what a lookup found, which may be nil.
func (m Mutation) Expecting(found *Entity) Mutation {
	if m.Insert = found == nil; found != nil {
		m.Old, m.Version = append([]byte{}, found.Value...), found.Version
	}
	return m
}

// Unchanged changes nothing, and fails its commit unless the key still holds what a lookup found.
func Unchanged(key Key, found *Entity) Mutation {
	if found == nil {
		return Mutation{Entity: Entity{Key: key}, Insert: true, Delete: true}
	}
	return Mutation{Entity: *found}.Expecting(found)
}

// Range is the entities of one kind and group with From <= name < To, in byte
// order. A range of root entities may leave either end empty, and so open.
type Range struct {
	Kind     Kind
	Group    string
	From, To string
	// ToGroup, if set, takes the place of To: the range runs on through all the groups before it.
	ToGroup string
	// Descending needs an index in Datastore, and index.yaml has one only for Head and Index.
	Descending bool
	// KeysOnly lets the store leave the values out. Datastore then bills one read for all.
	KeysOnly bool
	Limit    int
}

// End returns the first key beyond the range, unless that is open.
func (r Range) End() (end Key, open bool) {
	if r.ToGroup != "" {
		return Key{Kind: r.Kind, Group: r.ToGroup}, false
	}
	return Key{Kind: r.Kind, Group: r.Group, Name: r.To}, r.To == ""
}

var (
	// ErrConflict means that an insert found its key, or a mutation another value than its Old. This attempt wrote nothing.
	ErrConflict = errors.New("another writer was first")
	// ErrAborted means that nothing was written, and that the same commit may succeed later.
	ErrAborted = errors.New("the store aborted the commit")
	// ErrUnknown means that the commit may have been applied, or may yet be.
	ErrUnknown = errors.New("the store did not answer")
	// ErrStrained comes beside ErrUnknown, from a store that is over a quota or at fault, and that haste would only burden.
	ErrStrained = errors.New("it is over a quota, or at fault")
	// ErrTooMuch means that a lookup's documents are over its limit.
	ErrTooMuch = errors.New("the documents are too large to read at once")
	// ErrNoIndex means that a range cannot be read until an index has been built.
	ErrNoIndex = errors.New("an index is missing")
)

// Store is safe for concurrent use. Reads are strong and show only durable
// writes, but a read of several entities is not a snapshot.
type Store interface {
	// String tells the store from any other that is open, a copy of it too.
	String() string
	// Lookup returns one entity a key, in order, and nil for a missing one.
	Lookup(ctx context.Context, keys []Key) ([]*Entity, error)
	// LookupAtMost is Lookup, but gives up with ErrTooMuch once it has met more than so many bytes of documents.
	LookupAtMost(ctx context.Context, keys []Key, docBytes int) ([]*Entity, error)
	// Scan returns fewer than Limit entities only at the end of the range.
	Scan(ctx context.Context, r Range) ([]*Entity, error)
	// Commit applies all of the mutations or none, and returns nil once they are
	// durable. Any error but ErrUnknown means that this attempt wrote nothing.
	Commit(ctx context.Context, mutations []Mutation) error
	// Delete removes entities, not atomically. A missing one is no error.
	Delete(ctx context.Context, keys []Key) error
	Close() error
}

// Timekeeper is a Store that has a clock of its own.
type Timekeeper interface {
	// WatchClock has each lookup tell the time by that clock. Call it before any other method.
	WatchClock(onTime func(sent, theirs time.Time))
}

// Exclusive is a Store in files that only one process can have open. Such files keep what was overwritten.
type Exclusive interface {
	// Watch gives it a log, and whom to tell if it cannot go on.
	Watch(log *slog.Logger, onFailure func(error))
	// Purge drops the overwritten versions of these groups' entities.
	Purge(ctx context.Context, groups []string, kinds ...Kind) error
	// PurgeNames drops even the names of a kind's deleted root entities.
	PurgeNames(ctx context.Context, kind Kind) error
	// Shrink gives the disk back the room of deleted entities now, if about so many bytes of them make that worth a rewrite.
	Shrink(ctx context.Context, deletedBytes int64) error
	// EachVersion visits those versions too.
	EachVersion(ctx context.Context, groups []string, kinds []Kind, visit func(*Entity)) error
}

// Get looks up one entity.
func Get(ctx context.Context, s Store, key Key) (*Entity, error) {
	found, err := s.Lookup(ctx, []Key{key})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Swap sets an entity's Value to next if it is old; nil stands for no entity.
func Swap(ctx context.Context, s Store, key Key, old, next []byte) error {
	return s.Commit(ctx, []Mutation{{Entity: Entity{Key: key, Value: next}, Insert: old == nil, Old: old}})
}

// Successor returns the first name after this one. No name holds a control character.
func Successor(name string) string { return name + "\x01" }
