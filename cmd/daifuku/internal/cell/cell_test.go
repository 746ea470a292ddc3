package cell_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestSpellings(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testenv.Check(t, err)
	for _, tt := range []struct {
		kind   string
		locale cell.Locale
		// column is a file's cells, with | between. The first is read.
		column, want string
	}{
		{kind: "decimal", column: " 1,234.50 ", want: "1234.50"},
		{kind: "decimal", column: "1.234,50 €", want: "1234.50"},
		{kind: "decimal", column: "1\u202f234,5", want: "1234.5"},
		{kind: "decimal", column: "1'234.5", want: "1234.5"},
		{kind: "decimal", column: "12,34,567.8", want: "1234567.8"},
		{kind: "decimal", column: "($12.00)", want: "-12.00"},
		{kind: "decimal", column: "-$.5", want: "-0.5"},
		{kind: "decimal", column: "−１２，０００．５円", want: "-12000.5"},
		{kind: "decimal", column: "1.5E+3", want: "1500"},
		{kind: "decimal", column: "0,125", want: "0.125"},
		{kind: "decimal", column: "9007199254740993.10", want: "9007199254740993.10"},
		{kind: "decimal", column: "1.234", want: "1.234"},
		{kind: "decimal", column: "1.234|2,5", want: "1234"},
		{kind: "decimal", column: "1,234|2.5", want: "1234"},
		{kind: "decimal", column: "1,234|2,5", want: "1.234"},
		{kind: "decimal", column: "1,234", want: "error: could mean 1234 or 1.234; give --decimal-mark"},
		{kind: "decimal", column: "1.234|2,5|2.5", want: "error: could mean"},
		{kind: "decimal", column: "1,234", locale: cell.Locale{DecimalMark: cell.Comma}, want: "1.234"},
		{kind: "decimal", column: "2.5", locale: cell.Locale{DecimalMark: cell.Comma}, want: "error: no number with a decimal comma"},
		{kind: "decimal", column: "15%", want: "error: a hundredth"},
		{kind: "decimal", column: "1,2,3", want: `"1,2,3"`},
		{kind: "decimal", column: "-", want: `"-"`},
		{kind: "int", column: "1,000|1,234", want: "1000"},
		{kind: "int", column: "+007.00", want: "7"},
		{kind: "int", column: "NULL", want: ""},

		{kind: "date", column: "2026/1/2", want: `"2026-01-02"`},
		{kind: "date", column: "２０２６年１月２日", want: `"2026-01-02"`},
		{kind: "date", column: "January 2nd, 2026", want: `"2026-01-02"`},
		{kind: "date", column: "02-JAN-2026", want: `"2026-01-02"`},
		{kind: "date", column: "2026-01-02 00:00:00", want: `"2026-01-02"`},
		{kind: "date", column: "02.01.2026", want: `"2026-01-02"`},
		{kind: "date", column: "1/2/2026|1/13/2026", want: `"2026-01-02"`},
		{kind: "date", column: "1/2/2026|13/1/2026", want: `"2026-02-01"`},
		{kind: "date", column: "1/2/2026", want: "error: give --date-order"},
		{kind: "date", column: "1/2/2026|13/1/2026|1/13/2026", want: "error: give --date-order"},
		{kind: "date", column: "1/2/2026", locale: cell.Locale{DateOrder: cell.DayFirst}, want: `"2026-02-01"`},
		{kind: "date", column: "1/13/2026", locale: cell.Locale{DateOrder: cell.DayFirst}, want: "error: in the order dmy"},
		{kind: "date", column: "13/1/26", want: "error: no century"},
		{kind: "date", column: "2026-01-02 09:00", want: "error: would lose"},
		{kind: "date", column: "2026/2/30", want: `"2026/2/30"`},

		{kind: "time", column: "2026-12-31T23:59:59.9999999Z", want: `"2026-12-31T23:59:59.9999999Z"`},
		{kind: "time", column: "2026-01-02 9:05:06.5+09", want: `"2026-01-02T09:05:06.5+09:00"`},
		{kind: "time", column: "1/13/2026 12:05 AM UTC", want: `"2026-01-13T00:05:00Z"`},
		{kind: "time", column: "2026-07-01 1:05 pm", locale: cell.Locale{Zone: berlin}, want: `"2026-07-01T13:05:00+02:00"`},
		{kind: "time", column: "2026-10-25 02:30", locale: cell.Locale{Zone: berlin}, want: "error: skipped or showed twice"},
		{kind: "time", column: "2026-03-29 02:30", locale: cell.Locale{Zone: berlin}, want: "error: skipped or showed twice"},
		{kind: "time", column: "2026-01-02 09:00", want: "error: --timezone"},

		{kind: "string", column: " 007 ", want: `" 007 "`},
		{kind: "string", column: "NULL", want: `"NULL"`},
		{kind: "bool", column: "Yes", want: "true"},
		{kind: "bool", column: "FALSE", want: "false"},
		{kind: "enum(open, none)", column: " OPEN", want: `"open"`},
		{kind: "enum(ab, AB)", column: "Ab", want: `"Ab"`},
		{kind: "ref(A)", column: "7%", want: `"A/7%25"`},
		{kind: "ref(A)", column: "A/7", want: `"A/7"`},
		{kind: "string[]", column: `["a", "b"]`, want: `["a","b"]`},
		{kind: "string[]", column: "a, b", want: "error: a list in JSON"},
	} {
		field, r := testenv.Schema(t, "A\n  f: "+tt.kind).Roots[0].Fields[0], cell.Reader{Locale: tt.locale, Style: cell.Style{PointIsUsual: true}}
		cells := strings.Split(tt.column, "|")
		for _, text := range cells {
			r.Learn(field, text)
		}
		got, err := r.Read(field, cells[0])
		if problem, fails := strings.CutPrefix(tt.want, "error: "); fails != (err != nil) || fails && !strings.Contains(fmt.Sprint(err), problem) || !fails && string(got) != tt.want {
			t.Errorf("%s %q: got %s, %v; want %s", tt.kind, tt.column, got, err, tt.want)
		}
	}
}
