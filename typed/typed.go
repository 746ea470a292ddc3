// Package typed reads and writes a ledger as Go structs, through encoding/json.
//
// Every function takes a [DB]: a *front.Front in this process, a *client.Client
// over HTTP, or the transaction inside [Transact]. Errors match the codes of
// package ledger under errors.Is.
package typed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// DB is a ledger.
type DB interface {
	Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error)
	Get(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error)
	List(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error)
	History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error)
	Tree(ctx context.Context, key ledger.Key) (ledger.Tree, error)
}

// Item is a record with its document decoded. Change Value and pass the item to [Update].
type Item[T any] struct {
	ledger.Record
	Value T
	// Replayed marks the item that a write returns if an earlier one under its [IdempotencyKey] made it.
	Replayed bool `json:"-"`
}

// Keyed is a struct that wants to know its record's key, as generated ones do for their parent's.
type Keyed interface{ SetKey(key ledger.Key) }

// Decode turns a record into an item. In an interface, a number becomes a json.Number, never a float64.
// A field with the tag was:"qty" is read under that name wherever its own is missing.
func Decode[T any](record ledger.Record) (Item[T], error) {
	item := Item[T]{Record: record}
	if err := checkKind[T](record.Key); err != nil || record.Erased {
		return item, err
	}
	dec := json.NewDecoder(bytes.NewReader(renamed[T](record.Doc)))
	dec.UseNumber()
	if err := dec.Decode(&item.Value); err != nil {
		return item, fmt.Errorf("revision %d of %s does not fit %T: %w", record.Rev, record.Key, item.Value, err)
	}
	if keyed, ok := any(&item.Value).(Keyed); ok {
		keyed.SetKey(record.Key)
	}
	return item, nil
}

// Get returns a key's live record, by a strong read.
func Get[T any](ctx context.Context, db DB, key ledger.Key) (Item[T], error) {
	return GetWith[T](ctx, db, key, ledger.GetOptions{})
}

// GetWith returns an earlier revision, or allows a cached one.
func GetWith[T any](ctx context.Context, db DB, key ledger.Key, options ledger.GetOptions) (Item[T], error) {
	if err := checkKind[T](key); err != nil {
		return Item[T]{}, err
	}
	record, err := db.Get(ctx, key, options)
	if err != nil {
		return Item[T]{}, err
	}
	return Decode[T](record)
}

// All walks a collection's live records, page after page, and stops after an error.
func All[T any](ctx context.Context, db DB, collection ledger.Collection, options ledger.ListOptions) iter.Seq2[Item[T], error] {
	if tx, inTransact := db.(*pending); inTransact {
		return walk[T](ctx, tx, collection, options)
	}
	return pages[T](ledger.Key(collection), options.After, func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error) {
		options.After = after
		page, err := db.List(ctx, collection, options)
		return page.Records, page.Next, err
	})
}

// History walks a key's revisions, oldest first, and stops after an error.
func History[T any](ctx context.Context, db DB, key ledger.Key) iter.Seq2[Item[T], error] {
	return pages[T](key, "", func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error) {
		page, err := db.History(ctx, key, ledger.HistoryOptions{After: after})
		return page.Records, page.Next, err
	})
}

// Finder is a ledger that can search by field, such as a *client.Client or a *front.Front.
type Finder interface {
	Find(ctx context.Context, kind string, options ledger.FindOptions) (ledger.RecordPage, error)
}

// Find walks a kind's live records that match, in the search's order, and stops after an error. Inside [Transact], use [FindIn].
func Find[T any](ctx context.Context, db Finder, kind string, options ledger.FindOptions) iter.Seq2[Item[T], error] {
	if tx, inTransact := db.(*pending); inTransact {
		return walkSearch[T](ctx, tx, kind, options)
	}
	return pages[T](ledger.Key(kind), options.After, func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error) {
		options.After = after
		page, err := db.Find(ctx, kind, options)
		return page.Records, page.Next, err
	})
}

// FindIn is a strong [Find] for the DB inside [Transact]. Under defaults to the transaction's group, and [TransactAcross] needs it. What the walk
// saw is part of what must not have changed: no record may enter or leave it, up to the last that it took.
func FindIn[T any](ctx context.Context, tx DB, kind string, options ledger.FindOptions) iter.Seq2[Item[T], error] {
	finder, able := tx.(Finder)
	if options.Strong = true; !able {
		return func(yield func(Item[T], error) bool) { yield(Item[T]{}, cannotSearch(tx)) }
	}
	return Find[T](ctx, finder, kind, options)
}

