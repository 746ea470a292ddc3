package read

import (
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/saga"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// AwaitFollowUps is Front.AwaitFollowUps.
func (rd *Reader) AwaitFollowUps(ctx context.Context, result ledger.Result) (_ ledger.FollowUps, last ledger.Result, _ error) {
	if result.FollowUps == nil {
		return ledger.FollowUps{State: ledger.ChainDone}, result, nil
	}
	c := rd.newChain(exchange.CommitRef{Group: result.Group, No: result.Commit})
	c.Standing = ledger.FollowUps{ID: result.FollowUps.ID, State: result.FollowUps.State, DueAt: result.FollowUps.DueAt}
	poll := &pause.Backoff{Min: 10 * time.Millisecond, Max: 200 * time.Millisecond}
	err := pause.Until(ctx, poll, func() (bool, error) {
		before := len(c.known)
		err := c.Look(ctx)
		if len(c.known) > before {
			poll.Reset()
		}
		deadline, bounded := ctx.Deadline()
		return c.Standing.Ended() || c.Standing.State == ledger.ChainStuck || err == nil && bounded && c.Stage.Due.Sub(rd.Clock.Now()) > time.Until(deadline), err
	})
	if c.Stage.Last != nil {
		result = ledger.Result{Group: c.Stage.Last.Group, Commit: c.Stage.Last.No, Hash: c.Stage.Last.Hash}
	}
	return c.Standing, result, err
}

// Chain is what has been seen of one transaction's follow-ups.
type Chain struct {
	Stage    saga.Stage
	Standing ledger.FollowUps

	reader *Reader
	began  exchange.CommitRef
	first  *ledger.Commit
	// known holds the outcomes found so far, by idempotency key.
	known map[string]*ledger.Commit
}

func (rd *Reader) newChain(began exchange.CommitRef) *Chain {
	return &Chain{reader: rd, began: began, known: map[string]*ledger.Commit{}}
}

// ChainAt reads the chain that a commit began.
func (rd *Reader) ChainAt(ctx context.Context, began exchange.CommitRef) (*Chain, error) {
	head, err := rd.Head(ctx, began.Group)
	if err != nil {
		return nil, err
	} else if began.No < 1 || began.No > head.No {
		return nil, ledger.ErrNotFound.Errorf("%s has no commit %d", began.Group, began.No)
	}
	c := rd.newChain(began)
	return c, c.Look(ctx)
}

// Look brings the chain up to date.
func (c *Chain) Look(ctx context.Context) (err error) {
	if c.first == nil {
		if c.first, err = c.reader.StoredCommit(ctx, c.began.Group, c.began.No); err != nil {
			return err
		}
	}
	if c.first.Extra[commitfield.Then] == "" {
		return ledger.ErrNotFound.Errorf("commit %d of %s has no follow-ups", c.began.No, c.began.Group)
	}
	now, err := saga.Walk(c.first, func(move saga.Move) (*ledger.Commit, error) { return c.outcome(ctx, move) })
	if err != nil {
		return err
	}
	if now.Refused != nil && now.Refused != c.Stage.Refused {
		if c.Standing.Refusal, err = c.refusalIn(ctx, now.Refused); err != nil {
			return err
		}
	}
	c.Stage, c.Standing.ID, c.Standing.State, c.Standing.DueAt = now, c.first.ID, now.State, now.Due
	return nil
}

// Work returns a move as the warehouse's queue would give it, but without its operations.
func (c *Chain) Work(move saga.Move) rules.Work {
	return rules.Work{
		Group: move.Group, Origin: c.first.Origin, IdempotencyKey: move.Key, Asked: c.first.Time, After: c.Stage.Last.Time,
		Extra: map[string]string{commitfield.Chain: c.first.Extra[commitfield.Chain], commitfield.Step: move.List},
	}
}

// NextWork returns the next move with its operations.
func (c *Chain) NextWork(ctx context.Context) (rules.Work, error) {
	work := c.Work(c.Stage.Next)
	note, err := c.reader.Current(ctx, rules.NoteKey(c.began.Group, c.began.No, c.Stage.Next.List))
	if note != nil {
		work.Take(note.Record.Doc)
	}
	return work, err
}

func (c *Chain) outcome(ctx context.Context, move saga.Move) (*ledger.Commit, error) {
	if known := c.known[move.Key]; known != nil {
		return known, nil
	}
	no, err := server.Load(ctx, c.reader.Server, entity.RequestKey(move.Group, c.first.Actor, move.Key), entity.DecodeCommitNo)
	if no == 0 && err == nil && c.reader.Clock.Now().Sub(c.first.Time) > exchange.KeyAge/2 {
		no, err = c.reader.expiredOutcome(ctx, c.first.Extra[commitfield.Chain], move)
	}
	if no == 0 {
		return nil, err
	}
	found, err := c.reader.StoredCommit(ctx, move.Group, no)
	if err == nil {
		c.known[move.Key] = found
	}
	return found, err
}

// expiredOutcome asks the archive for the number of a move's commit, if the front may have forgotten its key.
func (rd *Reader) expiredOutcome(ctx context.Context, chain string, move saga.Move) (int64, error) {
	floor, err := rd.Floor(ctx, move.Group)
	archive := rd.archive.Load()
	if err != nil || !floor.Forgets(move.Key, 1) {
		return 0, err
	} else if archive == nil {
		return 0, errNoArchive
	}
	no, err := (*archive).ArchivedOutcome(ctx, rd.Meta.Last().Standing().Identity, chain, move.Key)
	if err != nil {
		return 0, archiveError(err)
	}
	return no, nil
}

func (c *Chain) refusalIn(ctx context.Context, refused *ledger.Commit) (*ledger.Error, error) {
	refusal := ledger.Code(refused.Extra[commitfield.Refusal]).Errorf("step %s was refused", refused.Extra[commitfield.Step])
	note, err := c.reader.Current(ctx, rules.NoteKey(refused.Group, refused.No, commitfield.RefusalNote))
	if note == nil || note.Record.Erased {
		return refusal, err
	}
	_, detail, err := rules.ReadNote(note.Record.Doc)
	refusal.Detail += ": " + detail
	return refusal, err
}
