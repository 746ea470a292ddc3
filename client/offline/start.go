package offline

import (
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// start gives a new copy the group's state in place of its history. If writes are queued, that is the
// state from before the first, so that the commits which follow bring any erasure that those did not know of.
func (g *groupSync) start(ctx context.Context, ledgerID ledger.ID) error {
	g.started = true
	options := ledger.ChangesOptions{State: true, Limit: ledger.MaxPageSize}
	if err := g.file.view(func(s *state) error { options.At = s.earliestKnew(g.group); return nil }); err != nil {
		return err
	}
	var records []ledger.Record
	for {
		page, err := g.server.Changes(ctx, g.group, options)
		if err != nil || page.State == nil {
			return err
		} else if ledgerID != (ledger.ID{}) && ledgerID != page.LedgerID {
			return otherLedger(ledgerID, page)
		}
		if records, options.After = append(records, page.State.Records...), page.State.Next; options.After == "" {
			return g.takeState(page, records)
		}
	}
}

func (s *state) earliestKnew(group ledger.Key) (earliest time.Time) {
	for w := range s.writes(group, 0) {
		if earliest.IsZero() || w.Knew.Before(earliest) {
			earliest = w.Knew
		}
	}
	return earliest
}

func (g *groupSync) takeState(last ledger.ChangesPage, records []ledger.Record) error {
	taken := false
	err := g.file.update(func(s *state) error {
		// A write that was queued meanwhile may be older than the state. The copy then reads the history after all.
		if knew := s.earliestKnew(g.group); !knew.IsZero() && knew.Before(last.State.CommittedAt) {
			return nil
		}
		m := s.meta()
		m.LedgerID, taken = last.LedgerID, true
		s.setMeta(m)
		for _, record := range records {
			s.change(record.Key, func(e *entry) { e.Confirmed = &record })
		}
		save(s, headsBucket, string(g.group), head{Commit: last.State.Commit, Hash: last.State.Hash, Time: last.State.CommittedAt})
		return nil
	})
	if err == nil && taken {
		g.pulled += int(last.State.Commit)
	}
	return err
}
