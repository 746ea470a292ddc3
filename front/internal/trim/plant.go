package trim

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Plant gives groups that the front lacks the entities which a trim to these floors would have left, and nothing of an index.
// No server may be writing. Each group's records come together. The Heads are last, so what a stop leaves is damaged, and is wiped.
func (t *Trimmer) Plant(ctx context.Context, floors exchange.Floors, records iter.Seq2[[]exchange.BaseRecord, error], keys iter.Seq2[[]exchange.UsedKey, error]) error {
	p := &planting{ctx: ctx, store: t.Store, numbered: map[ledger.Collection][]numberedKey{}, counters: map[ledger.Collection]rules.Counter{}}
	for page, err := range records {
		if err = cmp.Or(err, p.err); err != nil {
			return err
		}
		for _, record := range page {
			p.add(record)
		}
	}
	p.number()
	for page, err := range keys {
		if err = cmp.Or(err, p.err); err != nil {
			return err
		}
		for _, used := range page {
			if !floors[used.Group].Forgets(used.Key, used.No) {
				p.put(entity.EncodeRequest(used))
			}
		}
	}
	for group, floor := range floors {
		p.put(entity.EncodeFloor(group, floor))
		p.put(entity.EncodeHead(group, floor.Head))
	}
	p.flush()
	return p.err
}

// planting keeps its first error.
type planting struct {
	ctx       context.Context
	store     store.Store
	err       error
	mutations map[store.Key]store.Entity
	size      int
	// group is the one whose collections are being gathered.
	group    ledger.Key
	numbered map[ledger.Collection][]numberedKey
	counters map[ledger.Collection]rules.Counter
}

type numberedKey struct {
	seq int64
	key ledger.Key
}

func (p *planting) add(base exchange.BaseRecord) {
	record := base.Record
	if record.Key.Group() != p.group {
		p.number()
		p.group = record.Key.Group()
	}
	if p.put(entity.EncodeRecord(base.Revision)); record.Seq > 0 {
		collection := record.Key.Siblings()
		p.numbered[collection], p.counters[collection] = append(p.numbered[collection], numberedKey{record.Seq, record.Key}), base.Count(p.counters[collection])
	}
}

// number writes the Counters and the Slots of the group's collections.
func (p *planting) number() {
	for collection, keys := range p.numbered {
		slices.SortFunc(keys, func(a, b numberedKey) int { return cmp.Compare(a.seq, b.seq) })
		counter := p.counters[collection]
		for i, k := range keys {
			if k.seq != int64(i+1) {
				p.err = cmp.Or(p.err, fmt.Errorf("the warehouse lacks seq %d of %s; run daifuku verify", i+1, collection))
			}
			counter.Recent = entity.AddToRun(counter.Recent, k.key, k.seq, p.put)
		}
		p.put(entity.EncodeCounter(collection, counter))
	}
	clear(p.numbered)
	clear(p.counters)
}

// put keeps the last for each key, since an idempotency key may have expired and been used again.
func (p *planting) put(e store.Entity) {
	if p.mutations == nil {
		p.mutations = map[store.Key]store.Entity{}
	}
	if p.mutations[e.Key], p.size = e, p.size+e.Size(); len(p.mutations) == store.BatchSize || p.size > ledger.MaxDocBytes {
		p.flush()
	}
}

func (p *planting) flush() {
	const attempts = 6
	var mutations []store.Mutation
	for _, e := range p.mutations {
		mutations = append(mutations, store.Mutation{Entity: e})
	}
	if p.mutations, p.size = nil, 0; p.err == nil && len(mutations) > 0 {
		p.err = pause.Retry(p.ctx, pause.Backoff{Min: 100 * time.Millisecond, Max: 3 * time.Second}, attempts, func() (bool, error) {
			err := p.store.Commit(p.ctx, mutations)
			return err != nil, err
		})
	}
}
