// Package audit writes auditors' reports, and makes and checks signed checkpoints. It needs only read access to the warehouse.
package audit

import (
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Row is a field that an operation changed, or an operation that changed none.
type Row struct {
	At            time.Time  `json:"at"`
	Actor         string     `json:"actor"`
	OnBehalfOf    string     `json:"on_behalf_of"`
	Reason        string     `json:"reason"`
	CorrelationID string     `json:"correlation_id"`
	Commit        int64      `json:"commit"`
	Op            string     `json:"op"`
	Key           ledger.Key `json:"key"`
	Rev           int64      `json:"rev"`
	// Erased means that its documents are gone, so that its fields cannot be told.
	Erased bool   `json:"erased"`
	Path   string `json:"path"`
	// Old and New are nil where the field was absent.
	Old json.RawMessage `json:"old_value,omitzero"`
	New json.RawMessage `json:"new_value,omitzero"`
	// ImportedAt is when an old history was loaded. The row's time and origin are then that history's word, and not the ledger's.
	ImportedAt time.Time `json:"imported_at,omitzero"`
	// ApprovedBy is set if its job needed approval.
	ApprovedBy string `json:"approved_by,omitzero"`
}

// Report is what is printed around the rows.
type Report struct {
	Title           string    `json:"title"`
	LedgerID        ledger.ID `json:"ledger_id"`
	MadeAt          time.Time `json:"made_at"`
	CompleteThrough time.Time `json:"complete_through"`
	// Incomplete says why changes may be missing, if the warehouse is known to be behind.
	Incomplete string `json:"incomplete,omitzero"`
}

// Stream visits rows that may be too many to hold. In JSON it is a list.
type Stream[T any] func(visit func(T) error) error

// Rows are a report's.
type Rows = Stream[Row]

// Formats has a writer for each name.
var Formats = map[string]func(io.Writer, Report, Rows) error{"table": writeTable, "json": writeJSON, "csv": writeCSV, "html": writeHTML}

// Time has a fixed width.
func (r Row) Time() string { return fixedWidth(r.At) }

func fixedWidth(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format("2006-01-02T15:04:05.000000Z")
}

// Who is the actor, whom it acted for, who approved, and whether an import says so.
func (r Row) Who() string {
	who := r.Actor
	if r.OnBehalfOf != "" {
		who += " for " + r.OnBehalfOf
	}
	if r.ApprovedBy != "" {
		who += ", approved by " + r.ApprovedBy
	}
	if !r.ImportedAt.IsZero() {
		who = strings.TrimSpace(who + " (imported)")
	}
	return who
}

// Field is the path, or why there is none.
func (r Row) Field() string {
	if r.Path == "" && r.Erased {
		return "(erased)"
	} else if r.Path == "" && r.Op == string(ledger.Redact) {
		return "(personal fields)"
	}
	return r.Path
}

// Continues reports whether r is another field of the same operation.
func (r Row) Continues(before Row) bool {
	return r.Key == before.Key && r.Commit == before.Commit && r.Rev == before.Rev && r.Op == before.Op
}

func writeTable(out io.Writer, _ Report, rows Rows) error {
	table := terminal.NewTable(out, "TIME", "WHO", "OP", "KEY", "REV", "FIELD", "OLD", "NEW", "REASON")
	var before Row
	err := rows(func(r Row) error {
		defer func() { before = r }()
		if r.Continues(before) {
			return table.Row("", "", "", "", "", r.Field(), terminal.Clip(string(r.Old)), terminal.Clip(string(r.New)), "")
		}
		return table.Row(r.Time(), r.Who(), r.Op, string(r.Key), strconv.FormatInt(r.Rev, 10), r.Field(),
			terminal.Clip(string(r.Old)), terminal.Clip(string(r.New)), r.Reason)
	})
	return errors.Join(err, table.Flush())
}

func writeJSON(out io.Writer, report Report, rows Rows) error {
	return jsonv2.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), struct {
		Report
		Changes Rows `json:"changes"`
	}{report, rows})
}

// MarshalJSONTo writes the rows as they come.
func (rows Stream[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	if err := rows(func(r T) error { return jsonv2.MarshalEncode(enc, r) }); err != nil {
		return err
	}
	return enc.WriteToken(jsontext.EndArray)
}

// writeCSV keeps values as JSON, so that "1" differs from 1, and null from absent. Then none can be a formula.
func writeCSV(out io.Writer, report Report, rows Rows) error {
	file := csv.NewWriter(out)
	header := []string{"at", "actor", "on_behalf_of", "reason", "correlation_id", "commit", "op", "key", "rev", "erased", "path", "old_value", "new_value", "imported_at", "approved_by"}
	err := file.Write(header)
	if err == nil && report.Incomplete != "" {
		err = file.Write(append([]string{sheet.Incomplete + report.Incomplete}, make([]string, len(header)-1)...))
	}
	if err == nil {
		err = rows(func(r Row) error {
			return file.Write([]string{
				r.Time(), sheet.Guard(r.Actor), sheet.Guard(r.OnBehalfOf), sheet.Guard(r.Reason), sheet.Guard(r.CorrelationID),
				strconv.FormatInt(r.Commit, 10), sheet.Guard(r.Op), sheet.Guard(string(r.Key)), strconv.FormatInt(r.Rev, 10),
				strconv.FormatBool(r.Erased), sheet.Guard(r.Path), string(r.Old), string(r.New), fixedWidth(r.ImportedAt), sheet.Guard(r.ApprovedBy),
			})
		})
	}
	file.Flush()
	return errors.Join(err, file.Error())
}

//go:embed report.html
var pageSource string

var page = template.Must(template.New("").Parse(pageSource))

func writeHTML(out io.Writer, report Report, rows Rows) error {
	if err := page.ExecuteTemplate(out, "head", report); err != nil {
		return err
	}
	var before Row
	count := 0
	err := rows(func(r Row) error {
		defer func() { before, count = r, count+1 }()
		return page.ExecuteTemplate(out, "row", struct {
			Row
			First    bool
			Was, Now string
		}{r, !r.Continues(before), string(r.Old), string(r.New)})
	})
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(out, "foot", count)
}
