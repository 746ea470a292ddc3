package importer_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/importer"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// workbook has a title above each sheet's rows. formats has a style for each column.
func workbook(t *testing.T, formats []excelize.Style, sheets map[string][][]any) string {
	f := excelize.NewFile()
	defer f.Close()
	for name, rows := range sheets {
		_, err := f.NewSheet(name)
		testenv.Check(t, errors.Join(err, f.SetCellStr(name, "A1", "Stock in March")))
		for i, row := range rows {
			for j, value := range row {
				at, err := excelize.CoordinatesToCellName(j+1, i+3)
				if text, _ := value.(string); strings.HasPrefix(text, "=") {
					testenv.Check(t, errors.Join(err, f.SetCellFormula(name, at, text)))
				} else if testenv.Check(t, errors.Join(err, f.SetCellValue(name, at, value))); j < len(formats) {
					style, err := f.NewStyle(&formats[j])
					testenv.Check(t, errors.Join(err, f.SetCellStyle(name, at, at, style)))
				}
			}
		}
	}
	packed, err := f.WriteToBuffer()
	testenv.Check(t, err)
	return packed.String()
}

func TestAWorkbookGivesValuesAndNotTheirLook(t *testing.T) {
	t.Parallel()
	custom := func(code string) excelize.Style { return excelize.Style{CustomNumFmt: &code} }
	day := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	stock := workbook(t, []excelize.Style{{}, custom("000"), {}, custom(`#,##0.0 "days";[Red]-0.0`), {NumFmt: 14}, custom(`[$-411]ge.m.d h:mm`)}, map[string][][]any{"Stock": {
		{"n", "name", "count", "price", "since", "at"},
		{1, 7, int64(9007199254740993), 1234.125, day, day.Add(9*time.Hour + 5*time.Second)},
		{},
		{2, "1.50", "1,234", 0.30000000000000004, "2026/1/3"},
	}})
	inUTC := func(im *importer.Importer) { im.Locale.Zone = time.UTC }
	two := workbook(t, nil, map[string][][]any{"Old": {{"n", "name"}, {1, "a"}}, "New": {{"n", "name"}, {2, "b"}}})
	mixed := workbook(t, nil, map[string][][]any{"Stock": {{"n", "price"}, {1, 1.234}, {2, "2,5"}, {3, 2.5}}})
	tryAll(t, things, []trial{
		{name: "a.xlsx", content: stock, tune: inUTC, want: `1 {"at":"2026-01-02T09:00:05Z","count":9007199254740993,"name":"007","price":1234.125,"since":"2026-01-02"}` + "\n" +
			`2 {"count":1234,"name":"1.50","price":0.3,"since":"2026-01-03"}`},
		{name: "a.xlsx", content: two, said: "choose one with --sheet"},
		{name: "a.xlsx", content: two, tune: func(im *importer.Importer) { im.Sheet = "new" }, want: `2 {"name":"b"}`},
		{name: "a.xlsx", content: two, tune: func(im *importer.Importer) { im.Sheet = "Next" }, said: `no sheet "Next"`},
		{name: "a.xlsx", content: mixed, want: `2 {"price":2.5}` + "\n" + `3 {"price":2.5}`, said: `a.xlsx:4: price is "1.234", which could mean`},
		{name: "a.xlsx", content: workbook(t, nil, map[string][][]any{"Sums": {{"n", "price"}, {1, "=2*3"}}}), said: "the formula in B4 has no stored value"},
		{name: "a.xlsx", content: stock[:len(stock)/2], said: "no sound .xlsx"},
	})
	tryAll(t, "", []trial{{
		name: "-", key: "Shop/1/Item/{_row}", want: `1 {"share":"0.155","sold":"TRUE","took":"26:30:00"}`,
		content: workbook(t, []excelize.Style{{NumFmt: 9}, custom("[h]:mm")}, map[string][][]any{"Stock": {{"share", "took", "sold"}, {0.155, 26.5 / 24, true}}}),
	}})
}

func TestAWorkbookThatUnpacksTooFarIsRefusedUnread(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	parts := zip.NewWriter(&packed)
	_, err := parts.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	testenv.Check(t, errors.Join(err, parts.Close()))
	tryAll(t, "", []trial{{name: "a.xlsx", content: packed.String(), said: "which is the limit for its size"}})
}
