// Package exporter writes records as the files that package importer reads.
package exporter

import (
	"bufio"
	"context"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

// Records ends at its first error.
type Records = iter.Seq2[ledger.Record, error]

// Read yields the records of an export. It reads each page while the one before is being written.
func Read(ctx context.Context, db typed.Exporter, options ledger.ExportOptions) Records {
	type result struct {
		ledger.RecordPage
		err error
	}
	return func(yield func(ledger.Record, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		ahead := make(chan result, 1)
		fetch := func(options ledger.ExportOptions) {
			page, err := db.Export(ctx, options)
			ahead <- result{page, err}
		}
		for fetch(options); ; {
			page := <-ahead
			if options.After = page.Next; page.err != nil {
				yield(ledger.Record{}, page.err)
				return
			} else if page.Next != "" {
				go fetch(options)
			}
			for _, record := range page.Records {
				if !yield(record, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
		}
	}
}

// Counts says how many rows were written, and how many revisions could not be, since they have been erased.
type Counts struct {
	Written, Erased int64
	// Losses say what an import of the file would not bring back.
	Losses []Loss
}

// unerased counts the records as they pass.
func (c *Counts) unerased(records Records) Records {
	return func(yield func(ledger.Record, error) bool) {
		for record, err := range records {
			switch {
			case err == nil && record.Erased:
				c.Erased++
			case yield(record, err):
				c.Written++
			default:
				return
			}
		}
	}
}

const bufferBytes = 64 << 10

// JSONLines writes {"key", "doc"} lines, with each document byte for byte as it is stored.
func JSONLines(w io.Writer, records Records) (count Counts, _ error) {
	out := bufio.NewWriterSize(w, bufferBytes)
	for record, err := range count.unerased(records) {
		if err == nil {
			line, _ := jsontext.AppendQuote(append(out.AvailableBuffer(), `{"key":`...), record.Key) // a key is valid text
			_, err = out.Write(append(append(append(line, `,"doc":`...), record.Doc...), "}\n"...))
		}
		if err != nil {
			return count, err
		}
	}
	return count, out.Flush()
}
