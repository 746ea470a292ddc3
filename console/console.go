// Package console is Daifuku's pages for people: an overview, tables of records, forms, history, audit, jobs and background work.
// They are rendered on the server, and fetch nothing from elsewhere. docs/console.md describes them.
//
// Only [New] and [Options] are promised. The pages, and their addresses beneath /console, may change.
package console

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/access/share"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

const (
	// maxPages bounds the pages being made, since each may read many documents.
	maxPages = 8
	// maxDownloads bounds the reports being sent, since each holds a connection to the warehouse.
	maxDownloads = 2
	// maxUnsentBytes bounds the pages that are made, and that their browsers have yet to take.
	maxUnsentBytes = 64 << 20
	pageTimeout    = 20 * time.Second
)

var (
	errBusy        = ledger.ErrUnavailable.Errorf("the console is busy; try again shortly")
	errDamagedLink = ledger.ErrInvalid.Errorf("this link to a later page is damaged; start again from the first")
)

// Options configures the console. The zero value shows records to anyone.
type Options struct {
	// Warehouse is optional. Audit, jobs, background work and most searches need it.
	Warehouse *warehouse.Warehouse
	// Tokens, if not nil, are the only ones that may sign in. Give it those of the API. An API with an Access admits visitors by that instead.
	Tokens httpapi.Tokens
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// records is the front's public methods that the pages use.
type records interface {
	Schema() *schema.Schema
	Get(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error)
	GetMany(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error)
	List(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error)
	History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error)
	Indexes(ctx context.Context) ([]ledger.IndexStatus, error)
	Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error)
}

// catalog is the reads of the front that only the console makes.
type catalog interface {
	Identity(ctx context.Context) (exchange.Identity, error)
	Collections(ctx context.Context, parent ledger.Key, limit int) ([]exchange.Counted, error)
	ListAll(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error)
	Latest(ctx context.Context, key ledger.Key) (*rules.Revision, error)
	BareCommit(ctx context.Context, place exchange.CommitRef) (*ledger.Commit, error)
	Alone() bool
	CommitsMade() int64
}

// indexed is what the front answers from its indexes.
type indexed interface {
	FindOr(ctx context.Context, kind string, options ledger.FindOptions, within []string, elsewhere search.Finder) (ledger.RecordPage, error)
	OwnerOf(ctx context.Context, kind, field, text string) (ledger.Key, error)
}

type console struct {
	front    records
	catalog  catalog
	indexed  indexed
	personal *personalFields
	ownGate  access.Gate
	log      *slog.Logger
	// These are nil without a warehouse.
	sql   reports
	queue queue
	asker asker
	meter *meter
	// The API tells these whose visit it is.
	pages, downloads, unsent *share.Budget
}

// New returns the handler for httpapi.Options.Console, which checks the host first. It keeps the overview's figures until ctx ends.
func New(ctx context.Context, f *front.Front, options Options) http.Handler {
	c := newConsole(f, options)
	go c.meter.run(ctx)

	// Keys travel in the query, where no router or browser tidies them.
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, c.handle(r.serve))
	}
	mux.Handle("GET /console/static/{file}", http.HandlerFunc(serveStatic))
	mux.Handle("GET /console/{$}", http.RedirectHandler("/", http.StatusFound))
	return c.guard(mux)
}

func newConsole(f *front.Front, options Options) *console {
	c := &console{
		front: f, catalog: f.Port().Reader, indexed: f.Port().Keeper, personal: &personalFields{schemas: f.Port().Steward.Schemas},
		ownGate: access.NewGate(options.Tokens), log: cmp.Or(options.Logger, slog.Default()),
		pages: share.NewBudget(maxPages), downloads: share.NewBudget(maxDownloads), unsent: share.NewBudget(maxUnsentBytes),
	}
	status := f.Outbox().Backlog
	if w := options.Warehouse; w != nil {
		r := replicator.New(f, w, replicator.Options{})
		c.sql, c.queue, c.asker, status = w.Port(), w.Port(), r, r.Status
	}
	c.meter = newMeter(c.catalog, status)
	return c
}

// visit is one request in progress.
type visit struct {
	*console
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	gate access.Gate
	// who may do nothing until the visitor has signed in.
	who access.Principal
	// needWarehouse makes sure, once, that there is one, that it answers, and that it is this ledger's.
	needWarehouse func() error
	veil          veil
	// refused says why the form that was sent is shown again.
	refused *problem
	// body is sent last, so that a slow reader holds nothing else.
	body   bytes.Buffer
	held   share.Claim
	status int
}

func (c *console) handle(page func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, ctx: r.Context(), gate: access.GateOf(r.Context(), c.ownGate), held: c.unsent.Claim(r.Context())}
		v.needWarehouse = sync.OnceValue(v.checkWarehouse)
		defer v.held.Release()
		if err := page(v); err != nil {
			v.fail(err)
		}
		if v.body.Len() > 0 {
			w.WriteHeader(cmp.Or(v.status, http.StatusOK))
			_, _ = v.body.WriteTo(w) // the browser has gone, and there is nobody to tell
		}
	}
}

func budgeted(page func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		var cancel func()
		v.ctx, cancel = context.WithTimeout(v.ctx, pageTimeout)
		defer cancel()
		turn := v.pages.Claim(v.ctx)
		if !turn.Await(v.ctx, 1) {
			return errBusy
		}
		defer turn.Release()
		err := page(v)
		if err == nil && !v.held.Take(min(v.body.Len(), maxUnsentBytes/2)) {
			v.body = bytes.Buffer{}
			return errBusy
		}
		return err
	}
}

// param does not trim, since an id may begin or end with a space.
func (v *visit) param(name string) string { return v.r.FormValue(name) }

// number returns nil for a parameter that was not given.
func (v *visit) number(name string) (*int64, error) {
	if v.param(name) == "" {
		return nil, nil
	}
	n, err := strconv.ParseUint(v.param(name), 10, 62)
	if err != nil {
		return nil, ledger.ErrInvalid.Errorf("%s takes a whole number, not %.40q", name, v.param(name))
	}
	return new(int64(n)), nil
}

// again shows a form's page once more, under the reason why it was refused.
func (v *visit) again(why error, page func(*visit) error) error {
	v.refused = v.explain(why)
	return budgeted(page)(v)
}
