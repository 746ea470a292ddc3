package console_test

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestOverviewGivesEachConcernItsNextStep(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: shopSchema})
	s.await("/", "Latest changes").shows(200, "Backlog 0", "Nothing needs you", "Nothing has been written yet")
	s.trade()
	s.exec(`INSERT INTO daifuku.quarantine VALUES ('Product/p3', 9, 'its hash differs')`)
	s.write("", "", ops(op("add", "Product/p4", `{}`)))
	job := s.db.Rows(`SELECT job FROM daifuku.jobs`)
	s.await("/", "Latest changes").shows(200, "Backlog 1",
		"Product/p3 is quarantined", "its hash differs", "Next: daifuku verify",
		"Customer/kiosk are stuck", "Next:", "retry them",
		"2 applied 1 conflict", "Next: see those rows", "Latest changes").lacks("Nothing needs you")
	s.get("/console/jobs").shows(200, job[:8], "2 applied 1 conflict winter prices sql:")
	s.get("/console/jobs/"+job).shows(200, "3 rows", "Not applied", "Product/p2 conflict", "is at revision", "Undo it")
	s.get("/console/schema").shows(200, "report.order", "report.order__lines", "quantity int(1..)", "What the shop sells", "ops.product")
}

func TestRecordsStayOpenWithoutTheWarehouse(t *testing.T) {
	t.Parallel()
	none, lost := newSite(t, setup{noWarehouse: true}), newSite(t, setup{})
	lost.exec(`DROP SCHEMA daifuku CASCADE`)
	for s, says := range map[*site][2]string{none: {"has no warehouse", "without --warehouse"}, lost: {"is unavailable", "did not answer"}} {
		s.write("till", "", ops(op("add", "A/1", `{}`)))
		s.get("/").shows(200, "Backlog 1", says[0]).lacks("Nothing needs you")
		s.get(browse("A")).shows(200, "no count without the warehouse", "1")
		s.get(browse("A/1")).shows(200, "add rev 0 by till")
		for _, path := range []string{"/console/audit", "/console/jobs", "/console/download?format=csv"} {
			s.get(path).shows(503, says[1]).lacks("127.0.0.1", "pq:")
		}
	}
}

func TestAuditSearchAgreesWithSQLAndItsDownload(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{schema: shopSchema})
	s.trade()
	var many []string
	for i := range 110 {
		many = append(many, op("add", ledger.Key(fmt.Sprint("Customer/hotel/Order/", i)), `{"status":"open"}`))
	}
	s.write("=import", "", ops(many...))
	s.settle()
	middle := s.db.Rows(`SELECT committed_at FROM daifuku.commits WHERE actor = 'support-desk'`)
	for query, where := range map[string]string{
		"":                               "true",
		"actor=web-shop":                 "actor = 'web-shop'",
		"kind=Product":                   "kind = 'Product'",
		"correlation=order-1002":         "correlation_id = 'order-1002'",
		"under=Customer/hotel/Order/1":   "key = 'Customer/hotel/Order/1'",
		"actor=web-shop&kind=Order":      "actor = 'web-shop' AND kind = 'Order'",
		"from=" + middle + "&kind=Order": "kind = 'Order' AND committed_at >= '" + middle + "'",
		"to=" + middle:                   "committed_at <= '" + middle + "'",
	} {
		want := strings.Split(s.db.Rows(`SELECT concat_ws(' ', op, key, 'rev', rev) FROM daifuku.changes WHERE `+where+` ORDER BY committed_at, change_index`), "\n")
		var shown, downloaded []string
		for path := "/console/audit?" + query; path != ""; {
			p := s.get(path).shows(200)
			shown, path = append(shown, regexp.MustCompile(`\w+ \w+/\S+ rev \d+`).FindAllString(p.text(), -1)...), p.next()
		}
		slices.Reverse(shown)
		rows, err := csv.NewReader(strings.NewReader(s.get("/console/download?format=csv&" + query).body)).ReadAll()
		testenv.Check(t, err)
		for _, row := range rows[1:] {
			if downloaded = append(downloaded, fmt.Sprintf("%s %s rev %s", row[6], row[7], row[8])); row[1] == "=import" {
				t.Fatal("a spreadsheet would run the actor")
			}
		}
		if !slices.Equal(shown, want) || !slices.Equal(slices.Compact(downloaded), want) {
			t.Errorf("%s\npages:    %q\ndownload: %q\nSQL:      %q", query, shown, downloaded, want)
		}
	}
	s.get("/console/audit?correlation=order-1002").shows(200, "Trace",
		"Customer/tea-house, commit 5", "Product/p1, commit 2", "Product/p2, commit 2", "Product/p3, commit", "refused guard_failed",
		"Product/p2, commit 3", "compensation", "Product/p1, commit 3", "Customer/tea-house, commit 6", "Changes", `status was "open" → now "cancelled"`)
}
