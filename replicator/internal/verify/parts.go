package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
)

// checkUnshippedParts looks in the front for the rest of each transaction that only the front has. The warehouse vouches for the others.
func (v *verification) checkUnshippedParts(ctx context.Context, found *findings) error {
	var faults exchange.Faults
	var refs []exchange.CommitRef
	flush := func() error {
		var parts []exchange.CommitRef
		var namedBy []exchange.Outline
		err := v.eachOutline(ctx, refs, func(o exchange.Outline) {
			for _, part := range o.Parts {
				if part != o.CommitRef {
					parts, namedBy = append(parts, part), append(namedBy, o)
				}
			}
		})
		if refs = nil; err != nil {
			return err
		}
		return v.eachOutline(ctx, parts, func(part exchange.Outline) {
			if by := namedBy[0]; part.Transaction != by.Transaction {
				faults.Add(ledger.FaultFront.At(part.Group, part.No, "the front lacks this part of the transaction %s, and has commit %d of %s", by.Transaction, by.No, by.Group))
			}
			namedBy = namedBy[1:]
		})
	}
	kinds := compare.KindsByGroup(found.faults)
	for _, p := range found.pairs {
		// A Head that is damaged may give any number.
		if kinds.Has(p.Group, ledger.FaultFront, ledger.FaultLost) {
			continue
		}
		for no := p.Warehouse.No + 1; no <= p.Front.No; no++ {
			if refs = append(refs, p.Ref(no)); len(refs) == ship.MaxBatchCommits {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	err := flush()
	if err != nil {
		return err
	}
	// A transaction may have been shipped and trimmed meanwhile.
	floors, err := v.Front.Floors(ctx, slices.Collect(maps.Keys(compare.KindsByGroup(faults.List))))
	found.faults = append(found.faults, slices.DeleteFunc(faults.List, func(f ledger.Fault) bool { return f.Commit <= floors[f.Group].No })...)
	return err
}

func (v *verification) eachOutline(ctx context.Context, refs []exchange.CommitRef, visit func(exchange.Outline)) error {
	for len(refs) > 0 {
		outlines, err := v.Front.Outlines(ctx, refs)
		if err != nil {
			return err
		}
		for _, o := range outlines {
			visit(o)
		}
		refs = refs[len(outlines):]
	}
	return nil
}
