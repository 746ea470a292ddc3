package replicator

import (
	"errors"
	"os"
	"path/filepath"
)

// asideFile is made when it is first needed, and only ever appended to, so that a second run keeps the first's lines.
type asideFile struct {
	path string
	file *os.File
}

func (a *asideFile) Write(line []byte) (_ int, err error) {
	if a.path == "" {
		return 0, ErrForked
	}
	if a.file == nil {
		if a.file, err = os.OpenFile(a.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return 0, err
		}
		if a.endsMidLine() {
			line = append([]byte{'\n'}, line...)
		}
	}
	return a.file.Write(line)
}

// endsMidLine reports whether the last run was stopped within a line. That line's commit is still in the front.
func (a *asideFile) endsMidLine() bool {
	info, err := a.file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = a.file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

func (a *asideFile) sync() error {
	dir, err := os.Open(filepath.Dir(a.path))
	if err != nil {
		return err
	}
	return errors.Join(a.file.Sync(), dir.Sync(), dir.Close())
}

func (a *asideFile) close() error {
	if a.file == nil {
		return nil
	}
	return a.file.Close()
}
