package index

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// FindElsewhere says who answers Find where no index serves.
func (k *Keeper) FindElsewhere(f search.Finder) { k.elsewhere.Store(&f) }

// Find is Front.Find.
func (k *Keeper) Find(ctx context.Context, kind string, options ledger.FindOptions) (ledger.RecordPage, error) {
	elsewhere := k.elsewhere.Load()
	if elsewhere == nil {
		options.Strong = true
		return k.FindOr(ctx, kind, options, nil, nil)
	}
	return k.FindOr(ctx, kind, options, nil, *elsewhere)
}

// errUnserved means that a search is the warehouse's to answer.
var errUnserved = ledger.ErrInvalid.Errorf("no index serves the search")

// FindOr answers a search by an index. If none serves it, and it is not strong, elsewhere does.
// Unless within is nil, it keeps to what is at and beneath those keys and collections.
func (k *Keeper) FindOr(ctx context.Context, kind string, options ledger.FindOptions, within []string, elsewhere search.Finder) (ledger.RecordPage, error) {
	fields, err := k.Fields(options.Fields, kind, false)
	if err = cmp.Or(ledger.ExportOptions{Kind: kind}.Validate(), options.Validate(), err); err != nil {
		return ledger.RecordPage{}, err
	}
	page, err := server.Bounded(ctx, k.Server, func(ctx context.Context) (ledger.RecordPage, error) {
		meta := k.Meta.Seen.Load()
		x, plan, err := k.choose(meta, kind, options, within)
		if err != nil && !errors.Is(err, errUnserved) && !k.Alone() {
			// Another server may just have changed the schema, or finished a build.
			if meta, err = k.Meta.Fresh(ctx); err == nil {
				x, plan, err = k.choose(meta, kind, options, within)
			}
		}
		if err != nil {
			return ledger.RecordPage{}, err
		}
		page, err := k.answer(ctx, x, plan, options, within)
		if err != nil {
			return page, err
		} else if meta, err = k.StillStands(meta); err == nil && !meta.HasIndex(x.ID) {
			err = ledger.ErrUnavailable.Errorf("the line %s was removed during the search", x)
		}
		return page, err
	})
	if errors.Is(err, errUnserved) {
		return elsewhere(ctx, kind, options, within)
	}
	fields.Keep(page.Records)
	return page, err
}

func (k *Keeper) choose(meta *server.SeenMeta, kind string, options ledger.FindOptions, within []string) (server.Index, *search.Plan, error) {
	s := k.SchemaUnder(meta)
	if s != nil {
		if err := search.Check(s, kind, options); err != nil {
			return server.Index{}, nil, err
		}
	}
	var building *schema.Index
	for _, x := range meta.Indexes[kind] {
		if x.Exists {
			continue
		}
		switch plan := search.Serve(x.Index, options, within); {
		case plan == nil || x.Leaving:
		case x.State == ledger.IndexBuilding:
			building = x.Index
		default:
			return x, plan, nil
		}
	}
	switch {
	case !options.Strong:
		return server.Index{}, nil, errUnserved
	case building != nil:
		return server.Index{}, nil, ledger.ErrUnavailable.Errorf("the line %s, which serves this search, is still being built; see daifuku status", building)
	}
	return server.Index{}, nil, search.Unserved(s, kind, options, within)
}

func (k *Keeper) answer(ctx context.Context, x server.Index, plan *search.Plan, options ledger.FindOptions, within []string) (page ledger.RecordPage, _ error) {
	start, err := search.Resume(plan.Order, options, within, func(key ledger.Key, rev int64) ([]byte, error) {
		record, err := k.Get(ctx, key, ledger.GetOptions{Rev: &rev})
		if errors.Is(err, ledger.ErrErased) || errors.Is(err, ledger.ErrNotFound) {
			return nil, nil
		}
		return record.Doc, err
	})
	if err != nil {
		return page, err
	}
	// The head comes first, so that whatever the search misses is in a later commit.
	if options.Strong && strings.Contains(string(options.Under), "/") {
		head, err := k.Head(ctx, options.Under.Group())
		if page.Commit = &head.No; err != nil {
			return page, err
		}
	}
	plan.After(start)
	r := &reading{Keeper: k, id: x.ID, plan: plan, limit: cmp.Or(options.Limit, ledger.DefaultPageSize)}
	switch err := r.fill(ctx); {
	case errors.Is(err, store.ErrNoIndex) && !options.Strong:
		return page, errUnserved
	case errors.Is(err, store.ErrNoIndex):
		return page, ledger.ErrUnavailable.Errorf("reading %s backwards needs Datastore's index on the kind DaifukuIndex, by __key__ descending; "+
			"run gcloud datastore indexes create index.yaml, and wait until it is built", x).Because(err).ForGood()
	case err != nil:
		return page, err
	}
	page.Source, page.Records = ledger.FromFront, make([]ledger.Record, min(len(r.matches), r.limit))
	for i := range page.Records {
		page.Records[i] = r.matches[i].Record
	}
	if len(r.matches) > r.limit {
		page.Next = search.CursorAfter(plan.Order, page.Records[r.limit-1])
	}
	return page, nil
}

// OwnerOf returns the record that has a text under a line such as unique(email nocase), or "". Unlike a search, it
// goes by the line's own idea of equal. It knows only lines of one field that hold in the whole ledger.
func (k *Keeper) OwnerOf(ctx context.Context, kind, field, text string) (ledger.Key, error) {
	for _, x := range k.Meta.Seen.Load().Indexes[kind] {
		if !x.Unique || x.Leaving || x.In != nil || len(x.Terms) != 1 || x.Terms[0].Name != field {
			continue
		}
		doc := canon.Quote(text)
		for _, f := range slices.Backward(x.Terms[0].Path) {
			doc = canon.Object{f.Name: doc}.Bytes()
		}
		owner := entity.OwnerKey(x.ID, search.UniqueValue(x.Index, ledger.NewKey(kind, "any"), doc))
		found, err := k.Store.Lookup(ctx, []store.Key{owner})
		if err != nil {
			return "", err
		} else if found[0] != nil {
			return named(found[0]), nil
		}
	}
	return "", nil
}
