package httpapi

import (
	"testing"
	"time"
)

func TestTrim(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{WaitTimeout: time.Minute, Warehouse: new(replicated)})
	s.do("PUT /v1/records/A/1", `{"n":0}`).want(201)
	s.do("PUT /v1/records/A/1?wait=warehouse", `{"n":1}`, `If-Match: "0"`).want(200)
	s.do("POST /v1/trim", `{}`).want(400, "before")
	s.do("POST /v1/trim", `{"before":"yesterday"}`).want(400, "must be a time")
	s.do("POST /v1/trim", `{"before":"2020-01-01T00:00:00Z","keep_keys":"a month"}`).want(400, "length of time")
	s.do("POST /v1/trim", `{"before":"2999-01-01T00:00:00Z"}`).want(409, "guard_failed", "no backup")
	s.do("POST /v1/trim", `{"before":"2999-01-01T00:00:00Z","force":true}`).want(200, `"commits":2`)
	s.do("GET /v1/records/A/1?rev=0", "").want(200, `"n":0`, `"end":"superseded"`)
	s.do("GET /v1/changes/A/1?state=true&since=1", "").want(400)
	s.do("GET /v1/changes/A/1?state=true&after=x", "").want(400)
	newSite(t, t.TempDir(), Options{}).do("POST /v1/trim", `{"before":"2020-01-01T00:00:00Z"}`).want(503, "--warehouse")
}
