package read

import (
	"context"
	"fmt"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// StoredParts reads a commit that must exist and then, if it leads a transaction across groups, the other parts. They have no documents.
func (rd *Reader) StoredParts(ctx context.Context, lead exchange.CommitRef) ([]*ledger.Commit, error) {
	first, err := rd.StoredCommit(ctx, lead.Group, lead.No)
	if err != nil {
		return nil, err
	}
	parts, refs := []*ledger.Commit{first}, rules.LinksOf(first).Parts
	if len(refs) < 2 {
		return parts, nil
	}
	found, err := rd.Store.Lookup(ctx, entity.CommitKeys(refs[1:]))
	for i, e := range found {
		stored, _ := entity.DecodeCommit(e)
		if e == nil {
			if stored.Commit, err = rd.StoredCommit(ctx, refs[i+1].Group, refs[i+1].No); err != nil {
				return nil, err
			}
		}
		if stored.Commit == nil || stored.TransactionID() != first.TransactionID() {
			return nil, fmt.Errorf("commit %d of %s is missing or damaged; run daifuku verify", refs[i+1].No, refs[i+1].Group)
		}
		parts = append(parts, stored.Commit)
	}
	return parts, err
}

// Outlines describes as many of the first refs as one read should, and at least one.
func (rd *Reader) Outlines(ctx context.Context, refs []exchange.CommitRef) ([]exchange.Outline, error) {
	found, err := store.LookupWithin(ctx, rd.Store, entity.CommitKeys(refs), ledger.MaxReadBytes/2)
	outlines, ledgerID := make([]exchange.Outline, len(found)), rd.Meta.Last().LedgerID
	for i, e := range found {
		outlines[i].CommitRef = refs[i]
		if stored, _ := entity.DecodeCommit(e); stored.Commit != nil && stored.No == refs[i].No && stored.Sum(ledgerID) == stored.Hash {
			outlines[i] = exchange.Outline{CommitRef: refs[i], Time: stored.Time, Bytes: stored.DocBytes + len(e.Value), Links: rules.LinksOf(stored.Commit)}
		}
	}
	return outlines, err
}
