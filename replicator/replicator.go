// Package replicator delivers every commit of a front to its warehouse: exactly once, in order
// within a group, and whole. Any number of replicators may run.
//
// It also runs the work that flows back from the warehouse's queue: follow-ups, timers, changes asked in SQL, and the rest of an erasure.
// And it sends webhooks.
//
// [Replicator.Verify] checks the result, and [Replicator.Restore] goes the other way.
package replicator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/core/pick"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/compare"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/replicator/internal/restore"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
	"github.com/daifuku-ledger/daifuku/replicator/internal/trim"
	"github.com/daifuku-ledger/daifuku/replicator/internal/verify"
	"github.com/daifuku-ledger/daifuku/replicator/internal/webhook"
	"github.com/daifuku-ledger/daifuku/replicator/internal/work"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// ErrQuarantined means that some groups are held back. Retrying will not help.
var ErrQuarantined = ship.ErrQuarantined

// Options tunes a Replicator. The zero value is ready to use.
type Options struct {
	// Schema, if set, becomes the warehouse's next version, and gives it typed tables.
	// While the ledger holds a schema with a sorted or unique line, that one does instead. With neither,
	// the tables of the last version are kept up all the same.
	Schema *schema.Schema
	// NoMigrate waits for the warehouse's schema to be brought up to date, instead of doing it.
	NoMigrate bool
	// KeepHistory, if set, has commits trimmed from the front once they are older, as far as [Replicator.Trim] would without Force.
	KeepHistory time.Duration
	// KeepKeys, if set, has idempotency keys expire once they are older.
	KeepKeys time.Duration
	// WebhookHosts are the only ones that webhooks may be sent to, with commas between them. Each is a name or an address, for any port, or one with its port.
	WebhookHosts string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Replicator joins a front to a warehouse. One that is not running can still
// report on, and wait for, those that are.
type Replicator struct {
	link     *link.Link
	shipper  *ship.Shipper
	workers  *work.Workers
	verifier *verify.Verifier
	restorer *restore.Side
	trimmer  *trim.Trimmer
	webhooks *webhook.Sender

	front     frontFacts
	questions questions
	health    health
	board     board
	schema    *schema.Schema
	// schemaLogged is the last schema version that the log has named.
	schemaLogged atomic.Int64
}

// frontFacts is what a status and a question need of the front.
type frontFacts interface {
	Identity(ctx context.Context) (exchange.Identity, error)
	Receipt(ctx context.Context) (exchange.Receipt, error)
	BacklogOf(ctx context.Context, unshipped func([]exchange.Marker) []exchange.Marker) (ledger.Status, error)
	Fields(text, kind string, beneath bool) (pick.Fields, error)
	FindOr(ctx context.Context, kind string, options ledger.FindOptions, within []string, elsewhere search.Finder) (ledger.RecordPage, error)
	HeldSchema(ctx context.Context) (*schema.Schema, error)
	LastSeq(ctx context.Context, collection ledger.Collection) (int64, error)
}

// New starts nothing, and touches neither store. From now on the warehouse answers those of f's searches
// that no index serves, and its reads of what has been trimmed.
func New(f *front.Front, w *warehouse.Warehouse, options Options) *Replicator {
	store, sql := f.Port(), w.Port()
	l := link.New(store, w, options.NoMigrate, cmp.Or(options.Logger, slog.Default()))
	shipper, comparer := ship.New(l, store, sql), compare.Comparer{Front: store, Warehouse: sql}
	workers := work.New(shipper, store, sql, cmp.Or(options.Schema, store.OwnSchema))
	r := &Replicator{
		link: l, shipper: shipper, workers: workers, front: store, questions: sql, health: sql, board: sql, schema: options.Schema,
		webhooks: webhook.New(l, sql, strings.Fields(strings.ReplaceAll(options.WebhookHosts, ",", " "))),
		verifier: &verify.Verifier{Link: l, Front: store, Warehouse: sql, Tables: sql, Comparer: comparer, Shipper: shipper, Workers: workers},
		restorer: &restore.Side{Link: l, Front: store, Contents: store, Warehouse: sql, Imports: sql, Comparer: comparer, Shipper: shipper},
		trimmer:  &trim.Trimmer{Link: l, Front: store, Warehouse: sql, Comparer: comparer, KeepHistory: options.KeepHistory, KeepKeys: options.KeepKeys},
	}
	shipper.Metrics.MustRegister(r.webhooks.Requests)
	store.UseArchive(sql)
	store.FindElsewhere(r.Find)
	return r
}

// Prepare migrates the warehouse, ties it to this front and applies the schema. Run does so
// itself; call it first to learn of [warehouse.ErrUnsuitable] or [warehouse.ErrSchemaRefused] at once.
// If another front has since been restored from the warehouse, it retires this one.
func (r *Replicator) Prepare(ctx context.Context) error {
	if _, err := r.link.Prepare(ctx); err != nil {
		return err
	}
	err := r.applySchema(ctx)
	// A schema that another has given the ledger is no reason for this process to stop. Run reports it.
	if held, _ := r.front.HeldSchema(ctx); errors.Is(err, warehouse.ErrSchemaRefused) && held != nil && (r.schema == nil || r.schema.String() != held.String()) {
		return nil
	}
	return err
}

// Run replicates until ctx ends. It outlasts any outage of either side, and logs it.
func (r *Replicator) Run(ctx context.Context) {
	var parts sync.WaitGroup
	for _, run := range []func(context.Context){r.shipper.Run, r.workers.Run, r.webhooks.Run, r.runSchema, r.trimmer.Keep, r.link.PublishTroubles} {
		parts.Go(func() { run(ctx) })
	}
	r.link.Attend(ctx, true)
	parts.Wait()
}

// Announce tells the warehouse each second, until ctx ends, that this front is in use, so that a restore does not
// retire it by mistake. It also checks this process's clock against the warehouse's, and trims by Options. Run does all that by itself.
func (r *Replicator) Announce(ctx context.Context) {
	var trimming sync.WaitGroup
	defer trimming.Wait()
	trimming.Go(func() { r.trimmer.Keep(ctx) })
	r.link.Attend(ctx, false)
}

// Drain ships all that was committed before the call, and returns. It returns
// [ErrQuarantined] if that leaves a group behind. Do not call it while Run runs.
func (r *Replicator) Drain(ctx context.Context) error { return r.shipper.Drain(ctx) }

// Finish runs queued work, and ships its outcomes, until none is left that could run now: follow-ups,
// changes asked in SQL and erasures. Run does so by itself. Call it after [Replicator.Drain], and not while Run runs.
func (r *Replicator) Finish(ctx context.Context) error { return r.workers.Finish(ctx) }

// Await returns nil once SQL can see a transaction's commit, whichever process
// ships it, or else ctx's error.
func (r *Replicator) Await(ctx context.Context, result ledger.Result) error {
	return r.shipper.Await(ctx, result)
}

// Verify checks, while writes go on, that the front and the warehouse hold the same commits, that
// each matches its hash and its documents, and that all else in both follows from them. It covers
// what was committed before the call. An error means that the check could not finish, and says
// nothing about the data; faults go to options.Found, and are counted in the result.
func (r *Replicator) Verify(ctx context.Context, options ledger.VerifyOptions) (ledger.Verification, error) {
	return r.verifier.Verify(ctx, options)
}

// Trim removes from the front the commits that are older than a time, with the revisions that they replaced, as far as the warehouse
// provably holds them. Writes go on meanwhile. Unless it is forced, it returns [ledger.ErrGuardFailed] for a time after the last
// backup that has been recorded or, if there is none, within [ledger.TrimMargin]. After a stop or an error, calling it again carries on.
func (r *Replicator) Trim(ctx context.Context, options ledger.TrimOptions) (ledger.Trimmed, error) {
	return r.trimmer.Trim(ctx, options)
}

// RecordBackup notes that the warehouse has a backup, which began at a time. A trim may then remove what had been shipped by then.
func (r *Replicator) RecordBackup(ctx context.Context, began time.Time, actor string) error {
	return r.trimmer.RecordBackup(ctx, began, actor)
}

// Metrics returns what this process has shipped, and how often it has failed to, to register with Prometheus.
func (r *Replicator) Metrics() prometheus.Collector { return r.shipper.Metrics }
