package offline

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/daifuku-ledger/daifuku/internal/core/pick"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

func notSynced(key ledger.Key) error {
	return ledger.ErrUnavailable.Errorf("the copy does not have the group %s yet; follow it, and sync", key.Group()).For(key)
}

func noPast() error {
	return ledger.ErrInvalid.Errorf("a copy holds only each key's latest revision; ask the server for earlier ones")
}

// Get returns a key's live record, with queued writes applied. The copy has no earlier revisions.
func (c *Copy) Get(_ context.Context, key ledger.Key, options ledger.GetOptions) (record ledger.Record, _ error) {
	if err := key.Validate(); err != nil {
		return record, err
	} else if options.Rev != nil || !options.At.IsZero() {
		return record, noPast()
	}
	err := c.file.view(func(s *state) error {
		shown := s.entry(key).shown()
		if shown == nil || shown.Gone() != nil {
			return s.absence(key)
		}
		record = *shown
		return nil
	})
	return record, err
}

// absence says why a key has no live record.
func (s *state) absence(key ledger.Key) error {
	if shown := s.entry(key).shown(); shown != nil {
		return shown.Gone()
	} else if !s.head(key.Group()).Synced {
		return notSynced(key)
	}
	return ledger.NotFound(key)
}

// live returns the live records at and beneath a path that pass a test.
func (s *state) live(path ledger.Key, wanted func(ledger.Key) bool) (records []ledger.Record) {
	for key, e := range s.entries(path) {
		if shown := e.shown(); wanted(key) && shown.Gone() == nil {
			records = append(records, *shown)
		}
	}
	slices.SortFunc(records, func(a, b ledger.Record) int { return cmp.Compare(a.Key, b.Key) })
	return records
}

// Tree returns the live records at and beneath a key. Its Commit is the last that the copy has.
func (c *Copy) Tree(_ context.Context, key ledger.Key) (tree ledger.Tree, _ error) {
	if err := key.Validate(); err != nil {
		return tree, err
	}
	err := c.file.view(func(s *state) error {
		tree = ledger.Tree{Group: key.Group(), Commit: s.head(key.Group()).Commit, Records: s.live(key, func(ledger.Key) bool { return true })}
		if len(tree.Records) == 0 {
			return s.absence(key)
		}
		return nil
	})
	return tree, err
}

// List returns a collection's live records: all of them, unless options has a limit. Those that
// have no seq yet come last. A root collection has the groups that the copy follows.
func (c *Copy) List(_ context.Context, collection ledger.Collection, options ledger.ListOptions) (page ledger.Page, _ error) {
	skipped, badCursor := strconv.ParseUint(cmp.Or(string(options.After), "0"), 10, 31)
	if _, err := ledger.PageLimit(options.Limit); err != nil || collection.Validate() != nil {
		return page, cmp.Or(err, collection.Validate())
	} else if badCursor != nil {
		return page, ledger.BadCursor(options.After)
	} else if !options.At.IsZero() {
		return page, noPast()
	}
	fields, err := pick.Parse(options.Fields, c.options.Schema, collection.Kind(), false)
	if err != nil {
		return page, err
	}
	var all []ledger.Record
	err = c.file.view(func(s *state) error {
		all = s.live(ledger.Key(collection), func(key ledger.Key) bool { return key.Siblings() == collection })
		if parent := collection.Parent(); len(all) == 0 && parent != "" && !s.head(parent.Group()).Synced {
			return notSynced(parent)
		} else if len(all) > 0 || c.options.Schema == nil {
			return nil
		}
		for range s.entries(ledger.Key(collection)) {
			return nil // it has had records from before the schema
		}
		return rules.CheckCollection(c.options.Schema, collection)
	})
	page.Count = new(int64(len(all)))
	place := func(r ledger.Record) int64 { return cmp.Or(r.Seq, math.MaxInt64) }
	slices.SortStableFunc(all, func(a, b ledger.Record) int { return cmp.Compare(place(a), place(b)) })
	direction := 1
	if options.Descending {
		direction = -1
		slices.Reverse(all)
	}
	all = slices.DeleteFunc(all, func(r ledger.Record) bool {
		return options.FromSeq > 0 && cmp.Compare(options.FromSeq, place(r)) == direction
	})
	if page.Records = all[min(int(skipped), len(all)):]; options.Limit > 0 && len(page.Records) > options.Limit {
		page.Records, page.Next = page.Records[:options.Limit], ledger.Cursor(strconv.Itoa(int(skipped)+options.Limit))
	}
	fields.Keep(page.Records)
	return page, err
}

// Schema returns the one in the copy's options, or nil.
func (c *Copy) Schema() *schema.Schema { return c.options.Schema }

// History asks the server, so it needs the network, and leaves out queued writes.
func (c *Copy) History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error) {
	return c.server.History(ctx, key, options)
}
