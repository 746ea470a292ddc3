package main

import (
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const shopSchema = "Product\n  name: string\n  price: decimal\n  Review\n    stars: int\n"

// shop is a server whose warehouse has its roles.
type shop struct {
	*server
	owner, admin *testenv.Database
	rolePrefix   string
}

func openShop(t *testing.T) shop {
	t.Helper()
	s := shop{owner: testenv.Postgres(t), rolePrefix: "r" + strings.ToLower(rand.Text())}
	s.server = serve(t, t.TempDir(), s.owner, "--schema", writeFile(t, "shop.daifuku", shopSchema))
	s.run("put", "Product/tea", `{"name": "Tea", "price": 1.10}`, "--actor", "buyer", "--reason", "new", "--correlation-id", "spring", "--wait").prints()
	s.run("put", "Product/rice", `{"name": "Rice", "price": 4}`, "--actor", "buyer", "--correlation-id", "spring", "--wait").prints()
	s.admin, _ = s.owner.AsNewUser("SUPERUSER")
	daifuku(t, "roles", "--role-prefix", s.rolePrefix, "--warehouse", s.admin.URL).prints("_analyst reads")
	return s
}

// user connects as someone new who has one of the roles.
func (s shop) user(role string) (_ *testenv.Database, name string) {
	return s.owner.AsNewUser("IN ROLE " + s.rolePrefix + "_" + role)
}

// as returns a way to run commands on the warehouse.
func as(t *testing.T, db *testenv.Database) func(args ...string) outcome {
	return func(args ...string) outcome {
		t.Helper()
		return daifuku(t, append(args, "--warehouse", db.URL)...)
	}
}

// reported gives each row of a report in short.
func reported(o outcome) string {
	o.t.Helper()
	var report struct{ Changes []audit.Row }
	testenv.Check(o.t, json.Unmarshal([]byte(o.prints()), &report))
	var rows []string
	for _, r := range report.Changes {
		rows = append(rows, fmt.Sprintf("%s %s %s %s>%s by %s (%s)", r.Op, r.Key.ID(), r.Field(), r.Old, r.New, r.Actor, r.Reason))
	}
	return strings.Join(rows, "\n")
}

func TestAuditReports(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	analyst, _ := s.user("analyst")
	opened := analyst.Rows(`SELECT max(committed_at)::text FROM daifuku.commits`)
	s.run("put", "Product/tea", `{"name": "Tea", "price": 2}`, "--rev", "0", "--actor", "clerk", "--reason", "dearer").prints()
	s.run("put", "Product/tea", `{"name": "Tee", "price": 2}`, "--rev", "1", "--actor", "buyer").prints()
	s.run("undo", "Product/tea", "--actor", "manager", "--reason", "a typo").prints()
	s.run("delete", "Product/rice", "--actor", "clerk", "--reason", "sold out").prints()
	s.awaitNoBacklog()
	const (
		teaAdded  = "add tea name >\"Tea\" by buyer (new)\nadd tea price >1.10 by buyer (new)\n"
		dearer    = "update tea price 1.10>2 by clerk (dearer)\n"
		typo      = `update tea name "Tea">"Tee" by buyer ()`
		riceEnded = "delete rice name \"Rice\"> by clerk (sold out)\ndelete rice price 4> by clerk (sold out)"
	)
	for _, tt := range []struct {
		args []string
		want string
	}{
		{[]string{"record", "Product/tea"}, teaAdded + dearer + typo + "\nundo tea name \"Tee\">\"Tea\" by manager (a typo)"},
		{[]string{"actor", "clerk"}, dearer + riceEnded},
		{[]string{"actor", "clerk", "--under", "Product/rice"}, riceEnded},
		{[]string{"actor", "buyer", "--to", opened, "--under", "Product/tea"}, strings.TrimSpace(teaAdded)},
		{[]string{"actor", "buyer", "--from", opened, "--under", "Product/tea"}, typo},
		{[]string{"actor", "' OR true --"}, ""},
		{[]string{"correlation", "spring"}, teaAdded + "add rice name >\"Rice\" by buyer ()\nadd rice price >4 by buyer ()"},
		{[]string{"diff", "--from", opened}, strings.ReplaceAll(riceEnded, "delete", "deleted") + "\nchanged tea price 1.10>2 by clerk (dearer)"},
		{[]string{"diff", "--from", "2000-01-01"}, "added tea name >\"Tea\" by manager (a typo)\nadded tea price >2 by clerk (dearer)"},
	} {
		if got := reported(as(t, analyst)(slices.Concat([]string{"audit"}, tt.args, []string{"--format", "json"})...)); got != tt.want {
			t.Errorf("%q: got\n%s\nwant\n%s", tt.args, got, tt.want)
		}
	}
	as(t, analyst)("audit", "diff", "--from", "01/02/2026").fails(2, "neither a day")

	s.run("erase", "Product/rice").fails(1, "nothing was erased")
	s.run("erase", "Product/rice", "--yes", "--actor", "privacy-desk", "--reason", "request 12").prints("erased 1 key", "backups")
	want := "add rice (erased) > by buyer ()\ndelete rice (erased) > by clerk (sold out)\nerase rice (erased) > by privacy-desk (request 12)"
	if got := reported(as(t, analyst)("audit", "record", "Product/rice", "--format", "json")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestReportsKeepUsersTextAsText(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	const key, reason = "Product/<img src=x>", "=1+1\x1b[2J\n<script>"
	s.run("put", key, `{"name": "=</td><script>", "price": -1}`, "--actor", "@me", "--reason", reason, "--wait").prints()
	report := func(format string) string { return as(t, s.owner)("audit", "record", key, "--format", format).prints() }
	if table := report("table"); strings.Contains(table, "\x1b") || strings.Count(table, "\n") != 3 {
		t.Errorf("got %q", table)
	}
	if page := report("html"); regexp.MustCompile(`<script|<img|<link|https?:`).MatchString(page) || !strings.Contains(page, "=&lt;/td&gt;&lt;script&gt;") {
		t.Errorf("got %s", page)
	}
	rows, err := csv.NewReader(strings.NewReader(report("csv"))).ReadAll()
	if err != nil || len(rows) != 3 || rows[1][1] != "'@me" || rows[1][3] != "'"+reason || rows[1][12] != `"=</td><script>"` || rows[2][12] != "-1" {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestAReportSaysThatTheWarehouseIsBehind(t *testing.T) {
	t.Parallel()
	db := format2Samples.warehouse(t, "embedded.sql")
	db.Rows(`UPDATE daifuku.last_position SET complete_through = '2021-01-01'`)
	run := as(t, db)
	run("migrate", "up").prints()
	report := func(flags ...string) outcome { return run(append([]string{"audit", "actor", "desk"}, flags...)...) }
	const behind = "the warehouse is behind"
	report("--format", "csv", "--bom").prints("\ufeffat,actor", "\n\"INCOMPLETE: "+behind, "大福")
	report("--format", "json").prints(`"incomplete": "` + behind)
	report("--format", "html").prints("incomplete: " + behind)
	if got := report("--format", "csv"); !strings.HasPrefix(got.prints(), "at,actor") || strings.Contains(got.Stdout, behind) || !strings.Contains(got.Stderr, "complete only through") {
		t.Errorf("CSV for a program is %+v", got.Outcome)
	}
	if got := report("--format", "json", "--kind", "Shop", "--to", "2020-01-01"); strings.Contains(got.prints("大福"), behind) || got.Stderr != "" {
		t.Errorf("a report that is final is %+v", got.Outcome)
	}
}
