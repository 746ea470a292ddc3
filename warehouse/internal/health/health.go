// Package health says which processes use the warehouse, and what is wrong with it.
package health

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// Monitor keeps daifuku.presence, and reads the rest.
type Monitor struct{ *pg.DB }

// Now reads the server's clock.
func (w Monitor) Now(ctx context.Context) (time.Time, error) {
	return pg.Value[time.Time](ctx, w, w.Pool, `SELECT clock_timestamp()`)
}

// Attend notes that a process is alive, if its front is the present one, and reads the server's clock. It also forgets the long dead.
func (w Monitor) Attend(ctx context.Context, front exchange.Identity, p exchange.Presence) (time.Time, error) {
	return pg.Value[time.Time](ctx, w, w.Pool, `WITH seen AS (
			INSERT INTO daifuku.presence SELECT $3, $4, $5, now() FROM daifuku.ledger WHERE ledger_id = $1 AND epoch = $2
			ON CONFLICT (process) DO UPDATE SET seen_at = now()
		), forgotten AS (
			DELETE FROM daifuku.presence WHERE process IN (
				SELECT process FROM daifuku.presence WHERE process <> $3 AND seen_at < now() - interval '1 minute' FOR UPDATE SKIP LOCKED)
		)
		SELECT clock_timestamp()`, front.LedgerID.String(), front.Epoch, p.Process.String(), pg.Storable(p.Store), p.Replicates)
}

// Leave notes that a process has stopped.
func (w Monitor) Leave(ctx context.Context, process ledger.ID) error {
	return pg.Exec(ctx, w, w.Pool, `DELETE FROM daifuku.presence WHERE process = $1`, process.String())
}

// Presences lists the processes that have not said that they stopped. It works at any version: before there
// was such a list, the only sign of life was a replicator's progress, which it gives as one nameless process.
func (w Monitor) Presences(ctx context.Context) ([]exchange.Presence, error) {
	return pg.Call(ctx, w, func() ([]exchange.Presence, error) {
		var listed, migrated bool
		err := w.Pool.QueryRowContext(ctx, `SELECT to_regclass('daifuku.presence') IS NOT NULL, to_regclass('daifuku.last_position') IS NOT NULL`).Scan(&listed, &migrated)
		if err != nil || !migrated {
			return nil, err
		}
		query := `SELECT NULL::bytea, '', true, position || ' ' || complete_through FROM daifuku.last_position`
		if listed {
			query = `SELECT uuid_send(process), store, replicates, seen_at::text FROM daifuku.presence`
		}
		return pg.List(ctx, w.Pool, func(rows *sql.Rows, p *exchange.Presence) error {
			return rows.Scan(pg.Bytes(p.Process[:]), &p.Store, &p.Replicates, &p.Beat)
		}, query)
	})
}

// Replicated reports whether a replicator has been seen in the last few seconds.
func (w Monitor) Replicated(ctx context.Context) (bool, error) {
	return pg.Value[bool](ctx, w, w.Pool, `SELECT EXISTS (SELECT FROM daifuku.presence WHERE replicates AND seen_at > now() - interval '5 seconds')`)
}

// maxCounted bounds what one status costs.
const maxCounted = 1000

// Warnings returns what is wrong with the rows that have arrived.
func (w Monitor) Warnings(ctx context.Context) ([]ledger.Warning, error) {
	return pg.Call(ctx, w, func() (warnings []ledger.Warning, err error) {
		var failed int
		var failure, future sql.NullString
		var lateAt, latest sql.NullTime
		err = w.Pool.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM (SELECT FROM daifuku.projection_failures LIMIT $1) f),
				(SELECT problem FROM daifuku.projection_failures ORDER BY retry_at LIMIT 1),
				(SELECT late_at FROM daifuku.last_position WHERE late_at > now() - interval '1 day'), c.group_key, c.committed_at
			FROM (SELECT) one LEFT JOIN (SELECT * FROM daifuku.commit_log ORDER BY committed_at DESC LIMIT 1) c
				ON c.committed_at > now() + make_interval(secs => $2)`,
			maxCounted, exchange.FarAhead.Seconds()).Scan(&failed, &failure, &lateAt, &future, &latest)
		if failed > 0 {
			count := strconv.Itoa(failed)
			if failed == maxCounted {
				count += " or more"
			}
			warnings = append(warnings, ledger.WarnTypedRows.Because("records missing from report: %s; see daifuku.problems. For one, %s", count, failure.String))
		}
		if err == nil {
			warnings, err = w.appendHeldBack(ctx, warnings)
		}
		if lateAt.Valid {
			warnings = append(warnings, ledger.WarnLate.Because("a commit arrived at %s, after complete_through() had passed its time: "+
				"its server's clock was behind, or the store was very slow; see daifuku.late_commits", lateAt.Time.UTC().Format(time.RFC3339)))
		}
		if future.Valid {
			warnings = append(warnings, ledger.WarnFuture.Because("the group %s is dated %s, by a clock that was ahead; daifuku verify lists all such groups",
				future.String, latest.Time.UTC().Format(time.RFC3339)))
		}
		return warnings, err
	})
}

func (w Monitor) appendHeldBack(ctx context.Context, warnings []ledger.Warning) ([]ledger.Warning, error) {
	err := pg.EachRow(ctx, w.Pool, func(rows *sql.Rows) error {
		var quarantined, first string
		var groups int
		err := rows.Scan(&quarantined, &groups, &first)
		warnings = append(warnings, ledger.WarnHeldBack.Because("transactions across groups wait for %s, which is quarantined; "+
			"other groups that they hold back: %d, such as %s; see daifuku.held_back", quarantined, groups, first))
		return err
	}, `SELECT waits_for, count(*), min(group_key) FROM daifuku.held_back GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`)
	return warnings, err
}

// Exposed lists the functions that ask for changes, or run as the owner, and that every user may call.
// PostgreSQL makes each function so, and a dump without rights leaves out the migrations' REVOKE. Every policy calls daifuku.reach.
const Exposed = `pg_proc WHERE pronamespace = to_regnamespace('daifuku') AND (prosecdef AND proname <> 'reach' OR proname IN ('begin_job', 'request'))
        AND has_function_privilege('public', oid, 'EXECUTE')`

// InspectRights checks that only those who were given the right can ask for changes, and that no limited role can read all.
func (w Monitor) InspectRights(ctx context.Context) ([]ledger.Fault, error) {
	return pg.Call(ctx, w, func() (faults []ledger.Fault, err error) {
		var exposed, unguarded sql.NullString
		err = w.Pool.QueryRowContext(ctx, `SELECT (SELECT string_agg('daifuku.' || proname, ', ' ORDER BY proname) FROM `+Exposed+`),
			(SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname) FROM daifuku.unguarded())`).Scan(&exposed, &unguarded)
		if exposed.Valid {
			faults = append(faults, ledger.FaultDerived.At("", 0, "every user may call %s, and so change records, as after a dump without rights; "+
				"daifuku migrate up, run as the owner, takes that right back", exposed.String))
		}
		if unguarded.Valid {
			faults = append(faults, ledger.FaultDerived.At("", 0, "a role that is limited to some keys can read all of %s; "+
				"run daifuku grant for any such role again, as the owner", unguarded.String))
		}
		return faults, err
	})
}
