// Package importer loads tables and JSON into a ledger. It streams, works on
// several groups at once, and is safe to run again: an unchanged row makes no revision.
package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/cell"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/typed"
)

const (
	windowRows, windowBytes = 4000, 16 << 20
	parallelGroups          = 64
)

// DB is a client or a front.
type DB interface {
	typed.DB
	CommitBatch(ctx context.Context, transactions []ledger.Transaction) []ledger.Outcome
}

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

// Rejection is a row that was not imported.
type Rejection struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Problem string `json:"problem"`
	// Row is the row as the file has it.
	Row string `json:"row"`
}

func (r Rejection) String() string { return fmt.Sprintf("%s: %s", place{r.File, r.Line}, r.Problem) }

// Importer imports files one after another.
type Importer struct {
	DB     DB
	Origin ledger.Origin
	// Template is nil for files that give their keys: lines of {"key", "doc"}, or CSV with the column _key.
	Template *Template
	// Schema, if set, types the values, and every row is checked against it.
	Schema *schema.Schema
	Locale cell.Locale
	// Encoding is that of a file without a byte order mark. Nil is UTF-8.
	Encoding encoding.Encoding
	// Quoting is DoubleQuotes or one of its like, or empty to go by the file.
	Quoting string
	// Sheet chooses one of a workbook's.
	Sheet string
	// Ignore names columns, or members of bare documents, to leave out.
	Ignore []string
	// History is set for files whose rows are changes, which [Importer.Past] reads.
	History *Columns
	// DryRun counts what would be done, and writes nothing.
	DryRun bool
	// Progress, if set, is given the bytes of a file of text as they are imported.
	Progress io.Writer
	// Reject is told of each bad row, one at a time. The other rows go on, unless it fails.
	Reject func(Rejection) error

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

func (im *Importer) reject(r row, fault error) error {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.summary.Rejected++
	return im.Reject(Rejection{r.file, r.line, strings.ReplaceAll(fault.Error(), "\n", "; "), r.text})
}

// Import returns an error if the file or the ledger cannot be used at all.
func (im *Importer) Import(ctx context.Context, file File) error {
	im.files = append(im.files, file.Name)
	windows := make(chan *window)
	writing, ctx := errgroup.WithContext(ctx)
	writing.Go(func() error {
		for w := range windows {
			if err := im.flush(ctx, w); err != nil {
				return err
			}
		}
		return nil
	})
	err := im.readWindows(file, func(w *window) bool {
		select {
		case windows <- w:
			return true
		case <-ctx.Done():
			return false
		}
	})
	close(windows)
	return cmp.Or(writing.Wait(), err)
}

// window is the rows that are read before any of them is written, so that a group's rows share transactions.
type window struct {
	// groups are in the order of the file.
	groups      [][]row
	places      map[ledger.Key]int
	rows, bytes int
}

func (w *window) add(r row) (full bool) {
	i, known := w.places[r.key.Group()]
	if !known {
		i, w.places[r.key.Group()], w.groups = len(w.groups), len(w.groups), append(w.groups, nil)
	}
	w.groups[i], w.rows, w.bytes = append(w.groups[i], r), w.rows+1, w.bytes+len(r.doc)+len(r.text)
	return w.rows >= windowRows || w.bytes >= windowBytes
}

var errStopped = errors.New("the import was stopped")

// readWindows hands on the good rows, those before a fault of the file too.
func (im *Importer) readWindows(file File, handOn func(*window) bool) (fileErr error) {
	w := &window{places: map[ledger.Key]int{}}
	for r, err := range im.readRows(file) {
		if err != nil {
			fileErr = fmt.Errorf("%s: %w", file.Name, err)
			break
		}
		r.file = file.Name
		if fault := im.check(r); fault != nil {
			if err := im.reject(r, fault); err != nil {
				return err
			}
		} else if w.add(r) {
			if !handOn(w) {
				return errStopped
			}
			w = &window{places: map[ledger.Key]int{}}
		}
	}
	if !handOn(w) {
		return errStopped
	}
	return fileErr
}

func (im *Importer) unreadable(r row) error {
	// A decoder puts this character in place of the bytes that it cannot read.
	if im.Encoding != nil && strings.Contains(r.text, "\ufffd") {
		return errors.New("the row has bytes that mean nothing in the encoding that --encoding names")
	}
	return r.fault
}

// check returns why a row may not be written.
func (im *Importer) check(r row) error {
	if fault := im.unreadable(r); fault != nil {
		return fault
	}
	if im.Schema != nil {
		if violations := im.Schema.Violations(r.key, r.doc); violations != nil {
			refusal := rules.Violated(violations)
			if k, _ := im.Schema.KindOf(r.key); k != nil {
				refusal.Detail += nullAdvice(k, r.doc)
			}
			return refusal
		}
	}
	return im.checkUnique(r)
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
