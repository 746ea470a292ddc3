package exporter

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Feeder is a server with a warehouse.
type Feeder interface {
	Feed(ctx context.Context, options ledger.FeedOptions) (ledger.FeedPage, error)
	Status(ctx context.Context) (ledger.Status, error)
}

// patience is how long the warehouse is given to get what was committed before an export.
const patience = time.Minute

// History writes a line for each change that was committed before the call, in the order of the feed. It stops at options.At, if that is set.
func History(ctx context.Context, w io.Writer, db Feeder, options ledger.ExportOptions) (Counts, error) {
	end, err := settledEnd(ctx, db)
	if err != nil {
		return Counts{}, err
	}
	out := bufio.NewWriter(w)
	h := &history{lines: jsontext.NewEncoder(out, jsontext.PreserveRawStrings(true)), erased: map[ledger.Key]bool{}}
	feed := ledger.FeedOptions{Under: options.Under, Kind: options.Kind, Limit: ledger.MaxPageSize}
	for at := (exchange.FeedMark{}); at.Before(end); {
		page, err := db.Feed(ctx, feed)
		for i := 0; i < len(page.Commits) && err == nil; i++ {
			if c := page.Commits[i]; c.Position <= end.Position && (options.At.IsZero() || !c.CommittedAt.After(options.At)) {
				err = h.write(c)
			}
		}
		if feed.After = page.Next; err == nil {
			at, err = exchange.ParseFeedMark(page.Next)
		}
		if err != nil {
			return h.Counts, err
		}
	}
	return h.Counts, out.Flush()
}

// settledEnd returns the end of the feed, once that covers all that was committed before the call.
func settledEnd(ctx context.Context, db Feeder) (end exchange.FeedMark, _ error) {
	for began := time.Now(); ; {
		waited := time.Since(began)
		status, err := db.Status(ctx)
		switch {
		case err != nil:
			return end, err
		case status.Warehouse == "none":
			return end, errors.New("a history comes from the warehouse, and this server has none")
		case len(status.Quarantined) > 0:
			return end, fmt.Errorf("the history would lack commits of %s, which is quarantined; see daifuku status", status.Quarantined[0].Group)
		case status.Backlog == 0 || !status.Partial && status.LagSeconds < waited.Seconds():
			page, err := db.Feed(ctx, ledger.FeedOptions{After: ledger.Now})
			if err != nil {
				return end, err
			}
			return exchange.ParseFeedMark(page.Next)
		case waited > patience:
			return end, fmt.Errorf("the history would lack %d commits that the warehouse has not got; see daifuku status", status.Backlog)
		}
		if err := pause.For(ctx, 100*time.Millisecond); err != nil {
			return end, err
		}
	}
}

type history struct {
	Counts
	lines *jsontext.Encoder
	// erased has the keys whose last document was left out. A line that deleted one would have nothing to delete.
	erased map[ledger.Key]bool
}

func (h *history) write(c ledger.FeedCommit) error {
	if len(c.Changes) > 0 && c.Changes[0].Op == ledger.Redact {
		return nil // the lines before already lack those fields
	}
	for _, change := range c.Changes {
		deleted := change.Op == ledger.Delete
		switch {
		case change.Op == ledger.Erase || deleted && h.erased[change.Key]:
			continue
		case change.Doc == nil && !deleted:
			h.Erased, h.erased[change.Key] = h.Erased+1, true
			continue
		}
		delete(h.erased, change.Key)
		h.Written++
		if err := json.MarshalEncode(h.lines, ledger.PastChange{
			Key: change.Key, At: c.CommittedAt, Doc: change.Doc, Deleted: deleted,
			Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason, CorrelationID: c.CorrelationID,
		}); err != nil {
			return err
		}
	}
	return nil
}
