package schema_test

import (
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const billing = `Tenant
  Invoice
    number: int serial(1001)
    status: enum(draft, issued, paid) = draft
    total: decimal scale(2)!
    paid: decimal scale(2) = 0
    customer: ref(Customer) exists
    issued: date
    due: date = 2026-01-31
    note: string(..5) = "n/a #"
    "unit price": float
    lines[..2]
      quantity: int! = 1
      tags: string[] = ["a", "b"]
    check(paid <= total)  # No credit.
    check(issued <= due)
    check(0 < "unit price")
    check(note != "total")
    frozen(total, customer) unless status = draft
    keep unless status != paid
    needs parent
  Customer
    name: string
    keep
      frozen: bool
    frozen
`

func TestRulesAsPeopleWriteThem(t *testing.T) {
	loosely := strings.NewReplacer("(paid <= total)", " ( paid<=total )", "= draft", "=draft", "status != paid", "status<>paid", "needs parent", "Needs  Parent",
		"scale(2)!", "! scale( 2 )", "keep unless", "KEEP UNLESS", "\n", "\r\n")
	for _, source := range []string{billing, loosely.Replace(billing)} {
		if got := testenv.Schema(t, source).String(); got != billing {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestASchemaFromBeforeTheRulesKeepsItsMeaning(t *testing.T) {
	const source = "A\n  keep\n    serial: int\n  frozen\n    exists: bool\n  check: string\n  needs\n    parent: string\n  Keep\n  Frozen\n"
	s := testenv.Schema(t, strings.Replace(source, "  frozen\n", "  frozen\n\n# A comment.\n\n", 1))
	if s.String() != source || s.Binds() || s.Kind("Keep") == nil {
		t.Errorf("got:\n%s", s)
	}
}

func TestFaultsInRules(t *testing.T) {
	for line, want := range map[string]string{
		"n: string serial":                     "only an int",
		"n: int serial(0)":                     "from 1",
		"n: int[] serial":                      "one number",
		"n: int serial = 4":                    "serial(1001)",
		"n: int scale(2)":                      "only a decimal",
		"n: decimal scale":                     "scale(2)",
		"n: decimal scale(1) = 0.25":           "at most 1 decimal places",
		"n: int = x":                           "must be a whole number",
		"n: string = null":                     "no default",
		"n: string = 'a'":                      "double quotes",
		"n: ref(Other) exists":                 "never in that of",
		"check(a < bb)":                        `must be a whole number`,
		"check(x < 1)":                         "has no field x",
		"check(a < s)":                         "the type enum",
		"check(s < on)":                        "no order",
		"check(a + b < 3)":                     "expected a comparison",
		"check(a < 1 and b < 1)":               "several lines",
		"check(a != null)":                     "mark the field with !",
		"frozen(a, x)":                         `no field "x"`,
		"frozen(l.x)":                          "whole list",
		"keep unless s = onn":                  `did you mean "on"`,
		"keep unless s = on\n      x: int":     "beneath a sorted or unique line, or a rule",
		"n: int\n  needs parent":               "has no parent",
		"n: int\n  number: int serial":         "has no seq",
		"m: int serial\n    n: int serial(12)": "a serial already",
	} {
		_, err := schema.Parse("f", "Other\nA\n  B\n    a: int\n    b: decimal\n    s: enum(on, off)\n    l[]\n      x: int\n    "+line)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

const invoice = "Tenant/t/Invoice/i"

func TestComplete(t *testing.T) {
	s := testenv.Schema(t, billing)
	const rest = `"note":"n/a #","number":1003,"paid":0,"status":"draft"`
	for _, c := range []struct{ before, after, want string }{
		{"", `{"number":0,"paid":null}`, `{"due":"2026-01-31",` + rest + `}`},
		{"", `{"lines":[{},{"quantity":2,"tags":[]}]}`, `{"due":"2026-01-31","lines":[{"quantity":1,"tags":["a","b"]},{"quantity":2,"tags":[]}],` + rest + `}`},
		{`{"number":7}`, `{}`, `{"due":"2026-01-31",` + strings.Replace(rest, "1003", "7", 1) + `}`},
		{`{"total":12345678901234567.10}`, `{"total":"12345678901234567.10"}`, `{"due":"2026-01-31",` + rest + `,"total":12345678901234567.10}`},
		{`{"total":1.10}`, `{"total":"1.2"}`, `{"due":"2026-01-31",` + rest + `,"total":"1.2"}`},
	} {
		if got := s.Complete(schema.Write{Key: invoice, Seq: 3, Before: docOrNil(c.before), After: []byte(c.after)}); string(got) != c.want {
			t.Errorf("%s after %s: got %s, want %s", c.after, c.before, got, c.want)
		}
	}
	const stored, want = `{"lines":[{"quantity":2}],"old":3,"total":1.10,"unit price":1.5}`, `{"lines":[{"quantity":"2"}],"old":3,"total":"1.10","unit price":1.5}`
	if got := s.Kind("Invoice").NumbersAsStrings([]byte(stored)); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func docOrNil(text string) []byte { return append([]byte(nil), text...) }

func TestJudge(t *testing.T) {
	s := testenv.Schema(t, billing)
	const draft, issued, paid = `{"total":10}`, `{"status":"issued","total":10}`, `{"status":"paid","total":10}`
	const frozen, keep = " frozen(total, customer) unless status = draft;", " keep unless status != paid;"
	for _, c := range []struct{ before, after, want string }{
		{"", `{"total":0.30000000000000004}`, "total total: decimal scale(2)!;"},
		{"", `{"total":"1.500"}`, ""},
		{"", `{"number":1,"total":1}`, "number number: int serial(1001);"},
		{"", `{"number":"1003","total":1}`, ""},
		{`{"number":7,"total":1}`, `{"number":1003,"total":1}`, "number number: int serial(1001);"},
		{"", `{"paid":"10.01","total":10}`, "paid check(paid <= total);"},
		{"", `{"issued":"2026-02-01","note":"total","total":1,"unit price":0}`, `issued check(issued <= due);unit price check(0 < "unit price");note check(note != "total");`},
		{draft, `{"status":"issued","total":11}`, ""},
		{issued, `{"paid":4,"status":"paid","total":"10.00"}`, ""},
		{issued, `{"customer":"Tenant/t/Customer/c","status":"issued","total":11}`, "total" + frozen + "customer" + frozen},
		{issued, draft, "status" + frozen},
		{paid, issued, "status" + keep},
		{issued, "", ""},
		{paid, "", keep},

		// What a record already has refuses nothing while it is left alone.
		{`{"old":1,"paid":20,"total":1.005}`, `{"note":"x","old":1,"paid":20,"total":1.005}`, ""},
		{`{"old":1,"paid":20,"total":1.005}`, `{"old":2,"paid":19,"total":1.006}`, "total total: decimal scale(2)!;old ;paid check(paid <= total);"},
		{`{"lines":[{"a":1,"quantity":1,"tags":[]},{"b":1}],"total":1}`, `{"lines":[{"a":1,"quantity":2,"tags":[]},{"b":1}],"total":1}`, ""},
		{`{"lines":[{"a":1},{"b":1,"quantity":1,"tags":[]}],"total":1}`, `{"lines":[{"b":1,"quantity":1,"tags":[]}],"total":1}`, ""},
		{`{"lines":[{"a":1}],"total":1}`, `{"lines":[{"a":1},{"a":1}],"total":1}`, "lines[1].a ;"},
		{`{}`, `{"note":"x"}`, "total ;"},
	} {
		w := schema.Write{Key: invoice, Seq: 3, Before: docOrNil(c.before), After: docOrNil(c.after)}
		if w.After = s.Complete(w); spelt(s.Judge(w)) != c.want {
			t.Errorf("%s after %s: got %s, want %s", c.after, c.before, s.Judge(w), c.want)
		}
	}
	all := schema.Write{Key: "Tenant/t/Customer/c", Before: []byte(`{"keep":{"frozen":true},"name":null}`), After: []byte(`{"keep":{}}`)}
	if got := spelt(s.Judge(all)); got != "keep frozen;" {
		t.Errorf("got %s", got)
	}
}

func spelt(violations []ledger.Violation) (text string) {
	for _, v := range violations {
		text += v.Path + " " + v.Rule + ";"
	}
	return text
}
