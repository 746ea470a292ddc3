package replicator

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/ship"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const perGroup = `SELECT group_key, count(*) FROM daifuku.commits GROUP BY 1 ORDER BY 1`

var quiet = slog.New(slog.DiscardHandler)

func openFront(t *testing.T, location string) *front.Front {
	t.Helper()
	f, err := front.Open(t.Context(), location, front.Options{Logger: quiet, Timeout: time.Minute})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	return f
}

// hooked lets a test step in between a replicator and its front.
type hooked struct {
	ship.Front
	beforeDelete func()
	afterRead    func([]*ledger.Commit)
	noMarkers    bool
}

func (h *hooked) Delete(ctx context.Context, markers []exchange.Marker) error {
	if h.beforeDelete != nil {
		h.beforeDelete()
	}
	return h.Front.Delete(ctx, markers)
}

func (h *hooked) Commits(ctx context.Context, refs []exchange.CommitRef, maxBytes int) ([]*ledger.Commit, error) {
	commits, err := h.Front.Commits(ctx, refs, maxBytes)
	if h.afterRead != nil {
		h.afterRead(commits)
	}
	return commits, err
}

func (h *hooked) MarkersIn(ctx context.Context, in exchange.MarkerRange, limit int) ([]exchange.Marker, error) {
	if h.noMarkers {
		return nil, nil
	}
	return h.Front.MarkersIn(ctx, in, limit)
}

func join(t *testing.T, f *front.Front, url string) (*Replicator, *hooked) {
	t.Helper()
	w, err := warehouse.Open(url)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, w.Close()) })
	r := New(f, w, Options{Logger: quiet})
	hooks := &hooked{Front: r.shipper.Front}
	r.shipper.Front = hooks
	return r, hooks
}

// run returns once the fast lane is listening.
func run(t *testing.T, r *Replicator) {
	var running sync.WaitGroup
	running.Go(func() { r.Run(t.Context()) })
	t.Cleanup(running.Wait)
	testenv.Eventually(t, "the replicator has started", func() bool { return r.link.Tied() != nil })
}

// write commits a new child of the group. It may run on any goroutine.
func write(t *testing.T, f *front.Front, group ledger.Key) ledger.Result {
	t.Helper()
	result, err := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: group + "/Entry", Doc: []byte(`{}`)}}})
	if err != nil {
		t.Error(err)
	}
	return result
}

func groupNo(n int) ledger.Key { return ledger.Key(fmt.Sprint("G/", n)) }

func status(t *testing.T, r *Replicator) ledger.Status {
	t.Helper()
	s, err := r.Status(t.Context())
	testenv.Check(t, err)
	return s
}

func wantBacklog(t *testing.T, r *Replicator, want int64) {
	t.Helper()
	if s := status(t, r); s.Backlog != want {
		t.Errorf("the status is %+v, want a backlog of %d", s, want)
	}
}

func awaitNoBacklog(t *testing.T, r *Replicator) {
	t.Helper()
	testenv.Eventually(t, "all is shipped", func() bool { return status(t, r).Backlog == 0 })
}

// markersIn counts those in the outbox, shipped or not.
func markersIn(t *testing.T, f *front.Front) int {
	t.Helper()
	markers, err := f.Port().Markers(t.Context(), "", 10_000)
	testenv.Check(t, err)
	return len(markers)
}

// wantExactly compares the warehouse's commits, by hash, with those that were acknowledged.
func wantExactly(t *testing.T, db *testenv.Database, acknowledged []ledger.Result) {
	t.Helper()
	n := len(acknowledged)
	var hashes pq.StringArray
	for _, result := range acknowledged {
		hashes = append(hashes, result.Hash.String())
	}
	db.Want(fmt.Sprintf("%d|%d|%d", n, n, n), `SELECT count(*), count(*) FILTER (WHERE encode(hash, 'hex') = ANY ($1)),
		(SELECT count(*) FROM daifuku.revisions) FROM daifuku.commits`, hashes)
}

func (r *Replicator) useSchema(s *schema.Schema) { r.schema, r.workers.Schema = s, s }
