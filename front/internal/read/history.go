package read

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// History is Front.History.
func (rd *Reader) History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error) {
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (page ledger.HistoryPage, err error) {
		if err := key.Validate(); err != nil {
			return page, err
		}
		limit, err := ledger.PageLimit(options.Limit)
		if err != nil {
			return page, err
		}
		after, err := numberCursor(options.After, -1)
		if err != nil {
			return page, err
		}
		latest, err := rd.Current(ctx, key)
		if err != nil {
			return page, err
		} else if latest == nil {
			return page, ledger.NotFound(key)
		}
		if page, err = rd.historyPage(ctx, latest, after+1, limit); err != nil {
			return page, err
		}
		return rd.attributed(ctx, key.Group(), page)
	})
}

func (rd *Reader) historyPage(ctx context.Context, current *rules.Revision, from int64, limit int) (ledger.HistoryPage, error) {
	latest := current.Record
	found, err := rd.PastPage(ctx, current, from, min(latest.Rev, from+int64(limit)))
	if err != nil {
		return ledger.HistoryPage{}, err
	}
	page := ledger.HistoryPage{Records: make([]ledger.Record, 0, len(found)+1)}
	for _, revision := range found {
		page.Records = append(page.Records, revision.Record)
	}
	switch next := from + int64(len(found)); {
	case next == latest.Rev && len(found) < limit:
		page.Records = append(page.Records, latest)
	case next <= latest.Rev:
		page.Next = ledger.Cursor(strconv.FormatInt(next-1, 10))
	}
	return page, nil
}

// attributed adds who wrote each revision and why, and ends the page early if that makes it too large.
func (rd *Reader) attributed(ctx context.Context, group ledger.Key, page ledger.HistoryPage) (ledger.HistoryPage, error) {
	origins := map[int64]ledger.Attribution{}
	for _, r := range page.Records {
		if origins[r.Commit] = (ledger.Attribution{}); r.End == ledger.Deleted {
			origins[r.EndedCommit] = ledger.Attribution{}
		}
	}
	err := rd.EachCommit(ctx, group, slices.Sorted(maps.Keys(origins)), func(c *ledger.Commit) {
		origins[c.No] = ledger.Attribution{Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason, CorrelationID: c.CorrelationID, Imported: !c.ImportedAt().IsZero()}
	})
	if err != nil {
		return ledger.HistoryPage{}, err
	}
	room := ledger.MaxReadBytes
	for i := range page.Records {
		r := &page.Records[i]
		if room <= 0 {
			page.Records, page.Next = page.Records[:i], ledger.Cursor(strconv.FormatInt(r.Rev-1, 10))
			break
		}
		if r.Attribution = origins[r.Commit]; r.End == ledger.Deleted {
			r.DeletedBy = new(origins[r.EndedCommit])
			room -= len(r.DeletedBy.Reason)
		}
		room -= len(r.Doc) + len(r.Reason)
	}
	return page, nil
}
