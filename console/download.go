package console

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/exporter"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// maxTableRows bounds a table's download, since without an index the warehouse sorts the kind again for each page of it.
const maxTableRows = 100_000

var downloadTypes = map[string]string{
	"csv": "text/csv; charset=utf-8", "json": "application/json", "jsonl": "application/jsonl", "html": "text/html; charset=utf-8",
}

// file is a download that is ready to be written.
type file struct {
	name string
	// incomplete means that the warehouse was behind.
	incomplete bool
	write      func(io.Writer) error
}

// downloadAudit sends every match of a search, oldest first, as daifuku audit would print it.
func (v *visit) downloadAudit() error {
	return v.download([]string{"csv", "json", "html"}, func(format string) (file, error) {
		q, title, err := v.auditQuery()
		if err != nil {
			return file{}, err
		}
		if !v.veil.Lifted && len(v.personalPaths()) > 0 {
			title += ", with personal fields hidden"
		}
		report, err := v.newReport(q, title)
		return file{"audit", report.Incomplete != "", func(out io.Writer) error {
			return audit.Formats[format](out, report, func(visit func(audit.Row) error) error {
				return v.sql.Audit(v.ctx, q, func(r audit.Row) error { return visit(v.veilRow(r)) })
			})
		}}, err
	})
}

func (v *visit) veilRow(r audit.Row) audit.Row {
	for _, value := range []*[]byte{(*[]byte)(&r.Old), (*[]byte)(&r.New)} {
		if *value != nil && v.hides(r.Key.Kind(), r.Path) {
			*value = []byte(`"(personal, hidden)"`)
		}
	}
	return r
}

// downloadTable sends a table's live records, as daifuku export would print them.
func (v *visit) downloadTable() error {
	return v.download([]string{"csv", "jsonl"}, func(format string) (file, error) {
		s, err := v.selection(ledger.Key(v.param("path")))
		if err != nil {
			return file{}, err
		}
		var behind string
		beforeSQL := sync.OnceFunc(func() { behind = v.behind(audit.Forever) })
		read := func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error) {
			if s.isListing() {
				page, err := v.front.List(v.ctx, ledger.Collection(s.path), ledger.ListOptions{Limit: ledger.MaxPageSize, After: after})
				return page.Records, page.Next, err
			}
			s.find.Limit, s.find.After = ledger.MaxPageSize, after
			page, err := v.find(v.ctx, s.kind, s.find, beforeSQL)
			return page.Records, page.Next, err
		}
		first, next, err := read("")
		if behind != "" {
			first = slices.Insert(first, 0, ledger.Record{Key: ledger.Key(sheet.Incomplete + behind), Doc: []byte("{}")})
		}
		return file{s.kind, behind != "", func(out io.Writer) (err error) {
			if records := v.eachRecord(first, next, read); format == "csv" {
				_, err = exporter.CSV(out, records, v.front.Schema())
			} else {
				_, err = exporter.JSONLines(out, records)
			}
			return err
		}}, err
	})
}

// eachRecord yields a first page, and those that follow it.
func (v *visit) eachRecord(page []ledger.Record, next ledger.Cursor, read func(ledger.Cursor) ([]ledger.Record, ledger.Cursor, error)) exporter.Records {
	return func(yield func(ledger.Record, error) bool) {
		var err error
		for count := 0; err == nil; page, next, err = read(next) {
			if count += len(page); count > maxTableRows {
				err = ledger.ErrTooLarge.Errorf("a table's download may have %s; filter it, or use daifuku export", counted(maxTableRows, "row"))
				break
			}
			for _, r := range page {
				if r.Doc = v.withoutHidden(r); !yield(r, nil) {
					return
				}
			}
			if next == "" {
				return
			}
		}
		yield(ledger.Record{}, err)
	}
}

func (v *visit) download(formats []string, prepare func(format string) (file, error)) error {
	format, last := v.param("format"), len(formats)-1
	if !slices.Contains(formats, format) {
		return ledger.ErrInvalid.Errorf("this download's format is %s or %s, not %.20q", strings.Join(formats[:last], ", "), formats[last], format)
	}
	place := v.downloads.Claim(v.ctx)
	if !place.Take(1) {
		return ledger.ErrUnavailable.Errorf("too many downloads are running; try again when one has ended")
	}
	defer place.Release()
	f, err := prepare(format)
	if err != nil {
		return err
	}
	if f.name += time.Now().UTC().Format("-20060102-150405"); f.incomplete {
		f.name += "-incomplete"
	}
	control := http.NewResponseController(v.w)
	// The API drops a browser that stalls. A test's recorder has no deadlines.
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
	return v.stream(f, format)
}

// stream can still give an error's page until the first part has gone.
func (v *visit) stream(f file, format string) error {
	// A pipe, since a query that is cancelled may still hand over a row after this handler has returned.
	rows, into := io.Pipe()
	defer rows.Close()
	go func() {
		out := bufio.NewWriterSize(into, 32<<10)
		if format == "csv" {
			_, _ = out.WriteString(sheet.BOM) // Flush reports a failure
		}
		err := f.write(out)
		if err == nil {
			err = out.Flush()
		}
		into.CloseWithError(err)
	}()
	for part, begun := make([]byte, 32<<10), false; ; begun = true {
		n, err := rows.Read(part)
		ended := errors.Is(err, io.EOF)
		switch {
		case err != nil && !ended && !begun:
			return err
		case err != nil && !ended:
			v.explain(err)
			panic(http.ErrAbortHandler) // so that half a file cannot pass for a whole one
		}
		v.w.Header().Set("Content-Type", downloadTypes[format])
		v.w.Header().Set("Content-Disposition", `attachment; filename="`+f.name+"."+format+`"`)
		if _, err := v.w.Write(part[:n]); err != nil {
			panic(http.ErrAbortHandler)
		} else if ended {
			return nil
		}
	}
}
