package front

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestASweepOfTheLatestTraysReadsPastNoEarlierMarker(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		var now atomic.Int64
		start := time.Now().Add(-time.Hour).Truncate(time.Minute)
		at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
		s := startServer(t, shared, Options{Clock: func() time.Time { return at(int(now.Load())) }})
		generations := []entity.Generation{{No: 1, Lanes: 1, From: at(10)}, {No: 2, Lanes: 4, From: at(20)}, {No: 3, Lanes: 1, From: at(30)}}
		list := func(generations []entity.Generation) {
			testenv.Check(t, s.port.Meta.Update(t.Context(), func(m *entity.Meta) error { m.Generations = generations; return nil }))
		}
		list(generations)
		for _, minute := range []int64{5, 15, 25} {
			for n := range 20 {
				now.Store(minute)
				s.must(ops(add(ledger.Key(fmt.Sprint("A/", n, "/B")), `{}`)))
			}
		}
		want := func(reach exchange.Reach, wantQueries int, wantByCommit [3]int) {
			t.Helper()
			var byCommit [3]int
			ranges, err := s.port.Ranges(t.Context(), reach)
			for _, r := range ranges {
				err = errors.Join(err, s.port.EachMarker(t.Context(), r, func(m exchange.Marker) { byCommit[m.Last-1]++ }))
			}
			if err != nil || len(ranges) != wantQueries || byCommit != wantByCommit {
				t.Errorf("%+v: %d queries found %v, %v; want %d and %v", reach, len(ranges), byCommit, err, wantQueries, wantByCommit)
			}
		}
		want(exchange.Reach{Since: at(21)}, 4, [3]int{0, 0, 20})
		want(exchange.Reach{Since: at(19)}, 5, [3]int{0, 20, 20})
		want(exchange.Reach{Since: at(21), Refills: true}, 5, [3]int{20, 0, 20})
		now.Store(35)
		want(exchange.Reach{Since: at(31)}, 1, [3]int{})

		// Generations that Meta has forgotten are still found, by a whole pass and by their commits.
		list(generations[2:])
		want(exchange.Reach{}, 6, [3]int{20, 20, 20})
		want(exchange.Reach{Since: at(29)}, 6, [3]int{20, 20, 20})
		for no := int64(1); no <= 3; no++ {
			place := exchange.CommitRef{Group: "A/7", No: no}
			m, err := s.port.MarkerOf(t.Context(), place)
			if err != nil || m == nil || m.Ref() != place {
				t.Fatalf("the marker of commit %d is %+v, %v", no, m, err)
			}
			testenv.Check(t, s.port.Delete(t.Context(), []exchange.Marker{*m}))
			if shipped, err := s.port.Shipped(t.Context(), place); !shipped {
				t.Errorf("commit %d still has a marker, %v", no, err)
			}
		}
	})
}
