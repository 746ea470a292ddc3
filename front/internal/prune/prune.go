// Package prune deletes a key with all beneath it, and undoes that. Either takes as many commits as the tree needs, and carries on where it was cut short.
package prune

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// One commit takes so many records, and about so many bytes with their indexes.
const stepRecords, stepBytes = 250, 1 << 20

// Pruner is one server's.
type Pruner struct{ *write.Writer }

// run is one call.
type run struct {
	*Pruner
	meta *server.SeenMeta
	// schema may be nil.
	schema *schema.Schema
	// next is the commit in the making.
	next  rules.TreeStep
	bytes int
	done  ledger.TreeChange
}

func (p *Pruner) begin(ctx context.Context, top ledger.Key, origin ledger.Origin) (*run, error) {
	if err := cmp.Or(top.Validate(), origin.ValidateOrigin()); err != nil {
		return nil, err
	}
	return server.Bounded(ctx, p.Server, func(ctx context.Context) (*run, error) {
		meta, err := p.Meta.Recent(ctx)
		if err != nil {
			return nil, err
		}
		head, err := p.Head(ctx, top.Group())
		return &run{
			Pruner: p, meta: meta, schema: p.SchemaUnder(meta), next: rules.TreeStep{Top: top, Origin: origin},
			done: ledger.TreeChange{Group: top.Group(), Commit: head.No, Hash: head.Hash},
		}, err
	})
}

func (r *run) kindOf(key ledger.Key) (k *schema.Kind) {
	if r.schema != nil {
		k, _ = r.schema.KindOf(key)
	}
	return k
}

// each visits the latest revision of every key in the tree.
func (r *run) each(ctx context.Context, visit func(ledger.Record) error) error {
	for latest, err := range r.Latests(ctx, r.next.Top) {
		if err == nil {
			err = visit(latest.Record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ranks are those of the kinds that a call is to change.
type ranks map[int]bool

func (ranks ranks) inOrder() []int { return slices.Sorted(maps.Keys(ranks)) }

// take adds an operation to the next commit, and first sends that if it is full.
func (r *run) take(op ledger.OpKind, record ledger.Record, send func() error) error {
	if len(r.next.Ops) == stepRecords || r.bytes > stepBytes {
		if err := send(); err != nil {
			return err
		}
		r.next.Ops, r.bytes = nil, 0
	}
	match := record.Match()
	if op == ledger.Delete {
		match = ledger.AnyLive()
	}
	r.next.Ops = append(r.next.Ops, ledger.Op{Op: op, Key: record.Key, Rev: match})
	r.bytes += 2*len(record.Doc) + 8*len(record.Key) + index.Weight(r.meta, record.Key, record.Doc)
	return nil
}

func (r *run) commit(ctx context.Context) error {
	result, err := r.RunUnder(ctx, rules.PrepareTreeStep(r.next), r.OwnSchema)
	if err != nil {
		return err
	}
	r.done.Commit, r.done.Hash = result.Commit, result.Hash
	for _, record := range result.Records {
		if record.LastCommit() == result.Commit {
			r.done.Records++
		}
	}
	return nil
}
