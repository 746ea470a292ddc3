package replicator

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/restore"
)

// pastRows has five revisions of each of so many records in seven groups, in no order, and with many that share a time.
func pastRows(records int) iter.Seq2[ledger.PastChange, error] {
	return func(yield func(ledger.PastChange, error) bool) {
		for _, i := range rand.New(rand.NewPCG(22, 2)).Perm(5 * records) {
			row := ledger.PastChange{Key: groupNo(i/5%7) + ledger.Key(fmt.Sprint("/R/", i/5)), At: time.Date(2020, 1, 1+i%5, 0, 0, 0, 0, time.UTC), Deleted: i%5 == 2}
			if !row.Deleted {
				row.Doc = fmt.Appendf(nil, `{"day":%d}`, 1+i%5)
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

// meddling calls a function before each of a front's own steps.
type meddling struct {
	restore.Contents
	beforeExtend func() error
}

func (m meddling) Extend(ctx context.Context, commits []*ledger.Commit) error {
	if err := m.beforeExtend(); err != nil {
		return err
	}
	return m.Contents.Extend(ctx, commits)
}

func TestAnImportThatStoppedCarriesOn(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		const records = 900
		f, db := openFront(t, location), testenv.Postgres(t)
		r, _ := join(t, f, db.URL)
		stop, calls, whole := errors.New("stop"), 0, r.restorer.Contents
		r.restorer.Contents = meddling{whole, func() error {
			if calls++; calls == 2 {
				return stop
			}
			return nil
		}}
		if _, err := r.ImportHistory(t.Context(), pastRows(records), ImportOptions{}); !errors.Is(err, stop) {
			t.Fatalf("got %v", err)
		}
		if _, err := f.Get(t.Context(), "G/0/R/0", ledger.GetOptions{}); !errors.Is(err, ledger.ErrUnavailable) {
			t.Errorf("a front with half a history answers: %v", err)
		}
		done, err := r.ImportHistory(t.Context(), pastRows(records), ImportOptions{})
		if testenv.Check(t, err); done.Unchanged < 4000 || done.Added+done.Unchanged != 5*records {
			t.Errorf("got %+v", done)
		}
		db.Want(fmt.Sprint(5*records), `SELECT count(*) FROM daifuku.commits`)
		db.Want(fmt.Sprintf("%d|0", records), `SELECT count(*), count(*) FILTER (WHERE doc->>'day' <> '4') FROM daifuku.records_as_of('2020-01-04 12:00Z')`)
		write(t, f, "G/0")
		testenv.Check(t, r.Drain(t.Context()))
		verified, err := r.Verify(t.Context(), ledger.VerifyOptions{Found: func(fault ledger.Fault) { t.Error(fault) }})
		if testenv.Check(t, err); verified.Commits != 5*records+1 {
			t.Errorf("got %+v", verified)
		}
	})
}

func TestAWriteDuringAnImportsChecksStopsItAndIsKept(t *testing.T) {
	t.Parallel()
	f, db := openFront(t, t.TempDir()), testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	var acknowledged []ledger.Result
	_, err := r.ImportHistory(t.Context(), pastRows(10), ImportOptions{Progress: func(ledger.Progress) {
		if acknowledged == nil {
			acknowledged = append(acknowledged, write(t, f, "G/0"))
		}
	}})
	if !errors.Is(err, ErrWritten) {
		t.Fatalf("got %v", err)
	}
	acknowledged = append(acknowledged, write(t, f, "G/0"))
	testenv.Check(t, r.Drain(t.Context()))
	wantExactly(t, db, acknowledged)
}
