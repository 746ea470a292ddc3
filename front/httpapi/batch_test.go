package httpapi

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func batchOf(transactions ...string) string {
	return `{"transactions":[` + strings.Join(transactions, ",") + `]}`
}

func addition(key, members string) string {
	return `{"ops":[{"op":"add","key":"` + key + `","doc":{}}]` + members + `}`
}

// wantResults takes a word for each result of a batch: ok, replayed, or a problem's code.
func (r response) wantResults(want string) response {
	r.t.Helper()
	var got []string
	for _, result := range parse[httpwire.BatchReply](r.want(200)).Results {
		switch {
		case result.Problem != nil:
			got = append(got, string(result.Code))
		case result.Replayed:
			got = append(got, "replayed")
		default:
			got = append(got, "ok")
		}
	}
	if strings.Join(got, " ") != want {
		r.t.Errorf("got %v in %.500s, want %s", got, r.body, want)
	}
	return r
}

func TestEachTransactionOfABatchStandsAlone(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		w := new(replicated)
		s := newSite(t, location, Options{WaitTimeout: time.Minute, Warehouse: w})
		s.do("PUT /v1/records/A/0", `{"n":1}`).want(201)
		body := batchOf(
			addition("A/1", `,"idempotency_key":"k","actor":"till","correlation_id":"sale"`),
			`{"ops":[{"op":"add","key":"A/0/B/1","doc":{}},{"op":"add","key":"A/0","doc":{}}]}`,
			`{"across_groups":true,"ops":[{"op":"add","key":"A/2","doc":{}},{"op":"add","key":"A/3","doc":{}}]}`,
			`{"ops":[{"op":"check","key":"A/0"}]}`,
		)
		s.do("POST /v1/batch?wait=warehouse", body, "Daifuku-Reason: stock").wantResults("ok exists ok ok").want(200, `"status":409`, `"op_index":1`)
		w.db.Want("A/1|till|stock|sale\nA/2||stock|\nA/3||stock|",
			`SELECT key, coalesce(actor, ''), reason, coalesce(correlation_id, '') FROM daifuku.changes WHERE key <> 'A/0' ORDER BY key`)
		s.do("POST /v1/batch", body, "Daifuku-Reason: stock").wantResults("replayed exists exists ok")
		// A key is the same whichever way it comes.
		s.do("POST /v1/transactions", addition("A/1", `,"correlation_id":"sale"`), "Idempotency-Key: k", "Daifuku-Actor: till", "Daifuku-Reason: stock").
			want(200).wantHeader(httpwire.Replayed, "true")

		s.do("POST /v1/batch?wait=followups", batchOf(addition("A/4", `,"then":[`+addition("A/5", "")+`]`))).want(200, `"state":"done"`)
		s.do("POST /v1/batch", `<batch><transactions type="array"><item><ops type="array"><item><op>check</op><key>A/5</key></item></ops></item></transactions></batch>`,
			"Content-Type: application/xml", "Accept: application/xml").want(200, "<group>A/5</group>")
	})
}

func TestBadBatches(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{})
	s.spec = nil
	good := addition("A/1/B", "")
	s.do("POST /v1/batch", batchOf()).want(200, `{"results":[]}`)
	s.do("POST /v1/batch", `{}`).want(400, "needs")
	s.do("POST /v1/batch", `{"transactions":{}}`).want(400, "must be a list")
	s.do("POST /v1/batch", batchOf(good, `{"ops":`)).want(400, "not valid JSON")
	s.do("POST /v1/batch", batchOf(good), "Idempotency-Key: k").want(400, "its own")
	s.do("POST /v1/batch", batchOf(strings.Repeat(good+",", httpwire.MaxBatch)+good)).want(413, "1000 transactions")
	if n := s.commits(); n != 0 {
		t.Errorf("batches that were refused made %d commits", n)
	}
	s.do("POST /v1/batch", batchOf(`7`, addition("A/1/B", `,"resaon":"x"`), addition("A/1/B", `,"reason":"other"`), good), "Daifuku-Reason: one").
		wantResults("invalid invalid invalid ok").want(200, "resaon", "different values")
	s.do("POST /v1/batch", batchOf(strings.Repeat(good+",", httpwire.MaxBatch-1)+good)).wantResults(strings.TrimSpace(strings.Repeat("ok ", httpwire.MaxBatch)))
	s.do("GET /v1/records/A/1/B?limit=1", "").want(200, `"count":1001`)
}

func TestBatchHoldsEachTransactionToTheToken(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	tenant, reader := grant(t, tokens, "tenant", Write, "A/1"), grant(t, tokens, "reader", Read)
	s := newSite(t, t.TempDir(), Options{Tokens: tokens})
	s.do("POST /v1/batch", batchOf(
		addition("A/1", `,"actor":"guest"`), addition("A/2", ""), addition("A/1/B", `,"then":[`+addition("A/2", "")+`]`),
		addition("A/1/B", `,"actor":"sql:root"`), addition("A/1/B", `,"if_commit":0,"reads":[{"path":"A/2"}]`),
	), tenant).wantResults("ok forbidden forbidden forbidden forbidden")
	s.do("POST /v1/batch", batchOf(addition("A/1/B", ""), `{"ops":[{"op":"check","key":"A/1"}]}`), reader).wantResults("forbidden ok")
	if got := s.origin("A/1", 1); got != (ledger.Origin{Actor: "tenant", OnBehalfOf: "guest"}) || s.commits() != 1 {
		t.Errorf("got %+v, and %d commits", got, s.commits())
	}
}

func TestASmallBatchCannotAskForAHugeReply(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{})
	s.spec = nil
	s.do("PUT /v1/records/A/1", fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 900_000))).want(201)
	for _, tx := range []string{`{"ops":[{"op":"check","key":"A/1"}]}`, addition("A/1", "")} {
		reply := s.do("POST /v1/batch", batchOf(strings.Repeat(tx+",", 199)+tx)).want(200, "xxx", "send this transaction again")
		if len(reply.body) > ledger.MaxReadBytes+1<<20 {
			t.Errorf("%s: the reply has %d bytes", tx, len(reply.body))
		}
	}
}
