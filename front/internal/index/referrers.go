package index

import (
	"context"
	"iter"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Referrers yields the records that a field marked exists has entries for under a key: in some mutations that are not sent yet, and then in the store.
func (k *Keeper) Referrers(ctx context.Context, meta *server.SeenMeta, line *schema.Index, target ledger.Key, unsent []store.Mutation) iter.Seq2[ledger.Key, error] {
	return func(yield func(ledger.Key, error) bool) {
		entries, err := referring(meta, line, target)
		if err != nil {
			yield("", err)
			return
		}
		for _, m := range unsent {
			if m.Key.Kind == entries.Kind && entries.From <= m.Key.Name && m.Key.Name < entries.To && !m.Delete && !yield(named(&m.Entity), nil) {
				return
			}
		}
		for e, err := range k.Scan(ctx, entries) {
			// One that names no record of the group is verify's to report.
			if referrer := named(e); (err != nil || referrer.Validate() == nil && referrer.Group() == target.Group()) && !yield(referrer, err) {
				return
			}
		}
	}
}

func referring(meta *server.SeenMeta, line *schema.Index, target ledger.Key) (store.Range, error) {
	indexes := meta.Indexes[line.Kind.Name]
	i := slices.IndexFunc(indexes, func(x server.Index) bool { return x.Index == line })
	switch {
	case i < 0:
		return store.Range{}, ledger.ErrUnavailable.Errorf("the ledger's schema lacks the line %s, which this server's has, "+
			"so it cannot tell what needs %s; start it with the ledger's", line, target)
	case indexes[i].State == ledger.IndexBuilding:
		return store.Range{}, ledger.ErrUnavailable.Errorf("the index of the line %s is still being built, "+
			"and until then no %s can be deleted; see daifuku status", line, target.Kind())
	}
	from, to := search.Referring(target)
	return entity.Entries(indexes[i].ID, from, to), nil
}
