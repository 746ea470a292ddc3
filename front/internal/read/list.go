package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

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
	page, err := rd.list(ctx, collection, options, rd.liveChildren)
	if page.Records = onlyLive(page.Records); err == nil && len(page.Records) == 0 {
		err = rd.checkListable(ctx, collection)
	}
	return page, err
}

func onlyLive(records []ledger.Record) []ledger.Record {
	return slices.DeleteFunc(records, isGone)
}

func isGone(r ledger.Record) bool { return r.Rev == exchange.NoRecord || !r.Live() || r.Erased }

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
	if page.Records, err = rd.latestRecords(ctx, keys, nil); err == nil && len(page.Records) < len(groups) {
		page.Next = ledger.CursorAfter(keys[len(page.Records)-1])
	}
	return page, err
}

// latestRecords reads as many of the first keys as fit in a page, as of a commit if one is given.
func (rd *Reader) latestRecords(ctx context.Context, keys []ledger.Key, snapshot *int64) ([]ledger.Record, error) {
	return rd.recordsWithin(ctx, keys, snapshot, ledger.MaxReadBytes)
}

func (rd *Reader) recordsWithin(ctx context.Context, keys []ledger.Key, snapshot *int64, maxBytes int) ([]ledger.Record, error) {
	found, err := store.LookupWithin(ctx, rd.Store, entity.RecordKeys(keys), maxBytes)
	if err != nil {
		return nil, err
	}
	records := make([]ledger.Record, len(found))
	for i, e := range found {
		revision, err := entity.DecodeRevision(e)
		if err == nil && snapshot != nil {
			revision, err = rd.asOf(ctx, revision, *snapshot)
		}
		if err != nil {
			return nil, err
		}
		if records[i] = (ledger.Record{Key: keys[i], Rev: exchange.NoRecord}); revision != nil {
			records[i] = revision.Record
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

// MaxWalk is the most numbers that one page reads in search of live records.
const MaxWalk = 5000

// numbering is a child collection at one commit, and the way that a page runs through it.
type numbering struct {
	rules.Counter
	collection  ledger.Collection
	snapshot    int64
	first, step int64
}

func (rd *Reader) readNumbering(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (n numbering, _ error) {
	// The head comes first: a counter read beside it could be older.
	head, err := rd.Head(ctx, collection.Parent().Group())
	if err != nil {
		return n, err
	}
	if n.Counter, err = server.Load(ctx, rd.Server, entity.CounterKey(collection), entity.DecodeCounter); err != nil {
		return n, err
	}
	n.collection, n.snapshot = collection, max(head.No, n.Commit)
	n.first, n.step, err = firstSeq(options, n.Last)
	return n, err
}

// firstSeq returns where a page starts, and which way it runs.
func firstSeq(options ledger.ListOptions, last int64) (first, step int64, err error) {
	if options.FromSeq < 0 {
		return 0, 0, ledger.ErrInvalid.Errorf("from_seq counts from 1")
	}
	first, step = cmp.Or(options.FromSeq, 1), 1
	if options.Descending {
		first, step = min(cmp.Or(options.FromSeq, last), last), -1
	}
	after, err := numberCursor(options.After, first-step)
	return after + step, step, err
}

func (n numbering) has(seq int64) bool { return 1 <= seq && seq <= n.Last }

// numbers returns up to limit of them from seq on, without those in known gaps.
func (n numbering) numbers(seq int64, limit int, known *gaps) (seqs []int64) {
	for seq = known.skip(seq, n.step); n.has(seq) && len(seqs) < limit; seq = known.skip(seq+n.step, n.step) {
		seqs = append(seqs, seq)
	}
	return seqs
}

// page returns one that ends just before the number next.
func (n numbering) page(records []ledger.Record, next int64) ledger.Page {
	page := ledger.Page{Records: records, Count: &n.Live, Commit: &n.snapshot}
	if n.has(next) {
		page.Next = ledger.Cursor(strconv.FormatInt(next-n.step, 10))
	}
	return page
}

// numbered reads the records, live or not, of as many of the first numbers as fit in maxBytes.
func (rd *Reader) numbered(ctx context.Context, n numbering, seqs []int64, maxBytes int) ([]ledger.Record, error) {
	ids := make(map[int64]string, len(seqs))
	note := func(seq int64, id string) { ids[seq] = id }
	entity.EachRecentID(n.Counter, note)
	for _, slotOf := range []func(int64) int64{entity.RunEnd, func(seq int64) int64 { return seq }} {
		var slots []store.Key
		for _, seq := range seqs {
			if ids[seq] == "" && slotOf(seq) <= n.Last {
				slots = append(slots, entity.SlotKey(n.collection, slotOf(seq)))
			}
		}
		found, err := rd.Store.Lookup(ctx, slices.Compact(slots))
		if err != nil {
			return nil, err
		}
		for _, slot := range found {
			entity.EachID(slot, note)
		}
	}
	keys := make([]ledger.Key, len(seqs))
	for i, seq := range seqs {
		if ids[seq] == "" {
			return nil, fmt.Errorf("seq %d of %s is missing from the store", seq, n.collection)
		}
		keys[i] = n.collection.Key(ids[seq])
	}
	return rd.recordsWithin(ctx, keys, &n.snapshot, maxBytes)
}

// allChildren has a record for every number that the page covers.
func (rd *Reader) allChildren(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	n, err := rd.readNumbering(ctx, collection, options)
	if err != nil {
		return ledger.Page{}, err
	}
	records, err := rd.numbered(ctx, n, n.numbers(n.first, options.Limit, new(gaps)), ledger.MaxReadBytes)
	return n.page(records, n.first+n.step*int64(len(records))), err
}

// liveChildren reads on past deleted records until the page is full. A caller who gives FromSeq asks for a range of numbers, and gets no more.
func (rd *Reader) liveChildren(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	if options.FromSeq != 0 {
		return rd.allChildren(ctx, collection, options)
	}
	// Gaps are recalled first, so that they are no newer than the snapshot.
	key := gapKey{rd.Meta.Last().Scope, collection}
	known := rd.gaps.recall(key)
	n, err := rd.readNumbering(ctx, collection, options)
	if err == nil {
		known, err = rd.gapsAt(ctx, known, n)
	}
	if err != nil {
		return ledger.Page{}, err
	}
	live, next := []ledger.Record{}, n.first
	wanted, walk, room := int(min(int64(options.Limit), n.Live)), MaxWalk, ledger.MaxReadBytes
	for round := options.Limit; len(live) < wanted && n.has(next) && walk > 0 && room > 0; round = min(4*round, ledger.MaxPageSize) {
		seqs := n.numbers(next, min(round, walk), &known)
		records, err := rd.numbered(ctx, n, seqs, room)
		if err != nil {
			return ledger.Page{}, err
		}
		for i, record := range records {
			if room -= len(record.Doc); isGone(record) {
				known.add(seqs[i])
			}
			if len(live) < wanted {
				if next = seqs[i] + n.step; !isGone(record) {
					live = append(live, record)
				}
			}
		}
		if walk, next = walk-len(records), known.skip(next, n.step); len(records) < len(seqs) {
			break
		}
	}
	rd.gaps.keep(key, known)
	if int64(len(live)) == n.Live {
		next = 0
	}
	return n.page(live, next), nil
}
