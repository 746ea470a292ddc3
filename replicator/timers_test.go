package replicator

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// setTimer takes 1 from Shop/a, and then runs the steps.
func setTimer(t *testing.T, f *front.Front, steps ...ledger.Step) ledger.Result {
	t.Helper()
	result, err := f.Commit(t.Context(), ledger.Transaction{Ops: change("Shop/a", "-1"), Then: steps, Origin: ledger.Origin{Actor: "till"}})
	testenv.Check(t, err)
	return result
}

func cancelTimer(t *testing.T, f *front.Front, set ledger.Result) (ledger.ChainState, error) {
	standing, err := f.CancelTimer(t.Context(), set.Group, set.Commit, ledger.Origin{Actor: "clerk", Reason: "paid"})
	return standing.State, err
}

func TestTimersRunOnceAndNeverEarly(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := shops(t, location)
		at := time.Now().Add(time.Second)
		far := setTimer(t, f, ledger.Step{Ops: change("Shop/b", "100"), After: time.Hour}, ledger.Step{Ops: change("Shop/c", "100")})
		near := setTimer(t, f, ledger.Step{Ops: change("Shop/b", "1"), At: at}, ledger.Step{Ops: change("Shop/c", "1"), After: 300 * time.Millisecond})
		guarded := setTimer(t, f, ledger.Step{Ops: change("Shop/c", "1")}, ledger.Step{Ops: change("Shop/b", "-99"), After: time.Millisecond}, ledger.Step{Ops: change("Shop/c", "100")})
		plain := setTimer(t, f, ledger.Step{Ops: change("Shop/b", "1")}, ledger.Step{Ops: change("Shop/c", "1")})
		finish(t, r) // which ends every lease
		wantChain(t, f, plain, ledger.ChainDone, "")
		db.Want("1", `SELECT daifuku.retry_followups($1)`, far.FollowUps.ID.String())

		run(t, r)
		wantChain(t, f, near, ledger.ChainDone, "")
		wantChain(t, f, guarded, ledger.ChainStopped, ledger.ErrGuardFailed)
		awaitNoBacklog(t, r)
		db.Want("a=6 b=12 c=13", balances)
		db.Want("true|true", `SELECT times[2] >= $2, times[3] - times[2] >= '300 ms' FROM (
			SELECT array_agg(committed_at ORDER BY committed_at) AS times FROM daifuku.commits WHERE correlation_id = $1) chain`, near.FollowUps.ID.UUID(), at)
		if got := status(t, r); got.Queued != (ledger.Queued{}) || got.Warnings != nil {
			t.Errorf("got %+v", got)
		}
		page, err := r.Timers(t.Context(), ledger.TimerOptions{Under: "Shop/a"})
		if err != nil || len(page.Timers) != 1 || page.Timers[0].Commit != far.Commit || !page.Timers[0].DueAt.Equal(far.FollowUps.DueAt) {
			t.Errorf("got %+v, %v", page, err)
		}
	})
}

func TestAWarehouseThatIsAheadFiresNoTimer(t *testing.T) {
	t.Parallel()
	f, r, db := shops(t, t.TempDir())
	setTimer(t, f, ledger.Step{Ops: change("Shop/b", "1"), After: time.Hour})
	testenv.Check(t, r.Drain(t.Context()))
	db.Rows(`UPDATE daifuku.queue SET due_at = now()`)
	if err := r.Finish(t.Context()); !errors.Is(err, ledger.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	testenv.Check(t, r.Drain(t.Context()))
	db.Want("a=9 b=10 c=10", balances)
}

func TestEitherATimerRunsOrItsCancellationDoes(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := shops(t, location)
		commit(t, f, "", change("Shop/a", "90")...)
		run(t, r)
		ran := 0
		for i := range 30 {
			set := setTimer(t, f, ledger.Step{Ops: change("Shop/b", "1"), After: time.Duration(1 + i/28*int(time.Hour))})
			if time.Sleep(time.Duration(i) * 7 * time.Millisecond); i == 0 {
				wantChain(t, f, set, ledger.ChainDone, "")
			}
			state, err := cancelTimer(t, f, set)
			if again, errAgain := cancelTimer(t, f, set); again != state || (err == nil) != (errAgain == nil) {
				t.Errorf("got %s, %v and then %s, %v", state, err, again, errAgain)
			} else if errors.Is(err, ledger.ErrGuardFailed) {
				ran++
			} else if err != nil || state != ledger.ChainCancelled {
				t.Errorf("got %s, %v", state, err)
			}
		}
		awaitNoBacklog(t, r)
		db.Want(fmt.Sprintf("a=70 b=%d c=10", 10+ran), balances)
		db.Want(fmt.Sprintf("0|%d|%[1]d", 30-ran), `SELECT (SELECT count(*) FROM daifuku.queue), (SELECT count(*) FROM daifuku.followups WHERE state = 'cancelled'),
			count(*) FROM daifuku.commits WHERE reason = 'the timer was cancelled by clerk: paid'`)
		for _, no := range []int64{1, 99} {
			if _, err := f.CancelTimer(t.Context(), "Shop/a", no, ledger.Origin{}); !errors.Is(err, ledger.ErrNotFound) {
				t.Errorf("commit %d gave %v", no, err)
			}
		}
	})
}

