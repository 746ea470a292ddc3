// Package load is the warehouse's side of shipping: it puts a batch's history, typed rows and queued work in, in one transaction.
package load

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/cursor"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/queue"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/tables"
)

// Loader is the only writer of history.
type Loader struct {
	*pg.DB
	Tables *tables.Keeper
}

// Ship loads commits, writes their typed rows and moves their groups' cursors in one transaction, and
// returns where the cursors then stand. A cursor never passes a missing commit,
// so shipping a batch twice changes nothing. A group whose commits contradict
// the warehouse, or cannot be stored, is quarantined while the others go on.
//
// Each group's commits must be in order. A transaction across groups is passed over unless all of its parts are
// given and can be taken, and the warehouse has what it checked.
func (w Loader) Ship(ctx context.Context, front exchange.Identity, commits []*ledger.Commit) (exchange.Cursors, error) {
	return w.ship(ctx, front, commits, patient)
}

// ShipUnlocked is Ship, but leaves out the groups whose rows another session has locked. Their cursors say so.
func (w Loader) ShipUnlocked(ctx context.Context, front exchange.Identity, commits []*ledger.Commit) (exchange.Cursors, error) {
	return w.ship(ctx, front, commits, prompt)
}

// patience is how long a transaction waits for another session's lock. Zero is for as long as a statement may take.
type patience struct{ cursors, typedRows time.Duration }

var (
	patient = patience{typedRows: 5 * time.Second}
	// prompt outwaits another batch's hold on a cursor. Typed rows are locked only by strangers.
	prompt = patience{cursors: 300 * time.Millisecond, typedRows: 50 * time.Millisecond}
)

// shipment is a batch on its way in, in as many transactions as that takes.
type shipment struct {
	Loader
	front    exchange.Identity
	patience patience
	result   exchange.Cursors
}

func (w Loader) ship(ctx context.Context, front exchange.Identity, commits []*ledger.Commit, wait patience) (exchange.Cursors, error) {
	s := &shipment{Loader: w, front: front, patience: wait, result: exchange.Cursors{}}
	return pg.Call(ctx, w, func() (exchange.Cursors, error) {
		return s.result, cursor.NameHolders(ctx, w.Pool, s.shipOrSplit(ctx, wholeTransactions(commits)))
	})
}

func (s *shipment) shipOrSplit(ctx context.Context, batch []transaction) error {
	batch = slices.DeleteFunc(slices.Clone(batch), func(t transaction) bool {
		return slices.ContainsFunc(t.parts, func(c *ledger.Commit) bool { return s.result[c.Group].Stopped() })
	})
	if len(batch) == 0 {
		return nil
	}
	groups, maybeNew := groupsOf(batch)
	var cursors map[ledger.Key]*cursor.Row
	err := s.TransactFor(ctx, s.front, sql.LevelReadCommitted, func(tx *sql.Tx) (err error) {
		var p *tables.Projector
		if p, cursors, err = s.lockForWriting(ctx, tx, groups, maybeNew, s.patience); err != nil {
			return err
		}
		return shipLocked(ctx, tx, p, batch, cursors)
	})
	if errors.Is(err, cursor.ErrBusy) {
		err = cursor.FindBusy(ctx, s.DB, groups)
	}
	switch locked, isLocked := errors.AsType[*cursor.LockedError](err); {
	case err == nil:
		for group, c := range cursors {
			s.result[group] = c.Cursor
		}
		return nil
	case isLocked && s.patience == prompt:
		for _, group := range locked.Groups {
			s.result[group] = exchange.Cursor{Waiting: true}
		}
		return s.shipOrSplit(ctx, batch)
	case !isDataError(err):
		return err
	case len(batch) > 1:
		if err := s.shipOrSplit(ctx, batch[:len(batch)/2]); err != nil {
			return err
		}
		return s.shipOrSplit(ctx, batch[len(batch)/2:])
	}
	first, what := batch[0].parts[0], "this commit"
	if len(batch[0].parts) > 1 {
		what += ", or another part of its transaction"
	}
	q := ledger.Quarantine{Group: first.Group, Commit: first.No, Problem: fmt.Sprintf("PostgreSQL refuses %s: %v", what, err)}
	s.result[q.Group] = exchange.Cursor{Problem: q.Problem}
	return cursor.Quarantine(ctx, s.Pool, q)
}

// lockForWriting takes the locks of whoever adds to these groups' history, in their one order.
func (w Loader) lockForWriting(ctx context.Context, tx *sql.Tx, groups, maybeNew []ledger.Key, wait patience) (*tables.Projector, map[ledger.Key]*cursor.Row, error) {
	p, err := w.Tables.NewProjector(ctx, tx, wait.typedRows)
	if err != nil {
		return nil, nil, err
	}
	cursors, err := cursor.LockWithin(ctx, tx, groups, maybeNew, wait.cursors)
	return p, cursors, err
}

// isDataError reports whether the same rows would fail again: a data exception,
// a broken constraint or a program limit.
func isDataError(err error) bool {
	refusal, ok := errors.AsType[*pq.Error](err)
	return ok && slices.Contains([]string{"22", "23", "54"}, string(refusal.Code.Class()))
}

func shipLocked(ctx context.Context, tx *sql.Tx, p *tables.Projector, batch []transaction, cursors map[ledger.Key]*cursor.Row) error {
	accepted, err := accept(ctx, tx, batch, cursors)
	if err != nil || len(accepted) == 0 {
		return err
	}
	batchID := ledger.NewID().String()
	if err := copyHistory(ctx, tx, commitRows(batchID, accepted), changeRows(accepted)); err != nil {
		return err
	}
	if err := redactInBatch(ctx, tx, p, accepted); err != nil {
		return err
	}
	if err := p.ProjectCommits(ctx, accepted); err != nil {
		return err
	}
	if err := queue.Track(ctx, tx, accepted); err != nil {
		return err
	}
	if err := cursor.Save(ctx, tx, cursors); err != nil {
		return err
	}
	if err := logBatch(ctx, tx, batchID, accepted); err != nil {
		return err
	}
	return queue.ReopenErasures(ctx, tx, accepted)
}

// logBatch comes late, because the counter's row stays locked until the commit: position order is commit order.
func logBatch(ctx context.Context, tx *sql.Tx, batchID string, commits []*ledger.Commit) error {
	var earliest sql.NullTime
	for _, c := range commits {
		if made := cmp.Or(c.ImportedAt(), c.Time); c.Group != commitfield.SchemaGroup && (!earliest.Valid || made.Before(earliest.Time)) {
			earliest = sql.NullTime{Time: made, Valid: true}
		}
	}
	_, err := tx.ExecContext(ctx, `WITH next AS (
			UPDATE daifuku.last_position
			SET position = position + 1, late_at = CASE WHEN $2 <= complete_through THEN clock_timestamp() ELSE late_at END RETURNING *
		)
		INSERT INTO daifuku.batch_log (position, batch_id, replicated_at, complete_through, format)
		SELECT position, $1, clock_timestamp(), complete_through, 2 FROM next`, batchID, earliest)
	return err
}
