package httpapi

import (
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func withSteps(steps string) string {
	return `{"ops":[{"op":"add","key":"A/1/B","doc":{}}],"then":[` + steps + `]}`
}

const checkA = `"ops":[{"op":"check","key":"A/1/B/x","absent":true}]`

func TestTimersThatAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{})
	for steps, want := range map[string]string{
		`{"after":"soon",` + checkA + `}`:                                                          "then[0]: \\\"soon\\\" is not a length of time",
		`{"after":"-1s",` + checkA + `}`:                                                           "above zero",
		`{"after":900,` + checkA + `}`:                                                             "after",
		`{"after":"40000d",` + checkA + `}`:                                                        "at most 100 years",
		`{"at":"tomorrow",` + checkA + `}`:                                                         "must be a time",
		`{"at":"0001-01-01T00:00:00Z",` + checkA + `}`:                                             "from 1970 on",
		`{"after":"1s","at":"2030-01-01T00:00:00Z",` + checkA + `}`:                                "has both",
		`{` + checkA + `,"compensate":[{"op":"check","key":"A/1"}]},{"after":"1s",` + checkA + `}`: "takes no",
	} {
		s.do("POST /v1/transactions", withSteps(steps)).want(400, want)
	}
	if n := s.commits(); n != 0 {
		t.Errorf("%d commits", n)
	}
}

func TestTimersOverHTTP(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	service, tenant := grant(t, tokens, "service", Write), grant(t, tokens, "tenant", Write, "A/1")
	s := newSite(t, t.TempDir(), Options{Tokens: tokens, WaitTimeout: time.Hour, Warehouse: new(replicated)})
	const once = "Idempotency-Key: k"
	first := s.do("POST /v1/transactions?wait=followups", withSteps(`{"at":"2300-01-01T09:00:00+09:00",`+checkA+`}`), tenant, once).want(202, `"due_at":"2300-01-01T00:00:00Z"`)
	s.do("POST /v1/transactions", withSteps(`{"at":"2300-01-01T00:00:00Z",`+checkA+`}`), tenant, once).want(200, first.body)
	s.do("POST /v1/transactions", withSteps(`{"at":"2301-01-01T00:00:00Z",`+checkA+`}`), tenant, once).want(409, "idempotency_mismatch")
	s.do("POST /v1/transactions?wait=warehouse", withSteps(`{"after":"30d","ops":[{"op":"add","key":"Bill/1","doc":{}}]}`), service).want(200)

	page := parse[ledger.TimerPage](s.do("GET /v1/timers?under=A/1&limit=1", "", tenant).want(200, `"commit":2`))
	s.do("GET /v1/timers?under=A/1&limit=1&after="+string(page.Next), "", tenant).want(200, `"commit":1`, `"next":null`)
	s.do("GET /v1/timers?under=A/2", "", service).want(200, `"timers":[]`)
	s.do("GET /v1/timers", "", tenant).want(403)
	s.do("GET /v1/timers?after=x", "", service).want(400)
	s.do("DELETE /v1/timers/A/1", "", tenant).want(400, "?commit=N")
	s.do("DELETE /v1/timers/A/1?commit=2", "", tenant).want(403, "may not write")
	s.do("DELETE /v1/timers/A/1?commit=1", "", tenant).want(200, `"state":"cancelled"`)
	s.do("POST /v1/transactions?wait=followups", withSteps(`{"after":"10ms",`+checkA+`}`), tenant).want(200, `"state":"done"`)
}
