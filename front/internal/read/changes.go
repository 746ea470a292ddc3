package read

import (
	"cmp"
	"context"
	"fmt"

	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Changes is Front.Changes.
func (rd *Reader) Changes(ctx context.Context, group ledger.Key, options ledger.ChangesOptions) (ledger.ChangesPage, error) {
	limit, err := ledger.PageLimit(options.Limit)
	if err = cmp.Or(group.ValidateGroup(), err); err != nil {
		return ledger.ChangesPage{}, err
	} else if options.Since < 0 {
		return ledger.ChangesPage{}, ledger.ErrInvalid.Errorf("since may not be negative")
	} else if options.State && options.Since > 0 || !options.State && (options.After != "" || !options.At.IsZero()) {
		return ledger.ChangesPage{}, ledger.ErrInvalid.Errorf("since is for commits, and at and after are for the state")
	}
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (ledger.ChangesPage, error) {
		if options.State {
			return rd.statePage(ctx, group, options, limit)
		}
		return rd.changes(ctx, group, options.Since, int64(limit))
	})
}

func (rd *Reader) changes(ctx context.Context, group ledger.Key, since, limit int64) (ledger.ChangesPage, error) {
	meta := rd.Meta.Last()
	page := ledger.ChangesPage{LedgerID: meta.LedgerID, Epoch: meta.Epoch}
	head, err := rd.Head(ctx, group)
	if err != nil || since > head.No {
		return page, err
	} else if page.SinceHash = &head.Hash; since == head.No {
		return page, nil
	}
	commits, err := rd.soundCommits(ctx, exchange.CommitRange{Group: group, After: since, Through: min(since+limit, head.No)})
	if err != nil {
		return page, err
	}
	for _, c := range commits {
		page.Commits = append(page.Commits, groupCommit(c))
	}
	page.SinceHash = &commits[0].Prev
	if last := commits[len(commits)-1].No; last < head.No {
		page.Next = &last
	}
	return page, nil
}

func groupCommit(c *ledger.Commit) ledger.GroupCommit {
	out := ledger.GroupCommit{
		Commit: c.No, Hash: c.Hash, CommittedAt: c.Time, Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason,
		CorrelationID: c.CorrelationID, TransactionID: c.TransactionID(), ImportedAt: c.ImportedAt(), IdempotencyKey: c.IdempotencyKey(), Changes: rules.Shown(c),
	}
	if path := ledger.Key(c.Extra[commitfield.Erase]); !path.IsNote() && c.Extra[commitfield.Personal] == "" {
		out.Erases, out.Subtree = path, c.Extra[commitfield.Subtree] != ""
	}
	return out
}

// soundCommits returns the first of a range with their documents, and at least one, from the front or else from the archive.
func (rd *Reader) soundCommits(ctx context.Context, r exchange.CommitRange) ([]*ledger.Commit, error) {
	const maxBytes = ledger.MaxReadBytes / 4
	commits, err := rd.Commits(ctx, refsIn(r), maxBytes)
	var fault error
	for i := 0; i < len(commits) && fault == nil; i++ {
		fault = commits[i].Verify(rd.Meta.Last().LedgerID)
	}
	if err != nil || fault == nil {
		return commits, err
	}
	if commits, err = rd.trimmedCommits(ctx, r, maxBytes); err == nil && len(commits) == 0 {
		err = fmt.Errorf("group %s: %w; run daifuku verify", r.Group, fault)
	}
	if err != nil {
		return nil, err
	}
	return commits, rd.concealErased(ctx, commits)
}

// concealErased goes by the front, since the warehouse may not have heard of an erasure yet.
func (rd *Reader) concealErased(ctx context.Context, commits []*ledger.Commit) error {
	return rd.eachLatest(ctx, writesOf(commits), func(change *ledger.Change, latest *rules.Revision) error {
		if latest = cmp.Or(latest, new(rules.Revision)); !latest.Reach().Explains(*change) {
			return notArchived(fmt.Sprintf("revision %d of %s", change.Rev, change.Key))
		}
		latest.Conceal(rules.Written(*change)).Fill(change)
		return nil
	})
}
