package replicator

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// trimAll ships all that there is, and then forces it out of the front.
func trimAll(t *testing.T, r *Replicator) ledger.Trimmed {
	t.Helper()
	testenv.Check(t, r.Drain(t.Context()))
	done, err := r.Trim(t.Context(), ledger.TrimOptions{Before: time.Now().Add(time.Hour), Force: true})
	testenv.Check(t, err)
	return done
}

func heldCommits(t *testing.T, f *front.Front, group ledger.Key) (n int) {
	t.Helper()
	for _, err := range f.Port().Stored(t.Context(), group) {
		testenv.Check(t, err)
		n++
	}
	return n
}

// story is a random history of a few keys, with all that a caller could later ask about it.
type story struct {
	t     *testing.T
	rng   *rand.Rand
	keyed []ledger.Transaction
	times []time.Time
}

var storyKeys = []ledger.Key{"Shop/1", "Shop/1/Entry/a", "Shop/1/Entry/b", "Shop/1/Entry/a/Part/1", "Shop/2/Entry/a"}

func (s *story) goOn(f *front.Front, transactions int) {
	for range transactions {
		tx := ledger.Transaction{AcrossGroups: true, Origin: ledger.Origin{Actor: "clerk"}}
		for range 1 + s.rng.IntN(3) {
			next := ledger.Op{Op: ledger.Put, Key: storyKeys[s.rng.IntN(len(storyKeys))], Doc: fmt.Appendf(nil, `{"n":%d.10,"s":"日"}`, s.rng.IntN(1000))}
			switch s.rng.IntN(12) {
			case 0:
				next = op(ledger.Delete, next.Key, "")
			case 1:
				next = ledger.Op{Op: ledger.Undo, Key: next.Key, Rev: ledger.AnyLive(), ToRev: new(s.rng.Int64N(20))}
			case 2:
				next = ledger.Op{Op: ledger.Add, Key: "Shop/1/Entry", Doc: next.Doc}
			case 3:
				tx.Ops = append(tx.Ops, slices.Repeat([]ledger.Op{{Op: ledger.Increment, Key: "Shop/1", Field: "n", By: "1"}}, 20)...)
			}
			tx.Ops = append(tx.Ops, next)
		}
		if s.rng.IntN(6) == 0 {
			tx.IdempotencyKey = fmt.Sprint(s.rng.Int64())
		}
		_, err := f.Commit(s.t.Context(), tx)
		if errors.Is(err, ledger.ErrUnavailable) {
			s.t.Fatal(err)
		} else if s.times = append(s.times, time.Now()); err == nil && tx.IdempotencyKey != "" {
			s.keyed = append(s.keyed, tx)
		}
	}
}

// answers has a line for each question.
func (s *story) answers(f *front.Front) (lines []string) {
	ctx := s.t.Context()
	note := func(answer any, err error) {
		if errors.Is(err, ledger.ErrUnavailable) {
			s.t.Fatal(err)
		}
		text, _ := json.Marshal(answer)
		lines = append(lines, fmt.Sprint(string(text), err))
	}
	for i, key := range storyKeys {
		history, err := f.History(ctx, key, ledger.HistoryOptions{Limit: ledger.MaxPageSize})
		note(history, err)
		note(f.Get(ctx, key, ledger.GetOptions{Rev: new(int64(len(history.Records) / 3))}))
		for j := i; j < len(s.times); j += 17 {
			note(f.Get(ctx, key, ledger.GetOptions{At: s.times[j]}))
		}
	}
	for _, group := range []ledger.Key{"Shop/1", "Shop/2"} {
		for since := new(int64(0)); since != nil; {
			page, err := f.Changes(ctx, group, ledger.ChangesOptions{Since: *since, Limit: 25})
			for _, c := range page.Commits {
				note(c, err)
			}
			if since = page.Next; err != nil {
				s.t.Fatal(err)
			}
		}
		note(f.Tree(ctx, group))
		note(f.List(ctx, group.Collection("Entry"), ledger.ListOptions{Limit: ledger.MaxPageSize}))
	}
	for _, tx := range s.keyed {
		note(f.Commit(ctx, tx))
	}
	return lines
}

