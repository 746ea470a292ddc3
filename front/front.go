// Package front is the ledger as a Go library, on Cloud Datastore or in a directory.
//
// [Front.Commit] runs a transaction on one entity group, or across several. When it returns
// without an error the commit is durable, and the replicator will deliver it to
// the warehouse exactly once. Package typed puts structs on top of a Front.
package front

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/daifuku-ledger/daifuku/front/internal/cache"
	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/erase"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/inspect"
	"github.com/daifuku-ledger/daifuku/front/internal/outbox"
	"github.com/daifuku-ledger/daifuku/front/internal/prune"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/front/internal/store/cloud"
	"github.com/daifuku-ledger/daifuku/front/internal/store/embedded"
	"github.com/daifuku-ledger/daifuku/front/internal/trim"
	"github.com/daifuku-ledger/daifuku/front/internal/versions"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/core/fit"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Options tunes a Front. The zero value is ready to use.
type Options struct {
	// Schema, if set, is enforced on every revision written. Without it any JSON object is accepted.
	// One with an index, a business rule, or a personal or renamed field becomes the ledger's, as by [Front.ApplySchema]. While the ledger's has any, every server enforces that.
	Schema *schema.Schema
	// Timeout bounds each call, whatever its context allows. The default is 10 seconds.
	Timeout time.Duration
	// CacheBytes bounds the in-process cache behind reads with a MaxAge. The default is 32 MiB.
	CacheBytes int
	// Memcached is the host:port of a cache that servers share, used instead of the in-process one.
	Memcached string
	// Clock gives commits their time. The default is time.Now. One that runs ahead of the store's or the warehouse's
	// is overruled; one that stands still or runs behind is obeyed, with a warning.
	Clock func() time.Time
	// MustExist makes Open fail, instead of creating a ledger, where there is none.
	MustExist bool
	// LeaveAsIs is for a program that only reads. Open then upgrades nothing, applies no Schema to the ledger, and builds no index.
	// A front of an earlier format takes no commits.
	LeaveAsIs bool
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// OnFailure is called, once and from any goroutine, if a store in a directory cannot go on, as on a full disk.
	// Nothing that was acknowledged is lost, but every call fails until the process is restarted.
	OnFailure func(error)
}

// Front is one server's handle on a ledger. It is safe for concurrent use, and
// any number of Fronts may share a store in Datastore.
type Front struct {
	port  port
	close func() error
}

// port is the parts of a front, each from its own folder.
type port struct {
	*server.Server
	*read.Reader
	*index.Keeper
	*write.Writer
	*versions.Steward
	*erase.Eraser
	*prune.Pruner
	*outbox.Outbox
	*inspect.Inspector
	*trim.Trimmer
}

// Open opens the ledger at location, and creates it if there is none. The location
// is a directory, which only one process may have open, or
// datastore://PROJECT[/DATABASE][?namespace=NS], which honours DATASTORE_EMULATOR_HOST.
// It upgrades a front of an earlier format in place. On Datastore that takes six seconds, in which servers of earlier releases stop.
// On Cloud Run a directory is refused, since it would not last.
func Open(ctx context.Context, location string, options Options) (*Front, error) {
	var f *Front
	s, err := openStore(ctx, location, options.MustExist)
	if err == nil {
		f, err = start(ctx, s, options)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", describe(location), err)
	}
	return f, nil
}

func openStore(ctx context.Context, location string, mustExist bool) (store.Store, error) {
	switch {
	case strings.HasPrefix(location, cloud.Scheme):
		return cloud.Open(ctx, location)
	case location == exchange.InMemory:
		return embedded.InMemory()
	case location == "" || strings.Contains(location, "://"):
		return nil, errors.New("a store is a directory or datastore://PROJECT")
	case os.Getenv("K_SERVICE")+os.Getenv("CLOUD_RUN_JOB")+os.Getenv("CLOUD_RUN_WORKER_POOL") != "":
		return nil, errors.New("on Cloud Run a directory ends with its instance, and acknowledged writes would be lost; use datastore://PROJECT")
	case mustExist && !embedded.Exists(location):
		return nil, server.ErrNoLedger
	}
	return embedded.Open(location)
}

// describe hides a URL that is no store: it may be the warehouse's, with its password.
func describe(location string) string {
	if scheme, _, isURL := strings.Cut(location, "://"); isURL && !strings.HasPrefix(location, cloud.Scheme) {
		return scheme + "://…"
	}
	return location
}

