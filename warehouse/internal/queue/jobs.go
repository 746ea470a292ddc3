package queue

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// readRequests makes one transaction of a job's requests for each group or, if the job is atomic, of them all.
func readRequests(ctx context.Context, tx *sql.Tx, tickets []exchange.Ticket) (items []exchange.Item, err error) {
	var reasons []string
	err = pg.EachRow(ctx, tx, func(rows *sql.Rows) error {
		var (
			t             exchange.Ticket
			group         ledger.Key
			op            ledger.Op
			actor, reason string
			approver      string
			asked         time.Time
			rev           *int64
			doc           []byte
		)
		if err := rows.Scan(&t.ID, &t.Group, &group, &actor, &approver, &asked, &op.Op, &op.Key, &rev, &op.OfRev, &doc, &reason); err != nil {
			return err
		}
		if len(items) == 0 || items[len(items)-1].Ticket != t {
			items, reasons = append(items, exchange.Item{Ticket: t, Checked: true, Work: rules.Work{
				Group: group, Origin: ledger.Origin{Actor: actor, CorrelationID: t.ID}, Asked: asked,
				IdempotencyKey: commitfield.ReservedPrefix + "job/" + t.ID, Extra: map[string]string{commitfield.Job: t.ID},
			}}), nil
		}
		w := &items[len(items)-1].Work
		if approver != "" {
			w.Extra[commitfield.ApprovedBy] = approver
		}
		if group != w.Group && !slices.Contains(w.Others, group) {
			w.Others = append(w.Others, group)
		}
		if reason != "" && !slices.Contains(reasons, reason) && len(w.Reason) < ledger.MaxReasonBytes {
			reasons = append(reasons, reason)
			all := strings.Join(reasons, "; ")
			w.Reason = strings.ToValidUTF8(all[:min(len(all), ledger.MaxReasonBytes)], "")
		}
		switch op.Doc = doc; {
		case op.OfRev != nil:
			op.Rev = ledger.AnyLive()
		case rev != nil && op.Op == ledger.Undo:
			op.Rev = ledger.Record{Rev: *rev, End: ledger.Deleted}.Match()
		case rev != nil:
			op.Rev = ledger.Rev(*rev)
		}
		if doc == nil && op.Op != ledger.Delete && op.Op != ledger.Undo {
			w.Refusal = ledger.ErrErased.Errorf("%s was erased after this was asked for", op.Key)
		}
		w.Ops = append(w.Ops, op)
		return nil
	}, `SELECT t.job, t.group_key, r.group_key, t.actor, coalesce(t.approver, ''), t.requested_at, r.op, r.key, r.expected_rev, r.of_rev, r.doc, coalesce(r.reason, '')
		FROM (
			SELECT DISTINCT ON (t.job, CASE WHEN NOT j.atomic THEN t.group_key END) t.*, j.actor, j.requested_at, j.atomic,
				(SELECT actor FROM daifuku.decision_log WHERE job = t.job AND approved) AS approver
			FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS t (job, group_key, n), LATERAL (SELECT * FROM daifuku.job_log WHERE job = t.job OFFSET 0) j
		) t, LATERAL (
			SELECT * FROM daifuku.request_log WHERE job = t.job AND group_key = t.group_key AND NOT t.atomic
			UNION ALL SELECT * FROM daifuku.request_log WHERE job = t.job AND t.atomic OFFSET 0
		) r
		ORDER BY t.n, r.group_key, r.place`, ticketColumns(tickets)...)
	return items, err
}

// Jobs lists the latest first.
func (w Queue) Jobs(ctx context.Context, q exchange.JobQuery) ([]exchange.Job, error) {
	return pg.Select(ctx, w, w.SlowPool, func(rows *sql.Rows, j *exchange.Job) error {
		err := rows.Scan(&j.ID, &j.RequestedAt, &j.Actor, &j.Reason, &j.Requests, &j.Pending, &j.Applied, &j.Conflicts, &j.Refused, &j.State,
			&j.DecidedBy, &j.Rejection, &j.Undoes, &j.UndoneBy, &j.Undone, &j.Undoing)
		j.RequestedAt = j.RequestedAt.UTC()
		return err
	}, `SELECT j.job, j.requested_at, j.actor, coalesce(j.reason, ''), requests, pending, applied, conflicts, refused, state,
			coalesce(d.actor, ''), coalesce(d.reason, ''), coalesce(j.undoes::text, ''), undos.*
		FROM daifuku.jobs j LEFT JOIN daifuku.decision_log d ON d.job = j.job, LATERAL (
			SELECT coalesce((array_agg(u.job::text ORDER BY u.requested_at DESC))[1], ''), coalesce(sum(u.applied), 0)::bigint, coalesce(sum(u.pending), 0)::bigint
			FROM daifuku.jobs u WHERE u.undoes = j.job AND u.state <> 'rejected') undos
		WHERE j.job = ANY (ARRAY(
			SELECT job FROM daifuku.job_log l
			WHERE starts_with(job::text, lower($1)) AND ($2::uuid IS NULL OR (requested_at, job) < (SELECT requested_at, job FROM daifuku.job_log WHERE job = $2))
				AND (NOT $3 OR needs_approval AND NOT EXISTS (SELECT FROM daifuku.decision_log WHERE job = l.job))
				AND (NOT $4 OR job IN (SELECT job FROM daifuku.request_log WHERE refusal IS NOT NULL))
			ORDER BY requested_at DESC, job DESC LIMIT $5))
		ORDER BY j.requested_at DESC, j.job DESC`, q.Prefix, pg.OrNull(q.Before), q.Awaiting, q.Unapplied, q.Limit)
}

// Unapplied lists a job's conflicts and refusals after a key, in key order.
func (w Queue) Unapplied(ctx context.Context, job string, after ledger.Key, limit int) ([]exchange.Unapplied, error) {
	return pg.Select(ctx, w, w.SlowPool, func(rows *sql.Rows, u *exchange.Unapplied) error {
		return rows.Scan(&u.Key, &u.State, &u.Error)
	}, `SELECT key, state, error FROM daifuku.change_requests WHERE job = $1 AND state IN ('conflict', 'refused') AND key > $2 ORDER BY key LIMIT $3`,
		job, string(after), limit)
}
