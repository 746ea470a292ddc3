package console

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// filters are the search form's fields, in the order in which a report's title names them.
var filters = []string{"actor", "kind", "under", "correlation", "from", "to"}

type auditPage struct {
	Form     map[string]string
	Filtered bool
	// Problem stands beside the form, so that what was typed can be mended.
	Problem       *problem
	Lifted        bool
	Trace         *trace
	Events        []event
	Report        audit.Report
	Downloads     []link
	Newest, Older string
}

// auditQuery keeps to what the token reaches.
func (v *visit) auditQuery() (q audit.Query, title string, _ error) {
	q = audit.Query{
		Actor: v.param("actor"), Correlation: v.param("correlation"), Kind: strings.TrimSpace(v.param("kind")),
		Under: ledger.Key(strings.Trim(v.param("under"), "/")), Within: v.who.Within(),
	}
	// A second or a minute counts whole, so that a time which a page has shown includes its change.
	from, to := strings.TrimSpace(v.param("from")), strings.TrimSpace(v.param("to"))
	if end, err := audit.ParseMoment(to, time.UTC); err == nil {
		to = end.Last.Format(time.RFC3339Nano)
	}
	period, err := q.SetPeriod(from, to, time.UTC, "")
	if err != nil {
		return q, "", ledger.ErrInvalid.Errorf("%v", err)
	}
	title = "Changes"
	for _, part := range [][2]string{
		{"by", q.Actor}, {"in the kind", q.Kind}, {"under", string(q.Under)}, {"with the correlation id", q.Correlation},
		{"within", strings.Join(q.Within, ", ")},
	} {
		if part[1] != "" {
			title += " " + part[0] + " " + part[1]
		}
	}
	if err := q.Validate(); err != nil {
		return q, "", err
	}
	return q, title + period, v.needWarehouse()
}

func (v *visit) audit() error {
	page := auditPage{Form: map[string]string{}, Lifted: v.veil.Lifted}
	var pairs, trimmed []string
	for _, name := range filters {
		page.Form[name], pairs = v.param(name), append(pairs, name, v.param(name))
		trimmed = append(trimmed, name, strings.TrimSpace(v.param(name)))
		page.Filtered = page.Filtered || v.param(name) != ""
	}
	for _, format := range []string{"CSV", "JSON", "HTML"} {
		page.Downloads = append(page.Downloads, link{format, v.url("download", append(pairs, "format", strings.ToLower(format))...)})
	}
	v.veil.Used = len(v.personalPaths()) > 0 // the downloads hide them, whatever this page has
	err := v.readChanges(&page, slices.Clip(pairs))
	// A name may begin or end with a space, but more likely that came along when it was pasted.
	if len(page.Events) == 0 && !slices.Equal(pairs, trimmed) {
		return v.redirect(v.url("audit", trimmed...))
	} else if err != nil {
		page.Problem = v.explain(err)
	}
	return render(v, "audit", "Audit", page)
}

func (v *visit) newReport(q audit.Query, title string) (audit.Report, error) {
	behind := v.behind(q.Through)
	report, err := v.sql.NewReport(v.ctx, title)
	report.Incomplete = behind
	return report, err
}

func (v *visit) readChanges(page *auditPage, pairs []string) error {
	q, title, err := v.auditQuery()
	if err != nil {
		return err
	}
	var before audit.Bookmark
	if cursor := v.param("before"); cursor != "" {
		if json.Unmarshal([]byte(cursor), &before) != nil || before.Group.Validate() != nil {
			return errDamagedLink
		}
		page.Newest = v.url("audit", pairs...)
	}
	if page.Report, err = v.newReport(q, title); err != nil {
		return err
	}
	changes, err := v.sql.Search(v.ctx, q, before, pageSize+1)
	if err != nil {
		return err
	}
	if len(changes) > pageSize {
		changes = changes[:pageSize]
		cursor, err := json.Marshal(changes[pageSize-1].Bookmark)
		if err != nil {
			return err
		}
		page.Older = v.url("audit", append(pairs, "before", string(cursor))...)
	}
	if page.Events = v.changeEvents(changes); q.Correlation != "" {
		hops, err := v.sql.Trace(v.ctx, q.Correlation, q.Within, maxHops+1)
		page.Trace = drawTrace(hops)
		return err
	}
	return nil
}
