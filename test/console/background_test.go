package console_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestADecisionTakesASecondPerson(t *testing.T) {
	t.Parallel()
	tokens := httpapi.Tokens{}
	as := cookies(t, tokens)
	first, second, writer, local := as("first", httpapi.Admin), as("second", httpapi.Admin), as("writer", httpapi.Write), as("local", httpapi.Admin, "Product")
	namesake := as("namesake", httpapi.Admin)
	s := newSite(t, setup{schema: shopSchema, tokens: tokens, serverLogin: true})
	tokens.Find(strings.TrimPrefix(namesake, "Cookie: daifuku_token=")).Actor = s.operator.Rows(`SELECT session_user`)
	s.exec(`UPDATE daifuku.job_policy SET over_rows = 0`)
	const latest = `SELECT job FROM daifuku.jobs ORDER BY requested_at DESC LIMIT 1`
	terms := strings.Repeat("x", 400) + " the end"
	s.operator.Rows(`INSERT INTO ops.product (_id, name) SELECT 'p' || n, $1 FROM generate_series(100, 159) n`, terms)
	job, why := "/console/jobs/"+s.db.Rows(latest), url.Values{"reason": {"a slip"}}

	// No login but a server's can speak for a visitor.
	s.operator.Refuses("another login", `SELECT daifuku.approve_job($1) FROM set_config('daifuku.visitor', 'first', true)`, s.db.Rows(latest))
	s.get(s.get(job, writer).shows(200, "Product/p100", terms, "Product/p149", "takes an admin token").lacks("p150").next(), writer).shows(200, "Product/p150", "Product/p159")
	s.do("POST "+job+"/approve", nil, writer).shows(403)
	s.do("POST "+job+"/approve", nil, local).shows(403, "without prefixes")
	s.do("POST "+job+"/approve", nil, namesake).shows(403, "another login must decide")
	s.do("POST "+job+"/reject", url.Values{"reason": {" "}}, first).shows(400, "Give a reason")
	s.do("POST "+job+"/approve", nil, first).shows(303)
	s.do("POST "+job+"/reject", why, second).shows(409, "is not awaiting approval", "Approved by first")
	s.settle()

	undo := s.do("POST "+job+"/undo", why, first).shows(303).header.Get("Location")
	s.do("POST "+job+"/undo", why, first).shows(409, "nothing left to undo", "undo under way")
	s.do("POST "+undo+"/approve", nil, first).shows(403, "another login must decide")
	s.do("POST "+undo+"/reject", why, second).shows(303)
	s.get(undo, writer).shows(200, "asked by first", "Rejected by second : a slip", "would have changed")
	s.get(job, writer).shows(200, "60 applied", "Undo it").lacks("undo under way")
	s.db.Want("first|true\nsecond|false", `SELECT actor, approved FROM daifuku.job_decisions ORDER BY decided_at`)
}

func TestBackgroundWorkIsListed(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: shopSchema})
	s.get("/console/background").shows(200, "Follow-ups", "none", "Timers", "none", "Subscriptions", "none", "Legal holds", "none", "Indexes", "none")
	s.trade()
	for i := range 51 {
		key := ledger.Key(fmt.Sprint("Product/t", 100+i))
		s.write("shelf", "expires", fmt.Sprintf(`{"ops":[%s],"then":[{"after":"%dh","ops":[%s]}]}`, op("add", key, `{"name":"twin"}`), i+1, op("delete", key, "")))
		_, err := s.Hold(t.Context(), key, ledger.Origin{Actor: "counsel", Reason: "case 3"})
		testenv.Check(t, err)
	}
	_, err := s.ReleaseHold(t.Context(), "Product/t100", ledger.Origin{})
	testenv.Check(t, err)
	_, err = s.replicator.Subscribe(t.Context(), "mailer", ledger.SubscriptionSpec{URL: "https://hooks.example/private-path", Kinds: []string{"Order"}}, "")
	testenv.Check(t, err)
	s.applySchema(strings.Replace(shopSchema, "  Order\n", "  sorted(name)\n  Order\n", 1) + "  unique(name)\n")
	s.settle()
	first := s.await("/console/background", "broken").shows(200, "stuck Customer/kiosk", "Timers", "Product/t100 1 shelf expires", "Product/t149",
		"mailer active hooks.example Order", "Legal holds Key Since By Reason Product/t101", "counsel case 3", "Product/t150",
		"Product unique(name) broken", "has the same value as", "Customer sorted(name) ready").lacks("private-path", "whsec_")
	s.get(strings.TrimSuffix(first.next(), "#timers")).shows(200, "Reason", "Product/t150 1 shelf")

	chain := "/console/chains/" + s.db.Rows(`SELECT chain FROM daifuku.followups WHERE state = 'stuck'`)
	s.do("POST "+chain+"/retry", url.Values{"skip": {"yes"}, "actor": {"night shift"}}).shows(303)
	s.settle()
	s.get(chain).shows(200, "compensated").lacks("Retry")
	s.db.Want("1", `SELECT count(*) FROM daifuku.commits WHERE reason = 'the compensation was skipped by night shift'`)
	s.do("POST "+chain+"/retry", url.Values{"skip": {"yes"}}).shows(409, "Only a compensation that was refused")
}
