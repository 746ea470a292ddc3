package httpapi

import (
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func transfer(to string) string {
	return `{"ops": [{"op": "increment", "key": "A/1", "field": "n", "by": -1}], "compensate": [{"op": "increment", "key": "A/1", "field": "n", "by": 1}],
		"then": [{"ops": [{"op": "increment", "key": "` + to + `", "field": "n", "by": 1}]}]}`
}

func TestWaitForFollowUps(t *testing.T) {
	t.Parallel()
	w := new(replicated)
	s := newSite(t, t.TempDir(), Options{WaitTimeout: time.Minute, Warehouse: w})
	s.do("PUT /v1/records/A/1?wait=followups", `{"n":5}`).want(201)
	s.do("PUT /v1/records/A/2", `{}`).want(201)
	s.do("POST /v1/transactions?wait=followups", transfer("A/2"), "Daifuku-Correlation-Id: order-7").want(200, `"state":"done"`)
	w.db.Want("A/1\nA/2", `SELECT key FROM daifuku.changes WHERE correlation_id = 'order-7' ORDER BY committed_at`)
	s.do("POST /v1/transactions?wait=followups", transfer("A/3")).want(200, `"state":"compensated"`, `"code":"not_found"`, "A/3")
	s.do("GET /v1/records/A/1", "").want(200, `{"n":4}`)
	s.do("POST /v1/transactions?wait=followups", `<transaction><ops type="array"><item><op>check</op><key>A/1</key></item></ops>
		<then type="array"><item><ops type="array"><item><op>add</op><key>B</key><doc><n>x</n></doc></item></ops></item></then></transaction>`,
		"Content-Type: application/xml", "Accept: application/xml").want(200, "<state>done</state>")
	w.db.Want(`{"n": "x"}`, `SELECT doc FROM daifuku.records WHERE kind = 'B'`)
}

func TestWaitForFollowUpsRunsOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{WaitTimeout: time.Millisecond})
	s.do("PUT /v1/records/A/1", `{"n":5}`).want(201)
	s.do("POST /v1/transactions?wait=followups", transfer("A/2"), "Idempotency-Key: k").want(202, `"state":"pending"`, `{"n":4}`)
	s.do("POST /v1/transactions", transfer("A/3"), "Idempotency-Key: k").want(409, "idempotency_mismatch")
}

func TestFollowUpsHaveOnlyTheCallersRights(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	writer, reader := grant(t, tokens, "writer", Write, "A/1", "A/2"), grant(t, tokens, "reader", Read)
	s := newSite(t, t.TempDir(), Options{Tokens: tokens})
	s.do("PUT /v1/records/A/1", `{}`, writer).want(201)
	const check, foreign = `[{"op":"check","key":"A/1"}]`, `[{"op":"add","key":"A/3","doc":{}}]`
	for place, rest := range map[string]string{
		"then[0].ops":        `"then":[{"ops":` + foreign + `}]`,
		"then[1].ops":        `"then":[{"ops":` + check + `},{"ops":[{"op":"add","key":"A","doc":{}}]}]`,
		"then[0].compensate": `"then":[{"ops":` + check + `,"compensate":` + foreign + `},{"ops":` + check + `}]`,
		"compensate":         `"compensate":` + foreign + `,"then":[{"ops":` + check + `}]`,
	} {
		s.do("POST /v1/transactions", `{"ops":`+check+`,`+rest+`}`, writer).want(403, `"detail":"`+place)
	}
	s.do("POST /v1/transactions", `{"ops":`+check+`,"then":[{"ops":`+check+`}]}`, reader).want(403)
	if got := s.commits(); got != 1 {
		t.Errorf("%d commits", got)
	}
	s.do("POST /v1/transactions", transfer("A/2"), writer).want(200)
}

func TestErase(t *testing.T) {
	t.Parallel()
	w := new(replicated)
	s := newSite(t, t.TempDir(), Options{WaitTimeout: time.Minute, Warehouse: w})
	s.do("PUT /v1/records/A/1/B/1?wait=warehouse", `{"name":"private"}`).want(201)
	s.do("POST /v1/erase/A/1", "").want(404)
	s.do("POST /v1/erase/A/1?subtree=true", "").want(200, `"keys":1`, `"done":true`)
	w.db.Want("0", `SELECT count(doc) FROM daifuku.revisions`)
	for _, target := range []string{"/v1/records/A/1/B/1", "/v1/records/A/1/B/1?rev=0", "/v1/history/A/1/B/1", "/v1/feed"} {
		if r := s.do("GET "+target, ""); strings.Contains(r.body, "private") || !strings.Contains(r.body, `"erased"`) {
			t.Errorf("%s: got %s", target, r.body)
		}
	}
	s.do("GET /v1/records/A/1/B/1", "").want(410, `"code":"erased"`)

	// Only a request that was refused holds anything of this key.
	w.db.Rows(`SELECT daifuku.request_patch('A/2', 0, '{"name": "private"}')`)
	s.do("POST /v1/erase/A/2", "").want(200, `"keys":0`)
	w.db.Want("A/2|", `SELECT key, doc FROM daifuku.change_requests`)
}

func TestTaskBelongsToItsActor(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	owner, other := grant(t, tokens, "owner", Read), grant(t, tokens, "other", Admin)
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, Warehouse: new(replicated)})
	task := parse[ledger.TaskStatus](s.do("POST /v1/tasks", `{"name":"t","collection":"A"}`, owner).want(200))
	s.do("POST /v1/tasks/report", `{"id":"`+task.ID.String()+`","range":1,"outcome":"done"}`, other).want(404)
	s.do("GET /v1/tasks", "", other).want(200, `{"tasks":[]}`)
	s.do("GET /v1/tasks", "", owner).want(200, `"ranges":1,"ranges_done":0`)
}
