package importer

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
)

// maxWorkbookBytes bounds what any workbook unpacks to. Its sheets and its texts go to temporary files, and the rest, such as pictures, into memory.
const maxWorkbookBytes = 2 << 30

// workbook gives each cell's value, and not what its format shows of it.
type workbook struct {
	*excelize.File
	parts    *zip.Reader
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
	w.parts, w.from1904 = parts, properties.Date1904 != nil && *properties.Date1904
	w.replaceFormats()
	return w, nil
}

func (im *Importer) readSheet(w workbook) rows {
	name, err := w.choose(im.Sheet)
	if err == nil {
		err = w.checkSheet(name)
	}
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
