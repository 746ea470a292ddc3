package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// A group's base is what its commits up to a floor have left. Reading it takes a few probes of an index for each key, however many revisions that has had.

// nextKey is the group g's first key after another, beneath its root.
func nextKey(after string) string {
	return `(SELECT min(key) FROM daifuku.change_log WHERE digest IS NOT NULL AND key > greatest(` + after + `, g || '/' COLLATE "C") AND key < g || '0')`
}

// lastEnding is the last row of an operation that writes no revision, for the key k.key.
func lastEnding(op, revisions string) string {
	return `LATERAL (SELECT * FROM daifuku.change_log WHERE key = k.key AND ` + revisions + ` AND digest IS NULL AND op = '` + op + `'
		AND commit_no <= k.through ORDER BY rev DESC LIMIT 1)`
}

var selectBase = `SELECT ` + revisionColumns + `, k.key, coalesce(x.rev + 1, 0), coalesce(x.commit_no, 0), x.committed_at, daifuku.is_erased(k.key, r.rev),
		coalesce(e.commit_no, (SELECT commit_no FROM daifuku.change_log WHERE key = k.key AND rev = coalesce(d.rev + 1, 0) AND digest IS NOT NULL), 0),
		(SELECT jsonb_agg(z ORDER BY z.rev) FROM (SELECT rev, committed_at AS at, fields, commit_no <= k.through AS based FROM daifuku.redactions WHERE key = k.key OFFSET 0) z)
	FROM (
		SELECT i, through, key FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS s (g, through, i), LATERAL (
			WITH RECURSIVE walk (key) AS (
				SELECT CASE WHEN i = 1 AND $3 <> '' THEN ` + nextKey("$3") + ` ELSE g COLLATE "C" END
				UNION ALL SELECT ` + nextKey("walk.key") + ` FROM walk WHERE key IS NOT NULL)
			SELECT key FROM walk WHERE key IS NOT NULL LIMIT $4) keys
		ORDER BY i, key LIMIT $4
	) k
	LEFT JOIN LATERAL (SELECT * FROM daifuku.change_log WHERE key = k.key AND digest IS NOT NULL AND commit_no <= k.through ORDER BY rev DESC LIMIT 1) r ON true
	LEFT JOIN ` + lastEnding("delete", "rev = r.rev") + ` e ON true
	LEFT JOIN ` + lastEnding("delete", "rev < r.rev") + ` d ON true
	LEFT JOIN ` + lastEnding("erase", "rev <= r.rev") + ` x ON true
	ORDER BY k.i, k.key`

// baseRow has no Revision for a key that had none yet.
type baseRow struct {
	exchange.BaseRecord
	key ledger.Key
}

func scanBase(rows *sql.Rows, row *baseRow) error {
	var erasure rules.Erasure
	var erasedAt sql.NullTime
	var covered bool
	var redactions sql.RawBytes
	revision, sound, err := scanRevision(rows, &row.key, &erasure.Below, &erasure.Commit, &erasedAt, &covered, &row.Counted, &redactions)
	if revision == nil {
		return err
	}
	based, all, err := sumUp(redactions)
	if revision.Redaction = based; err != nil {
		return err
	} else if !sound || !covered && !all.Below.Explains(revision.Change(ledger.Hash{})) {
		return fmt.Errorf("revision %d of %s is missing or does not match its digest; run daifuku verify", revision.Record.Rev, row.key)
	}
	if erasedAt.Valid {
		erasure.Time = erasedAt.Time.UTC()
	}
	revision.Record.Key, revision.Erasure, row.Revision = row.key, erasure, revision
	return nil
}

// sumUp reads a key's redactions, and returns those up to the floor, and all.
func sumUp(redactions []byte) (based, all rules.Redaction, err error) {
	var each []struct {
		Rev    int64
		At     time.Time
		Fields []string
		Based  bool
	}
	if redactions != nil {
		err = json.Unmarshal(redactions, &each)
	}
	for _, r := range each {
		if all = all.Then(r.Rev, r.At.UTC(), r.Fields); r.Based {
			based = all
		}
	}
	return based, all, err
}

// Base yields, page by page and group by group, the latest revision of each key as of these floors.
func (w Reader) Base(ctx context.Context, floors exchange.Floors) iter.Seq2[[]exchange.BaseRecord, error] {
	return func(yield func([]exchange.BaseRecord, error) bool) {
		groups := slices.Sorted(maps.Keys(floors))
		for limit, after := 16, ledger.Key(""); len(groups) > 0; {
			asked := groups[:min(len(groups), limit)]
			throughs := make(pq.Int64Array, len(asked))
			for i, group := range asked {
				throughs[i] = floors[group].No
			}
			rows, err := pg.SelectByIndex(ctx, w, scanBase, selectBase, pg.TextArray(asked), throughs, string(after), limit)
			var page []exchange.BaseRecord
			largest := 1
			for _, row := range rows {
				if row.Revision != nil {
					page, largest = append(page, row.BaseRecord), max(largest, len(row.Record.Doc))
				}
			}
			if !yield(page, err) || err != nil {
				return
			}
			if len(rows) < limit {
				groups, after = groups[len(asked):], ""
			} else {
				after = rows[len(rows)-1].key
				groups = groups[slices.Index(groups, after.Group()):]
			}
			limit = min(pageBytes/largest+1, 4*limit, pageCommits/4)
		}
	}
}

// UsedKeys yields the idempotency keys of the commits up to these floors, or at least all that those do not forget.
func (w Reader) UsedKeys(ctx context.Context, floors exchange.Floors) iter.Seq2[[]exchange.UsedKey, error] {
	return func(yield func([]exchange.UsedKey, error) bool) {
		groups := slices.Sorted(maps.Keys(floors))
		var afters, madeUpAfters, throughs pq.Int64Array
		for _, group := range groups {
			f := floors[group]
			afters, madeUpAfters, throughs = append(afters, min(f.Expired, f.Aged)), append(madeUpAfters, max(f.Expired, f.Aged)), append(throughs, f.No)
		}
		for i := 0; i < len(groups); {
			page, err := pg.Select(ctx, w, w.SlowPool, func(rows *sql.Rows, used *exchange.UsedKey) error {
				return rows.Scan(&used.Group, &used.No, &used.Actor, &used.Key)
			}, `SELECT g, c.* FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) WITH ORDINALITY AS s (g, after, made_up_after, through, i), LATERAL (
					SELECT commit_no, coalesce(actor, ''), extra ->> 'idempotency_key' FROM daifuku.commit_log
					WHERE group_key = g AND commit_no > after AND commit_no <= through AND extra ? 'idempotency_key'
						AND (commit_no > made_up_after OR NOT starts_with(extra ->> 'idempotency_key', $5))
					ORDER BY commit_no LIMIT $6) c
				ORDER BY i, commit_no LIMIT $6`, pg.TextArray(groups[i:]), afters[i:], madeUpAfters[i:], throughs[i:], commitfield.MadeUpPrefix, pageCommits)
			if !yield(page, err) || len(page) < pageCommits {
				return
			}
			i = slices.Index(groups, page[len(page)-1].Group)
			afters[i] = page[len(page)-1].No
		}
	}
}
