package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/saga"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// chainState is a row of daifuku.chain_states.
type chainState struct {
	Chain          string            `json:"chain"`
	Group          ledger.Key        `json:"group_key"`
	Commit         int64             `json:"commit_no"`
	State          ledger.ChainState `json:"state"`
	Step           string            `json:"step,omitempty"`
	StepGroup      ledger.Key        `json:"step_group,omitempty"`
	IdempotencyKey string            `json:"idempotency_key,omitempty"`
	LastAt         time.Time         `json:"last_at"`
	DueAt          time.Time         `json:"due_at,omitzero"`
	Refusal        string            `json:"refusal,omitempty"`
	RefusalNote    ledger.Key        `json:"refusal_note,omitempty"`
	Turns          []chainTurn       `json:"turns,omitempty"`
}

// stepNote is the key of the note that holds the next list of the chain s.
const stepNote = `s.group_key || '/~note/' || s.commit_no || '.' || s.step`

// advanceChains queues the next step of each chain, going by all its commits that are here. So a step runs only
// once the warehouse has the one before, and no restore can keep a step and lose its cause.
func advanceChains(ctx context.Context, tx *sql.Tx, chains []string) error {
	if len(chains) == 0 {
		return nil
	}
	slices.Sort(chains)
	ids := pq.StringArray(slices.Compact(chains))
	// Two batches with commits of one chain take turns here, so the second sees both.
	_, err := tx.ExecContext(ctx, `INSERT INTO daifuku.chain_states (chain) SELECT unnest($1::uuid[])
		ON CONFLICT (chain) DO UPDATE SET skipped_by = NULL WHERE false`, ids)
	if err != nil {
		return err
	}
	states, err := walkChains(ctx, tx, ids)
	if err != nil || len(states) == 0 {
		return err
	}
	rows, err := json.Marshal(states)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `WITH dequeued AS (DELETE FROM daifuku.queue WHERE id = ANY ($1::uuid[]))
		DELETE FROM daifuku.chain_turns WHERE chain = ANY ($1::uuid[])`, ids); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		WITH s AS (
			UPDATE daifuku.chain_states old
			SET (group_key, commit_no, state, step, step_group, idempotency_key, last_at, due_at, refusal, refusal_note, skipped_by) =
				(s.group_key, s.commit_no, s.state, s.step, s.step_group, s.idempotency_key, s.last_at, s.due_at, s.refusal, s.refusal_note, NULL)
			FROM json_populate_recordset(NULL::daifuku.chain_states, $1) s WHERE old.chain = s.chain RETURNING s.*
		), turns AS (
			INSERT INTO daifuku.chain_turns SELECT s.group_key, t.target, s.commit_no, s.chain, t.last
			FROM json_to_recordset($1) AS s (group_key text, commit_no bigint, chain uuid, turns json), json_to_recordset(s.turns) AS t (target text, last boolean)
			ON CONFLICT DO NOTHING
		)
		INSERT INTO daifuku.queue (id, group_key, kind, due_at, bytes)
		SELECT chain, step_group, CASE WHEN due_at IS NULL THEN 'followup' ELSE 'timer' END, coalesce(due_at, 'epoch'),
			coalesce((SELECT octet_length(doc::text) FROM (`+noteNamed(stepNote)+`) n), 0)
		FROM s WHERE state IN ('pending', 'compensating')`, string(rows))
	return err
}

func walkChains(ctx context.Context, tx *sql.Tx, ids pq.StringArray) (states []chainState, _ error) {
	var firsts []*ledger.Commit
	outcomes := map[string]*ledger.Commit{}
	err := pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
		c := new(ledger.Commit)
		var fields sql.RawBytes
		if err := rows.Scan(&c.Group, &c.No, &c.Time, &fields); err != nil {
			return err
		}
		_ = json.Unmarshal(fields, &c.Extra) // a row that was tampered with is for verify, and must not stop the batch
		if c.Extra[commitfield.Then] != "" {
			firsts = append(firsts, c)
		} else {
			outcomes[c.IdempotencyKey()] = c
		}
		return nil
	}, `SELECT c.* FROM unnest($1::text[]) id, LATERAL (SELECT group_key, commit_no, committed_at, extra FROM daifuku.commit_log
		WHERE extra ? 'chain' AND (extra ->> 'chain') COLLATE "C" = id OFFSET 0) c`, ids)
	for _, first := range firsts {
		now, unreadable := saga.Walk(first, func(move saga.Move) (*ledger.Commit, error) { return outcomes[move.Key], nil })
		state := chainState{
			Chain: first.Extra[commitfield.Chain], Group: first.Group, Commit: first.No, State: now.State,
			Step: now.Next.List, StepGroup: now.Next.Group, IdempotencyKey: now.Next.Key, LastAt: now.Last.Time.UTC(), DueAt: now.Due, Turns: turnsOf(now),
		}
		if unreadable != nil {
			state.State, state.Refusal = ledger.ChainStuck, unreadable.Error()
		} else if c := now.Refused; c != nil {
			state.Refusal, state.RefusalNote = c.Extra[commitfield.Refusal], rules.NoteKey(c.Group, c.No, commitfield.RefusalNote)
		}
		states = append(states, state)
	}
	return states, err
}

// readSteps gives each step the first commit's actor, reason and correlation id.
func readSteps(ctx context.Context, tx *sql.Tx, tickets []exchange.Ticket) ([]exchange.Item, error) {
	return pg.List(ctx, tx, func(rows *sql.Rows, item *exchange.Item) error {
		var step, skippedBy string
		var note []byte
		var due sql.NullTime
		w := &item.Work
		err := rows.Scan(&item.ID, &item.Group, &step, &w.IdempotencyKey, &w.After, &due, &skippedBy,
			&w.Asked, &w.Actor, &w.OnBehalfOf, &w.Reason, &w.CorrelationID, &item.Checked, &note)
		w.Group, w.Extra = item.Group, map[string]string{commitfield.Chain: item.ID, commitfield.Step: step}
		switch {
		case err != nil:
			return err
		case skippedBy != "":
			w.Reason = "the compensation was skipped by " + skippedBy
		default:
			w.Take(note)
		}
		w.Due = due.Time
		return nil
	}, `SELECT s.chain, s.step_group, s.step, s.idempotency_key, greatest(s.last_at, s.due_at), s.due_at, coalesce(s.skipped_by, ''), c.committed_at, `+pg.OriginColumns+`,
			c.extra ? 'checked', CASE WHEN NOT EXISTS (`+erasuresOfNote+`) THEN n.doc END
		FROM unnest($1::uuid[], $2::text[]) AS t (id, group_key)
		JOIN daifuku.chain_states s ON s.chain = t.id AND s.step_group = t.group_key
		JOIN daifuku.commit_log c ON c.group_key = s.group_key AND c.commit_no = s.commit_no
		JOIN LATERAL (`+noteNamed(stepNote)+`) n ON true`, ticketColumns(tickets)...)
}

const chainColumns = `SELECT chain, group_key, commit_no, asked_at, state, coalesce(step, ''), attempts, coalesce(error, ''), coalesce(correlation_id, '')
	FROM daifuku.followups `

func scanChain(rows *sql.Rows, c *exchange.Chain) error {
	err := rows.Scan(&c.ID, &c.Group, &c.Commit, &c.AskedAt, &c.State, &c.Step, &c.Attempts, &c.Error, &c.CorrelationID)
	c.AskedAt = c.AskedAt.UTC()
	return err
}

// OpenChains lists up to limit chains of follow-ups that have not ended: the stuck ones, and then the oldest. It leaves out timers that are not due.
func (w Queue) OpenChains(ctx context.Context, limit int) ([]exchange.Chain, error) {
	return pg.SelectByIndex(ctx, w, scanChain, chainColumns+`
		WHERE chain = ANY (ARRAY(SELECT id FROM `+runnable+` WHERE `+isStep+` UNION SELECT chain FROM daifuku.chain_states WHERE state = 'stuck'))
		ORDER BY state <> 'stuck', asked_at LIMIT $1`, limit)
}

// Chains lists those whose ids start with some hexadecimal digits, whether or not they have ended.
func (w Queue) Chains(ctx context.Context, digits string, limit int) ([]exchange.Chain, error) {
	return pg.SelectByIndex(ctx, w, scanChain, chainColumns+`WHERE chain BETWEEN rpad($1, 32, '0')::uuid AND rpad($1, 32, 'f')::uuid ORDER BY chain LIMIT $2`, digits, limit)
}
