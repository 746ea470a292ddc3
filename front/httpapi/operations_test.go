package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type fixedStatus struct {
	noWarehouse
	status ledger.Status
	err    error
}

func (s fixedStatus) Status(context.Context) (ledger.Status, error) { return s.status, s.err }

func TestMetricsLeaveOutWhatIsNotKnown(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		warehouse fixedStatus
		want      []string
		absent    string
	}{
		{fixedStatus{status: ledger.Status{Warehouse: "ok", Backlog: 7, LagSeconds: 1.5, Quarantined: make([]ledger.Quarantine, 2)}},
			[]string{"backlog_commits 7", "oldest_unshipped_seconds 1.5", "backlog_partial 0", "warehouse_up 1", "quarantined_groups 2"}, "A/1"},
		{fixedStatus{status: ledger.Status{Warehouse: "unavailable", Partial: true}}, []string{"warehouse_up 0", "backlog_partial 1"}, "quarantined_groups"},
		{fixedStatus{err: errors.New("the store is down")}, nil, "backlog_commits"},
	} {
		s := newSite(t, t.TempDir(), Options{Warehouse: tt.warehouse})
		s.do("PUT /v1/records/A/1", `{}`).want(201)
		s.do("POST /v1/transactions", `{"ops":[{"op":"add","key":"A/1","doc":{}}]}`).want(409)
		r := s.do("GET /metrics", "")
		for _, line := range append(tt.want, "ready 1", `commit_seconds_count{outcome="committed"} 1`, `commit_seconds_count{outcome="refused"} 1`) {
			r.want(200, "\ndaifuku_"+line+"\n")
		}
		if strings.Contains(r.body, tt.absent) {
			t.Errorf("%+v shows %s", tt.warehouse, tt.absent)
		}
	}
}

// endlessVerifier fails if it is to repair, and otherwise runs until its caller leaves.
type endlessVerifier struct{ noWarehouse }

func (endlessVerifier) Verify(ctx context.Context, options ledger.VerifyOptions) (ledger.Verification, error) {
	options.Found(ledger.Fault{Kind: ledger.FaultMissing, Group: "A/1", Repaired: options.Repair})
	if options.Repair {
		return ledger.Verification{Found: 1}, errors.New("the warehouse went away")
	}
	<-ctx.Done()
	return ledger.Verification{}, ctx.Err()
}

func TestOneVerificationRunsAtATimeAndEndsWithItsCaller(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{Warehouse: endlessVerifier{}})
	first, err := s.server.Client().Post(s.server.URL+"/v1/verify", "", nil)
	testenv.Check(t, err)
	_, err = io.ReadFull(first.Body, make([]byte, 1))
	s.do("POST /v1/verify", "").want(503, "already verifying")
	testenv.Check(t, errors.Join(err, first.Body.Close()))

	var second response
	testenv.Eventually(t, "the first has ended", func() bool {
		second = s.do("POST /v1/verify?repair=true", "")
		return second.status == http.StatusOK
	})
	second.want(200, `"repaired":true`, `"error":"the warehouse went away"`)
	newSite(t, t.TempDir(), Options{}).do("POST /v1/verify", "").want(503, "without --warehouse")
}