func (s *story) wantAnswers(f *front.Front, want []string, when string) {
	s.t.Helper()
	got := s.answers(f)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			s.t.Fatalf("%s, answer %d is\n%.2000s\nand was\n%.2000s", when, i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		s.t.Fatalf("%s there are %d answers, and there were %d", when, len(got), len(want))
	}
}

func TestCallersNoticeNoTrimAndNoRestoreWithoutOldHistory(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		r, _ := join(t, f, db.URL)
		s := &story{t: t, rng: rand.New(rand.NewPCG(19, 0))}
		for round := range 3 {
			s.goOn(f, 45)
			if round == 1 {
				commitErasure(t, f, "Shop/1/Entry/b")
			}
			finish(t, r)
			before, held := s.answers(f), heldCommits(t, f, "Shop/1")+heldCommits(t, f, "Shop/2")
			done, err := r.Trim(t.Context(), ledger.TrimOptions{Before: s.times[len(s.times)-10], Force: true})
			if left := heldCommits(t, f, "Shop/1") + heldCommits(t, f, "Shop/2"); err != nil || done.Commits < 20 || int(done.Commits) != held-left || left == 0 {
				t.Fatalf("of %d commits %d are left, after %+v, %v", held, left, done, err)
			}
			s.wantAnswers(f, before, "after a trim")
			wantFaults(t, r, false, "")
		}
		before, all := s.answers(f), db.Rows(`SELECT count(*) FROM daifuku.commits`)
		for _, keep := range []time.Duration{time.Nanosecond, time.Hour, 0} {
			rebuilt := openFront(t, t.TempDir())
			r, _ := join(t, rebuilt, db.URL)
			if keep == time.Hour { // which stands for about half
				keep = time.Since(s.times[45])
			}
			done, err := r.Restore(t.Context(), RestoreOptions{KeepHistory: keep})
			if err != nil || fmt.Sprint(done.Restored+done.Trimmed) != all || (done.Trimmed == 0) != (keep == 0) || (done.Restored == 0) != (keep == time.Nanosecond) {
				t.Fatalf("keeping %s of %s commits gave %+v, %v", keep, all, done, err)
			}
			s.wantAnswers(rebuilt, before, fmt.Sprint("after a restore that keeps ", keep))
			wantFaults(t, r, false, "")
			if keep == time.Nanosecond { // a restore in place checks it, and finds nothing to do
				wantRestored(t, r, RestoreOptions{KeepHistory: keep}, Restoration{Epoch: done.Epoch + 1})
			}
		}
	})
}

