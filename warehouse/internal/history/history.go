// Package history reads commits back from their rows, and checks them against their hashes.
package history

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Reader changes nothing.
type Reader struct{ *pg.DB }

// A page of history ends at whichever of these it reaches first.
const pageCommits, pageBytes = 2000, 4 << 20

var errPageFull = errors.New("the page is full")

// StoredCommit is a commit as its rows give it.
type StoredCommit struct {
	*ledger.Commit
	// flaw is what is wrong with the columns that no hash covers.
	flaw     string
	hasBatch bool
}

func (c StoredCommit) verify(ledgerID ledger.ID) error {
	if c.flaw != "" {
		return errors.New(c.flaw)
	}
	return c.Verify(ledgerID)
}

// History yields, page by page and in order, the commits of these ranges, each checked against its hash.
// It takes a document that is missing for one that was erased, so it should follow [Reader.Inspect].
func (w Reader) History(ctx context.Context, ledgerID ledger.ID, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error] {
	return func(yield func([]*ledger.Commit, error) bool) {
		for page, err := range w.Pages(ctx, ranges) {
			commits := make([]*ledger.Commit, len(page))
			for i := 0; i < len(page) && err == nil; i++ {
				if commits[i], err = page[i].Commit, page[i].verify(ledgerID); err != nil {
					err = fmt.Errorf("warehouse %s: group %s: %w; run daifuku verify", w, page[i].Group, err)
				}
			}
			if !yield(commits, err) || err != nil {
				return
			}
		}
	}
}

// Pages holds no transaction open, since history never changes. It starts small,
// because the rows that a full page leaves unread are sent all the same.
func (w Reader) Pages(ctx context.Context, ranges []exchange.CommitRange) iter.Seq2[[]StoredCommit, error] {
	return func(yield func([]StoredCommit, error) bool) {
		left := slices.DeleteFunc(slices.Clone(ranges), func(s exchange.CommitRange) bool { return s.After >= s.Through })
		for limit := 32; len(left) > 0; {
			asked := 0
			for commits := int64(0); asked < len(left) && commits < int64(limit); asked++ {
				commits += min(left[asked].Through-left[asked].After, int64(limit))
			}
			p, err := pg.Call(ctx, w, func() (*historyPage, error) { return w.readPage(ctx, left[:asked], limit) })
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(p.commits, nil) {
				return
			}
			if p.bytes < pageBytes && len(p.commits) < limit {
				left = left[asked:]
			} else {
				last := p.commits[len(p.commits)-1]
				left = left[slices.IndexFunc(left, func(s exchange.CommitRange) bool { return s.Group == last.Group && s.Through >= last.No }):]
				if left[0].After = last.No; last.No == left[0].Through {
					left = left[1:]
				}
			}
			limit = max(min(pageBytes/(p.bytes/max(len(p.commits), 1)+1), 4*limit, pageCommits), 1)
		}
	}
}

type historyPage struct {
	commits []StoredCommit
	bytes   int
}

func (w Reader) readPage(ctx context.Context, ranges []exchange.CommitRange, limit int) (*historyPage, error) {
	var groups pq.StringArray
	var afters, throughs pq.Int64Array
	for _, s := range ranges {
		groups, afters, throughs = append(groups, string(s.Group)), append(afters, s.After), append(throughs, s.Through)
	}
	p := new(historyPage)
	err := w.ReadByIndex(ctx, func(tx *sql.Tx) error {
		return pg.EachRow(ctx, tx, p.scan, `
			SELECT c.group_key, c.commit_no, c.committed_at, `+pg.OriginColumns+`,
				c.extra, uuid_send(c.commit_id), c.prev_hash, c.hash, c.has_batch,
				x.change_index, coalesce(x.committed_at = c.committed_at, true), coalesce(x.op, ''), coalesce(x.key, ''),
				coalesce(x.kind, ''), coalesce(x.id, ''), coalesce(x.parent_key, ''), coalesce(x.rev, 0), coalesce(x.seq, 0), x.digest, x.salt, x.salts, x.doc
			FROM (
				SELECT s.i, c.*, (SELECT true FROM daifuku.batch_log b WHERE b.batch_id = c.batch_id) IS NOT NULL AS has_batch
				FROM unnest($1::text[], $2::bigint[], $3::bigint[]) WITH ORDINALITY AS s (g, after, through, i), LATERAL (
					SELECT * FROM daifuku.commit_log WHERE group_key = s.g AND commit_no > s.after AND commit_no <= s.through
					ORDER BY commit_no LIMIT $4) c
				ORDER BY s.i, c.commit_no LIMIT $4
			) c LEFT JOIN LATERAL (SELECT * FROM daifuku.change_log WHERE group_key = c.group_key AND commit_no = c.commit_no OFFSET 0) x ON true
			ORDER BY c.i, c.commit_no, x.change_index`, groups, afters, throughs, limit)
	})
	if errors.Is(err, errPageFull) {
		err = nil
	}
	return p, err
}

