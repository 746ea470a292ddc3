package health

import (
	"context"
	"database/sql"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// LastBackup returns when the latest backup that has been recorded began, or the zero time.
func (w Monitor) LastBackup(ctx context.Context) (time.Time, error) {
	began, err := pg.Value[sql.NullTime](ctx, w, w.Pool, `SELECT max(began_at) FROM daifuku.backups WHERE began_at <= recorded_at`)
	return began.Time, err
}

// RecordBackup notes one.
func (w Monitor) RecordBackup(ctx context.Context, began time.Time, actor string) error {
	return pg.Exec(ctx, w, w.Pool, `INSERT INTO daifuku.backups (began_at, actor) VALUES ($1, nullif($2, '')) ON CONFLICT DO NOTHING`, began, actor)
}

// BeginTrim notes a trim. One that is automatic begins only if no other such is at work, or has been done, within its interval.
func (w Monitor) BeginTrim(ctx context.Context, run exchange.TrimRun) (begun bool, _ error) {
	return pg.Value[bool](ctx, w, w.Pool, `WITH begun AS (
			INSERT INTO daifuku.trims (trim_id, automatic, forced, actor, older_than) SELECT $1, $2::float8 > 0, $3, nullif($4, ''), $5
			WHERE $2 = 0 OR NOT EXISTS (SELECT FROM daifuku.trims WHERE automatic
				AND CASE WHEN done THEN began_at > now() - make_interval(secs => $2) ELSE seen_at > now() - interval '15 seconds' END)
			RETURNING true
		), forgotten AS (
			DELETE FROM daifuku.trims WHERE automatic AND commits + keys = 0 AND EXISTS (SELECT FROM begun)
		)
		SELECT EXISTS (SELECT FROM begun)`, run.ID.String(), run.Every.Seconds(), run.Forced, run.Actor, sql.NullTime{Time: run.Before, Valid: !run.Before.IsZero()})
}

// NoteTrim says how far one has come.
func (w Monitor) NoteTrim(ctx context.Context, id ledger.ID, removed exchange.Cut, done bool) error {
	return pg.Exec(ctx, w, w.Pool, `UPDATE daifuku.trims SET seen_at = now(), commits = $2, keys = $3, done = $4 WHERE trim_id = $1`, id.String(), removed.Commits, removed.Keys, done)
}