// start takes over s, and closes it on failure.
func start(ctx context.Context, s store.Store, options Options) (_ *Front, err error) {
	srv := &server.Server{OwnSchema: options.Schema, Timeout: cmp.Or(options.Timeout, 10*time.Second), Log: cmp.Or(options.Logger, slog.Default())}
	if srv.Files, _ = s.(store.Exclusive); srv.Alone() {
		srv.Files.Watch(srv.Log, options.OnFailure)
	}
	srv.Clock = server.NewClock(options.Clock, s, srv.Log)
	srv.Metrics, srv.Store = server.NewMetrics(server.Traced(s))
	var ifNew *entity.Meta
	switch {
	case options.MustExist:
	case options.LeaveAsIs:
		ifNew = versions.NewMeta(nil)
	default:
		ifNew = versions.NewMeta(options.Schema)
	}
	brief, cancel := context.WithTimeout(ctx, srv.Timeout)
	defer cancel()
	if srv.Meta, err = server.WatchMeta(brief, srv.Store, srv.Timeout, ifNew, func() { srv.Cache.ForgetAll() }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if options.Memcached != "" {
		srv.Cache = cache.New(cache.NewMemcached(options.Memcached, srv.Log))
	} else {
		srv.Cache = cache.New(cache.NewMemory(cmp.Or(options.CacheBytes, 32<<20)))
		srv.Cache.OnlyIfAsked = srv.Alone()
	}
	f := assemble(srv, s, !options.LeaveAsIs)
	if !options.LeaveAsIs {
		if err = srv.Upgrade(ctx); err == nil {
			err = f.port.Begin(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func assemble(srv *server.Server, s store.Store, keepsUp bool) *Front {
	var endLife context.CancelFunc
	srv.Life, endLife = context.WithCancel(context.Background())
	reader := &read.Reader{Server: srv}
	keeper := &index.Keeper{Reader: reader}
	box := &outbox.Outbox{Keeper: keeper}
	writer := write.New(keeper, box.Offer)
	steward := &versions.Steward{Writer: writer}
	var upkeep sync.WaitGroup
	upkeeping, endUpkeep := context.WithCancel(srv.Life)
	if keepsUp {
		upkeep.Go(func() { steward.Upkeep(upkeeping) })
	}
	return &Front{
		port: port{
			srv, reader, keeper, writer, steward, &erase.Eraser{Writer: writer, Schemas: steward.Schemas}, &prune.Pruner{Writer: writer},
			box, &inspect.Inspector{Reader: reader}, &trim.Trimmer{Keeper: keeper},
		},
		close: sync.OnceValue(func() error {
			endUpkeep()
			grace := time.AfterFunc(time.Second, endLife)
			writer.Close()
			grace.Stop()
			endLife()
			srv.Cache.Close()
			err := s.Close()
			upkeep.Wait()
			return err
		}),
	}
}

// Close refuses new writes, gives those in progress a second to finish, and closes the store.
func (f *Front) Close() error { return f.close() }

// Schema returns the schema that the front enforces, or nil.
func (f *Front) Schema() *schema.Schema {
	f.port.Meta.CatchUp(f.port.Life)
	return f.port.SchemaUnder(f.port.Meta.Last())
}

// ApplySchema makes a schema the ledger's next version, unless it has had it before. Every server
// takes it up within five seconds, and new indexes are then built in the background.
// If it has no index, business rule, or personal or renamed field, each server goes back to the schema of its own Options.
func (f *Front) ApplySchema(ctx context.Context, s *schema.Schema, origin ledger.Origin) (ledger.SchemaVersion, error) {
	return f.port.ApplySchema(ctx, s, origin)
}

// TrySchema says how a schema would suit the live records, and changes nothing. It reads them all, for as long as ctx allows.
func (f *Front) TrySchema(ctx context.Context, s *schema.Schema) (ledger.SchemaTrial, error) {
	for trial, options := fit.New(s), (ledger.ExportOptions{}); ; {
		page, err := f.Export(ctx, options)
		if err != nil {
			return ledger.SchemaTrial{}, err
		}
		for _, record := range page.Records {
			trial.Add(record)
		}
		if options.After = page.Next; page.Next == "" {
			return trial.Result(), nil
		}
	}
}

// Indexes lists the sorted and unique lines that are still being built, or that records break.
func (f *Front) Indexes(ctx context.Context) ([]ledger.IndexStatus, error) {
	return server.Bounded(ctx, f.port.Server, f.port.IndexStatus)
}

// Metrics returns this server's commit latency, conflicts and store operations, to register with Prometheus.
func (f *Front) Metrics() prometheus.Collector { return f.port.Metrics }

// Port is for the project's own packages, each of which keeps the few methods that it needs. It may change in any release.
func (f *Front) Port() port { return f.port } //nolint:revive // a type with no name cannot be relied on

// Outbox is for the project's own packages. Its type is internal, and may change in any release.
func (f *Front) Outbox() *outbox.Outbox { return f.port.Outbox }