// scan takes one change, with its commit's columns.
func (p *historyPage) scan(rows *sql.Rows) error {
	var (
		c                           = StoredCommit{Commit: new(ledger.Commit)}
		change                      ledger.Change
		index                       sql.NullInt64
		at                          time.Time
		sameTime                    bool
		kind, id                    string
		parent                      ledger.Key
		extra, commitID, prev, hash sql.RawBytes
		content                     Content
	)
	err := rows.Scan(&c.Group, &c.No, &at, &c.Actor, &c.OnBehalfOf, &c.Reason, &c.CorrelationID, &extra, &commitID, &prev, &hash, &c.hasBatch,
		&index, &sameTime, &change.Op, &change.Key, &kind, &id, &parent, &change.Rev, &change.Seq, &content.Digest, &content.Salt, &content.Salts, &content.Doc)
	if err != nil {
		return err
	}
	if n := len(p.commits); n == 0 || p.commits[n-1].No != c.No || p.commits[n-1].Group != c.Group {
		if p.bytes >= pageBytes {
			return errPageFull
		}
		c.Time = at.UTC()
		if !fill(c.ID[:], commitID) || !fill(c.Prev[:], prev) || !fill(c.Hash[:], hash) || extra != nil && json.Unmarshal(extra, &c.Extra) != nil {
			c.flaw = fmt.Sprintf("the row of commit %d is malformed", c.No)
		}
		p.commits, p.bytes = append(p.commits, c), p.bytes+len(c.Reason)+len(extra)
	}
	if !index.Valid {
		return nil
	}
	last := &p.commits[len(p.commits)-1]
	whole := content.Fill(&change)
	key := change.Key
	if !whole || !sameTime || kind != key.Kind() || id != key.ID() || parent != key.Parent() {
		last.flaw = fmt.Sprintf("the row of %s in commit %d has columns that do not follow from its key, time or digest", key, c.No)
	} else if index.Int64 != int64(len(last.Changes)) && last.flaw == "" {
		last.flaw = fmt.Sprintf("commit %d lacks its change number %d", c.No, len(last.Changes))
	}
	last.Changes, p.bytes = append(last.Changes, change), p.bytes+2*len(key)+len(content.Doc)+len(content.Salts)+200
	return nil
}

// Content is the columns of a row of change_log that hold its revision.
type Content struct{ Digest, Salt, Salts, Doc sql.RawBytes }

// Fill gives them to a change, and reports whether they are well formed. Whatever is missing counts as erased, and Inspect looks for the commit that did it.
func (c Content) Fill(change *ledger.Change) (wellFormed bool) {
	blank := c.Salt == nil && c.Salts == nil && c.Doc == nil
	if c.Digest == nil {
		return blank
	}
	if c.Doc != nil {
		change.Doc, _ = canon.Value(c.Doc, len(c.Doc)) // if that fails, so does the digest
	}
	if change.Erased = blank; c.Salts != nil {
		change.Salts, _ = canon.Value(c.Salts, len(c.Salts))
	}
	return fill(change.Digest[:], c.Digest) && change.Writes() && (blank || c.Salts != nil && c.Salt == nil || c.Salts == nil && fill(change.Salt[:], c.Salt))
}

// fill reports whether src had the right length.
func fill(dst, src []byte) bool {
	copy(dst, src)
	return bytes.Equal(dst, src)
}