func TestTimersSurviveTheLossOfEitherSide(t *testing.T) {
	t.Parallel()
	f, _, _ := shops(t, t.TempDir())
	later := ledger.Step{Ops: change("Shop/b", "1"), After: time.Hour}
	kept, dropped := setTimer(t, f, later), setTimer(t, f, ledger.Step{Ops: change("Shop/c", "1")}, later)
	if state, err := cancelTimer(t, f, dropped); err != nil || state != ledger.ChainPending {
		t.Errorf("got %s, %v", state, err)
	}
	soon := setTimer(t, f, ledger.Step{Ops: change("Shop/b", "2"), After: 500 * time.Millisecond})

	db := testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	testenv.Check(t, r.Drain(t.Context()))
	f = openFront(t, t.TempDir())
	r, _ = join(t, f, db.URL)
	wantRestored(t, r, RestoreOptions{}, Restoration{Epoch: 2, Restored: 7})
	run(t, r)
	wantChain(t, f, soon, ledger.ChainDone, "")
	wantChain(t, f, dropped, ledger.ChainCancelled, "cancelled")
	awaitNoBacklog(t, r)
	db.Want("a=7 b=12 c=11", balances)
	db.Want(fmt.Sprint(kept.Commit), `SELECT commit_no FROM daifuku.timers`)
}

// The step before the timer ran so long ago that the front has forgotten its key.
func TestAnOldChainIsCancelledAtTheRightStep(t *testing.T) {
	t.Parallel()
	var ago atomic.Int64
	ago.Store(int64(72 * time.Hour))
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Clock: func() time.Time { return time.Now().Add(-time.Duration(ago.Load())) }})
	testenv.Check(t, err)
	defer f.Close()
	db := testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	commit(t, f, "", op(ledger.Add, "Shop/a", `{"n":10}`))
	set := setTimer(t, f, ledger.Step{Ops: change("Shop/a", "1"), At: time.Unix(1, 0)}, ledger.Step{Ops: change("Shop/a", "1"), After: 1000 * time.Hour})
	finish(t, r)
	ago.Store(0)
	if done, err := r.Trim(t.Context(), ledger.TrimOptions{Before: time.Now(), Force: true, KeepKeys: time.Hour}); err != nil || done.Keys != 1 {
		t.Fatalf("got %+v, %v", done, err)
	}
	if state, err := cancelTimer(t, f, set); err != nil || state != ledger.ChainCancelled {
		t.Errorf("got %s, %v", state, err)
	}
	finish(t, r)
	db.Want("1 2", `SELECT string_agg(extra ->> 'step', ' ' ORDER BY commit_no) FROM daifuku.commit_log`)
}

func TestAnErasureEndsATimerThatQuotesItsKey(t *testing.T) {
	t.Parallel()
	f, r, db := shops(t, t.TempDir())
	set := setTimer(t, f, ledger.Step{Ops: []ledger.Op{op(ledger.Patch, "Shop/b", `{"n":77}`)}, After: time.Second})
	_, err := f.Erase(t.Context(), "Shop/b", ledger.EraseOptions{})
	testenv.Check(t, err)
	run(t, r)
	wantChain(t, f, set, ledger.ChainStopped, ledger.ErrErased)
	testenv.Eventually(t, "the erasure", func() bool { return db.Rows(`SELECT bool_and(done) FROM daifuku.erasures`) == "true" })
	db.Want("0", `SELECT count(*) FROM daifuku.change_log WHERE doc::text LIKE '%: 77%'`)
}
