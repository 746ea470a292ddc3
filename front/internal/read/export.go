package read

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Export is Front.Export.
func (rd *Reader) Export(ctx context.Context, options ledger.ExportOptions) (ledger.RecordPage, error) {
	if err := options.Validate(); err != nil {
		return ledger.RecordPage{}, err
	}
	e := &export{Reader: rd, ExportOptions: options, until: time.Now().Add(rd.Timeout / 5)}
	if options.After != "" {
		text, err := wire.ReadCursor(options.After)
		path, seq, _ := strings.Cut(string(text), "\n")
		e.at, e.seq = ledger.Key(path), ledger.Cursor(seq)
		if err != nil || e.at.Group().Validate() != nil || (ledger.ExportOptions{Under: e.at}).Validate() != nil ||
			!e.at.Within(options.Under) && e.at != options.Under.Group() {
			return ledger.RecordPage{}, ledger.BadCursor(options.After)
		}
	}
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (ledger.RecordPage, error) {
		more, err := e.fill(ctx)
		if more {
			e.page.Next = ledger.Cursor(wire.Cursor(string(e.at) + "\n" + string(e.seq)))
		}
		return e.page, err
	})
}

// export is one page in the making.
type export struct {
	*Reader
	ledger.ExportOptions
	page  ledger.RecordPage
	bytes int
	until time.Time
	// at is a group that is finished, or a collection that is covered up to seq; with no seq, all of it.
	at  ledger.Key
	seq ledger.Cursor
}

func (e *export) full() bool {
	return len(e.page.Records) >= ledger.MaxPageSize || e.bytes >= ledger.MaxReadBytes || time.Now().After(e.until)
}

func (e *export) wants(kind string) bool { return e.Kind == "" || e.Kind == kind }

func (e *export) add(records ...ledger.Record) {
	for _, record := range records {
		e.page.Records, e.bytes = append(e.page.Records, record), e.bytes+len(record.Doc)
	}
}

func (e *export) fill(ctx context.Context) (more bool, err error) {
	if e.at != "" && e.at.IsCollection() {
		rest := e.counters(e.at.Group(), e.at.Group())
		if rest.From = entity.CounterKey(ledger.Collection(e.at)).Name; e.seq == "" {
			rest.From = store.Successor(rest.From)
		}
		for counter, err := range e.Scan(ctx, rest) {
			if err != nil {
				return false, err
			} else if err := e.addChildren(ctx, counter); err != nil || e.full() {
				return true, err
			}
		}
		e.at, e.seq = e.at.Group(), ""
	}
	tops, more, err := e.nextTops(ctx)
	if err != nil || len(tops) == 0 {
		return false, err
	}
	full, err := e.addGroups(ctx, tops)
	return more || full, err
}

// addGroups walks the groups beside one scan of all their counters, since every child collection has one.
func (e *export) addGroups(ctx context.Context, tops []ledger.Key) (full bool, _ error) {
	var own []ledger.Record
	begun := 0
	// beginThrough adds the groups' own records, up to that of the group last.
	beginThrough := func(last ledger.Key) (err error) {
		for ; begun < len(tops) && tops[begun].Group() <= last; begun++ {
			if full = begun > 0 && e.full(); full {
				return nil
			} else if len(own) == 0 {
				if own, err = e.ownRecords(ctx, tops[begun:]); err != nil {
					return err
				}
			}
			e.add(onlyShown(own[:1], e.At)...)
			e.at, e.seq, own = tops[begun].Group(), "", own[1:]
		}
		return nil
	}
	last := tops[len(tops)-1].Group()
	for counter, err := range e.Scan(ctx, e.counters(tops[0].Group(), last)) {
		if err == nil {
			err = beginThrough(ledger.Key(counter.Key.Group))
		}
		if err != nil || full {
			return full, err
		} else if string(e.at.Group()) != counter.Key.Group { // the group is newer than the list
			continue
		} else if err := e.addChildren(ctx, counter); err != nil || e.full() {
			return true, err
		}
	}
	err := beginThrough(last)
	return full, err
}

// ownRecords has an entry for each of the first few tops. It reads only those of the kind that is wanted.
func (e *export) ownRecords(ctx context.Context, tops []ledger.Key) ([]ledger.Record, error) {
	if tops[0].IsCollection() || !e.wants(tops[0].Kind()) {
		return []ledger.Record{{Rev: exchange.NoRecord}}, nil
	}
	// Not all at once, since large groups fill the page long before the last is reached.
	n := 1
	for n < min(len(tops), max(16, len(e.page.Records))) && e.wants(tops[n].Kind()) {
		n++
	}
	return e.recordsAt(ctx, tops[:n], cutAt(e.At), ledger.MaxReadBytes)
}

// nextTops returns the groups that follow e.at or, within one group, the path that the export is under.
func (e *export) nextTops(ctx context.Context) (tops []ledger.Key, more bool, _ error) {
	if strings.Contains(string(e.Under), "/") {
		if e.at == "" {
			tops = append(tops, e.Under)
		}
		return tops, false, nil
	}
	heads := store.Range{Kind: store.Head, From: entity.BeforeUsersGroups, KeysOnly: true, Limit: ledger.MaxPageSize}
	if e.Under != "" {
		heads.From, heads.To = string(e.Under)+"/", entity.PrefixEnd(string(e.Under)+"/")
	}
	if e.at != "" {
		heads.From = store.Successor(string(e.at))
	}
	found, err := e.Store.Scan(ctx, heads)
	for _, head := range found {
		tops = append(tops, ledger.Key(head.Key.Name))
	}
	return tops, len(found) == heads.Limit, err
}

// counters is the range of those that the export is under, in the groups from first to last.
func (e *export) counters(first, last ledger.Key) store.Range {
	if !e.Under.Within(first) {
		return store.Range{Kind: entity.Counter, Group: string(first), ToGroup: store.Successor(string(last))}
	}
	top := entity.CounterKey(ledger.Collection(e.Under))
	return store.Range{Kind: top.Kind, Group: top.Group, From: top.Name, To: entity.PrefixEnd(top.Name)}
}

// addChildren adds a collection's records, from e.seq on, until the page is full.
func (e *export) addChildren(ctx context.Context, counter *store.Entity) (err error) {
	n := numbering{collection: entity.CountedCollection(counter.Key), snapshot: math.MaxInt64}
	if e.at = ledger.Key(n.collection); !e.wants(n.collection.Kind()) {
		return nil
	} else if n.Counter, err = entity.DecodeCounter(counter); err != nil {
		return err
	}
	for done := false; !done; done = e.seq == "" || e.full() {
		if n, err = e.aim(ctx, n, ledger.ListOptions{After: e.seq, At: e.At}); err != nil {
			return err
		}
		page, err := e.firstNumbered(ctx, n, ledger.MaxPageSize)
		if err != nil {
			return err
		}
		e.add(onlyShown(page.Records, e.At)...)
		e.seq = page.Next
	}
	return nil
}
