package read

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// statePlace is where a page of a group's state begins.
type statePlace struct {
	epoch int64
	head  ledger.Head
	// after names the last Record that the page before covered.
	after string
}

func (p statePlace) cursor() ledger.Cursor {
	var w wire.Writer
	w.Int(p.epoch)
	w.Int(p.head.No)
	w.Bytes(p.head.Hash[:])
	w.Time(p.head.Time)
	w.Text(p.after)
	return ledger.Cursor(wire.Cursor(w))
}

func readStatePlace(cursor ledger.Cursor) (p statePlace, _ error) {
	fields, err := wire.ReadCursor(cursor)
	r := wire.NewReader(fields)
	p.epoch, p.head.No = r.Int(), r.Int()
	r.Fill(p.head.Hash[:])
	p.head.Time, p.after = r.Time(), r.Text()
	if err != nil || r.Err() != nil || !strings.HasPrefix(p.after, "/") || !utf8.ValidString(p.after) || len(p.after) > ledger.MaxKeyBytes || p.head.Time.Year() > 9999 || p.head.Time.Year() < 1 {
		return p, ledger.BadCursor(cursor)
	}
	return p, nil
}

func (rd *Reader) statePage(ctx context.Context, group ledger.Key, options ledger.ChangesOptions, limit int) (page ledger.ChangesPage, err error) {
	meta, records := rd.Meta.Last(), entity.Subtree(group)
	place := statePlace{epoch: meta.Epoch}
	if options.After == "" {
		place.head, err = rd.headAt(ctx, group, options.At)
	} else if place, err = readStatePlace(options.After); err == nil && place.epoch != meta.Epoch {
		err = ledger.ErrGuardFailed.Errorf("the ledger has been restored since the first page; start again")
	} else {
		records.From = store.Successor(place.after)
	}
	if err != nil {
		return page, err
	}
	state := &ledger.GroupState{Commit: place.head.No, Hash: place.head.Hash, CommittedAt: place.head.Time}
	page = ledger.ChangesPage{LedgerID: meta.LedgerID, Epoch: meta.Epoch, SinceHash: &state.Hash, State: state}
	if state.Commit == 0 {
		return page, nil
	}
	room := ledger.MaxReadBytes / 4
	for e, err := range rd.Scan(ctx, records) {
		if err == nil && (limit == 0 || room <= 0) {
			state.Next = place.cursor()
			break
		}
		var revision *rules.Revision
		if err == nil {
			revision, err = rd.decodeAsOf(ctx, e, state.Commit)
		}
		if err != nil {
			return ledger.ChangesPage{}, err
		}
		if place.after, limit = e.Key.Name, limit-1; revision != nil {
			state.Records, room = append(state.Records, revision.Record), room-len(revision.Record.Doc)
		}
	}
	return page, nil
}

// headAt returns the group's last commit that is no later than a time, or than now if that is zero. If that is below the floor, it returns none.
func (rd *Reader) headAt(ctx context.Context, group ledger.Key, at time.Time) (ledger.Head, error) {
	head, err := rd.Head(ctx, group)
	if err != nil || at.IsZero() || !head.Time.After(at) {
		return head, err
	}
	floor, err := rd.Floor(ctx, group)
	if err != nil || floor.Time.After(at) {
		return ledger.Head{}, err
	}
	found := floor.Head
	for later := head.No; later-found.No > 1; {
		c, err := rd.StoredCommit(ctx, group, found.No+(later-found.No)/2)
		if err != nil {
			return found, err
		}
		if c.Time.After(at) {
			later = c.No
		} else {
			found = c.Head()
		}
	}
	return found, nil
}
