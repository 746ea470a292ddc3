package read

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// List is Front.List.
func (rd *Reader) List(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	fields, err := rd.Fields(options.Fields, collection.Kind(), false)
	if err != nil {
		return ledger.Page{}, err
	}
	page, err := rd.list(ctx, collection, options, rd.liveChildren)
	page.Records = onlyShown(page.Records, options.At)
	if fields.Keep(page.Records); err == nil && len(page.Records) == 0 {
		err = rd.checkListable(ctx, collection)
	}
	return page, err
}

func onlyShown(records []ledger.Record, at time.Time) []ledger.Record {
	return slices.DeleteFunc(records, func(r ledger.Record) bool { return !isShown(r, at) })
}

// isShown keeps an erased record in a view of the past, which would otherwise look whole without it.
func isShown(r ledger.Record, at time.Time) bool {
	return r.Rev != exchange.NoRecord && r.Live() && (!r.Erased || !at.IsZero())
}

func isGone(r ledger.Record) bool { return !isShown(r, time.Time{}) }

// childLister reads a page of a child collection.
type childLister func(context.Context, ledger.Collection, ledger.ListOptions) (ledger.Page, error)

// list has a record for every key that a root collection's page covers.
func (rd *Reader) list(ctx context.Context, collection ledger.Collection, options ledger.ListOptions, children childLister) (ledger.Page, error) {
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (page ledger.Page, err error) {
		if err := collection.Validate(); err != nil {
			return page, err
		}
		if options.Limit, err = ledger.PageLimit(options.Limit); err != nil {
			return page, err
		}
		if collection.Parent() == "" {
			return rd.listRoots(ctx, collection, options)
		}
		return children(ctx, collection, options)
	})
}

// numberCursor reads the last seq or revision that the page before covered.
func numberCursor(cursor ledger.Cursor, ifEmpty int64) (int64, error) {
	if cursor == "" {
		return ifEmpty, nil
	}
	n, err := strconv.ParseUint(string(cursor), 10, 62)
	if err != nil {
		return 0, ledger.BadCursor(cursor)
	}
	return int64(n), nil
}

// listRoots walks the groups' heads, since a root record's key is its group.
func (rd *Reader) listRoots(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (page ledger.Page, err error) {
	if options.FromSeq != 0 {
		return page, ledger.ErrInvalid.Errorf("%s is a root collection, which has no seq; page it with after", collection)
	}
	prefix := string(collection) + "/"
	heads := store.Range{
		Kind: store.Head, From: prefix, To: entity.PrefixEnd(prefix), Descending: options.Descending, Limit: options.Limit + 1,
	}
	if options.After != "" {
		id, err := wire.ReadCursor(options.After)
		after := collection.Key(string(id))
		switch {
		case err != nil || after.Validate() != nil:
			return page, ledger.BadCursor(options.After)
		case options.Descending:
			heads.To = string(after)
		default:
			heads.From = store.Successor(string(after))
		}
	}
	groups, err := rd.Store.Scan(ctx, heads)
	if errors.Is(err, store.ErrNoIndex) {
		return page, ledger.ErrUnavailable.Errorf("listing a root collection backwards needs Datastore's index on the kind DaifukuHead, by __key__ descending; " +
			"run gcloud datastore indexes create index.yaml, and wait until it is built").Because(err).ForGood()
	} else if err != nil {
		return page, err
	}
	keys := make([]ledger.Key, min(len(groups), options.Limit))
	for i := range keys {
		keys[i] = ledger.Key(groups[i].Key.Name)
	}
	if page.Records, err = rd.recordsAt(ctx, keys, cutAt(options.At), ledger.MaxReadBytes); err == nil && len(page.Records) < len(groups) {
		page.Next = ledger.CursorAfter(keys[len(page.Records)-1])
	}
	return page, err
}

// recordsAt reads as many of the first keys as fit in maxBytes.
func (rd *Reader) recordsAt(ctx context.Context, keys []ledger.Key, c cut, maxBytes int) (records []ledger.Record, _ error) {
	found, err := store.LookupWithin(ctx, rd.Store, entity.RecordKeys(keys), maxBytes)
	if err != nil {
		return nil, err
	}
	records = make([]ledger.Record, 0, len(found))
	for some := range slices.Chunk(found, woundAtOnce) {
		revisions := make([]*rules.Revision, len(some))
		for i := 0; i < len(some) && err == nil; i++ {
			revisions[i], err = entity.DecodeRevision(some[i])
		}
		if err == nil {
			revisions, err = rd.allAsOf(ctx, revisions, c)
		}
		if err != nil {
			return nil, err
		}
		for _, revision := range revisions {
			record := ledger.Record{Key: keys[len(records)], Rev: exchange.NoRecord}
			if revision != nil {
				record = revision.Record
			}
			// Earlier revisions may be larger than the latest.
			if records, maxBytes = append(records, record), maxBytes-len(record.Doc); maxBytes <= 0 {
				return records, nil
			}
		}
	}
	return records, nil
}

// checkListable refuses a collection that the schema has no place for, unless it has had older records.
func (rd *Reader) checkListable(ctx context.Context, collection ledger.Collection) error {
	s := rd.SchemaUnder(rd.Meta.Last())
	if s == nil {
		return nil
	}
	refusal := rules.CheckCollection(s, collection)
	if refusal == nil {
		return nil
	}
	used, err := server.Bounded(ctx, rd.Server, func(ctx context.Context) (bool, error) {
		if collection.Parent() != "" {
			counter, err := server.Load(ctx, rd.Server, entity.CounterKey(collection), entity.DecodeCounter)
			return counter.Last > 0, err
		}
		prefix := string(collection) + "/"
		groups, err := rd.Store.Scan(ctx, store.Range{Kind: store.Head, From: prefix, To: entity.PrefixEnd(prefix), Limit: 1})
		return len(groups) > 0, err
	})
	if used || err != nil {
		return err
	}
	return refusal
}
