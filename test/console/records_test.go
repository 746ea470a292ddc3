package console_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestBrowsingReachesEveryRecord(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, store string) {
		s := newSite(t, setup{store: store})
		s.get("/console/browse").shows(200, "Nothing has been written yet")
		var invoices []string
		for i := 1; i <= 120; i++ {
			invoices = append(invoices, op("add", ledger.Key(fmt.Sprintf("Book/2026/Invoice/i%d", i)), fmt.Sprintf(`{"total":%d.10}`, i)))
		}
		s.write("", "", ops(append(invoices, op("delete", "Book/2026/Invoice/i2", ""), op("add", "Book/2026/In/x/Deep/y", `{}`))...))
		s.write("", "", ops(op("add", "Book_/1", `{}`)))
		s.write("", "", ops(op("add", "Bo/ a%2Fb?&#", `{}`)))
		s.settle()
		s.await("/console/browse", "Book_ 1 live").shows(200, "Bo 1 live record", "Book 0 live records", "Book_ 1 live record")
		s.get(s.get(browse("Bo")).attribute("href", "class", "key")).shows(200, "Bo a/b?&# live")
		s.get(browse("Book")).shows(200, "2026 no record of its own")
		s.get(browse("Book/2026")).shows(200, "In 0 live records", "Invoice 119 live records")
		s.get(browse("Book/2026/In/x")).shows(200, "Deep 1 live record")

		first := s.get(browse("Book/2026/Invoice/")).shows(200, "119 live records", "1 i1 1.10", "2 i2 deleted", "50 i50").lacks("i51")
		last := s.get(s.get(first.next()).shows(200, "51 i51", "100 i100").next()).shows(200, "101 i101", "120 i120")
		if last.next() != "" {
			t.Error("the last page has a next")
		}
		s.get(browse("Book/2026/Invoice")+"&order=desc&from_seq=70").shows(200, "70 i70", "21 i21").lacks("i71")
	})
}

func TestTimelineAndThePast(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, store string) {
		s := newSite(t, setup{store: store, noWarehouse: true})
		s.write("till", "opened", ops(op("add", "A/1", `{"n":9007199254740993,"tags":["x"]}`)))
		s.write("desk", "typo", ops(op("patch", "A/1", `{"n":"1","tags":["x","y"]}`)))
		s.write("boss", "closed", ops(op("delete", "A/1", "")))
		s.write("till", "again", `{"ops":[{"op":"add","key":"A/1","force":true,"doc":{"n":1.10}}]}`)
		s.get(browse("A/1")).shows(200, "live", "Document n 1.10",
			"add rev 2 by till", "again n now 1.10", "delete rev 1 by boss", "closed",
			"patch rev 1 by desk", `typo n was 9007199254740993 → now "1" tags[1] now "y"`, "add rev 0 by till", "opened")

		history, err := s.History(t.Context(), "A/1", ledger.HistoryOptions{})
		testenv.Check(t, err)
		at := func(moment time.Time) page {
			return s.get(browse("A/1") + "&at=" + url.QueryEscape(moment.Format(time.RFC3339Nano)))
		}
		second := history.Records[1]
		at(second.CreatedAt.Add(-time.Microsecond)).shows(200, "As it stood at", "n 9007199254740993", "rev 0", "Timeline")
		at(second.CreatedAt).shows(200, "As it stood at", `n "1"`, "rev 1", "Timeline")
		at(second.EndedAt).shows(200, "was deleted at revision 1")
		s.get(browse("A/1")+"&at=2020-01-01").shows(200, "2020-01-01 23:59:59.999999 UTC", "had no record yet")
		s.get(browse("A/1")+"&at=yesterday").shows(400, "neither a day", "Timeline")
		if got := s.get("/console/json?path=A/1&rev=0").body; got != `{"n":9007199254740993,"tags":["x"]}` {
			t.Errorf("revision 0 as JSON is %s", got)
		}

		_, err = s.Erase(t.Context(), "A/1", ledger.EraseOptions{Origin: ledger.Origin{Actor: "privacy", Reason: "request 7"}})
		testenv.Check(t, err)
		for _, path := range []string{browse("A/1"), browse("A/1") + "&rev=0", browse("A"), "/console/json?path=A/1&rev=0", "/console/undo?path=A/1&to_rev=0"} {
			s.get(path).lacks("9007199254740993", "Undo the last")
		}
		s.get(browse("A/1")).shows(200, "erased", "erase rev 2 by privacy", "request 7", "patch rev 1 by desk", "content was erased")
	})
}

