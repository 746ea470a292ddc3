//go:build linux

package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// position counts the batches that have been shipped. It is 0 while PostgreSQL is down.
func (c *cluster) position(ctx context.Context) (position int64) {
	_ = c.db.QueryRowContext(ctx, `SELECT position FROM daifuku.last_position`).Scan(&position)
	return position
}

func (c *cluster) eachRow(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := c.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// bankSQL is how an analyst would ask for the balances of a bank b, in order.
type bankSQL struct {
	typed, live string
	// recent lists the banks of the latest batch.
	recent string
}

const (
	holdings    = `ARRAY[b || '-0', b || '-1', b || '-2', b || '-3']`
	latestBatch = ` AND batch_id = (SELECT batch_id FROM daifuku.batch_log ORDER BY position DESC LIMIT 1)`
)

var (
	oneGroupSQL = bankSQL{
		typed:  `ARRAY(SELECT balance FROM report.account WHERE _parent_key = b ORDER BY _id)`,
		live:   `ARRAY(SELECT (doc->>'balance')::bigint FROM daifuku.records WHERE group_key = b AND doc ? 'balance' ORDER BY id)`,
		recent: `SELECT DISTINCT group_key FROM daifuku.commit_log WHERE group_key LIKE 'Bank/%'` + latestBatch,
	}
	spreadSQL = bankSQL{
		typed:  `ARRAY(SELECT balance FROM report.holding WHERE _key = ANY (` + holdings + `) ORDER BY _id)`,
		live:   `ARRAY(SELECT (doc->>'balance')::bigint FROM daifuku.records WHERE key = ANY (` + holdings + `) ORDER BY id)`,
		recent: `SELECT DISTINCT left(group_key, -2) FROM daifuku.commit_log WHERE group_key LIKE 'Holding/%'` + latestBatch,
	}
)

// balancesAsOf are those of a spread bank at the time t, and balancesOfThePast at that of one of its commits.
// The time is no subquery in the call, since PostgreSQL would then read the whole kind.
const (
	balancesAsOf      = `ARRAY(SELECT balance FROM report.holding_as_of(t) WHERE _key = ANY (` + holdings + `) ORDER BY _id)`
	commitTimes       = `SELECT committed_at FROM daifuku.commit_log WHERE group_key = ANY (` + holdings + `)`
	balancesOfThePast = `(SELECT ` + balancesAsOf + ` FROM (` + commitTimes + ` ORDER BY md5(hash || now()::text::bytea) LIMIT 1) AS some_time (t))`
)

func (c *cluster) stored(ctx context.Context, bank ledger.Key) (s stored, err error) {
	ask, groups, totals := oneGroupSQL, pq.StringArray{string(bank)}, `'{}'`
	if isSpread(bank) {
		ask, groups = spreadSQL, nil
		for _, key := range accountKeys(bank) {
			groups = append(groups, string(key))
		}
		totals = `ARRAY(SELECT DISTINCT (SELECT coalesce(sum(n), 0) FROM unnest(` + balancesAsOf + `) n)
			FROM (` + commitTimes + ` ORDER BY hash LIMIT 8) AS some_times (t))`
	}
	var typed, live pq.Int64Array
	query := fmt.Sprintf(`SELECT %s, %s, %s FROM (SELECT $1::text) AS bank (b)`, ask.typed, ask.live, totals)
	if err := c.db.QueryRowContext(ctx, query, bank).Scan(&typed, &live, &s.totals); err != nil {
		return s, err
	}
	for i := range min(len(typed), len(live), accounts) {
		s.typed[i], s.live[i] = int(typed[i]), int(live[i])
	}
	err = c.eachRow(ctx, func(rows *sql.Rows) error {
		var commit storedCommit
		var places, numbers pq.Int64Array
		var hashes pq.ByteaArray
		err := rows.Scan(&commit.id, &commit.at, &places, &numbers, &hashes, &commit.revisions)
		for i := range places {
			commit.no[places[i]-1] = numbers[i]
			fold(&commit.hash, hashes[i])
		}
		s.commits = append(s.commits, commit)
		return err
	}, `SELECT reason::bigint, committed_at, array_agg(array_position($1, group_key::text COLLATE "default")), array_agg(commit_no), array_agg(hash),
			concat_ws(', ', string_agg(r.accounts, ', ' ORDER BY group_key), string_agg(r.receipts, ', '))
		FROM daifuku.commits c, LATERAL (
			SELECT string_agg(concat_ws(' ', 'Account', right(id, 1), doc), ', ' ORDER BY key) FILTER (WHERE doc ? 'balance') AS accounts,
				string_agg(concat_ws(' ', 'Receipt', id, doc), ', ') FILTER (WHERE NOT doc ? 'balance') AS receipts
			FROM daifuku.revisions r WHERE r.group_key = c.group_key AND r.commit_no = c.commit_no) r
		WHERE group_key = ANY ($1::text[])
		GROUP BY reason, committed_at, position, coalesce(transaction_id::text, group_key || commit_no)
		ORDER BY CASE WHEN cardinality($1) > 1 THEN committed_at END, min(commit_no)`, groups)
	return s, err
}

// readAsAnalyst sums the banks that are being shipped, again and again, and returns how many sums it made.
// Errors are expected, since PostgreSQL comes and goes; a reader that always fails does too little work.
func (r *round) readAsAnalyst(ctx context.Context) tally[string] {
	sums := tally[string]{}
	// Those that take two banks cost each one's whole history.
	questions := []struct {
		balances, recent string
		banks            int
		counts           string
	}{
		{oneGroupSQL.live, oneGroupSQL.recent, 2, analystSums}, {spreadSQL.typed, spreadSQL.recent, 32, sumsAcross},
		{oneGroupSQL.typed, oneGroupSQL.recent, 32, analystSums}, {balancesOfThePast, spreadSQL.recent, 2, sumsOfThePast},
		{spreadSQL.typed, spreadSQL.recent, 32, sumsAcross}, {oneGroupSQL.typed, oneGroupSQL.recent, 32, analystSums},
		{spreadSQL.live, spreadSQL.recent, 2, sumsAcross},
	}
	for i := 0; ctx.Err() == nil; i++ {
		q, began := questions[i%len(questions)], time.Now()
		_ = r.eachRow(ctx, func(rows *sql.Rows) error {
			var bank ledger.Key
			var got pq.Int64Array
			if err := rows.Scan(&bank, &got); err != nil {
				return err
			}
			if sums[q.counts]++; len(got) != accounts || sumOf(got) != accounts*openingBalance {
				r.findings.add(torn, "a SQL reader saw %v in %s", got, bank)
			}
			return nil
		}, fmt.Sprintf(`SELECT b, %s FROM (%s LIMIT %d) AS recent (b)`, q.balances, q.recent, q.banks))
		r.checkPromise(ctx)
		_ = pause.For(ctx, min(8*time.Since(began), 200*time.Millisecond)) // leaves most of the machine to the load
	}
	return sums
}

// checkPromise looks for the last commit of which a server said that SQL could see it.
func (r *round) checkPromise(ctx context.Context) {
	promised := r.traffic.promisedVisible.Swap(nil)
	if promised == nil || r.rollsBack {
		return
	}
	var visible bool
	err := r.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM daifuku.commits WHERE group_key = $1 AND commit_no = $2)`,
		promised.Group, promised.Commit).Scan(&visible)
	if err == nil && !visible {
		r.findings.add(wrongAnswer, "wait=warehouse returned before SQL could see commit %d of %s", promised.Commit, promised.Group)
	}
}
