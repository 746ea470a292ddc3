package index

import (
	"context"
	"maps"

	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Batch works out what the commits of one store transaction do to the indexes.
//
// In an index that is ready it reads nothing. It takes each new unique value to be free and inserts its Owner, which fails
// the transaction if it was not. The next batch then looks those up. In any other index a record may not own its
// value, so every Owner is looked up, and the transaction insists on what was seen.
type Batch struct {
	ctx    context.Context
	store  store.Store
	meta   *server.SeenMeta
	owners map[store.Key]owner
}

// owner is what a batch knows of one unique value.
type owner struct {
	// before is the record that had it when the batch began, as seen or else as assumed, and now the one that has it.
	before, now   ledger.Key
	seen, touched bool
}

// NewBatch looks up the Owners over which an earlier batch may have been lost.
func (k *Keeper) NewBatch(ctx context.Context, meta *server.SeenMeta, suspects []store.Key) (*Batch, error) {
	b := &Batch{ctx: ctx, store: k.Store, meta: meta, owners: map[store.Key]owner{}}
	return b, b.lookUp(suspects)
}

func (b *Batch) lookUp(keys []store.Key) error {
	if len(keys) == 0 {
		return nil
	}
	found, err := b.store.Lookup(b.ctx, keys)
	for i := 0; i < len(found) && err == nil; i++ {
		b.owners[keys[i]] = owner{before: named(found[i]), now: named(found[i]), seen: true}
	}
	return err
}

// Change is what one transaction does to the indexes.
type Change struct {
	Entries []store.Mutation
	owners  map[store.Key]owner
}

// Owners returns about how many mutations the change adds beside its Entries, and their bytes.
func (c Change) Owners() (count, bytes int) {
	for key, o := range c.owners {
		m := naming(key, max(o.before, o.now))
		bytes += 2 * m.Size()
	}
	return len(c.owners), bytes
}

// move is a record's way through one index in one transaction.
type move struct {
	index    server.Index
	key      ledger.Key
	from, to holding
}

// Work returns the change that a plan's effect makes to the records as they were, or else [ledger.ErrNotUnique].
func (b *Batch) Work(plan *rules.Plan, effect *rules.Effect, before func(ledger.Key) *rules.Revision) (c Change, _ error) {
	var moves []move
	done := map[ledger.Key]bool{}
	for part := range effect.Parts {
		for _, change := range part.Commit.Changes {
			if key := change.Key; !done[key] {
				for _, x := range b.meta.Indexes[key.Kind()] {
					moves = append(moves, move{x, key, holdingOf(x, key, rules.LiveDoc(before(key))), holdingOf(x, key, rules.LiveDoc(part.Current[key]))})
				}
				done[key] = true
			}
		}
	}
	var unknown []store.Key
	for _, m := range moves {
		c.Entries = m.appendEntries(c.Entries)
		for _, key := range []store.Key{m.from.owner, m.to.owner} {
			if _, known := b.owners[key]; !known && isSet(key) && m.index.State != ledger.IndexReady && m.minds() {
				unknown = append(unknown, key)
			}
		}
	}
	if err := b.lookUp(unknown); err != nil {
		return c, err
	}
	// All values are freed before any is taken, so that two records can swap theirs.
	for _, m := range moves {
		if isSet(m.from.owner) && m.from.owner != m.to.owner {
			o := b.ownerIn(&c, m.from.owner, m.key)
			if o.touched = true; o.now == m.key {
				o.now = ""
			}
			c.owners[m.from.owner] = o
		}
	}
	for _, m := range moves {
		if !isSet(m.to.owner) || !m.minds() {
			continue
		}
		switch o := b.ownerIn(&c, m.to.owner, ""); {
		case o.now == "" || o.now == m.key && m.from.owner != m.to.owner:
			o.now, o.touched = m.key, true
			c.owners[m.to.owner] = o
		case m.from.owner != m.to.owner:
			return c, plan.NotUnique(m.index.Index, m.key)
		}
	}
	return c, nil
}

// minds reports whether the record's Owner may have to change. During a build a writer also fills in what
// its record keeps, since the build could never catch a busy record unchanged.
func (m move) minds() bool {
	return m.from.owner != m.to.owner || m.index.State == ledger.IndexBuilding
}

func (m move) appendEntries(entries []store.Mutation) []store.Mutation {
	for _, entry := range m.from.entries {
		if !m.to.has(entry) {
			entries = append(entries, naming(entry, ""))
		}
	}
	for _, entry := range m.to.entries {
		if !m.from.has(entry) || m.index.State == ledger.IndexBuilding {
			entries = append(entries, naming(entry, m.key))
		}
	}
	return entries
}

func (b *Batch) ownerIn(c *Change, key store.Key, assumed ledger.Key) owner {
	if o, known := c.owners[key]; known {
		return o
	} else if c.owners == nil {
		c.owners = map[store.Key]owner{}
	}
	if o, known := b.owners[key]; known {
		return o
	}
	return owner{before: assumed, now: assumed}
}

// Take adds a change's Owners to the batch. Its Entries are the caller's to send.
func (b *Batch) Take(c Change) { maps.Copy(b.owners, c.owners) }

// Owners returns their mutations.
func (b *Batch) Owners() (mutations []store.Mutation) {
	for key, o := range b.owners {
		switch m := naming(key, o.now); {
		case !o.touched:
		case o.before == "":
			mutations = append(mutations, m.Expecting(nil))
		case o.seen:
			mutations = append(mutations, m.Expecting(&store.Entity{Value: []byte(o.before)}))
		case o.now != o.before:
			mutations = append(mutations, m)
		}
	}
	return mutations
}

// Suspects returns the Owners over which the batch could be lost, or by which it refused.
func (b *Batch) Suspects() (keys []store.Key) {
	for key, o := range b.owners {
		if o.seen || o.before == "" {
			keys = append(keys, key)
		}
	}
	return keys
}