// ManyGetter is a ledger that can read several keys at once: a *client.Client or a *front.Front.
type ManyGetter interface {
	GetMany(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error)
}

// GetMany returns each key's live record, or nil where there is none.
func GetMany[T any](ctx context.Context, db ManyGetter, keys []ledger.Key) ([]*Item[T], error) {
	return decodeAll[T](db.GetMany(ctx, keys))
}

// Snapshotter is a ledger that can read several groups at one moment: a *client.Client or a *front.Front.
type Snapshotter interface {
	Snapshot(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error)
}

// Snapshot is [GetMany] at one moment, for keys of up to [ledger.MaxGroups] groups.
func Snapshot[T any](ctx context.Context, db Snapshotter, keys []ledger.Key) ([]*Item[T], error) {
	return decodeAll[T](db.Snapshot(ctx, keys))
}

func decodeAll[T any](records []*ledger.Record, err error) ([]*Item[T], error) {
	if err != nil {
		return nil, err
	}
	items := make([]*Item[T], len(records))
	for i, record := range records {
		if record != nil {
			item, err := Decode[T](*record)
			if items[i] = &item; err != nil {
				return nil, err
			}
		}
	}
	return items, nil
}

// Exporter is a ledger that can list all its records: a *client.Client or a *front.Front.
type Exporter interface {
	Export(ctx context.Context, options ledger.ExportOptions) (ledger.RecordPage, error)
}

// Export walks every live record, and stops after an error.
func Export[T any](ctx context.Context, db Exporter, options ledger.ExportOptions) iter.Seq2[Item[T], error] {
	return pages[T](ledger.Key(options.Kind), options.After, func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error) {
		options.After = after
		page, err := db.Export(ctx, options)
		return page.Records, page.Next, err
	})
}

// pages walks the records of a key or a collection, or of any kind if the path is empty.
func pages[T any](path ledger.Key, start ledger.Cursor, read func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error)) iter.Seq2[Item[T], error] {
	return func(yield func(Item[T], error) bool) {
		if err := checkKind[T](path); err != nil {
			yield(Item[T]{}, err)
			return
		}
		for after := start; ; {
			records, next, err := read(after)
			if err != nil {
				yield(Item[T]{}, err)
				return
			}
			for _, record := range records {
				if item, err := Decode[T](record); !yield(item, err) || err != nil {
					return
				}
			}
			if after = next; after == "" {
				return
			}
		}
	}
}

// Latest returns the live record with the highest seq, or [ledger.ErrNotFound].
func Latest[T any](ctx context.Context, db DB, collection ledger.Collection) (Item[T], error) {
	options := ledger.ListOptions{Descending: true, Limit: 1}
	if collection.Parent() == "" {
		options.Limit = 16 // only a child collection's page reads on past deleted records
	}
	for item, err := range All[T](ctx, db, collection, options) {
		return item, err
	}
	return Item[T]{}, ledger.ErrNotFound.Errorf("%s has no live record", collection)
}

// Count returns the number of live records in a collection. For a root collection
// only a server with a warehouse knows it; otherwise the error is [ledger.ErrUnavailable].
func Count(ctx context.Context, db DB, collection ledger.Collection) (int64, error) {
	list := db.List
	if tx, inTransact := db.(*pending); inTransact {
		list = tx.countPage
	}
	options := ledger.ListOptions{Limit: 1}
	if collection.Parent() != "" {
		options.FromSeq = 1 // so that the page does not look for a live record
	}
	page, err := list(ctx, collection, options)
	if err != nil {
		return 0, err
	} else if page.Count == nil {
		return 0, ledger.ErrUnavailable.Errorf("the count of the root collection %s needs the warehouse", collection)
	}
	return *page.Count, nil
}

// Kinded is a struct that belongs to one kind, as generated ones do. Reading or writing it
// under a key of another kind is [ledger.ErrInvalid]. The empty kind allows any.
type Kinded interface{ DaifukuKind() string }

// checkKind takes a key or a collection.
func checkKind[T any](path ledger.Key) error {
	t := reflect.TypeFor[T]()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if path == "" || !reflect.PointerTo(t).Implements(reflect.TypeFor[Kinded]()) {
		return nil
	}
	kinded, _ := reflect.TypeAssert[Kinded](reflect.New(t))
	got := ledger.Collection(path).Kind()
	if !path.IsCollection() {
		got = path.Kind()
	}
	if want := kinded.DaifukuKind(); want != "" && want != got {
		return ledger.ErrInvalid.Errorf("%s is of the kind %s, and %s is for the kind %s", path, got, t, want).For(path)
	}
	return nil
}
