//go:build linux

package chaos

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// receiver is a webhook that refuses one request in a hundred.
type receiver struct {
	findings *findings

	mu  sync.Mutex
	rng *rand.Rand
	// ids has that of each commit that has come, by its hash. accepted has each group's last.
	ids      map[ledger.Hash]string
	accepted map[ledger.Key]int64
	refused  int
}

func (r *round) subscribe(ctx context.Context) *receiver {
	h := &receiver{findings: r.findings, rng: split(r.rng), ids: map[ledger.Hash]string{}, accepted: map[ledger.Key]int64{}}
	server := httptest.NewServer(h)
	r.tb.Cleanup(server.Close)
	_, err := r.servers[0].direct.Subscribe(ctx, "everything", ledger.SubscriptionSpec{URL: server.URL, From: ledger.Start}, "")
	testenv.Check(r.tb, err)
	return h
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var c ledger.FeedCommit
	if json.NewDecoder(request.Body).Decode(&c) != nil { // its sender was killed
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	id := request.Header.Get("Webhook-Id")
	if first, repeated := h.ids[c.Hash]; repeated && first != id {
		h.findings.add(wrongAnswer, "commit %d of %s came as %s, and as %s", c.Commit, c.Group, first, id)
	}
	if h.ids[c.Hash] = id; h.rng.IntN(100) == 0 || h.refused == 0 {
		h.refused++
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	} else if last := h.accepted[c.Group]; c.Commit > last+1 {
		h.findings.add(outOfOrder, "commit %d of %s came after %d", c.Commit, c.Group, last)
	}
	h.accepted[c.Group] = max(h.accepted[c.Group], c.Commit)
}

// awaitDelivered returns once no subscription is behind.
func (r *round) awaitDelivered(ctx context.Context) {
	var last string
	for movedAt := time.Now(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		var place string
		switch err := r.db.QueryRowContext(ctx, `SELECT cursor FROM daifuku.subscription_states JOIN daifuku.subscriptions USING (name) WHERE behind_since IS NOT NULL`).Scan(&place); {
		case errors.Is(err, sql.ErrNoRows):
			return
		case place != last:
			last, movedAt = place, time.Now()
		case time.Since(movedAt) > patience:
			r.findings.add(stuck, "a webhook stayed at %s for %s", place, patience)
			return
		}
	}
}

func (r *round) judgeDeliveries(h *receiver) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.work["commits posted to a webhook"], r.work["requests that it refused"] = len(h.ids), h.refused
	testenv.Check(r.tb, r.eachRow(r.tb.Context(), func(rows *sql.Rows) error {
		var group ledger.Key
		var no int64
		var hash []byte
		err := rows.Scan(&group, &no, &hash)
		if err == nil && (h.ids[ledger.Hash(hash)] == "" || h.accepted[group] < no) {
			r.findings.add(lost, "the webhook never took commit %d of %s", no, group)
		}
		return err
	}, `SELECT group_key, commit_no, hash FROM daifuku.commit_log WHERE group_key >= 'A'`))
}
