package main

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// editFile keeps two edits from losing each other. It writes in place, so that the file keeps its owner, and its mounts in containers.
func editFile(path string, flags int, edit func(old []byte) ([]byte, error)) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	content, err := io.ReadAll(file)
	if err == nil {
		content, err = edit(content)
	}
	if err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}
