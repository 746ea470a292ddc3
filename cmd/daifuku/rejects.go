package main

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxRejectsShown keeps a file that is wrong throughout from flooding the terminal.
const maxRejectsShown = 100

// rejects names bad rows on standard error and, if it has a path, keeps them all in a file that it makes for the first.
type rejects[T fmt.Stringer] struct {
	path  string
	file  *os.File
	count int
}

func (r *rejects[T]) add(bad T) (err error) {
	if r.count++; r.count <= maxRejectsShown || r.path == "" {
		fmt.Fprintln(os.Stderr, bad.String())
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

func (r *rejects[T]) close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

func (r *rejects[T]) summary() string {
	if r.file == nil {
		return fmt.Sprintf("rows rejected: %d", r.count)
	}
	return fmt.Sprintf("rows rejected: %d, all listed in %s", r.count, r.path)
}
