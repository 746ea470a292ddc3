package offline

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/ledger"
)

const groupsAtOnce = 8

// Report says what a sync did.
type Report struct {
	// Pulled counts the commits by which the copy moved on, and Applied those among them that were its own writes.
	Pulled, Applied int
	// Conflicts are all that wait to be resolved, also those of earlier syncs.
	Conflicts []Conflict
}

// Sync takes in what each group has missed, and sends its queued writes in order, each exactly once.
// After an error the report says what was done, and the rest stays queued. One group's refusal does not stop the others.
func (c *Copy) Sync(ctx context.Context) (report Report, _ error) {
	c.syncing.Lock()
	defer c.syncing.Unlock()
	groups, err := c.Groups()
	if err != nil {
		return report, err
	}
	syncs := make([]groupSync, len(groups))
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(groupsAtOnce)
	for i, group := range groups {
		workers.Go(func() error {
			syncs[i] = groupSync{Copy: c, group: group}
			err := syncs[i].run(working)
			if errors.Is(err, ledger.ErrForbidden) {
				syncs[i].forbidden, err = err, nil
			}
			return err
		})
	}
	err = workers.Wait()
	for _, g := range syncs {
		report.Pulled, report.Applied, err = report.Pulled+g.pulled, report.Applied+g.applied, cmp.Or(err, g.forbidden)
	}
	conflicts, listErr := c.Conflicts()
	report.Conflicts = conflicts
	return report, errors.Join(err, listErr, c.file.dropResidue())
}

type groupSync struct {
	*Copy
	group           ledger.Key
	pulled, applied int
	forbidden       error
	// started means that this sync has asked for the group's state.
	started bool
}

// run pulls first, so that no write is sent that an erasure or a restore has overtaken. A write leaves
// the queue only when a pull brings its commit, so a lost reply or a crash needs no handling of its own.
func (g *groupSync) run(ctx context.Context) error {
	if err := g.pull(ctx); err != nil {
		return err
	}
	sent, err := g.push(ctx)
	if err != nil || !sent {
		return err
	}
	return g.pull(ctx)
}

func (g *groupSync) push(ctx context.Context) (sent bool, _ error) {
	for after := int64(0); ; sent = true {
		var next *write
		err := g.file.view(func(s *state) error {
			for w := range s.writes(g.group, after) {
				if w.Refusal == nil {
					next = w
					break
				}
			}
			return nil
		})
		if err != nil || next == nil {
			return sent, err
		}
		_, err = g.server.Commit(ctx, next.transaction())
		if refusal, ok := errors.AsType[*ledger.Error](err); ok && isFinal(refusal.Code) {
			err = g.file.update(func(s *state) error { s.refuse(next, refusal); return nil })
		}
		if after = next.ID; err != nil {
			return sent, err
		}
	}
}

// isFinal reports whether the same write would be refused again.
func isFinal(code ledger.Code) bool {
	return code != ledger.ErrUnavailable && code != ledger.ErrOutcomeUnknown && code != ledger.ErrUnauthenticated
}
