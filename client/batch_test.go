package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// answers stands for a server that gives these results, and writes nothing.
func answers(results ...string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		fmt.Fprintf(w, `{"results":[%s]}`, strings.Join(results, ","))
	}
}

func TestBatchRetriesWriteOnceAndErrorsTellTheTruth(t *testing.T) {
	t.Parallel()
	const unsent, unknown, exists = `{"status":503,"code":"unavailable"}`, `{"status":503,"code":"outcome_unknown"}`, `{"status":409,"code":"exists"}`
	for name, tt := range map[string]struct {
		faults  []fault
		want    [2]error
		written int
	}{
		"a lost reply is asked for again":      {[]fault{loseReply, gatewayTimesOut, busy("0")}, [2]error{}, 2},
		"only what can pass is sent again":     {[]fault{answers(exists, unsent), answers(unknown)}, [2]error{ledger.ErrExists, nil}, 1},
		"each has its own doubt":               {[]fault{answers(unsent, unknown), retired}, [2]error{ledger.ErrUnavailable, ledger.ErrOutcomeUnknown}, 0},
		"overload says nothing of a lost one":  {[]fault{loseReply, busy("3600")}, [2]error{ledger.ErrOutcomeUnknown, ledger.ErrOutcomeUnknown}, 2},
		"too few results confirm nothing":      {[]fault{answers(exists)}, [2]error{ledger.ErrOutcomeUnknown, ledger.ErrOutcomeUnknown}, 0},
		"nor do results that say nothing more": {[]fault{answers(`{}`, `{"status":200}`)}, [2]error{ledger.ErrOutcomeUnknown, ledger.ErrOutcomeUnknown}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, tt.faults...)
			for i, got := range connect(t, s.URL, time.Minute).CommitBatch(t.Context(), []ledger.Transaction{add("Order", `{}`), add("Order", `{}`)}) {
				if !errors.Is(got.Err, tt.want[i]) || got.Replayed || errors.Is(got.Err, ledger.ErrOutcomeUnknown) && errors.Is(got.Err, ledger.ErrUnavailable) {
					t.Errorf("transaction %d: got %+v, want %v", i, got, tt.want[i])
				}
			}
			if page, err := s.front.List(t.Context(), "Order", ledger.ListOptions{}); err != nil || len(page.Records) != tt.written {
				t.Errorf("the ledger holds %d records (%v), want %d", len(page.Records), err, tt.written)
			}
		})
	}
}

func TestALongBatchGoesInFewRequests(t *testing.T) {
	t.Parallel()
	s := serve(t)
	batch := []ledger.Transaction{add("A/bad", `{`)}
	for i := 1; i <= 1500; i++ {
		tx := add(ledger.NewKey("A", fmt.Sprint(i)), `{}`)
		tx.IdempotencyKey, tx.Origin = "k", ledger.Origin{Actor: fmt.Sprint("till ", i), Reason: "stock", CorrelationID: "100%"}
		batch = append(batch, tx)
	}
	outcomes := connect(t, s.URL, time.Minute).CommitBatch(t.Context(), batch)
	repeats := s.front.CommitBatch(t.Context(), batch) // these match only if the origin came through
	if !errors.Is(outcomes[0].Err, ledger.ErrInvalid) || !errors.Is(repeats[0].Err, ledger.ErrInvalid) || s.attempts.Load() > 10 {
		t.Errorf("got %v and %v, after %d requests", outcomes[0].Err, repeats[0].Err, s.attempts.Load())
	}
	for i := 1; i < len(batch); i++ {
		if got := outcomes[i]; got.Err != nil || got.Group != batch[i].Ops[0].Key || got.Replayed || !repeats[i].Replayed || repeats[i].Hash != got.Hash {
			t.Fatalf("transaction %d: got %+v, and then %+v", i, got, repeats[i])
		}
	}
	if got := connect(t, s.URL, time.Minute).CommitBatch(t.Context(), batch[1:2])[0]; !got.Replayed {
		t.Errorf("a repeat gave %+v", got)
	}
}

func TestABatchGoesOnAfterAFullReply(t *testing.T) {
	t.Parallel()
	s := serve(t)
	doc := fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 900_000))
	_, err := s.front.Commit(t.Context(), add("A/1", doc))
	testenv.Check(t, err)
	checks := slices.Repeat([]ledger.Transaction{{Ops: []ledger.Op{{Op: ledger.Check, Key: "A/1"}}}}, 12)
	for _, got := range connect(t, s.URL, time.Minute).CommitBatch(t.Context(), checks) {
		if got.Err != nil || string(got.Records[0].Doc) != doc || s.attempts.Load() < 2 {
			t.Fatalf("got %v after %d requests", got.Err, s.attempts.Load())
		}
	}
}

func TestABatchWithNoServerWroteNothing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.Close()
	for i, got := range connect(t, s.URL, -1).CommitBatch(t.Context(), slices.Repeat([]ledger.Transaction{add("A", `{}`)}, 1001)) {
		if !errors.Is(got.Err, ledger.ErrUnavailable) {
			t.Fatalf("transaction %d: got %v", i, got.Err)
		}
	}
}
