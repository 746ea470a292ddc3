// Package warehouse is everything that speaks SQL to PostgreSQL, the system of record.
//
// Programs [Open] a warehouse, migrate it, and hand it to package replicator.
package warehouse

import (
	"context"

	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/cursor"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/health"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/history"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/load"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/query"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/queue"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/subscribe"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/tables"
)

var (
	// ErrUnsuitable means that the database can never serve this front as it stands:
	// it is another ledger's, is newer than this build, or is not UTF8. Retrying will not help.
	ErrUnsuitable = pg.ErrUnsuitable
	// ErrSuperseded is an [ErrUnsuitable] for a front whose place a restore has given to another.
	ErrSuperseded = pg.ErrSuperseded
	// ErrSchemaRefused means that a schema would break something of an analyst's. Nothing was changed.
	ErrSchemaRefused = tables.ErrSchemaRefused
	// ErrSchemaBusy means that a long transaction uses a table that must change, or that the last change is still replacing columns. Nothing was changed; try again.
	ErrSchemaBusy = tables.ErrSchemaBusy
)

// Warehouse is a pool of connections. It is safe for concurrent use.
type Warehouse struct {
	db   *pg.DB
	port port
}

// port is the parts of a warehouse, each from its own folder.
type port struct {
	*pg.DB
	*tables.Keeper
	cursor.Table
	load.Loader
	queue.Queue
	history.Reader
	query.Asker
	health.Monitor
	subscribe.Board
}

// Open takes a PostgreSQL URL or key=value string, as lib/pq reads them. It does not connect.
func Open(dsn string) (*Warehouse, error) {
	db, err := pg.Open(dsn)
	if err != nil {
		return nil, err
	}
	keeper, reader := &tables.Keeper{DB: db}, history.Reader{DB: db}
	asker := query.Asker{DB: db, Tables: keeper, Commits: reader}
	return &Warehouse{db, port{
		db, keeper, cursor.Table{DB: db}, load.Loader{DB: db, Tables: keeper}, queue.Queue{DB: db}, reader, asker, health.Monitor{DB: db}, subscribe.Board{DB: db, Feeder: asker},
	}}, nil
}

// Port is for the project's own packages, each of which keeps the few methods that it needs. It may change in any release.
func (w *Warehouse) Port() port { return w.port } //nolint:revive // a type with no name cannot be relied on

// String names the server and database, without the password.
func (w *Warehouse) String() string { return w.db.String() }

// Close ends every connection at once, stalled ones too.
func (w *Warehouse) Close() error { return w.db.Close() }

// SchemaVersion says where a schema stands among those that the warehouse has recorded.
type SchemaVersion struct {
	// Number is below Latest for a schema that has been replaced. The tables are always those of Latest.
	Number, Latest int
	// Changes says what applying it did to the tables, or would do.
	Changes []string
}

// SchemaSQL returns the SQL that gives a migrated warehouse the typed tables of s.
func SchemaSQL(s *schema.Schema) string { return report.Script(s) }

// SchemaDBT returns a file of dbt sources for those tables, with their descriptions, keys and relationships.
func SchemaDBT(s *schema.Schema) ([]byte, error) { return report.DBT(s) }

// ApplySchema records s as the next version and reshapes the typed tables, in one
// short transaction; a replicator then fills them. Versions only go forward:
// a schema that is already on record changes nothing. A dry run does all this and rolls it back.
func (w *Warehouse) ApplySchema(ctx context.Context, s *schema.Schema, dryRun bool) (SchemaVersion, error) {
	v, err := w.port.ApplySchema(ctx, s, dryRun)
	return SchemaVersion(v), err
}
