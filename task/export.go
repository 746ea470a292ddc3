package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/exporter"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Export writes a collection's live records to dir as JSON Lines that import reads, a file a range. A file appears
// whole or not at all. Processes that share the task may share dir, or each have its own. It is no snapshot.
//
// It refuses a dir that holds another export, since the two would mix.
func Export(ctx context.Context, db DB, options Options, dir string) (status ledger.TaskStatus, _ error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o750)
	}
	if err != nil {
		return status, err
	}
	options.Params = "export"
	options.Name = cmp.Or(options.Name, defaultName("export", ledger.TaskSpec{Collection: options.Collection, Params: absolute}))
	if status, err = db.StartTask(ctx, options.TaskSpec); err != nil {
		return status, err
	}
	prefix := "part-" + status.ID.String()[:8]
	files, err := os.ReadDir(dir)
	if err != nil {
		return status, err
	}
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "part-") && !strings.HasPrefix(file.Name(), prefix) {
			return status, fmt.Errorf("%s holds %s, of another export; empty it, or choose another directory", dir, file.Name())
		}
	}
	options.Again = false
	return Run(ctx, db, options, func(ctx context.Context, r *Range) error {
		return writeWhole(filepath.Join(dir, fmt.Sprintf("%s-%05d.jsonl", prefix, r.Number)), r.Records(ctx))
	})
}

// writeWhole returns once the file is durable, since its range is then never done again.
func writeWhole(path string, records exporter.Records) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".unfinished-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) // once it is renamed there is none
	_, err = exporter.JSONLines(file, records)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