func TestWhileTheWarehouseIsAwayOnlyTheTrimmedPastIsUnavailable(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, db := openFront(t, location), testenv.Postgres(t)
		network := testenv.NewProxy(t, db.URL)
		r, _ := join(t, f, network.URL)
		stock(t, f, "Shop/1")
		before := seen(t, f, "Shop/1")
		trimAll(t, r)
		network.Set(testenv.Down)

		ctx, undo := t.Context(), ledger.Transaction{Ops: []ledger.Op{op(ledger.Undo, "Shop/1/Entry/a", "")}}
		opening := ledger.Transaction{Ops: []ledger.Op{op(ledger.Add, "Shop/1/Entry", `{}`)}, IdempotencyKey: "opening", Origin: ledger.Origin{Actor: "clerk"}}
		stale := ledger.Transaction{Ops: []ledger.Op{op(ledger.Patch, "Shop/1", `{}`)}, IfCommit: new(int64(3)), Reads: []ledger.Span{{Path: "Shop/1/Other"}}}
		for name, err := range map[string]error{
			"rev":     errorOf(f.Get(ctx, "Shop/1", ledger.GetOptions{Rev: new(int64(0))})),
			"at":      errorOf(f.Get(ctx, "Shop/1", ledger.GetOptions{At: time.Now().Add(-time.Hour)})),
			"history": errorOf(f.History(ctx, "Shop/1", ledger.HistoryOptions{})),
			"changes": errorOf(f.Changes(ctx, "Shop/1", ledger.ChangesOptions{})),
			"undo":    errorOf(f.Commit(ctx, undo)),
			"repeat":  errorOf(f.Commit(ctx, opening)),
			"reads":   errorOf(f.Commit(ctx, stale)),
		} {
			if !errors.Is(err, ledger.ErrUnavailable) || !strings.Contains(err.Error(), "trimmed") {
				t.Errorf("%s: got %v", name, err)
			}
		}
		testenv.Check(t, errors.Join(errorOf(f.Tree(ctx, "Shop/1")), errorOf(f.List(ctx, "Shop/1/Entry", ledger.ListOptions{})),
			errorOf(f.Changes(ctx, "Shop/1", ledger.ChangesOptions{State: true})), errorOf(f.Changes(ctx, "Shop/1", ledger.ChangesOptions{Since: 5}))))
		if next := commit(t, f, "new", op(ledger.Add, "Shop/1/Note/1", `{}`)); next.Commit != 6 {
			t.Errorf("the next commit is %d", next.Commit)
		}

		network.Set(testenv.Up)
		testenv.Eventually(t, "the warehouse answers", func() bool { return errorOf(f.History(ctx, "Shop/1", ledger.HistoryOptions{})) == nil })
		if got := seen(t, f, "Shop/1"); got != strings.Replace(before, `"commit":5}`, `"commit":6}`, 1) {
			t.Errorf("got\n%s\nwant\n%s", got, before)
		}
		undone, err := f.Commit(ctx, undo)
		if err != nil || string(undone.Records[0].Doc) != `{"n":3}` || errorOf(f.Commit(ctx, stale)) != nil {
			t.Errorf("got %+v, %v", undone, err)
		}
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestTrimSparesWhatNoBackupHolds(t *testing.T) {
	t.Parallel()
	f, r, db := stocked(t, t.TempDir())
	wantTrim := func(options ledger.TrimOptions, want ledger.Trimmed, refusal string) {
		t.Helper()
		if got, err := r.Trim(t.Context(), options); got != want || (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
			t.Errorf("got %+v, %v; want %+v, %q", got, err, want, refusal)
		}
	}
	wantTrim(ledger.TrimOptions{}, ledger.Trimmed{}, `needs "before"`)
	wantTrim(ledger.TrimOptions{Before: time.Now()}, ledger.Trimmed{}, "no backup")
	wantTrim(ledger.TrimOptions{Before: time.Now().Add(-ledger.TrimMargin - time.Minute)}, ledger.Trimmed{}, "")
	if err := r.RecordBackup(t.Context(), time.Now().Add(time.Hour), ""); !errors.Is(err, ledger.ErrInvalid) {
		t.Errorf("a backup in the future gave %v", err)
	}

	// This is older than the backup, but reaches the warehouse after it.
	write(t, f, "Shop/1")
	began := time.Now()
	testenv.Check(t, errors.Join(r.RecordBackup(t.Context(), began, "ops"), r.Drain(t.Context())))
	wantTrim(ledger.TrimOptions{Before: time.Now()}, ledger.Trimmed{}, "last backup")
	wantTrim(ledger.TrimOptions{Before: began.Truncate(time.Microsecond), DryRun: true}, ledger.Trimmed{Groups: 2, Commits: 10}, "")
	wantTrim(ledger.TrimOptions{Before: began.Truncate(time.Microsecond), Actor: "ops"}, ledger.Trimmed{Groups: 2, Commits: 10}, "")

	write(t, f, "Shop/1") // and not shipped
	wantTrim(ledger.TrimOptions{Before: time.Now().Add(time.Hour), Force: true}, ledger.Trimmed{Groups: 1, Commits: 1}, "")
	if held := heldCommits(t, f, "Shop/1"); held != 1 {
		t.Errorf("%d commits are left", held)
	}
	db.Want("ops|false|10|true\n|true|1|true", `SELECT actor, forced, commits, done FROM daifuku.trims WHERE commits > 0 ORDER BY began_at`)
}

func TestTrimKeepsWhatTheWarehouseDoesNotProvablyHold(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"an edited document":    `UPDATE change_log SET doc = '{"n":5}'` + inShop1 + `AND commit_no = 2`,
		"a missing document":    `UPDATE change_log SET doc = NULL, salt = NULL` + inShop1 + `AND commit_no = 2`,
		"an edited reason":      `UPDATE commit_log SET reason = 'other'` + inShop1 + `AND commit_no = 1`,
		"a commit that is gone": deleteCommits(`AND commit_no = 2`),
	} {
		f, r, db := stocked(t, t.TempDir())
		tamper(t, db, damage)
		done, err := r.Trim(t.Context(), ledger.TrimOptions{Before: time.Now(), Force: true})
		if !errors.Is(err, ledger.ErrGuardFailed) || !strings.Contains(err.Error(), "Shop/1") || done.Commits != 5 || heldCommits(t, f, "Shop/1") != 5 {
			t.Errorf("%s: got %+v, %v", name, done, err)
		}
	}
}

