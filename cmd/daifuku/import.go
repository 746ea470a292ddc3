package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // for --timezone where the system has no zones

	"github.com/schollz/progressbar/v3"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/importer"
)

type importCommand struct {
	Files        []string `arg:"" name:"file" help:"CSV, TSV, .xlsx or JSON, gzipped or not; - for standard input."`
	Key          string   `placeholder:"TEMPLATE" help:"Makes each row's key, such as 'Customer/{customer_id}', or 'Customer/{_row}' by its number. Without it a line is {\"key\": …, \"doc\": …}."`
	Schema       string   `placeholder:"FILE" help:"Type and check the rows by this schema, and not by the server's. With --history it is also applied, as by serve."`
	DryRun       bool     `help:"Count what would be done and name the bad rows, but write nothing."`
	Rejects      string   `placeholder:"FILE" help:"Where bad rows go. The default is NAME.rejects.jsonl, in the current directory."`
	Ignore       []string `placeholder:"COLUMN" sep:"none" help:"Leave out this column."`
	Null         []string `placeholder:"TEXT" sep:"none" help:"A cell with this text, such as NA, holds no value. It may be given several times."`
	Sheet        string   `placeholder:"NAME" help:"The sheet of a workbook that has several."`
	Quoting      string   `enum:",double,none,backslash,postgres" default:"" placeholder:"STYLE" help:"double, none, backslash or postgres, if the file leaves it in doubt."`
	Encoding     string   `placeholder:"NAME" help:"Such as cp932 or windows-1252, for files that are not UTF-8."`
	DecimalMark  string   `enum:",point,comma" default:"" placeholder:"MARK" help:"point or comma, if the file leaves it in doubt."`
	DateOrder    string   `enum:",dmy,mdy" default:"" placeholder:"ORDER" help:"dmy or mdy, if the file leaves it in doubt."`
	Timezone     string   `placeholder:"ZONE" help:"Such as Asia/Tokyo or UTC, for times that name none."`
	originFlags  `embed:""`
	historyFlags `embed:""`
}

// codePages are the names that Windows and Python use, and that the WHATWG's list lacks.
var codePages = map[string]string{
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874", "cp65001": "utf-8", "utf-8-sig": "utf-8", "latin-1": "latin1", "euc_jp": "euc-jp",
}

func (c *importCommand) importer() (im *importer.Importer, err error) {
	im = &importer.Importer{
		DryRun: c.DryRun, Ignore: c.Ignore, Sheet: c.Sheet, Quoting: c.Quoting, Locale: cell.Locale{DecimalMark: c.DecimalMark, DateOrder: c.DateOrder, Nulls: c.Null},
	}
	if c.Key != "" {
		if im.Template, err = importer.ParseTemplate(c.Key); err != nil {
			return nil, usagef("--key: %w", err)
		}
	}
	if c.Encoding != "" {
		if im.Encoding, err = htmlindex.Get(cmp.Or(codePages[strings.ToLower(c.Encoding)], c.Encoding)); err != nil {
			return nil, usagef("--encoding takes a name such as shift_jis, euc-jp, windows-1252 or utf-16le, not %q", c.Encoding)
		}
	}
	if c.Timezone != "" {
		if im.Locale.Zone, err = time.LoadLocation(c.Timezone); err != nil {
			return nil, usagef("--timezone takes a name such as Asia/Tokyo or UTC, not %q", c.Timezone)
		}
	}
	switch columns := c.columns(); {
	case c.History && (c.Reason != "" || c.CorrelationID != ""):
		return nil, usagef("the rows of a history bear their own reasons, so --history goes with neither --reason nor --correlation-id; see --reason-column")
	case c.History:
		im.History = &columns
	case columns != importer.Columns{} || c.DevDir != "":
		return nil, usagef("--dev-dir, --at-column and its like go with --history")
	}
	im.Schema, err = schemaFlag{c.Schema}.load()
	return im, err
}

func (c *importCommand) Run(ctx context.Context, g *globals) error {
	im, err := c.importer()
	if err != nil {
		return err
	}
	bad := &rejects[importer.Rejection]{path: c.Rejects}
	if name := filepath.Base(c.Files[0]); bad.path == "" && !c.DryRun {
		bad.path = cmp.Or(strings.TrimLeft(strings.TrimSuffix(name, filepath.Ext(name)), "-"), "stdin") + ".rejects.jsonl"
	}
	size, err := totalSize(c.Files, bad.path)
	if err != nil {
		return err
	}
	if c.History {
		return c.importHistory(ctx, g, im, bad)
	}
	db, served, err := g.connectForBulk(ctx)
	if err != nil {
		return err
	}
	bar := newBar(size, "importing", progressbar.OptionShowBytes(true))
	im.DB, im.Schema, im.Progress = db, cmp.Or(im.Schema, served), bar
	im.Reject = func(row importer.Rejection) error {
		_ = bar.Clear()
		return bad.add(row)
	}
	for i := 0; i < len(c.Files) && err == nil; i++ {
		err = c.importFile(ctx, im, c.Files[i])
	}
	_ = bar.Finish()
	c.printSummary(im.Summary().String())
	if err = errors.Join(err, bad.close()); bad.count == 0 {
		return err
	}
	return errors.Join(err, fmt.Errorf("%s; mend them and import again, which skips the rows that are in", bad.summary()))
}

func (c *importCommand) printSummary(counts string) {
	if c.DryRun {
		fmt.Print("dry run, nothing written: ")
	}
	fmt.Println(counts)
}

// openInput takes - for standard input.
func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}

func (c *importCommand) importFile(ctx context.Context, im *importer.Importer, name string) error {
	file, err := openInput(name)
	if err != nil {
		return err
	}
	defer file.Close()
	im.Origin = c.origin()
	im.Origin.Reason = cmp.Or(c.Reason, fmt.Sprintf("import of %q", filepath.Base(file.Name())))
	return im.Import(ctx, importer.File{Name: file.Name(), Content: file})
}

// totalSize finds a missing file, or one that the rejects would overwrite, before anything is written. It is -1 if a size is unknown.
func totalSize(names []string, rejectsPath string) (total int64, _ error) {
	rejectsInfo, _ := os.Stat(rejectsPath) // it need not exist
	known := true
	for _, name := range names {
		if name == "-" {
			known = false
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return 0, err
		} else if os.SameFile(info, rejectsInfo) {
			return 0, usagef("%s is both an input and the rejects file; give another --rejects", name)
		}
		total, known = total+info.Size(), known && info.Mode().IsRegular()
	}
	if !known || total == 0 {
		return -1, nil
	}
	return total, nil
}
