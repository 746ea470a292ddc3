package read

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// MaxWalk is the most numbers that one page reads in search of live records.
const MaxWalk = 5000

// numbering is a child collection at one commit, and the way that a page runs through it.
type numbering struct {
	rules.Counter
	collection ledger.Collection
	snapshot   int64
	// at is zero unless the page is of the past.
	at                time.Time
	first, step, last int64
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
	return rd.aim(ctx, n, options)
}

// aim sets the way that a page runs.
func (rd *Reader) aim(ctx context.Context, n numbering, options ledger.ListOptions) (_ numbering, err error) {
	if n.at, n.last = options.At, n.Last; !n.at.IsZero() {
		if n.last, err = rd.lastSeqThen(ctx, n); err != nil {
			return n, err
		}
	}
	n.first, n.step, err = firstSeq(options, n.last)
	return n, err
}

// lastSeqThen bisects for the highest number that had been given out, since they are given in order.
func (rd *Reader) lastSeqThen(ctx context.Context, n numbering) (int64, error) {
	given, later := int64(0), n.Last+1
	for probe := n.Last; later-given > 1; probe = (given + later) / 2 {
		switch records, err := rd.numbered(ctx, n, []int64{probe}, ledger.MaxReadBytes); {
		case err != nil:
			return 0, err
		case records[0].Rev == exchange.NoRecord:
			later = probe
		default:
			given = probe
		}
	}
	return given, nil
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

func (n numbering) has(seq int64) bool { return 1 <= seq && seq <= n.last }

// numbers returns up to limit of them from seq on, without those in known gaps.
func (n numbering) numbers(seq int64, limit int, known *gaps) (seqs []int64) {
	for seq = known.skip(seq, n.step); n.has(seq) && len(seqs) < limit; seq = known.skip(seq+n.step, n.step) {
		seqs = append(seqs, seq)
	}
	return seqs
}

// page returns one that ends just before the number next.
func (n numbering) page(records []ledger.Record, next int64) ledger.Page {
	page := ledger.Page{Records: records}
	if n.at.IsZero() {
		page.Count, page.Commit = &n.Live, &n.snapshot
	}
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
	return rd.recordsAt(ctx, keys, cut{n.snapshot, n.at}, maxBytes)
}

// allChildren has a record for every number that the page covers.
func (rd *Reader) allChildren(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	n, err := rd.readNumbering(ctx, collection, options)
	if err != nil {
		return ledger.Page{}, err
	}
	return rd.firstNumbered(ctx, n, options.Limit)
}

func (rd *Reader) firstNumbered(ctx context.Context, n numbering, limit int) (ledger.Page, error) {
	records, err := rd.numbered(ctx, n, n.numbers(n.first, limit, new(gaps)), ledger.MaxReadBytes)
	return n.page(records, n.first+n.step*int64(len(records))), err
}

// liveChildren reads on past deleted records until the page is full. A caller who gives FromSeq asks for a range of numbers, and gets no more.
// Nor does one who asks for the past, of which neither the count nor the gaps are known.
func (rd *Reader) liveChildren(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	if options.FromSeq != 0 || !options.At.IsZero() {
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