func TestVerifyChecksAcrossTheCut(t *testing.T) {
	t.Parallel()
	f, r, db := stocked(t, t.TempDir())
	trimAll(t, r)
	if v := wantFaults(t, r, false, ""); v.Commits != 10 {
		t.Errorf("it checked %d commits", v.Commits)
	}
	tamper(t, db, `UPDATE change_log SET doc = '{"n":5}'`+inShop1+`AND commit_no = 2 AND change_index = 0`)
	wantFaults(t, r, false, "warehouse_damaged Shop/1 2")
	if _, err := f.Get(t.Context(), "Shop/1/Entry/a", ledger.GetOptions{Rev: new(int64(0))}); !errors.Is(err, ledger.ErrUnavailable) {
		t.Errorf("a forged revision gave %v", err)
	}
	tamper(t, db, deleteCommits(`AND commit_no IN (2, 3)`))
	wantFaults(t, r, false, "lost Shop/1 2, missing Shop/1 2, derived Shop/1 1, derived Shop/1 5")
}

func TestErasureReachesBothSidesOfTheCut(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := shops(t, location)
		confide(t, f, "Shop/x")
		trimAll(t, r)
		commit(t, f, "", op(ledger.Patch, "Shop/x", `{"n":3}`))
		erase(t, f, "Shop/x", ledger.EraseOptions{})
		history, err := f.History(t.Context(), "Shop/x", ledger.HistoryOptions{})
		changes, unread := f.Changes(t.Context(), "Shop/x", ledger.ChangesOptions{})
		shown, _ := json.Marshal([]any{history, changes})
		if err != nil || unread != nil || len(history.Records) != 4 || tablesWithSecret(db) == "" || strings.Contains(string(shown), secret) {
			t.Errorf("before the warehouse has heard of it: %s, %v, %v", shown, err, unread)
		}
		finish(t, r)
		wantNoSecret(t, location, db)
		trimAll(t, r)
		wantFaults(t, r, false, "")
	})
}

