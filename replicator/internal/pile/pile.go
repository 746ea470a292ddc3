// Package pile sorts the rows of a history on disk, so that memory need not hold them.
package pile

import (
	"encoding/binary"
	"errors"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A handful ends at so many rows, or about so many bytes.
const handfulRows, handfulBytes = 2000, 4 << 20

// Pile lives in a temporary directory until it is closed.
type Pile struct {
	dir  string
	db   *pebble.DB
	rows int64
}

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

// New makes an empty one.
func New() (*Pile, error) {
	dir, err := os.MkdirTemp("", "daifuku-history-")
	if err != nil {
		return nil, err
	}
	db, err := pebble.Open(dir, &pebble.Options{DisableWAL: true, Logger: quiet{pebble.DefaultLogger}, L0CompactionThreshold: 32, L0StopWritesThreshold: 128})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Pile{dir: dir, db: db}, nil
}

// Close removes the directory.
func (p *Pile) Close() error { return errors.Join(p.db.Close(), os.RemoveAll(p.dir)) }

// Len counts the rows.
func (p *Pile) Len() int64 { return p.rows }

// Add takes a row whose time is after 1970.
func (p *Pile) Add(row ledger.PastChange) error {
	p.rows++
	place := append([]byte(row.Key.Group()), 0)
	place = binary.BigEndian.AppendUint64(place, uint64(row.At.UnixNano()))
	place = binary.BigEndian.AppendUint64(place, uint64(p.rows))
	var w wire.Writer
	w.Int(row.At.UnixMicro())
	w.Int(int64(row.Line))
	for _, text := range texts(&row) {
		w.Text(*text)
	}
	w.Bytes(row.Doc)
	return p.db.Set(place, w, pebble.NoSync)
}

func texts(row *ledger.PastChange) [6]*string {
	return [...]*string{(*string)(&row.Key), &row.Actor, &row.OnBehalfOf, &row.Reason, &row.CorrelationID, &row.Source}
}

// Handfuls yields the rows by group, then by time, and then as they were added. Their times are cut to microseconds.
func (p *Pile) Handfuls() iter.Seq2[[]ledger.PastChange, error] {
	return func(yield func([]ledger.PastChange, error) bool) {
		it, err := p.db.NewIter(nil)
		if err != nil {
			yield(nil, err)
			return
		}
		defer it.Close()
		for more := it.First(); more; {
			var rows []ledger.PastChange
			for size := 0; more && len(rows) < handfulRows && size < handfulBytes; more = it.Next() {
				rows, size = append(rows, decode(slices.Clone(it.Value()))), size+len(it.Value())
			}
			if !yield(rows, nil) {
				return
			}
		}
		if err := it.Error(); err != nil {
			yield(nil, err)
		}
	}
}

func decode(value []byte) (row ledger.PastChange) {
	r := wire.NewReader(value)
	row.At, row.Line = time.UnixMicro(r.Int()).UTC(), int(r.Int())
	for _, text := range texts(&row) {
		*text = r.Text()
	}
	if row.Doc = r.Bytes(); len(row.Doc) == 0 {
		row.Doc, row.Deleted = nil, true
	}
	return row
}