func TestTimelinePagesHoldEachRevisionOnce(t *testing.T) {
	t.Parallel()
	// Large documents fill a read before a page is full.
	for revisions, padding := range map[int]int{45: 0, 12: 950_000} {
		s := newSite(t, setup{noWarehouse: true})
		s.write("", "", ops(op("add", "A/1", fmt.Sprintf(`{"n":0,"pad":%q}`, strings.Repeat("x", padding)))))
		var want, got []string
		for n := 1; n < revisions; n++ {
			s.write("", "", ops(op("patch", "A/1", fmt.Sprintf(`{"n":%d}`, n))))
			want = append(want, fmt.Sprintf("n was %d → now %d", n-1, n))
		}
		pages := 0
		for path := browse("A/1"); path != ""; pages++ {
			p := s.get(path).shows(200)
			got, path = append(got, regexp.MustCompile(`n was \d+ → now \d+`).FindAllString(p.text(), -1)...), p.next()
			if len(p.body) > 100_000 {
				t.Errorf("a page has %d bytes", len(p.body))
			}
		}
		if slices.Reverse(got); !slices.Equal(got, want) || pages < 2 {
			t.Errorf("%d pages show %q, want %q", pages, got, want)
		}
	}
}

func TestUndoDoesWhatItsConfirmationSays(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{noWarehouse: true})
	const undo = "/console/undo?path=A/1"
	wantTag := func(want string) {
		t.Helper()
		history, err := s.History(t.Context(), "A/1", ledger.HistoryOptions{})
		testenv.Check(t, err)
		if last := history.Records[len(history.Records)-1]; last.Tag()+" "+string(last.Doc) != want {
			t.Fatalf("the record is %s %s, want %s", last.Tag(), last.Doc, want)
		}
	}
	s.write("", "", ops(op("add", "A/1", `{"n":1}`)))
	s.submit(s.get(undo).shows(200, "deletes the record", "n was 1"), url.Values{}).shows(303)
	wantTag(`0-deleted {"n":1}`)
	s.submit(s.get(undo).shows(200, "revision 0 will be written as revision 1", "n now 1"), url.Values{}).shows(303)
	s.get(undo).shows(200, "deletes the record")
	s.write("", "", ops(op("patch", "A/1", `{"n":2}`)))

	confirmation := s.get(undo).shows(200, "n was 2 → now 1")
	wantTag(`2 {"n":2}`)
	s.submit(confirmation, url.Values{"actor": {"sql:owner"}}).shows(403, "reserved")
	s.submit(confirmation, url.Values{"reason": {" \u3000"}}).shows(400, "Give a reason", "Undo the last change?")
	for range 2 { // a double click
		s.submit(confirmation, url.Values{"actor": {"night shift"}, "reason": {"a slip"}}).shows(303)
	}
	wantTag(`3 {"n":1}`)
	s.get(browse("A/1")).shows(200, "undo rev 3 by night shift", "a slip")

	stale := s.get(undo+"&to_rev=2").shows(200, "Bring back revision 2", "n was 1 → now 2")
	s.write("", "", ops(op("patch", "A/1", `{"n":7}`)))
	s.submit(stale, url.Values{}).shows(412, "changed meanwhile", "patch rev 4", "n was 1 → now 7", "See the record").lacks("rev 3")
	wantTag(`4 {"n":7}`)
}

func TestBadAddressesAreExplained(t *testing.T) {
	t.Parallel()
	s := newSite(t, setup{})
	for path, want := range map[string]string{
		"/console/nothing":                             "404 no page at this address",
		browse("A/1"):                                  "404 has never had a record",
		browse("A"):                                    "200 has never had a record",
		browse("9/1"):                                  "400 must be a letter",
		browse("A/\x00"):                               "400 U+0000",
		browse("A") + "&after=!":                       "400 of an earlier page",
		browse("A/1/B") + "&from_seq=-1":               "400 whole number",
		"/console/browse?path=%zz":                     "400 cannot be read",
		"/console/undo?path=A/1":                       "404 has no record",
		"/console/audit?from=31.01.2026":               "400 neither a day",
		"/console/audit?from=2026-02-01&to=2026-01-01": "400 before from",
		"/console/audit?actor=%00":                     "400 U+0000",
		"/console/audit?kind=A/1":                      "400 one word",
		"/console/audit?before=x":                      "400 damaged",
		"/console/audit?actor=nobody":                  "200 No change matches",
		"/console/download?format=table":               "400 csv, json or html",
		"/console/jobs":                                "200 Nobody has changed",
		"/console/jobs/%00":                            "404 No one job",
		"/console/schema":                              "200 There is no schema",
	} {
		status, _ := strconv.Atoi(want[:3])
		s.get(path).shows(status, want[4:])
	}
}
