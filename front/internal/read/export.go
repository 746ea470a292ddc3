package read

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A page covers so many groups, and asks so many of them at once whether they have children.
const exportGroups, exportProbes = 250, 16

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
		if more, err := e.children(ctx, e.at.Group()); more || err != nil {
			return more, err
		}
	}
	tops, more, err := e.nextTops(ctx)
	if err != nil || len(tops) == 0 {
		return false, err
	}
	own, covered := map[ledger.Key]ledger.Record{}, len(tops)
	if !tops[0].IsCollection() {
		var records []ledger.Record
		if records, err = e.recordsAt(ctx, tops, cutAt(e.At), ledger.MaxReadBytes); err != nil {
			return false, err
		}
		covered = len(records)
		for _, record := range onlyShown(records, e.At) {
			own[record.Key] = record
		}
	}
	var parents []bool
	for i := range covered {
		if i > 0 && e.full() {
			return true, nil
		}
		// A few at a time, since large groups fill the page long before the last is reached.
		if i%exportProbes == 0 {
			if parents, err = e.haveChildren(ctx, tops[i:min(i+exportProbes, covered)]); err != nil {
				return false, err
			}
		}
		if record, live := own[tops[i]]; live && e.wants(tops[i].Kind()) {
			e.add(record)
		}
		if e.at, e.seq = tops[i].Group(), ""; parents[i%exportProbes] {
			if more, err := e.children(ctx, e.at); more || err != nil {
				return more, err
			}
		}
	}
	return more || covered < len(tops), nil
}

// nextTops returns the groups that follow e.at or, within one group, the path that the export is under.
func (e *export) nextTops(ctx context.Context) (tops []ledger.Key, more bool, _ error) {
	if strings.Contains(string(e.Under), "/") {
		if e.at == "" {
			tops = append(tops, e.Under)
		}
		return tops, false, nil
	}
	heads := store.Range{Kind: store.Head, From: entity.BeforeUsersGroups, Limit: exportGroups}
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
	return tops, len(found) == exportGroups, err
}

// counters is the range of a group's counters that the export is under. Every child collection has one.
func (e *export) counters(group ledger.Key) store.Range {
	top := entity.CounterKey(ledger.Collection(group))
	if e.Under.Within(group) {
		top = entity.CounterKey(ledger.Collection(e.Under))
	}
	return store.Range{Kind: top.Kind, Group: top.Group, From: top.Name, To: entity.PrefixEnd(top.Name), Limit: 1}
}

func (e *export) haveChildren(ctx context.Context, tops []ledger.Key) ([]bool, error) {
	have := make([]bool, len(tops))
	probes, ctx := errgroup.WithContext(ctx)
	probes.SetLimit(exportProbes)
	for i, top := range tops {
		probes.Go(func() error {
			found, err := e.Store.Scan(ctx, e.counters(top.Group()))
			have[i] = len(found) > 0
			return err
		})
	}
	return have, probes.Wait()
}

// children adds a group's collections, from e.at if that is one of them.
func (e *export) children(ctx context.Context, group ledger.Key) (more bool, _ error) {
	counters := e.counters(group)
	if e.at != group {
		if counters.From = entity.CounterKey(ledger.Collection(e.at)).Name; e.seq == "" {
			counters.From = store.Successor(counters.From)
		}
	}
	for counter, err := range e.Scan(ctx, counters) {
		if err != nil {
			return false, err
		}
		collection := entity.CountedCollection(counter.Key)
		e.at = ledger.Key(collection)
		for done := !e.wants(collection.Kind()); !done; done = e.seq == "" || e.full() {
			page, err := e.allChildren(ctx, collection, ledger.ListOptions{After: e.seq, Limit: ledger.MaxPageSize, At: e.At})
			if err != nil {
				return false, err
			}
			e.add(onlyShown(page.Records, e.At)...)
			e.seq = page.Next
		}
		if e.full() {
			return true, nil
		}
	}
	e.at, e.seq = group, ""
	return false, nil
}
