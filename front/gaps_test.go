package front

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const jobs ledger.Collection = "Queue/1/Job"

func job(seq int) ledger.Key { return jobs.Key(fmt.Sprint(seq)) }

func reviveJob(seq int) ledger.Op {
	op := add(job(seq), `{}`)
	op.Force = true
	return op
}

func (s testServer) removeJobs(first, last int) {
	for first <= last {
		var tx ledger.Transaction
		for ; first <= last && len(tx.Ops) < ledger.MaxOps; first++ {
			tx.Ops = append(tx.Ops, remove(job(first)))
		}
		s.must(tx)
	}
}

// jobPage returns the numbers on a page, and how many entities it read.
func (s testServer) jobPage(options ledger.ListOptions) (seqs []int64, next ledger.Cursor, reads int64) {
	s.spy.entitiesRead.Store(0)
	page, err := s.List(s.tb.Context(), jobs, options)
	testenv.Check(s.tb, err)
	for _, record := range page.Records {
		seqs = append(seqs, record.Seq)
	}
	return seqs, page.Next, s.spy.entitiesRead.Load()
}

func TestPagesFillPastDeletedRecordsAndReadThemOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		reader, writer := startServer(t, shared, Options{}), startServer(t, shared, Options{})
		want := func(options ledger.ListOptions, want string, mostReads int64) {
			t.Helper()
			if seqs, _, reads := reader.jobPage(options); fmt.Sprint(seqs) != want || reads > mostReads {
				t.Errorf("%+v: got %v in %d reads, want %s in at most %d", options, seqs, reads, want, mostReads)
			}
		}
		oldest, newest := ledger.ListOptions{Limit: 2}, ledger.ListOptions{Limit: 2, Descending: true}
		writer.fill(jobs, 610, `{}`)
		writer.removeJobs(1, 300)
		writer.removeJobs(311, 610)
		want(oldest, "[301 302]", 1222)
		want(newest, "[310 309]", 1222)
		want(oldest, "[301 302]", 6)
		want(newest, "[310 309]", 6)
		want(ledger.ListOptions{FromSeq: 299, Limit: 3}, "[301]", 8)

		writer.removeJobs(301, 301)
		writer.must(ops(add(job(611), `{}`)))
		want(oldest, "[302 303]", 24)
		// The count is as it was, so only the commit tells of the revival.
		writer.must(ops(reviveJob(150), remove(job(611))))
		want(oldest, "[150 302]", 8)
		want(newest, "[310 309]", 24)

		writer.removeJobs(150, 150)
		writer.removeJobs(302, 310)
		if seqs, next, reads := startServer(t, shared, Options{}).jobPage(oldest); seqs != nil || next != "" || reads != 3 {
			t.Errorf("an emptied collection gave %v and next %q in %d reads", seqs, next, reads)
		}
	})
}

func TestPageStopsWalkingAndTheNextCarriesOn(t *testing.T) {
	t.Parallel()
	s := startServer(t, sharedStore(t, t.TempDir()), Options{})
	s.fill(jobs, read.MaxWalk+101, `{}`)
	s.removeJobs(1, read.MaxWalk+100)
	seqs, next, reads := s.jobPage(ledger.ListOptions{})
	if seqs != nil || next == "" || reads > 2*read.MaxWalk+2 {
		t.Fatalf("got %v and next %q in %d reads", seqs, next, reads)
	}
	for _, after := range []ledger.Cursor{next, ""} {
		if seqs, next, _ := s.jobPage(ledger.ListOptions{After: after}); !slices.Equal(seqs, []int64{read.MaxWalk + 101}) || next != "" {
			t.Errorf("after %q: got %v and next %q", after, seqs, next)
		}
	}
}

func TestRememberedGapsHideNoLiveRecord(t *testing.T) {
	t.Parallel()
	const size = 400
	shared, random := sharedStore(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	reader, writer := startServer(t, shared, Options{}), startServer(t, shared, Options{})
	writer.fill(jobs, size, `{}`)
	deleted := map[int]bool{}
	for range 300 {
		var tx ledger.Transaction
		revive, first := random.IntN(2) == 0, 1+random.IntN(size)
		for seq, last := first, min(first+random.IntN(60), size); seq <= last; seq++ {
			if revive && deleted[seq] && len(tx.Ops) < 3 {
				tx.Ops, deleted[seq] = append(tx.Ops, reviveJob(seq)), false
			} else if !revive && !deleted[seq] {
				tx.Ops, deleted[seq] = append(tx.Ops, remove(job(seq))), true
			}
		}
		if tx.Ops != nil {
			writer.must(tx)
		}
		var got, want []int64
		options := ledger.ListOptions{Limit: 1 + random.IntN(30), Descending: random.IntN(2) == 0}
		for more := true; more; more = options.After != "" {
			seqs, next, _ := reader.jobPage(options)
			got, options.After = append(got, seqs...), next
		}
		for seq := 1; seq <= size; seq++ {
			if !deleted[seq] {
				want = append(want, int64(seq))
			}
		}
		if options.Descending {
			slices.Reverse(want)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%+v: got %v, want %v", options, got, want)
		}
	}
}
