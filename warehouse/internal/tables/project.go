package tables

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/cursor"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
)

// maxSplits bounds the search for the keys at fault, so that a batch whose keys all fail still ends soon.
const maxSplits = 64

// Projector writes typed rows. Its transaction must hold the cursors of the keys' groups.
type Projector struct {
	tx *sql.Tx
	// kinds are those that have tables.
	kinds pq.StringArray
	// schema is nil if there is none, or this build cannot read it.
	schema *schema.Schema
	// patience is for another session's lock.
	patience time.Duration
	splits   int
	// locked lists the groups of the keys whose rows it has given up waiting for.
	locked []ledger.Key
	// failed counts the keys whose rows were refused.
	failed int
}

// NewProjector holds the tables' shape still until the transaction ends. It comes before any cursor's lock.
func (w *Keeper) NewProjector(ctx context.Context, tx *sql.Tx, patience time.Duration) (*Projector, error) {
	p := &Projector{tx: tx, patience: patience}
	var stamp string
	err := tx.QueryRowContext(ctx, `LOCK TABLE daifuku.schema_log IN ROW SHARE MODE;
		SELECT kinds, concat(version, applied_at) FROM (SELECT) one LEFT JOIN (SELECT * FROM daifuku.schema_log ORDER BY version DESC LIMIT 1) latest ON true`).Scan(&p.kinds, &stamp)
	if err != nil || stamp == "" {
		return p, err
	} else if known := w.stamped.Load(); known != nil && known.source == stamp {
		p.schema = known.Schema
		return p, nil
	}
	p.schema, err = w.LatestSchema(ctx, tx)
	if _, unreadable := errors.AsType[schema.Errors](err); err != nil && !unreadable {
		return nil, err
	}
	w.stamped.Store(&recordedSchema{p.schema, stamp})
	return p, nil
}

// ProjectCommits writes the typed rows of every key that these commits change.
func (p *Projector) ProjectCommits(ctx context.Context, commits []*ledger.Commit) error {
	return p.projectCommits(ctx, commits, p.project)
}

// ProjectRefilled is ProjectCommits for commits that may be older than some of their keys' rows.
func (p *Projector) ProjectRefilled(ctx context.Context, commits []*ledger.Commit) error {
	return p.projectCommits(ctx, commits, p.projectAfresh)
}

// ProjectAfresh is for keys whose earlier revisions have changed.
func (p *Projector) ProjectAfresh(ctx context.Context, keys []ledger.Key) error {
	return p.projectKeys(ctx, keys, p.projectAfresh)
}

type projection = func(ctx context.Context, kind string, keys []ledger.Key) error

func (p *Projector) projectCommits(ctx context.Context, commits []*ledger.Commit, project projection) error {
	if len(p.kinds) == 0 {
		return nil
	} else if err := p.noteSuspects(ctx, commits); err != nil {
		return err
	}
	var keys []ledger.Key
	for _, c := range commits {
		for i := range c.Changes {
			keys = append(keys, c.Changes[i].Key)
		}
	}
	return p.projectKeys(ctx, keys, project)
}

func (p *Projector) projectKeys(ctx context.Context, keys []ledger.Key, project projection) error {
	changed := map[string][]ledger.Key{}
	for _, key := range keys {
		changed[key.Kind()] = append(changed[key.Kind()], key)
	}
	for _, kind := range slices.Sorted(maps.Keys(changed)) {
		if slices.Contains(p.kinds, kind) {
			slices.Sort(changed[kind])
			if err := project(ctx, kind, slices.Compact(changed[kind])); err != nil {
				return err
			}
		}
	}
	return p.unfinished()
}

