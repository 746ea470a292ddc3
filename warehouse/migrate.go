package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/database/postgres"
	"github.com/golang-migrate/migrate/v4/source/iofs"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/migrations"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

const (
	// golang-migrate's version table needs a schema that no down file drops.
	versionSchema = "daifuku_meta"
	versionTable  = "schema_migrations"
	// The migrations after this one hold nothing that does not follow from those up to it.
	lastWithData = 2
)

// ErrHoldsHistory means that migrating down would drop commits, or the work that they have queued.
var ErrHoldsHistory = errors.New("it holds commits, and this step would drop them or their queued work")

// Version is the state of a warehouse's schema.
type Version struct {
	// Applied is the last migration that has run, or 0.
	Applied int
	// Latest is the last migration in this build.
	Latest int
	// Interrupted means that a migration of an earlier release, or of golang-migrate's own command, was stopped. The next one recovers by itself.
	Interrupted bool
}

// Version reads the schema's state, and changes nothing.
func (w *Warehouse) Version(ctx context.Context) (Version, error) {
	return pg.Call(ctx, w.db, func() (Version, error) { return readVersion(ctx, w.db.Pool) })
}

func readVersion(ctx context.Context, q pg.Querier) (v Version, err error) {
	ups, err := fs.Glob(migrations.Files, "*.up.sql")
	if err != nil {
		return v, err
	}
	v.Latest = len(ups)
	var encoding string
	var hasApplied, hasVersion bool
	err = q.QueryRowContext(ctx, `SELECT current_setting('server_encoding'),
		to_regclass('daifuku.applied_migrations') IS NOT NULL, to_regclass($1) IS NOT NULL`,
		versionSchema+"."+versionTable).Scan(&encoding, &hasApplied, &hasVersion)
	if err == nil && encoding != "UTF8" {
		return v, fmt.Errorf("%w: its encoding is %s; create the database with ENCODING 'UTF8'", ErrUnsuitable, encoding)
	}
	if err == nil && hasApplied {
		err = q.QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM daifuku.applied_migrations`).Scan(&v.Applied)
	}
	noted := 0
	if err == nil && hasVersion {
		err = q.QueryRowContext(ctx, `SELECT greatest(max(version), 0), coalesce(bool_or(dirty), false) FROM `+
			versionSchema+"."+versionTable).Scan(&noted, &v.Interrupted)
	}
	if noted > v.Latest && !v.Interrupted {
		v.Applied = noted
	}
	return v, err
}

func (v Version) checkNotNewer() error {
	if v.Applied > v.Latest {
		return fmt.Errorf("%w: its schema is version %d and this build knows %d; upgrade daifuku", ErrUnsuitable, v.Applied, v.Latest)
	}
	return nil
}

// CheckVersion returns an error unless the schema is this build's.
func (w *Warehouse) CheckVersion(ctx context.Context) error {
	return pg.Run(ctx, w.db, func() error {
		v, err := readVersion(ctx, w.db.Pool)
		if err == nil && v.Applied < v.Latest {
			return fmt.Errorf("its schema is version %d and this build needs %d; run daifuku migrate up", v.Applied, v.Latest)
		}
		return errors.Join(err, v.checkNotNewer())
	})
}

// MigrateUp brings the schema to this build's version. Any number of processes may call it at once.
// Run as the owner, it also takes back the rights that a dump without them has given to every user.
func (w *Warehouse) MigrateUp(ctx context.Context) error {
	v, err := w.Version(ctx)
	if err == nil && (v.Applied != v.Latest || v.Interrupted) {
		err = w.migrate(ctx, func(m *migrate.Migrate, _ *sql.Conn, v Version) error { return eachStep(m, v.Latest-v.Applied, 1) })
	}
	if err != nil {
		return err
	} else if v.Applied != v.Latest {
		_ = w.port.Settle(ctx) // the views of an earlier release; if they are in use, a backfill tries again and reports it
	}
	return w.withdrawExposed(ctx)
}

// MigrateDown takes back the last steps migrations. Unless dropHistory is set, it
// returns [ErrHoldsHistory] rather than drop history or queued work while there are commits.
func (w *Warehouse) MigrateDown(ctx context.Context, steps int, dropHistory bool) error {
	return w.migrate(ctx, func(m *migrate.Migrate, conn *sql.Conn, v Version) error {
		if steps = min(steps, v.Applied); steps > 0 && v.Applied-steps < lastWithData && !dropHistory {
			var holds bool
			if err := conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM daifuku.commit_log)`).Scan(&holds); err != nil {
				return err
			} else if holds {
				return ErrHoldsHistory
			}
		}
		return eachStep(m, steps, -1)
	})
}