func TestKeysExpireOnlyAsAsked(t *testing.T) {
	t.Parallel()
	var behind atomic.Int64
	behind.Store(int64(48 * time.Hour))
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Logger: quiet, Clock: func() time.Time { return time.Now().Add(-time.Duration(behind.Load())) }})
	testenv.Check(t, err)
	defer f.Close()
	db := testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	entry := func(key string) ledger.Result { return commit(t, f, key, change("Shop/a", "1")...) }
	for _, key := range []ledger.Key{"Shop/a", "Shop/b", "Shop/c"} {
		commit(t, f, "", op(ledger.Add, key, `{"n":10}`))
	}
	entry("old")
	entry(commitfield.MadeUpPrefix + "old")
	sale := takeFromEach(t, f, "3")
	finish(t, r)
	behind.Store(0)
	entry("new")
	entry(commitfield.MadeUpPrefix + "new")
	wantTrim := func(keep time.Duration, want int64, repeats ...string) {
		t.Helper()
		testenv.Check(t, r.Drain(t.Context()))
		for _, dryRun := range []bool{true, false} {
			if done, err := r.Trim(t.Context(), ledger.TrimOptions{Before: time.Now(), Force: true, KeepKeys: keep, DryRun: dryRun}); err != nil || done.Keys != want {
				t.Errorf("keeping %s gave %+v, %v; want %d keys", keep, done, err, want)
			}
		}
		for _, key := range repeats {
			if !entry(key).Replayed {
				t.Errorf("keeping %s, %q made a second write", keep, key)
			}
		}
		wantFaults(t, r, false, "")
	}
	wantTrim(0, 1, "old", "new", commitfield.MadeUpPrefix+"new")
	wantChain(t, f, sale, ledger.ChainDone, "")
	wantTrim(time.Hour, 4, "new", commitfield.MadeUpPrefix+"new") // "old", the sale and its two steps
	if entry("old").Replayed || !entry("old").Replayed {
		t.Error("a key that has expired is not as good as new")
	}
	wantTrim(time.Hour, 0, "old")
	for _, keep := range []time.Duration{0, time.Nanosecond} {
		f = openFront(t, t.TempDir())
		r, _ = join(t, f, db.URL)
		_, err = r.Restore(t.Context(), RestoreOptions{KeepHistory: keep})
		if repeat := entry("old"); err != nil || !repeat.Replayed || repeat.Commit != 7 {
			t.Errorf("after a restore, a key that was used twice gives %+v, %v", repeat, err)
		}
		wantFaults(t, r, false, "")
	}
}

func TestWorkThatWasClaimedTooLongAgoIsNotApplied(t *testing.T) {
	t.Parallel()
	f, r, _ := shops(t, t.TempDir())
	sale := takeFromEach(t, f, "3")
	work := takeStep(t, r)[0].Work
	work.Until = time.Now().Add(-time.Second)
	if _, err := r.workers.Front.ApplyWork(t.Context(), work, nil); !errors.Is(err, ledger.ErrUnavailable) || heldCommits(t, f, "Shop/b") != 1 {
		t.Errorf("got %v", err)
	}
	finish(t, r)
	wantChain(t, f, sale, ledger.ChainDone, "")
}

func TestKeepHistoryTrimsByItself(t *testing.T) {
	t.Parallel()
	f, r, _ := stocked(t, t.TempDir())
	r.trimmer.KeepHistory = time.Millisecond
	testenv.Check(t, r.RecordBackup(t.Context(), time.Now(), ""))
	write(t, f, "Shop/1")
	run(t, r)
	testenv.Eventually(t, "all that the backup holds is trimmed", func() bool { return heldCommits(t, f, "Shop/2") == 0 })
	if held := heldCommits(t, f, "Shop/1"); held != 1 {
		t.Errorf("%d commits are left", held)
	}
}

func TestATrimShrinksTheFilesOfFewLargeCommits(t *testing.T) {
	t.Parallel()
	dir, rng := t.TempDir(), rand.NewChaCha8([32]byte{})
	f := openFront(t, dir)
	r, _ := join(t, f, testenv.Postgres(t).URL)
	noise := make([]byte, 200_000)
	for range 100 {
		_, _ = rng.Read(noise)
		commit(t, f, "", ledger.Op{Op: ledger.Put, Key: "A/1", Doc: fmt.Appendf(nil, `{"s":"%x"}`, noise)})
	}
	trimAll(t, r)
	tables, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	testenv.Check(t, err)
	var size int64
	for _, table := range tables {
		if info, err := os.Stat(table); err == nil {
			size += info.Size()
		}
	}
	if size == 0 || size > 1<<20 {
		t.Errorf("one live document of 400 KB takes %d bytes", size)
	}
}
