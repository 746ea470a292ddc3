package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func (c *call) get() error {
	record, err := c.front.Get(c.r.Context(), c.key, c.query.get)
	if err != nil {
		return err
	}
	if wanted := c.tags(ifMatch); wanted != nil && !wanted.cover(record.Tag()) {
		return ledger.ErrRevisionMismatch.Errorf("%s is at revision %s, which If-Match does not name", c.key, record.Tag()).About(record)
	}
	c.setETag(record)
	// A superseded revision has the tag that it had while live, but no longer the same body.
	if record.End != ledger.Superseded && c.tags(ifNoneMatch).cover(record.Tag()) {
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	return reply(c, http.StatusOK, "record", record)
}

func (c *call) list() error {
	collection := ledger.Collection(c.key)
	var count *int64
	if c.query.list.At = c.query.get.At; collection.Parent() == "" && c.query.list.At.IsZero() {
		count = c.countRoots(collection.Kind())
	}
	return bulkRead(c, "page", func(ctx context.Context) (ledger.Page, error) {
		page, err := c.front.List(ctx, collection, c.query.list)
		if page.Count == nil {
			page.Count = count
		}
		return page, err
	})
}

// countRoots returns nil if the warehouse is busy or away, since a list goes on without it.
func (c *call) countRoots(kind string) *int64 {
	patience, cancel := context.WithTimeout(c.r.Context(), countWait)
	defer cancel()
	turn := c.counts.Claim(patience)
	defer turn.Release()
	if turn.Await(patience, 1) {
		if n, err := c.options.Warehouse.CountRoots(c.r.Context(), kind); err == nil {
			return &n
		}
	}
	return nil
}

func (c *call) history() error {
	return bulkRead(c, "history", func(ctx context.Context) (ledger.HistoryPage, error) {
		return c.front.History(ctx, c.key, ledger.HistoryOptions{Limit: c.query.list.Limit, After: c.query.list.After})
	})
}

func (c *call) changes() error {
	return bulkRead(c, "changes", func(ctx context.Context) (ledger.ChangesPage, error) {
		return c.front.Changes(ctx, c.key, ledger.ChangesOptions{
			Since: c.query.since, Limit: c.query.list.Limit, State: c.query.state, At: c.query.get.At, After: c.query.list.After,
		})
	})
}

func (c *call) tree() error {
	return bulkRead(c, "tree", func(ctx context.Context) (ledger.Tree, error) {
		return c.front.TreeWith(ctx, c.key, ledger.TreeOptions{At: c.query.get.At, Fields: c.query.list.Fields})
	})
}

func (c *call) status() error {
	return bulkRead(c, "status", func(ctx context.Context) (ledger.Status, error) {
		status, err := c.options.Warehouse.Status(ctx)
		status.Quarantined = slices.DeleteFunc(status.Quarantined, func(q ledger.Quarantine) bool {
			return !c.who.Reaches(q.Group)
		})
		if c.who.Within() != nil {
			for i, x := range status.Indexes {
				status.Indexes[i].Scanned = 0
				status.Indexes[i].Duplicates = slices.DeleteFunc(x.Duplicates, func(d ledger.Duplicate) bool { return !c.who.Reaches(d.Key) || !c.who.Reaches(d.Of) })
			}
			status.Warnings = httpwire.WithoutDetails(status.Warnings)
		}
		return status, err
	})
}

type health struct {
	Status string `json:"status"`
}

func (c *call) health() error { return send(c, http.StatusOK, "health", health{"ok"}) }

func (c *call) ready() error {
	select {
	case <-c.options.Stopping:
		return ledger.ErrUnavailable.Errorf("the server is stopping")
	default:
	}
	if err := c.front.Ready(c.r.Context()); err != nil {
		return err
	}
	return c.health()
}

func (c *call) find() error {
	options := c.query.find
	options.Under, options.Limit, options.After, options.Fields = c.query.under, c.query.list.Limit, c.query.list.After, c.query.list.Fields
	if err := options.Validate(); err != nil {
		return err
	}
	within := c.who.Within()
	// A search may start above what its token reaches, and then sees only that.
	if !slices.ContainsFunc(within, func(prefix string) bool { return ledger.Key(prefix).Within(options.Under) }) {
		if refusal := c.who.Refusal(options.Under, false); refusal != nil {
			return refusal
		}
	}
	// A search that the warehouse keeps waiting holds none of the places of those that the front answers.
	err := bulkRead(c, "found", func(ctx context.Context) (ledger.RecordPage, error) {
		return c.front.Port().FindOr(ctx, string(c.key), options, within, declineSearch)
	})
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return budgetedRead(c, c.searches, "found", func(ctx context.Context) (ledger.RecordPage, error) {
		page, err := c.options.Warehouse.Find(ctx, string(c.key), options, within)
		page.Source = ledger.FromWarehouse
		return page, err
	})
}

func declineSearch(context.Context, string, ledger.FindOptions, []string) (ledger.RecordPage, error) {
	return ledger.RecordPage{}, errors.ErrUnsupported
}

func (c *call) getMany() error {
	body, err := c.body("get")
	if err != nil {
		return err
	}
	var asked struct {
		Keys     httpwire.KeyList `json:"keys"`
		Snapshot bool             `json:"snapshot"`
	}
	if err := cmp.Or(httpwire.Decode(body, &asked), ledger.ValidateKeys(asked.Keys)); err != nil {
		return err
	} else if asked.Keys == nil {
		return ledger.ErrInvalid.Errorf(`the body needs "keys", a list of keys`)
	}
	for _, key := range asked.Keys {
		if refusal := c.who.Refusal(key, false); refusal != nil {
			return refusal
		}
	}
	read := c.front.GetMany
	if asked.Snapshot {
		read = c.front.Snapshot
	}
	return bulkRead(c, "gotten", func(ctx context.Context) (gotten httpwire.Gotten, err error) {
		gotten.Records, err = read(ctx, asked.Keys)
		return gotten, err
	})
}

func (c *call) export() error {
	options := ledger.ExportOptions{Under: c.query.under, Kind: c.query.kind, After: c.query.list.After, At: c.query.get.At}
	if refusal := c.who.Refusal(options.Under, false); refusal != nil {
		return cmp.Or[error](options.Validate(), refusal)
	}
	return bulkRead(c, "export", func(ctx context.Context) (ledger.RecordPage, error) { return c.front.Export(ctx, options) })
}
