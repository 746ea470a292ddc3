package ship

import (
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestFastLaneIsBoundedAndTheSweepShipsWhatItDrops(t *testing.T) {
	db := testenv.Postgres(t)
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, f.Close()) })
	w, err := warehouse.Open(db.URL)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, w.Close()) })
	s := New(link.New(f.Port(), w, false, slog.New(slog.DiscardHandler)), f.Port(), w.Port())

	defer s.Front.Subscribe(s.lane.offer)() // and nothing takes from it, as behind a stalled connection
	large := []byte(`{"s":"` + strings.Repeat("x", 900_000) + `"}`)
	for range 25 {
		_, err := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Add, Key: "G/1/Part", Doc: large}}})
		testenv.Check(t, err)
	}
	if held := len(s.lane.queue); held == 0 || held*len(large) > maxLaneBytes {
		t.Errorf("the lane holds %d commits", held)
	}
	var running sync.WaitGroup
	running.Go(func() { s.Run(t.Context()) })
	t.Cleanup(running.Wait)
	testenv.Eventually(t, "all is shipped", func() bool {
		markers, err := s.Front.MarkersIn(t.Context(), exchange.MarkerRange{}, 1)
		return err == nil && len(markers) == 0
	})
	db.Want("25", `SELECT count(*) FROM daifuku.commits`)
}
