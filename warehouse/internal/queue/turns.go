package queue

import (
	"context"
	"database/sql"
	"slices"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/saga"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Follow-ups from a source group to a target group run in the order of their first commits. Each chain holds a turn in every
// group that it may yet write to, and its next step is leased only when no earlier chain of its source has one in that step's
// group. Chains wait only for earlier ones, so they cannot deadlock.
//
// Waiting for each outcome to be shipped would make a busy pair of groups slow. So a worker also takes the steps that are next
// in line, and applies them one after another. Any other worker would apply the same steps in the same order, under the same keys.

// maxFollowers keeps a line of steps within one lease.
const maxFollowers = 100

// chainTurn is a row of daifuku.chain_turns, less what its chain gives.
type chainTurn struct {
	Target ledger.Key `json:"target"`
	Last   bool       `json:"last"`
}

// turnsOf gives none to a chain that is stuck on a compensation, which may stay so for good, or to one that has reached a timer.
func turnsOf(now saga.Stage) (turns []chainTurn) {
	if !now.Ordered || now.State != ledger.ChainPending && now.State != ledger.ChainCompensating {
		return nil
	}
	for _, group := range slices.Compact(slices.Sorted(slices.Values(append(now.Ahead, now.Next.Group)))) {
		turns = append(turns, chainTurn{group, !slices.Contains(now.Ahead, group)})
	}
	return turns
}

// hasItsTurn is a condition on the queue's row q.
const hasItsTurn = `(SELECT true FROM daifuku.chain_states s, daifuku.chain_turns t
	WHERE s.chain = q.id AND t.source = s.group_key AND t.target = q.group_key AND t.commit_no < s.commit_no AND daifuku.keeps_turn(t) LIMIT 1) IS NULL`

// line is a step that has been leased, and those that follow it.
type line []exchange.Ticket

// lineUp adds to each leased step those that wait only for it, as far as they fit in a claim.
func lineUp(ctx context.Context, tx *sql.Tx, leased []exchange.Ticket) ([]line, error) {
	lines, closed := make([]line, len(leased)), make([]bool, len(leased))
	for i, t := range leased {
		lines[i] = line{t}
	}
	var followers pq.StringArray
	room := int64(claimBytes)
	err := pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
		var i int
		var next exchange.Ticket
		var last bool
		var size int64
		if err := rows.Scan(&i, &next.ID, &next.Group, &last, &size); err != nil {
			return err
		}
		if i--; closed[i] || next.Group != leased[i].Group || size > room {
			closed[i] = true
			return nil
		}
		lines[i], followers, room, closed[i] = append(lines[i], next), append(followers, next.ID), room-size, !last
		return nil
	}, `SELECT l.i, next.chain, q.group_key, next.last, q.bytes
		FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS l (id, group_key, i)
		JOIN daifuku.chain_turns first ON first.chain = l.id AND first.target = l.group_key AND first.last AND daifuku.keeps_turn(first),
		LATERAL (SELECT * FROM daifuku.chain_turns t WHERE (t.source, t.target) = (first.source, first.target) AND t.commit_no > first.commit_no
			AND daifuku.keeps_turn(t) ORDER BY t.commit_no LIMIT $3) next
		JOIN daifuku.queue q ON q.id = next.chain
		ORDER BY l.i, next.commit_no`, append(ticketColumns(leased), maxFollowers)...)
	if err != nil || len(followers) == 0 {
		return lines, err
	}
	// This is no attempt of theirs. It only keeps another worker from taking each as the one before it is shipped.
	_, err = tx.ExecContext(ctx, `UPDATE daifuku.queue SET run_at = greatest(run_at, now() + make_interval(secs => $2))
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM daifuku.queue WHERE id = ANY ($1::uuid[]) FOR UPDATE SKIP LOCKED))`,
		followers, leaseSeconds(exchange.FollowUps))
	return lines, err
}

// readLines returns each leased step with its followers. A step that is gone has been shipped meanwhile, and ends its line.
func readLines(ctx context.Context, tx *sql.Tx, leased []exchange.Ticket) (items []exchange.Item, _ error) {
	lines, err := lineUp(ctx, tx, leased)
	if err != nil {
		return nil, err
	}
	steps, err := readSteps(ctx, tx, slices.Concat(lines...))
	found := make(map[exchange.Ticket]exchange.Item, len(steps))
	for _, step := range steps {
		found[step.Ticket] = step
	}
	for _, l := range lines {
		var inLine []exchange.Item
		for _, t := range l {
			step, ok := found[t]
			if !ok {
				break
			}
			inLine = append(inLine, step)
		}
		if len(inLine) > 0 {
			inLine[0].Followers = inLine[1:]
			items = append(items, inLine[0])
		}
	}
	return items, err
}
