package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The program is compiled and linted where it lies, and needs nothing but Go's own library.
var (
	//go:embed internal/starter/app.daifuku
	starterSchema []byte
	//go:embed internal/starter/main.go
	starterProgram []byte
)

type initCommand struct {
	Directory string `arg:"" default:"." help:"Where to write them. It is made if need be."`
}

func (c *initCommand) Run() error {
	files := map[string][]byte{filepath.Join(c.Directory, "app.daifuku"): starterSchema, filepath.Join(c.Directory, "main.go"): starterProgram}
	for path := range files {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fmt.Errorf("%s is there already, so nothing was written; give another directory", path))
		}
	}
	if err := os.MkdirAll(c.Directory, 0o777); err != nil {
		return err
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	place, err := filepath.Abs(c.Directory)
	if err == nil {
		_, err = fmt.Printf("Wrote app.daifuku and main.go in %s. There, run:\n\n  daifuku dev --schema app.daifuku\n  go run main.go                     # in a second terminal\n", place)
	}
	return err
}