// noteSuspects asks nothing of PostgreSQL while every document fits.
func (p *Projector) noteSuspects(ctx context.Context, commits []*ledger.Commit) error {
	var keys pq.StringArray
	var revs pq.Int64Array
	for _, c := range commits {
		for _, x := range c.Changes {
			if kind := x.Key.Kind(); x.Doc != nil && slices.Contains(p.kinds, kind) && (p.schema == nil || report.IsSuspect(p.schema.Kind(kind).Fields, x.Doc)) {
				keys, revs = append(keys, string(x.Key)), append(revs, x.Rev)
			}
		}
	}
	if keys == nil {
		return nil
	}
	_, err := p.tx.ExecContext(ctx, `INSERT INTO daifuku.suspects SELECT * FROM unnest($1::text[], $2::bigint[]) ON CONFLICT DO NOTHING`, keys, revs)
	return err
}

// projectAfresh first removes the keys' rows, since a stored past is otherwise only added to. Whatever refuses that refuses the rest too.
func (p *Projector) projectAfresh(ctx context.Context, kind string, keys []ledger.Key) error {
	if _, err := p.try(ctx, kind, keys, false); err != nil {
		return err
	}
	return p.project(ctx, kind, keys)
}

// unfinished returns a [cursor.LockedError] if any rows were passed over. The transaction must not commit then.
func (p *Projector) unfinished() error {
	if len(p.locked) > 0 {
		return &cursor.LockedError{Groups: p.locked}
	}
	return nil
}

// project never fails for the typed rows' own sake. A key whose rows PostgreSQL
// refuses loses them, shows in daifuku.problems, and is tried again later. One whose rows are locked is only noted.
func (p *Projector) project(ctx context.Context, kind string, keys []ledger.Key) error {
	refusal, err := p.try(ctx, kind, keys, true)
	switch {
	case err != nil || refusal == nil:
		return err
	case len(keys) > 1 && p.splits < maxSplits && refusal.Code.Class() != "42": // that class is about the tables, not a row
		p.splits++
		if err := p.project(ctx, kind, keys[:len(keys)/2]); err != nil {
			return err
		}
		return p.project(ctx, kind, keys[len(keys)/2:])
	case refusal.Code == pqerror.LockNotAvailable:
		for _, key := range keys {
			p.locked = append(p.locked, key.Group())
		}
		return nil
	}
	p.failed += len(keys)
	if again, err := p.try(ctx, kind, keys, false); err != nil {
		return err
	} else if again != nil && again.Code == pqerror.LockNotAvailable {
		return again
	}
	_, err = p.tx.ExecContext(ctx, `INSERT INTO daifuku.projection_failures (key, kind, problem, retry_at)
		SELECT unnest($1::text[]), $2, $3, clock_timestamp() + interval '1 minute' * (1 + random())
		ON CONFLICT (key) DO UPDATE SET problem = excluded.problem, retry_at = excluded.retry_at`,
		pg.TextArray(keys), kind, "its typed rows could not be written: "+refusal.Message)
	return err
}

// try returns a refusal if the same rows would fail again or are locked, and an error if the whole batch should be tried later.
func (p *Projector) try(ctx context.Context, kind string, keys []ledger.Key, refill bool) (refusal *pq.Error, _ error) {
	var code, message sql.NullString
	err := p.tx.QueryRowContext(ctx, `SELECT code, message FROM daifuku.try_project($1, $2, $3, $4)`,
		kind, pg.TextArray(keys), refill, p.patience.Milliseconds()).Scan(&code, &message)
	if err != nil || !code.Valid {
		return nil, err
	}
	if refusal = (&pq.Error{Code: pqerror.Code(code.String), Message: message.String}); ctx.Err() != nil || isPassing(refusal) {
		return nil, refusal
	} else if refusal.Code == pqerror.LockNotAvailable {
		p.patience = time.Millisecond // it has waited once, and now only looks for the keys
	}
	return refusal, nil
}

// isPassing reports whether the fault is the server's or another session's: a
// lost connection, a deadlock, a lack of resources or a shutdown.
func isPassing(err *pq.Error) bool {
	return err.Code != pqerror.QueryCanceled && slices.Contains([]string{"08", "40", "53", "57", "58"}, string(err.Code.Class()))
}
