package offline

import (
	"context"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func (g *groupSync) pull(ctx context.Context) error {
	for {
		var h head
		var ledgerID ledger.ID
		if err := g.file.view(func(s *state) error { h, ledgerID = s.head(g.group), s.meta().LedgerID; return nil }); err != nil {
			return err
		}
		if h.Commit == 0 && !h.Synced && !g.started {
			if err := g.start(ctx, ledgerID); err != nil {
				return err
			}
			continue
		}
		page, err := g.server.Changes(ctx, g.group, ledger.ChangesOptions{Since: h.Commit, Limit: ledger.MaxPageSize})
		switch {
		case err != nil:
			return err
		case ledgerID != ledger.ID{} && ledgerID != page.LedgerID:
			return otherLedger(ledgerID, page)
		case page.SinceHash == nil || *page.SinceHash != h.Hash:
			return g.rewind(ctx)
		case len(page.Commits) > 0 || !h.Synced:
			err = g.takeIn(page, nil)
		}
		if err != nil || page.Next == nil {
			return err
		}
	}
}

func otherLedger(own ledger.ID, page ledger.ChangesPage) error {
	return ledger.ErrGuardFailed.Errorf("this is a copy of ledger %s, and the server has ledger %s", own, page.LedgerID)
}

// rewind is for a server that was restored without commits that the copy has. It replaces the group in one step.
func (g *groupSync) rewind(ctx context.Context) error {
	var whole ledger.ChangesPage
	kept := map[ledger.Hash]bool{}
	for since := new(int64(0)); since != nil; since = whole.Next {
		page, err := g.server.Changes(ctx, g.group, ledger.ChangesOptions{Since: *since, Limit: ledger.MaxPageSize})
		if err != nil {
			return err
		} else if *since > 0 && (page.SinceHash == nil || *page.SinceHash != whole.Commits[len(whole.Commits)-1].Hash) {
			return ledger.ErrUnavailable.Errorf("the ledger was restored again during the sync")
		}
		for _, c := range page.Commits {
			kept[c.Hash] = true
		}
		page.Commits = append(whole.Commits, page.Commits...)
		whole = page
	}
	return g.takeIn(whole, kept)
}

// takeIn applies a page. If kept is not nil, the page is the group's whole history, and kept has its hashes.
func (g *groupSync) takeIn(page ledger.ChangesPage, kept map[ledger.Hash]bool) error {
	applied := 0
	err := g.file.update(func(s *state) error {
		m, h := s.meta(), s.head(g.group)
		m.LedgerID = page.LedgerID
		s.setMeta(m)
		var lost []ledger.Record
		if kept != nil {
			h, lost = head{}, s.forget(g.group, kept, page.Commits)
		}
		commits := map[string]bool{}
		for _, c := range page.Commits {
			for _, change := range c.Changes {
				s.change(change.Key, func(e *entry) { e.merge(c, change) })
			}
			h.Commit, h.Hash, h.Time, commits[c.IdempotencyKey] = c.Commit, c.Hash, c.CommittedAt, true
		}
		h.Synced = h.Synced || page.Next == nil
		save(s, headsBucket, string(g.group), h)
		applied = s.dequeue(g.group, commits)
		s.reportLost(g.group, lost)
		for _, c := range page.Commits {
			if c.Erases != "" {
				s.erase(g.group, c)
			}
			for _, change := range c.Changes {
				if change.Op == ledger.Redact {
					s.redact(g.group, change, c.CommittedAt)
				}
			}
		}
		return nil
	})
	if err == nil {
		g.pulled, g.applied = g.pulled+len(page.Commits), g.applied+applied
	}
	return err
}

// merge keeps whichever is fresher: the record that the entry has, or the one that a change leaves.
func (e *entry) merge(c ledger.GroupCommit, change ledger.FeedChange) {
	next := ledger.Record{Key: change.Key, Rev: change.Rev, Doc: change.Doc, Seq: change.Seq, Commit: c.Commit, CreatedAt: c.CommittedAt, Erased: change.Erased}
	if e.Confirmed != nil && e.Confirmed.Rev == change.Rev {
		next = *e.Confirmed
	}
	switch change.Op {
	case ledger.Delete:
		next.End, next.EndedAt, next.EndedCommit = ledger.Deleted, c.CommittedAt, c.Commit
	case ledger.Erase:
		next.Doc, next.Erased = nil, true
	default:
	}
	if e.Confirmed == nil || next.Fresher(*e.Confirmed) {
		e.Confirmed, e.Hash, e.MadeBy = &next, c.Hash, 0
	}
}

// dequeue removes the writes that these idempotency keys show to have been applied, and counts them.
func (s *state) dequeue(group ledger.Key, applied map[string]bool) (n int) {
	for w := range s.writes(group, 0) {
		if !applied[w.IdempotencyKey] || w.IdempotencyKey == "" {
			continue
		}
		n++
		s.hide(w)
		s.remove(writesBucket, writeKey(group, w.ID))
		for _, record := range w.Records {
			s.change(record.Key, func(e *entry) {
				// At a higher revision someone else's change is in it too.
				if e.Confirmed != nil && e.Confirmed.Match() == record.Match() {
					e.MadeBy = w.ID
				}
			})
		}
	}
	return n
}

// forget drops a group's confirmed records, and returns those that the commits in kept do not account for.
// A record that came with the group's state has no hash, and is known by its trace.
func (s *state) forget(group ledger.Key, kept map[ledger.Hash]bool, commits []ledger.GroupCommit) (lost []ledger.Record) {
	traces := map[trace]bool{}
	for _, c := range commits {
		for _, change := range c.Changes {
			if traces[trace{change.Key, change.Rev, c.CommittedAt.UnixMicro()}] = true; change.Op == ledger.Erase {
				traces[trace{key: change.Key, rev: change.Rev}] = true
			}
		}
	}
	for key, e := range s.entries(group) {
		if e.Confirmed != nil && !kept[e.Hash] && (e.Hash != ledger.Hash{} || !traces[traceOf(*e.Confirmed)]) {
			lost = append(lost, *e.Confirmed)
		}
		s.change(key, func(e *entry) { e.Confirmed, e.MadeBy = nil, 0 })
	}
	return lost
}

// trace is the last change to a revision, by its time. An erasure has none.
type trace struct {
	key         ledger.Key
	rev, micros int64
}

func traceOf(r ledger.Record) trace {
	switch {
	case r.Erased:
		return trace{key: r.Key, rev: r.Rev}
	case r.Live():
		return trace{r.Key, r.Rev, r.CreatedAt.UnixMicro()}
	}
	return trace{r.Key, r.Rev, r.EndedAt.UnixMicro()}
}

func (s *state) reportLost(group ledger.Key, lost []ledger.Record) {
	if len(lost) > 0 {
		s.refuseBuiltOn(group, 0, lost)
	}
	for _, record := range lost {
		s.saveWrite(&write{
			Group: group, Records: []ledger.Record{record}, Knew: record.CreatedAt,
			Refusal: ledger.ErrRevisionMismatch.Errorf("the ledger was restored without revision %s of %s", record.Tag(), record.Key).For(record.Key),
		})
	}
}
