package importer

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
)

// maxWorkbookBytes bounds what any workbook unpacks to. Its sheets and its texts go to temporary files, and the rest, such as pictures, into memory.
const maxWorkbookBytes = 2 << 30

// workbook gives each cell's value, and not what its format shows of it.
type workbook struct {
	*excelize.File
	from1904 bool
}

func (im *Importer) readWorkbook(in *input) rows {
	return func(yield func(row, error) bool) {
		w, err := openWorkbook(in)
		if err != nil {
			yield(row{}, err)
			return
		}
		defer w.Close()
		im.readSheet(w)(yield)
	}
}

func openWorkbook(in *input) (w workbook, _ error) {
	const notOne = "this is a zip file, but no sound .xlsx workbook"
	parts, err := zip.NewReader(in.file, in.size)
	if err != nil {
		return w, fmt.Errorf("%s: %w", notOne, err)
	}
	var unpacked uint64
	for _, part := range parts.File {
		if unpacked += min(part.UncompressedSize64, maxWorkbookBytes+1); unpacked > maxWorkbookBytes {
			return w, fmt.Errorf("it unpacks to over the limit of %d bytes for a workbook; save it as CSV", maxWorkbookBytes)
		} else if unpacked > uint64(in.unpackLimit()) {
			return w, in.errUnpacksTooFar()
		}
	}
	if w.File, err = excelize.OpenFile(in.file.Name()); err != nil {
		return w, fmt.Errorf("%s: %w", notOne, err)
	}
	properties, err := w.GetWorkbookProps()
	if err != nil || len(w.GetSheetList()) == 0 {
		return w, errors.Join(errors.New(notOne+"; unpack it, and import the files in it"), err, w.Close())
	}
	w.from1904 = properties.Date1904 != nil && *properties.Date1904
	w.replaceFormats()
	return w, nil
}

func (im *Importer) readSheet(w workbook) rows {
	name, err := w.choose(im.Sheet)
	if err != nil {
		return failed(err)
	}
	h := findHeader(w.records(name, 0), im.Template)
	first, _ := w.firstRow(name)
	if err := h.check(im.Template, first.text); err != nil {
		return failed(err)
	}
	return im.readTable(h, func(pass) records { return w.records(name, len(h.names)) }, cell.Style{PointIsUsual: true, HasOwnNumbers: true})
}

// choose needs no name if only one sheet that is not hidden holds anything.
func (w workbook) choose(name string) (string, error) {
	sheets := w.GetSheetList()
	if name != "" {
		if i := slices.IndexFunc(sheets, func(s string) bool { return strings.EqualFold(s, name) }); i >= 0 {
			return sheets[i], nil
		}
		return "", fmt.Errorf("the workbook has no sheet %q, but has %q", name, sheets)
	}
	sheets = slices.DeleteFunc(sheets, func(s string) bool {
		visible, _ := w.GetSheetVisible(s) // it is in the list
		_, found := w.firstRow(s)
		return !visible || !found
	})
	switch len(sheets) {
	case 0:
		return "", errors.New("the workbook is empty")
	case 1:
		return sheets[0], nil
	}
	return "", fmt.Errorf("the workbook has the sheets %q; choose one with --sheet", sheets)
}

func (w workbook) firstRow(name string) (_ record, found bool) {
	for r, err := range w.records(name, 0) {
		if err != nil || !isBlank(r.cells) {
			return r, true
		}
	}
	return record{}, false
}

// records pads each row to a width, since a sheet does not store the empty cells at its end.
// It reads the sheet twice over, because the library gives either a cell's value or its format's doing.
func (w workbook) records(name string, width int) records {
	return func(yield func(record, error) bool) {
		stored, err := w.Rows(name)
		if err != nil {
			yield(record{}, err)
			return
		}
		defer stored.Close()
		shown, err := w.Rows(name)
		if err != nil {
			yield(record{}, err)
			return
		}
		defer shown.Close()
		for line := 1; stored.Next() && shown.Next(); line++ {
			values, err := stored.Columns(excelize.Options{RawCellValue: true})
			texts, unshown := shown.Columns()
			r := record{line: line, cells: make([]string, max(len(values), width))}
			for i := range min(len(values), len(texts)) {
				r.cells[i] = w.cell(values[i], texts[i])
			}
			if r.text = strings.Join(r.cells, "\t"); !yield(r, cmp.Or(err, unshown)) {
				return
			}
		}
		if err := stored.Error(); err != nil {
			yield(record{}, err)
		}
	}
}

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
