package ledger_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

func TestCanonical(t *testing.T) {
	for in, want := range map[string]string{
		`{ "b" : [ 1 , {"z":null,"y":true} ] , "a" : {} }`:   `{"a":{},"b":[1,{"y":true,"z":null}]}`,
		`{"a":1e2,"b":-0,"c":1.10}`:                          `{"a":100,"b":0,"c":1.10}`,
		`{"n":[1.50e1,1e-2,-0.0,0e5,0.0e-2,-12.5E+3,0.001]}`: `{"n":[15.0,0.01,0.0,0,0.000,-12500,0.001]}`,
		`{"n":9007199254740993}`:                             `{"n":9007199254740993}`,
		`{"n":0e99999999999999999999}`:                       `{"n":0}`,
		`{"n":1e999}`:                                        `{"n":1` + strings.Repeat("0", 999) + `}`,
		`{"s":"\u0041\/\u00e9\u2028<\u000a\u001F\u007f"}`:    "{\"s\":\"A/é\u2028<\\n\\u001f\x7f\"}",
		`{"s":"x\\u0000y"}`:                                  `{"s":"x\\u0000y"}`,
		// By UTF-8 bytes, not UTF-16 units, and by the name rather than its escaped spelling.
		`{"\ud83d\ude00":1,"\uff5e":2,"\"":3,"#":4,"B":5,"a":6,"":7}`: `{"":7,"\"":3,"#":4,"B":5,"a":6,"～":2,"😀":1}`,
		nested(100): nested(100),
	} {
		if got, err := ledger.Canonical([]byte(in)); err != nil || string(got) != want {
			t.Errorf("%.80s\n got %.80s, %v\nwant %.80s", in, got, err, want)
		}
	}
}

func TestCanonicalRefusals(t *testing.T) {
	for in, want := range map[string]string{
		``: "found nothing", `[]`: "must be a JSON object", `null`: "must be a JSON object", `{} {}`: "more text follows",
		`{"a":1,}`: "at byte", `{"a":01}`: "byte", `{"a":NaN}`: `"/a"`, `{"a":[1`: "unexpected EOF",
		`{"s":"x\u0000y"}`: `U+0000, which PostgreSQL cannot store at "/s"`, `{"\u0000":1}`: "U+0000",
		`{"s":"\ud800"}`: "surrogate", "{\"s\":\"\xff\"}": "UTF-8", `{"a":1,"\u0061":2}`: "duplicate",
		`{"n":1e1000}`: "1000 digits", `{"n":1e131071}`: "1000 digits", `{"n":0e-20000}`: "1000 digits",
		`{"n":1e-99999999999999999999}`: "1000 digits", nested(101): "nested deeper", nested(100_000): "nested deeper",
	} {
		if _, err := ledger.Canonical([]byte(in)); !errors.Is(err, ledger.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want invalid and %q", in, err, want)
		}
	}
}

func TestSizeLimitIsOnTheCanonicalForm(t *testing.T) {
	text := func(n int) string { return `{"s":"` + strings.Repeat("x", n-8) + `"}` }
	for name, tt := range map[string]struct {
		doc  string
		want error
	}{
		"at the limit, with white space": {text(ledger.MaxDocBytes) + strings.Repeat(" ", 1000), nil},
		"one byte over":                  {text(ledger.MaxDocBytes + 1), ledger.ErrTooLarge},
		"small until it is written out":  {`{"a":[` + strings.Repeat("1e999,", 100_000) + `1]}`, ledger.ErrTooLarge},
	} {
		if _, err := ledger.Canonical([]byte(tt.doc)); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v, want %v", name, err, tt.want)
		}
	}
}
