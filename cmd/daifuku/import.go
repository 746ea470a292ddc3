package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/daifuku-ledger/daifuku/internal/importer"
)

type importCommand struct {
	Files       []string `arg:"" name:"file" help:"CSV or JSON Lines; - for standard input."`
	Key         string   `placeholder:"TEMPLATE" help:"Makes each row's key, such as 'Customer/{customer_id}'. Without it a line is {\"key\": …, \"doc\": …}."`
	originFlags `embed:""`
}

func (c *importCommand) Run(ctx context.Context, g *globals) (err error) {
	im := new(importer.Importer)
	if c.Key != "" {
		if im.Template, err = importer.ParseTemplate(c.Key); err != nil {
			return usagef("--key: %w", err)
		}
	}
	size, err := totalSize(c.Files)
	if err != nil {
		return err
	}
	// A server that is not there is reported at once, but one that restarts midway is waited for.
	probe, err := g.connect(briefly)
	if err != nil {
		return err
	}
	if err := probe.Ready(ctx); err != nil {
		return err
	}
	if im.DB, err = g.connect(time.Minute); err != nil {
		return err
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("importing"),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	im.Reject = func(fault error) {
		_ = bar.Clear()
		fmt.Fprintln(os.Stderr, fault)
	}
	for i := 0; i < len(c.Files) && err == nil; i++ {
		err = c.importFile(ctx, im, c.Files[i], bar)
	}
	_ = bar.Finish()
	summary := im.Summary()
	if fmt.Println(summary); err == nil && summary.Rejected > 0 {
		return fmt.Errorf("rows rejected: %d; mend them and import again, which skips the rows that are in", summary.Rejected)
	}
	return err
}

func (c *importCommand) importFile(ctx context.Context, im *importer.Importer, name string, progress io.Writer) (err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return err
		}
		defer file.Close()
	}
	im.Origin = c.origin()
	im.Origin.Reason = cmp.Or(c.Reason, fmt.Sprintf("import of %q", filepath.Base(file.Name())))
	return im.Import(ctx, importer.File{Name: file.Name(), Content: io.TeeReader(file, progress)})
}

// totalSize finds a missing file before anything is written. It is -1 if a size is unknown.
func totalSize(names []string) (total int64, _ error) {
	known := true
	for _, name := range names {
		if name == "-" {
			known = false
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return 0, err
		}
		total, known = total+info.Size(), known && info.Mode().IsRegular()
	}
	if !known || total == 0 {
		return -1, nil
	}
	return total, nil
}