// MigrateForce declares the schema to be at a version, after a repair by hand. It runs no migration.
func (w *Warehouse) MigrateForce(ctx context.Context, version int) error {
	return w.locked(ctx, func(m *migrate.Migrate, conn *sql.Conn, v Version) error {
		if version < 0 || version > v.Latest {
			return fmt.Errorf("there is no version %d; this build knows 0 to %d", version, v.Latest)
		}
		if (version == 0) != (v.Applied == 0) {
			return fmt.Errorf("version 0 means that there is no schema, and it is at %d; use migrate up or down", v.Applied)
		}
		if version > 0 {
			_, err := conn.ExecContext(ctx, `WITH later AS (DELETE FROM daifuku.applied_migrations WHERE version > $1)
				INSERT INTO daifuku.applied_migrations SELECT generate_series(1, $1) ON CONFLICT DO NOTHING`, version)
			if err != nil {
				return err
			}
		}
		return force(m, version)
	})
}

type migration func(*migrate.Migrate, *sql.Conn, Version) error

// migrate first sets golang-migrate's version to what the files themselves have
// recorded. Left to itself it writes that outside a file's transaction, so a kill may have left it in doubt.
func (w *Warehouse) migrate(ctx context.Context, step migration) error {
	return w.locked(ctx, func(m *migrate.Migrate, conn *sql.Conn, v Version) error {
		if err := v.checkNotNewer(); err != nil {
			return err
		}
		if err := force(m, v.Applied); err != nil {
			return err
		}
		err := step(m, conn, v)
		if failure, ok := errors.AsType[database.Error](err); ok {
			return fmt.Errorf("a migration failed and was rolled back: %s", failure.Err) // its own text quotes the whole file
		}
		return err
	})
}

// eachStep asks for one file at a time. Asked for more, golang-migrate reads ahead, and after a failure leaves a goroutine for each.
func eachStep(m *migrate.Migrate, steps, direction int) (err error) {
	for ; steps > 0 && err == nil; steps-- {
		err = m.Steps(direction)
	}
	return err
}

func force(m *migrate.Migrate, version int) error {
	if version == 0 {
		version = database.NilVersion
	}
	return m.Force(version)
}

// locked runs a step in one transaction, which holds the lock. That keeps it on one of a pooler's
// connections, and makes the next wait until the server has finished with a file whose client was killed.
func (w *Warehouse) locked(ctx context.Context, step migration) error {
	return pg.Run(ctx, w.db, func() error {
		conn, err := w.db.SlowPool.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close() // which rolls back
		if err := w.beginMigration(ctx, conn); err != nil {
			return err
		}
		v, err := readVersion(ctx, conn)
		if err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, `CREATE SCHEMA IF NOT EXISTS `+versionSchema); err != nil {
			return err
		}
		driver, err := postgres.WithConnection(ctx, conn, &postgres.Config{SchemaName: versionSchema, MigrationsTable: versionTable})
		if err != nil {
			return err
		}
		files, err := iofs.New(migrations.Files, ".")
		if err != nil {
			return err
		}
		m, err := migrate.NewWithInstance("iofs", files, "postgres", withinTransaction{driver, ctx, conn})
		if err != nil {
			return err
		}
		if err := step(m, conn, v); err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, `COMMIT`)
		return err
	})
}

// migrationLock is "daifuku" in ASCII.
const migrationLock = 0x64616966756b75

// beginMigration leaves conn in a transaction that holds the lock. Between tries it is in
// none, so that those who wait cannot take all of a pooler's connections.
func (w *Warehouse) beginMigration(ctx context.Context, conn *sql.Conn) error {
	for delay := (pause.Backoff{Min: 20 * time.Millisecond, Max: time.Second}); ; {
		// The timeout makes a frozen process let go of the tables that it has changed.
		if _, err := conn.ExecContext(ctx, `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '30s'`); err != nil {
			return err
		}
		var won bool
		if err := conn.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock($1)`, migrationLock).Scan(&won); won || err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, `ROLLBACK`); err != nil {
			return err
		}
		if err := w.checkHolder(ctx, conn); err != nil {
			return err
		}
		if err := delay.Wait(ctx); err != nil {
			return err
		}
	}
}

// checkHolder tells a migration, which may take long, from a session that has merely kept the lock.
func (w *Warehouse) checkHolder(ctx context.Context, q pg.Querier) error {
	var pid int
	err := q.QueryRowContext(ctx, `SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
			AND datname = current_database() AND state = 'idle' AND state_change < now() - make_interval(secs => $2)`,
		migrationLock, w.db.StatementTimeout.Seconds()).Scan(&pid)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("the idle session %d holds the migration lock, as a pooler's connection may; end it with SELECT pg_terminate_backend(%[1]d)", pid)
}

// withinTransaction is golang-migrate's driver, but for the one step in which that would begin a transaction of its own.
type withinTransaction struct {
	database.Driver
	ctx  context.Context
	conn *sql.Conn
}

func (d withinTransaction) SetVersion(version int, dirty bool) error {
	_, err := d.conn.ExecContext(d.ctx, fmt.Sprintf(`DELETE FROM %[1]s; INSERT INTO %[1]s (version, dirty) SELECT %[2]d, %[3]t WHERE %[2]d >= 0`,
		versionSchema+"."+versionTable, version, dirty))
	return err
}
