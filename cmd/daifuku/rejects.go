package main

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/importer"
)

// maxRejectsShown keeps a file that is wrong throughout from flooding the terminal.
const maxRejectsShown = 100

// rejects names bad rows on standard error and, if it has a path, keeps them all in a file that it makes for the first.
type rejects struct {
	path  string
	file  *os.File
	count int
}

func (r *rejects) add(bad importer.Rejection) (err error) {
	if r.count++; r.count <= maxRejectsShown || r.path == "" {
		fmt.Fprintln(os.Stderr, bad)
	}
	if r.path == "" {
		return nil
	}
	if r.file == nil {
		if r.file, err = os.Create(r.path); err != nil {
			return fmt.Errorf("%w; choose another rejects file with --rejects", err)
		}
	}
	line, err := json.Marshal(bad, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = r.file.Write(append(line, '\n'))
	}
	return err
}

// finish returns the error that ends an import with bad rows.
func (r *rejects) finish() error {
	var where string
	if r.file != nil {
		if err := r.file.Close(); err != nil {
			return err
		}
		where = ", all listed in " + r.path
	}
	if r.count == 0 {
		return nil
	}
	return fmt.Errorf("rows rejected: %d%s; mend them and import again, which skips the rows that are in", r.count, where)
}
