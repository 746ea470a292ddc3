package outbox

import (
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
)

func TestWhenAGenerationEnds(t *testing.T) {
	for _, c := range []struct {
		lanes   int
		deleted int64
		age     time.Duration
		want    int
	}{
		{0, 1999, time.Hour, 0}, {0, 2000, time.Hour, 1}, {1, 50_000, 5 * time.Second, 0}, {1, 11_000, 11 * time.Second, 5},
		{5, 9000, 11 * time.Second, 0}, {5, 100, 2 * time.Minute, 1}, {1, 100, time.Hour, 0}, {64, 10_000_000, time.Minute, 64},
	} {
		if got := nextLanes(entity.Generation{Lanes: c.lanes}, c.deleted, c.age, 64); got != c.want {
			t.Errorf("%+v: got %d lanes", c, got)
		}
	}
}
