package console

import (
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxConcerns bounds each list of things that need a person.
	maxConcerns = 10
	// conflictsFor is how long a job's conflicts stay on the overview, since nothing marks them as dealt with.
	conflictsFor = 7 * 24 * time.Hour
	// lagging is the lag, in seconds, at which the overview asks for a look.
	lagging = 30
)

type overviewPage struct {
	Charts []chart
	Status ledger.Status
	// Problem says what could not be read.
	Problem              *problem
	NoWarehouse, Lagging bool
	Quarantined          []ledger.Quarantine
	MoreQuarantined      int64
	Stuck                []exchange.Chain
	Awaiting, Conflicted []exchange.Job
	// Partial means that the token does not reach all that queued work may name.
	Partial bool
	Latest  []audit.Change
}

// Calm reports whether nothing needs a person.
func (p overviewPage) Calm() bool {
	return p.Problem == nil && !p.Lagging && p.Status.Warehouse != "unavailable" &&
		len(p.Quarantined)+len(p.Awaiting)+len(p.Conflicted)+len(p.Status.Warnings) == 0 && p.Status.Queued.StuckFollowUps == 0
}

// overview shows all that it can, since it is needed most when something is down.
func (v *visit) overview() error {
	status, err := v.meter.read(v.ctx)
	page := overviewPage{
		Charts: drawCharts(v.meter.look()), Status: status,
		NoWarehouse: v.sql == nil, Lagging: status.LagSeconds > lagging, Partial: v.who.Within() != nil,
	}
	if page.Partial {
		page.Status.Warnings = httpwire.WithoutDetails(status.Warnings)
	}
	reached := slices.DeleteFunc(status.Quarantined, func(q ledger.Quarantine) bool { return !v.who.Reaches(q.Group) })
	page.Quarantined, page.MoreQuarantined = reached[:min(len(reached), maxConcerns)], int64(max(len(reached)-maxConcerns, 0))
	if err == nil && status.Warehouse == "ok" && !page.Partial {
		err = v.readConcerns(&page)
	}
	if err != nil {
		page.Problem = v.describe(err)
	}
	return render(v, "overview", "Overview", page)
}

func (v *visit) readConcerns(page *overviewPage) (err error) {
	if page.Status.Queued.StuckFollowUps > 0 {
		chains, err := v.openChains(maxConcerns)
		if err != nil {
			return err
		}
		page.Stuck = slices.DeleteFunc(chains, func(c exchange.Chain) bool { return c.State != ledger.ChainStuck })
	}
	if page.Awaiting, err = v.queue.Jobs(v.ctx, exchange.JobQuery{Awaiting: true, Limit: maxConcerns}); err != nil {
		return err
	}
	jobs, err := v.queue.Jobs(v.ctx, exchange.JobQuery{Unapplied: true, Limit: maxConcerns})
	if err != nil {
		return err
	}
	// Once an undo has been asked for, nobody wants the rest applied.
	page.Conflicted = slices.DeleteFunc(jobs, func(j exchange.Job) bool {
		return j.UndoneBy != "" || time.Since(j.RequestedAt) > conflictsFor
	})
	page.Latest, err = v.sql.Search(v.ctx, audit.Query{Through: audit.Forever}, audit.Bookmark{}, 6)
	return err
}

// charts reads nothing, so that any number of pages may ask for it often.
func (v *visit) charts() error {
	return renderPart(v, "overview", "charts", drawCharts(v.meter.look()))
}
