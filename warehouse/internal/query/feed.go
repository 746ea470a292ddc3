package query

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// batchesPerLook bounds what a filter that matches little can make one page cost.
const batchesPerLook = 200

// Feed returns the commits that follow a cursor, of the keys and collections in within unless that is nil. None ever appears
// before one that it has returned. Its Next is never in a group that the filter hides.
func (w Asker) Feed(ctx context.Context, front exchange.Identity, options ledger.FeedOptions, within []string) (page ledger.FeedPage, err error) {
	page.Next = cmp.Or(options.After, "0")
	after := exchange.FeedMark{Position: math.MaxInt64 / 2}
	if page.Next != ledger.Now {
		after, err = exchange.ParseFeedMark(page.Next)
	}
	limit, badLimit := ledger.PageLimit(options.Limit)
	if err = cmp.Or(err, badLimit, options.Validate()); err != nil {
		return page, err
	}
	filter := exchange.FilterOf(options, within)
	look, err := pg.Call(ctx, w, func() (feedLook, error) { return w.lookAtFeed(ctx, front, after, filter, limit) })
	if err != nil {
		return page, err
	}
	refs, size := look.marks, 0
	ranges := make([]exchange.CommitRange, len(refs))
	for i, p := range refs {
		ranges[i] = exchange.CommitRange{Group: p.Group, After: p.No - 1, Through: p.No}
	}
	for commits, err := range w.Commits.Pages(ctx, ranges) {
		if err != nil {
			return page, err
		}
		for _, c := range commits {
			if len(refs) == 0 || refs[0].CommitRef != (exchange.CommitRef{Group: c.Group, No: c.No}) {
				return page, errHistoryChanged
			}
			page.Next = refs[0].Cursor()
			if commit, shown := filter.Apply(feedCommit(c.Commit, page.Next, refs[0].Position)); shown {
				page.Commits = append(page.Commits, commit)
			}
			if refs, size = refs[1:], size+c.DocBytes()+len(c.Reason)+200*len(c.Changes); size > ledger.MaxReadBytes/2 {
				return page, nil
			}
		}
	}
	if len(refs) > 0 {
		return page, errHistoryChanged
	} else if page.Next == ledger.Now || len(look.marks) < limit && after.Before(look.end) {
		page.Next = look.end.Cursor()
	}
	return page, nil
}

var errHistoryChanged = errors.New("the warehouse's history changed while it was being read")

// feedLook is the first commits that may match, of the batches up to end.
type feedLook struct {
	marks []exchange.FeedMark
	end   exchange.FeedMark
}

func (w Asker) lookAtFeed(ctx context.Context, front exchange.Identity, after exchange.FeedMark, filter exchange.FeedFilter, limit int) (look feedLook, err error) {
	// A prefix is in a group, or is a root collection. nil arrays are NULL.
	var roots pq.StringArray
	if filter.Within != nil {
		roots = pq.StringArray{}
	}
	for _, prefix := range filter.Within {
		roots = append(roots, string(ledger.Key(prefix).Group()))
	}
	reach := int64(math.MaxInt64)
	if roots != nil || len(filter.Kinds) > 0 {
		reach = after.Position + batchesPerLook
	}
	err = w.ReadByIndex(ctx, func(tx *sql.Tx) error {
		if err := pg.CheckIdentity(ctx, tx, front); err != nil {
			return err
		}
		var known bool
		err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM daifuku.batch_log WHERE position = $1 AND batch_id = $2), coalesce(position, 0), uuid_send(batch_id)
			FROM (SELECT) one LEFT JOIN (SELECT * FROM daifuku.batch_log WHERE position <= $3 ORDER BY position DESC LIMIT 1) last ON true`,
			after.Position, after.Batch.String(), reach).Scan(&known, &look.end.Position, pg.Bytes(look.end.Batch[:]))
		if err == nil && !known && after.Batch != (ledger.ID{}) {
			return ledger.ErrGuardFailed.Errorf("the warehouse has been restored from a backup since this cursor, and its positions have changed; " +
				"read again from a position before the backup, and skip the commits that you have")
		} else if err != nil || !after.Before(look.end) {
			return err
		}
		look.marks, err = pg.List(ctx, tx, func(rows *sql.Rows, p *exchange.FeedMark) error {
			return rows.Scan(&p.Position, pg.Bytes(p.Batch[:]), &p.Group, &p.No)
		}, `SELECT b.position, uuid_send(b.batch_id), c.group_key, c.commit_no
			FROM daifuku.batch_log b, LATERAL (SELECT group_key, commit_no FROM daifuku.commit_log WHERE batch_id = b.batch_id AND group_key <> $5 OFFSET 0) c
			WHERE b.position BETWEEN $1 AND $6 AND (b.position > $1 OR (c.group_key, c.commit_no) > ($2, $3))
				AND ($7::text[] IS NULL OR c.group_key = ANY ($7) OR split_part(c.group_key, '/', 1) = ANY ($7))
				AND (coalesce(cardinality($8::text[]), 0) = 0 OR ARRAY(SELECT kind FROM daifuku.change_log x WHERE (x.group_key, x.commit_no) = (c.group_key, c.commit_no)) && $8)
			ORDER BY b.position, c.group_key, c.commit_no LIMIT $4`,
			after.Position, string(cmp.Or(after.Group, pg.AfterAllKeys)), after.No, limit, commitfield.SchemaGroup, look.end.Position, roots, pq.StringArray(filter.Kinds))
		return err
	})
	return look, err
}

func feedCommit(c *ledger.Commit, cursor ledger.Cursor, position int64) ledger.FeedCommit {
	return ledger.FeedCommit{
		Cursor: cursor, Position: position, Group: c.Group, Commit: c.No, Hash: c.Hash, CommittedAt: c.Time,
		Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason, CorrelationID: c.CorrelationID, TransactionID: c.TransactionID(),
		ImportedAt: c.ImportedAt(), Changes: rules.Shown(c),
	}
}
