// Package importer loads CSV and JSON Lines into a ledger. It streams, works on
// several groups at once, and is safe to run again: an unchanged row makes no revision.
package importer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

const (
	// A window is the rows that are read before any is written, so that a group's rows share transactions.
	windowRows, windowBytes = 4000, 16 << 20
	parallelGroups          = 16
)

// File is an input. Its name gives its format, if its content does not.
type File struct {
	Name    string
	Content io.Reader
}

// Summary counts rows by what became of them.
type Summary struct{ Added, Updated, Unchanged, Rejected int }

func (s Summary) String() string {
	return fmt.Sprintf("%d added, %d updated, %d unchanged, %d rejected", s.Added, s.Updated, s.Unchanged, s.Rejected)
}

// Importer imports files one after another.
type Importer struct {
	DB     typed.DB
	Origin ledger.Origin
	// Template is nil for lines of {"key", "doc"}.
	Template *Template
	// Reject is told of each bad row, with its file and line. The other rows go on.
	Reject func(error)

	mu      sync.Mutex
	summary Summary
	// seen maps a hash of each key to its first row, in less memory than the keys would take.
	seen  map[[16]byte]firstRow
	files []string
}

type firstRow struct{ file, line uint32 }

// Summary returns the counts so far.
func (im *Importer) Summary() Summary {
	im.mu.Lock()
	defer im.mu.Unlock()
	return im.summary
}

func (im *Importer) count(added Summary) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.summary.Added += added.Added
	im.summary.Updated += added.Updated
	im.summary.Unchanged += added.Unchanged
}

func (im *Importer) reject(r row, fault error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.summary.Rejected++
	im.Reject(fmt.Errorf("%s: %w", r.place, fault))
}

// Import returns an error if the file or the ledger cannot be used at all.
func (im *Importer) Import(ctx context.Context, file File) error {
	im.files = append(im.files, file.Name)
	window, rows, bytes := map[ledger.Key][]row{}, 0, 0
	var fileErr error
	for r, err := range readRows(file, im.Template) {
		if err != nil {
			fileErr = fmt.Errorf("%s: %w", file.Name, err)
			break
		}
		if r.file = file.Name; r.fault == nil {
			r.fault = im.checkUnique(r)
		}
		if r.fault != nil {
			im.reject(r, r.fault)
			continue
		}
		window[r.key.Group()] = append(window[r.key.Group()], r)
		if rows, bytes = rows+1, bytes+len(r.doc); rows >= windowRows || bytes >= windowBytes {
			if err := im.flush(ctx, window); err != nil {
				return err
			}
			rows, bytes = 0, 0
		}
	}
	if err := im.flush(ctx, window); err != nil {
		return err
	}
	return fileErr
}

// checkUnique refuses a second row for a key, which would silently replace the first.
func (im *Importer) checkUnique(r row) error {
	sum := sha256.Sum256([]byte(r.key))
	hash := [16]byte(sum[:])
	if first, repeated := im.seen[hash]; repeated {
		return fmt.Errorf("the key %s is also that of %s", r.key, place{im.files[first.file], int(first.line)})
	}
	if im.seen == nil {
		im.seen = map[[16]byte]firstRow{}
	}
	im.seen[hash] = firstRow{uint32(len(im.files) - 1), uint32(r.line)}
	return nil
}

// flush writes a window and empties it. A group's rows keep their order, and so get their seq in it.
func (im *Importer) flush(ctx context.Context, window map[ledger.Key][]row) error {
	defer clear(window)
	groups, ctx := errgroup.WithContext(ctx)
	groups.SetLimit(parallelGroups)
	for _, rows := range window {
		groups.Go(func() error { return im.writeGroup(ctx, rows) })
	}
	return groups.Wait()
}
