package importer

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// The formats that replaceFormats gives out. Those of dates and of times show only a mark, which tells cell what the number means.
const (
	noFormat, dateFormat, clockFormat = 1 << 20, 1<<20 + 1, 1<<20 + 2
	dateMark, clockMark               = "\uE000", "\uE001"
)

var (
	// literals are the parts of a format that are no digits or units, such as "kg" and [Red].
	literals = regexp.MustCompile(`(?i)"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|E[+-]`)
	// padding is a format that makes a code of a number, such as 00000 or 000-0000.
	padding = regexp.MustCompile(`^00[0\\" -]*$`)
)

// replaceFormats takes away, in memory, every format that rounds or dresses a number, but not those that pad one with zeros.
func (w workbook) replaceFormats() {
	if w.Styles == nil || w.Styles.CellXfs == nil {
		return
	}
	var ids []int
	for i, xf := range w.Styles.CellXfs.Xf {
		var id int
		var code string
		if xf.NumFmtID != nil {
			id = *xf.NumFmtID
		}
		if style, err := w.GetStyle(i); err == nil && style.CustomNumFmt != nil {
			code = *style.CustomNumFmt
		}
		ids = append(ids, replacement(id, code))
	}
	for _, mark := range []struct {
		id   int
		code string
	}{{dateFormat, `"` + dateMark + `"`}, {clockFormat, `"` + clockMark + `"`}} {
		if _, err := w.NewStyle(&excelize.Style{CustomNumFmt: &mark.code}); err == nil {
			w.Styles.NumFmts.NumFmt[len(w.Styles.NumFmts.NumFmt)-1].NumFmtID = mark.id
		}
	}
	for i := range ids {
		w.Styles.CellXfs.Xf[i].NumFmtID = &ids[i]
	}
}

// replacement goes by a format's code or, for a built-in one, by the numbers of ECMA-376, part 1, 18.8.30.
func replacement(id int, code string) int {
	units := strings.ToLower(literals.ReplaceAllString(code, ""))
	switch {
	case padding.MatchString(code):
		return id
	case strings.ContainsAny(units, "yd"), strings.Contains(units, "m") && !strings.ContainsAny(units, "hs"):
		return dateFormat
	case strings.ContainsAny(units, "hs"):
		return clockFormat
	case code != "":
	case 18 <= id && id <= 21, id == 32, id == 33, 45 <= id && id <= 47:
		return clockFormat
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return dateFormat
	}
	return noFormat
}

// cell spells a date as ISO 8601 does. A number has the 15 digits that a spreadsheet keeps, or all of them if it is stored as a whole one.
func (w workbook) cell(value, shown string) string {
	if shown == value {
		return value
	}
	days, err := strconv.ParseFloat(value, 64)
	length := time.Duration(math.Round(math.Mod(days, 1)*24*60*60*1000)) * time.Millisecond
	switch isMarked := strings.Contains(shown, dateMark) || strings.Contains(shown, clockMark); {
	case isMarked && (err != nil || days < 0):
		return value
	case shown == clockMark:
		return fmt.Sprintf("%02d", int(days)*24+int(length.Hours())) + time.Time{}.Add(length).Format(":04:05.999")
	case isMarked:
		day, _ := excelize.ExcelDateToTime(math.Floor(days), w.from1904) // only a negative number fails
		return strings.TrimSuffix(day.Add(length).Format("2006-01-02 15:04:05.999"), " 00:00:00")
	case strings.Contains(shown, "E+") && strings.Trim(value, "-0123456789") == "":
		return value
	}
	return shown
}
