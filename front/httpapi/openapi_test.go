package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// spec is a served description, and the responses of it that have been seen.
type spec struct {
	t        *testing.T
	Paths    map[string]map[string]operation `json:"paths"`
	conforms func(reference, document string) error
	seen     map[string]bool
}

func newSpec(t *testing.T, text string) *spec {
	s := &spec{t: t, seen: map[string]bool{}}
	testenv.Check(t, json.Unmarshal([]byte(text), s))
	// Closed here, so that a field which is served but not described fails.
	text = regexp.MustCompile(`,\s*"additionalProperties": false`).ReplaceAllString(text, "")
	closed := strings.ReplaceAll(text, `"properties": {`, `"additionalProperties": false, "properties": {`)
	s.conforms = testenv.JSONSchema(t, closed)
	return s
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func (s *spec) find(request *http.Request) (operation, bool) {
	// A kind's own path comes before the general one.
	for _, template := range slices.Sorted(maps.Keys(s.Paths)) {
		operations := s.Paths[template]
		if regexp.MustCompile("^" + pathParameter.ReplaceAllString(template, "[^/]+") + "$").MatchString(request.URL.EscapedPath()) {
			op, ok := operations[strings.ToLower(request.Method)]
			return op, ok
		}
	}
	return operation{}, false
}

func (s *spec) check(request *http.Request, body string, r response) {
	s.t.Helper()
	if err := s.violation(request, body, r); err != nil {
		s.t.Errorf("%.200s → %d is not as described: %v", r.request, r.status, err)
	}
}

func (s *spec) violation(request *http.Request, body string, r response) error {
	op, described := s.find(request)
	switch {
	case request.Method == http.MethodOptions || request.Method == http.MethodHead || r.header.Get("Content-Encoding") != "":
		return nil
	case r.status >= http.StatusBadRequest:
		return s.validate(s.Paths["/health"]["get"].Responses["default"], r.header.Get("Content-Type"), r.body)
	case !described:
		return errors.New("no such operation")
	}
	names := slices.Collect(maps.Keys(request.URL.Query()))
	for _, name := range []string{"If-Match", "If-None-Match", httpwire.IdempotencyKey, httpwire.Actor, httpwire.Reason, httpwire.CorrelationID} {
		if request.Header.Get(name) != "" {
			names = append(names, name)
		}
	}
	for _, name := range names {
		name, _, _ = strings.Cut(withDot(name), ".") // where.status
		name = cmp.Or(map[string]string{"kind": "kind_filter"}[name], name)
		if !slices.Contains(op.Parameters, reference{"#/components/parameters/" + name}) {
			return fmt.Errorf("no parameter %s", name)
		}
	}
	if body != "" && !strings.Contains(request.Header.Get("Content-Type"), "xml") {
		if err := s.validate(*cmp.Or(op.RequestBody, new(payload)), "application/json", body); err != nil {
			return err
		}
	}
	reply, ok := op.Responses[strconv.Itoa(r.status)]
	if !ok {
		return errors.New("no such status")
	}
	for _, name := range []string{"ETag", "Location", httpwire.Replayed} {
		if _, described := reply.Headers[name]; !described && r.header.Get(name) != "" {
			return fmt.Errorf("no header %s", name)
		}
	}
	if s.seen[op.ID+" "+strconv.Itoa(r.status)] = true; r.body == "" && reply.Content == nil {
		return nil
	}
	return s.validate(reply, r.header.Get("Content-Type"), r.body)
}

func (s *spec) validate(p payload, contentType, body string) error {
	contentType, _, _ = strings.Cut(contentType, ";")
	// XML is described in words, as the same value.
	content, ok := p.Content[strings.Replace(contentType, "xml", "json", 1)]
	if contentType == eventStream {
		return nil
	}
	if !ok {
		return fmt.Errorf("no content of type %q", contentType)
	} else if !strings.Contains(contentType, "json") {
		return nil
	}
	documents := []string{body}
	if contentType == httpwire.JSONLines {
		documents = slices.Collect(strings.Lines(body))
	}
	for _, document := range documents {
		if err := s.conforms(content.Schema.Ref, cmp.Or(document, "nothing")); err != nil {
			return err
		}
	}
	return nil
}

func TestEveryDescribedResponseIsServed(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{WaitTimeout: time.Millisecond, Warehouse: new(searcher)})
	whole := newSite(t, t.TempDir(), Options{WaitTimeout: time.Minute, Warehouse: new(replicated)})
	whole.spec = s.spec
	for _, key := range []string{"E/1", "E/1/B/1", "E/1/B/1/C/1"} {
		for _, s := range []*site{s, whole} {
			s.do("PUT /v1/records/"+key, `{}`)
			s.do("POST /v1/holds/"+key, "")
			s.do("POST /v1/erase/"+key, "").want(409, `"code":"held"`)
			s.do("DELETE /v1/holds/"+key, "")
			s.do("POST /v1/erase/"+key, "")
		}
	}
	task := parse[ledger.TaskStatus](whole.do("POST /v1/tasks", `{"name":"t","collection":"E/1/B"}`))
	whole.do("POST /v1/tasks/report", `{"id":"`+task.ID.String()+`","claim":true}`)
	whole.do("GET /v1/tasks", "")
	whole.do("GET /v1/feed", "")
	whole.do("POST /v1/transactions?wait=warehouse", `{"ops":[{"op":"add","key":"T/1","doc":{}}],"then":[{"after":"1d","ops":[{"op":"check","key":"T/1"}]}]}`)
	whole.do("GET /v1/timers?under=T/1", "").want(200, `"step":1`)
	whole.do("DELETE /v1/timers/T/1?commit=1", "").want(200, `"state":"cancelled"`)
	whole.do("PUT /v1/subscriptions/c", `{"consumer":true,"from":"start"}`)
	turn := parse[ledger.DeliveryTurn](whole.do("POST /v1/subscriptions/c/report", `{}`))
	whole.do("POST /v1/subscriptions/c/report", fmt.Sprintf(`{"lease":"%s","outcome":{"failed":%q,"error":"no"}}`, turn.Lease, turn.Commits[0].Cursor))
	whole.do("GET /v1/status", "").want(200, `"failing":1`)
	whole.do("GET /v1/subscriptions", "").want(200, `"error":"no"`)
	for _, request := range []string{"GET /v1/subscriptions/c", "POST /v1/subscriptions/c/skip", "POST /v1/subscriptions/c/pause", "POST /v1/subscriptions/c/resume"} {
		whole.do(request, "")
	}
	whole.do("POST /v1/subscriptions/c/replay", `{"from":"now"}`)
	whole.do("DELETE /v1/subscriptions/c", "")
	whole.do("POST /v1/backups", `{"at":"2020-01-02T00:00:00Z"}`)
	whole.do("POST /v1/trim", `{"before":"2020-01-01T00:00:00Z","keep_keys":"30d"}`)
	for _, wait := range []string{"", "?wait=warehouse"} {
		root := "A/" + strconv.Itoa(len(wait))
		for _, key := range []string{root, root + "/B/1", root + "/B/1/C/1"} {
			record, collection := "/v1/records/"+key, "/v1/records/"+key[:strings.LastIndex(key, "/")]
			s.do("PUT "+record+wait, `{}`)
			s.do("PUT "+record+wait, `{}`, `If-Match: "0"`)
			s.do("PATCH "+record+wait, `{"a":1}`, "If-Match: *")
			s.do("DELETE "+record+wait, "", "If-Match: *")
			s.do("POST /v1/undo/"+key+wait, `{"to_rev":0}`, `If-Match: "2-deleted"`)
			s.do("POST "+collection+wait, `{}`)
			s.do("GET "+record, "", `If-None-Match: "3"`)
			for _, target := range []string{record, collection, "/v1/tree/" + key, "/v1/history/" + key} {
				s.do("GET "+target, "")
			}
			s.do("DELETE /v1/tree/"+key+wait, "")
			s.do("POST /v1/undo-tree/"+key+wait, "")
		}
		s.do("POST /v1/batch"+wait, `{"transactions":[{"ops":[{"op":"add","key":"A/0/B","doc":{}}]},{"ops":[{"op":"add","key":"A/0","doc":{}}]}]}`)
		s.do("POST /v1/transactions"+wait, `{"ops":[{"op":"check","key":"A/0/B/2","absent":true},{"op":"add","key":"A/0/B","doc":{}}]}`)
	}
	for _, target := range []string{"/v1/changes/A/0?limit=20", "/v1/changes/E/1", "/v1/changes/A/0?state=true&limit=2", "/v1/status", "/v1/find/A", "/v1/export?of_kind=B", "/v1/schema", "/metrics", "/health", "/ready", "/openapi.json"} {
		s.do("GET "+target, "")
	}
	s.do("POST /v1/verify?repair=true", "")
	s.do("POST /v1/get", `{"keys":["A/0","A/none"]}`)
	s.do("POST /v1/schema/try", `{"source":"A\n  b: int!"}`).want(200, `"refuses":true`)
	s.do("PUT /v1/schema", `{"source":"A\n  a: int"}`)
	for _, operations := range s.spec.Paths {
		for _, op := range operations {
			for status := range op.Responses {
				if status != "default" && !s.spec.seen[op.ID+" "+status] {
					t.Errorf("%s never gave %s", op.ID, status)
				}
			}
			for _, parameter := range op.Parameters {
				if err := s.spec.conforms(parameter.Ref+"/schema", ""); err != nil {
					t.Error(err)
				}
			}
		}
	}
}

func TestDescriptionCheckCanFail(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir(), Options{})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "/health", nil)
	testenv.Check(t, err)
	for _, body := range []string{`{}`, `{"status":"fine"}`, `{"status":"ok","more":1}`} {
		if s.spec.violation(request, "", response{status: 200, header: http.Header{"Content-Type": {"application/json"}}, body: body}) == nil {
			t.Errorf("%s passed", body)
		}
	}
}

func TestOnlyABearerIsShownTheKinds(t *testing.T) {
	t.Parallel()
	tokens := Tokens{}
	reader := grant(t, tokens, "reader", Read, "Payslip/1")
	s := newSiteWith(t, t.TempDir(), front.Options{Schema: testenv.Schema(t, "Payslip\n  amount: int\n")}, Options{Tokens: tokens})
	s.do("GET /openapi.json", "", reader).want(200, `"/v1/records/Payslip/{payslip_id}"`, `"PayslipDoc"`)
	if body := s.do("GET /openapi.json", "").want(200).body; strings.Contains(body, "Payslip") {
		t.Error("a stranger is shown the schema")
	}
}
